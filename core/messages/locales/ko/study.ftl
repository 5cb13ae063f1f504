# What study mode says around its content, which is in public/study.

## Home
study-title = SAA-C03 학습
study-about = 테이블을 직접 망가뜨리고 고치면서 배웁니다. 시험 범위 중 DynamoDB, S3, Athena의 성능과 비용만 다루며 보안, 네트워킹, 컴퓨팅은 다루지 않습니다.
study-missing = 이 링크에 해당하는 내용이 없습니다.
task = 출제 범위 { $task }
done = 완료
lessons = 레슨
lessons-about = 레슨 하나에 약 5분이 걸립니다. 예측하고, 실행하고, 이유를 확인하세요.
challenges = 도전 과제
challenges-about = 문제가 있는 설계와 목표가 주어집니다. 목표만 달성하면 어떤 설계든 통과입니다.
practice = 연습
practice-about = 시험 형식에 맞춰 새로 만든 문제입니다. 실제 시험 문제는 없습니다.
progress = 학습 기록
progress-about = 이 브라우저에 저장됩니다. 다른 기기에서 이어 하려면 내보내세요.
progress-export = 기록 내보내기
progress-import = 기록 가져오기
progress-imported = 가져온 기록을 기존 기록에 합쳤습니다.
progress-unreadable = `{ $file }` 파일은 keyheat에서 내보낸 학습 기록이 아닙니다. 바뀐 것은 없습니다.
progress-not-saved = 브라우저 저장 공간이 가득 찼거나 차단되어 있습니다. 탭을 닫기 전에 학습 페이지에서 백업을 내려받으세요.
topic = 주제
topic-keys = 키와 파티션
topic-capacity = 용량
topic-indexes = 인덱스
topic-s3 = S3 성능
topic-athena = Athena
topic-cost = 비용
topic-score = { $of }문제 중 { $right }문제 정답

## Lessons and challenges
lesson-run = 실행하기
lesson-try = 바꿔 보기
lesson-why = 해설
lesson-next = 다음 레슨
predicted-right = 예측이 맞았습니다. 실행 결과를 확인해 보세요.
predicted-wrong = 예측과 결과가 다릅니다. 실행 결과를 확인해 보세요.
open-in-workbench = 워크벤치에서 열기
finish = 마치기
your-design = 내 설계
goal = 목표
goal-met = 달성
goal-unmet = 미달성
goal-holds = 스로틀링과 데이터 손실 없음
goal-no-scan = 스캔하는 읽기 없음
goal-lookups = 읽기당 조회 { $most }회 이하(현재 { $now }회)
goal-monthly = 월 { $most } 이하(현재 { $now })
goal-without = ‘{ $finding }’ 진단 없음
goal-no-cache = 캐시 사용 금지: 키 설계로 풀어야 합니다
goal-same-start = 버킷의 시작 상태는 바꿀 수 없음
hint = 힌트
show-solution = 풀이 보기
start-over = 처음부터
challenge-passed = ✓ 통과
challenge-next = 다음 과제

## Questions
question-of = { $of }문제 중 { $n }번
choose-count = { $n }개를 고르세요.
check = 채점
correct = 정답
incorrect = 오답
answer-right = 정답입니다.
answer-wrong = 오답입니다. 복습에서 다시 나옵니다.
see-it = 직접 확인하기
next = 다음
previous = 이전
review = 복습
review-about = 틀린 문제는 곧바로 한 번, 그 뒤로 1일, 3일, 7일, 21일 간격으로 다시 나옵니다.
review-due = 지금 복습할 문제는 { $n }개입니다.
review-none = 지금은 복습할 문제가 없습니다.
timed-test = 모의고사
timed-test-about = 실제 시험처럼 문제당 2분입니다.
test-rules = 제한 시간 안에는 앞 문제로 돌아가 답을 바꿀 수 있습니다. 해설은 제출한 뒤에 나옵니다.
test-length = { $n }문제, { $minutes }분
test-finish = 제출하기
test-score = { $of }문제 중 { $right }문제 정답({ $share })
time-left = 남은 시간

## Drills
drill-units-title = 용량 단위 계산 연습
drill-shards-title = 샤드 수 계산 연습
drill-about = 매번 새 숫자가 나오고 엔진이 채점합니다.
drill-type-number = 숫자를 입력하세요.
drill-eventual = 애플리케이션이 { $size }KB짜리 항목을 초당 { $rate }개씩 최종적으로 일관된 읽기로 읽습니다. RCU는 얼마나 필요할까요?
drill-strong = 애플리케이션이 { $size }KB짜리 항목을 초당 { $rate }개씩 강력히 일관된 읽기로 읽습니다. RCU는 얼마나 필요할까요?
drill-transactional-read = 애플리케이션이 { $size }KB짜리 항목을 초당 { $rate }개씩 트랜잭션으로 읽습니다. RCU는 얼마나 필요할까요?
drill-write = 애플리케이션이 { $size }KB짜리 항목을 초당 { $rate }개씩 씁니다. WCU는 얼마나 필요할까요?
drill-transactional-write = 애플리케이션이 { $size }KB짜리 항목을 초당 { $rate }개씩 트랜잭션으로 씁니다. WCU는 얼마나 필요할까요?
drill-shards = 파티션 키 값 하나에 { $size }KB 쓰기가 초당 { $rate }건 들어옵니다. 샤드마다 파티션을 하나씩 차지한다면 샤드는 최소 몇 개가 필요할까요?
drill-read-working = 읽기는 4KB의 배수로 올림하며, 최종적으로 일관된 읽기는 절반, 트랜잭션은 두 배입니다. { $size }KB 읽기 한 번은 { $each } RCU이므로 { $each } × { $rate } = { $answer } RCU입니다.
drill-write-working = 쓰기는 1KB의 배수로 올림하며, 트랜잭션은 두 배입니다. { $size }KB 쓰기 한 번은 { $each } WCU이므로 { $each } × { $rate } = { $answer } WCU입니다.
drill-shards-working = { $size }KB 쓰기 한 번은 { $each } WCU이므로 이 키에는 { $each } × { $rate } = { $total } WCU가 필요합니다. 이를 파티션 하나의 한도인 { $cap } WCU로 나누어 올림하면 샤드는 { $answer }개입니다. 실제로는 여러 샤드가 한 파티션에 놓이기도 해서 더 많이 필요합니다. ‘직접 확인하기’를 눌러 샤드 수 차트를 살펴보세요.

## Then and now
claims = 예전과 지금
claims-about = 흔한 조언이 지금도 맞는지 확인하고, 시험에서 여전히 정답으로 볼 수 있는 답도 함께 알려 줍니다.
claim-wrong = 틀림
claim-outdated = 옛 정보
claim-incomplete = 불완전함
claim-depends = 경우에 따라 다름
claim-right = 맞음
in-the-exam = 시험에서는:
