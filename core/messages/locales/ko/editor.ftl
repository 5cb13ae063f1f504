# The editor's forms and notices.

## Notices of an edit
removed-named = 삭제했습니다: `{ $name }`
removed-step = { $n }단계를 삭제했습니다.
removed-access-patterns = 함께 삭제된 액세스 패턴: `{ $names }`
changed-access-patterns = 이 엔터티가 빠진 액세스 패턴: `{ $names }`
removed-stores = "{ $design }" 설계에서 함께 삭제된 인덱스와 테이블: `{ $names }`
detached-fields = 참조가 해제된 속성: `{ $names }`
renamed-together = 같은 액세스 패턴이나 인덱스가 함께 쓰는 속성이므로 `{ $names }` 모두에서 이름을 바꿨습니다: `{ $old }` → `{ $new }`
moved-entity = `{ $entity }` 엔터티를 키, 인덱스와 함께 `{ $table }` 테이블로 옮겼습니다.

## Keys and tables
more-options = 추가 옵션
brace-hint = 중괄호가 없으면 `{ $text }` 부분은 모든 항목에서 똑같은 상수입니다. 속성을 쓰려면 `{ $guess }`처럼 적으세요.
brace-hint-accept = 이대로 바꾸기
exact-count = 정확한 값: { $name }
index-locked = 잠금: 해결책과 설계 찾기가 이 인덱스를 바꾸지 않음
table-locked = 잠금: 해결책과 설계 찾기가 기본 키를 바꾸지 않음
add-named-table = + 테이블 추가
remove-table = 이 테이블 삭제
table-name = 테이블 이름
table-of = { $entity } 엔터티의 테이블
key-table-open = 모든 키를 한 화면에서 편집
key-table-title = 모든 엔터티의 키
key-table-about = 칸에 바로 입력하세요. 인덱스의 키가 비어 있는 엔터티는 그 인덱스에 들어가지 않습니다.
key-table-verdict = { $verdict } · 월 { $cost }
key-of-table = 테이블과 같음(LSI)
key-needed = 이 키가 없으면 인덱싱되지 않습니다

## Capacity
max-write-request-units = 초당 최대 WRU
max-read-request-units = 초당 최대 RRU
as-provisioned = 프로비저닝한 값
table-quota = 테이블 할당량
scaling-schedule = + 예약된 작업 추가
scheduled-at = UTC 시각: 매일은 08:45, 매주는 mon 08:45
scheduled-min-write = 새 최소 WCU
scheduled-min-read = 새 최소 RCU
remove-scheduled-action = 이 예약된 작업 삭제
peak-demand = 최대 수요: { $write } WCU, { $read } RCU
provision-for-peak = 최대 수요에 맞추기
capacity-needs-design = 용량은 설계마다 정합니다. 먼저 설계를 추가하세요.
table-replicas = 복제본 리전(글로벌 테이블)
table-stream = DynamoDB Streams
table-pitr = 특정 시점으로 복구(PITR)

## Entities
entity-summary = 항목 { $count }개 · { $size } · 속성 { $n }개
size-shape = 크기 분포
size-fixed = 고정
size-uniform = 균등 분포
size-log-normal = 로그 정규 분포
size-min = 최소 크기
size-max = 최대 크기
size-p50 = 크기 중앙값(p50)
size-p99 = 상위 1% 크기(p99)
parent-entity = 부모 엔터티
parent-field = 부모의 속성
same-name = 같은 이름
lookup-via = 사용할 참조 속성
lookup-from = { $entity }에서 복사
column-relation = 다른 엔터티를 참조
time-future = 미래로 이어지는 기간
present-with = 다음 속성이 있을 때만 존재
present-when = 존재 조건(속성 = 값)

## Access patterns
operation-kind = 작업
op-steps = 여러 단계
new-insert-name = { $entity } 쓰기
new-read-name = { $entity } 조회
new-query-name = { $entity } 쿼리
entity-number = 엔터티 { $n }
add-read-entity = + 함께 읽을 엔터티
update-set-usual = status 또는 status = DONE
replay-as = 각 항목에 적용할 작업
range-field = 범위 조건의 속성
range-from = 시작(포함)
range-to = 끝(제외)
batch-size = 배치당 항목 수
miss-ratio = 미스 또는 조건 실패 비율
traffic-region = 요청을 받는 리전
as-in-scenario = 시나리오의 설정
add-step = + 단계 추가
remove-step = 이 단계 삭제
step-transaction = 이 단계만 별도의 트랜잭션으로 실행
step-number = { $n }단계
step-count = 반복 횟수(팬아웃)
step-summary = 단계 { $n }개
transaction-steps = { $n }개 단계의 트랜잭션

## Access patterns from a spreadsheet
sheet-open = 스프레드시트에서 붙여넣기
sheet-title = 액세스 패턴 붙여넣기
sheet-about = 머리글과 함께 셀을 복사하거나 CSV를 붙여 넣으세요. `작업`과 `요청량` 열은 필수이고 `이름`, `엔터티`, `조회 키`, `조건`, `속성`, `정렬`, `제한`, `변경` 등은 선택입니다. 열 순서는 상관없습니다.
sheet-input = 스프레드시트의 셀
sheet-preview = 미리 보기
sheet-row = 행
sheet-definition = 해석 결과
sheet-replaces = 기존 패턴 대체
sheet-add = 액세스 패턴 { $n }개 추가
sheet-added = 액세스 패턴 { $n }개를 추가했습니다.
sheet-error-count = { $n }개 행에 오류가 있습니다. 위에서 고치세요.
sheet-row-error = { $row }행: { $cause }
sheet-cell-error = `{ $column }` 열: { $cause }
sheet-not-number = `{ $value }` 값은 숫자가 아니거나 뜻이 모호합니다. `1500`이나 `0.5`처럼 적으세요. 요청량은 `10/h`, 비율은 `90%`로도 적을 수 있습니다.
sheet-extra-cell = `{ $value }` 값이 머리글의 { $count }개 열을 벗어났습니다. 구분자가 들어 있는 셀은 큰따옴표로 감싸세요.
sheet-not-text = 텍스트 파일이 아닙니다. 시트를 CSV로 저장하세요.
sheet-no-header = 머리글을 찾지 못했습니다. 열 이름을 적은 행이 있어야 합니다. 쓸 수 있는 열: { $options }
sheet-no-rows = { $row }행의 머리글 아래에 액세스 패턴이 없습니다.
sheet-column-missing = { $row }행의 머리글에 `{ $key }` 열이 없습니다. 쓸 수 있는 열: { $options }
sheet-column-twice = { $row }행의 `{ $first }` 열과 `{ $second }` 열이 모두 `{ $key }` 열로 읽힙니다. 하나는 이름을 바꾸거나 지우세요.
sheet-unclosed-quote = { $row }행에 닫히지 않은 큰따옴표가 있습니다.
sheet-ignored-columns = 읽지 않은 열: `{ $names }`
sheet-too-long = 시트가 { $bytes }바이트입니다. 한도는 { $most }바이트입니다.
sheet-too-many-rows = { $row }행에서 시나리오당 액세스 패턴 한도({ $most }개)를 넘습니다.

## Rates, retries and assumptions
shape-scheduled = 예약 작업
rate-every = 실행 간격
rate-interval = { $interval }마다
rate-repeat = 요청량의 반복 주기
retry-policy = 스로틀링된 요청의 재시도
retry-inherited = ‘가정’의 설정을 따름
retry-custom = 직접 지정
retry-attempts = 시도 횟수(첫 시도 포함)
retry-clients = 재시도 할당량이 있는 클라이언트 수
retry-no-quota = 할당량 없음
retry-base = 첫 지연 시간
retry-max-delay = 최대 지연 시간
retry-jitter = 지터: 지연 시간을 무작위로 조정
assume-partition-limit = 파티션 처리량(문서상 한도의 배수)
evidence-partition-limit = AWS가 보장하는 값은 1입니다. 공개된 실험에서는 1.2~2.4가 관측되었습니다.
assume-page-time = 읽기 한 페이지를 받는 시간
evidence-page-time = Scan이나 긴 Query가 용량을 소비하는 속도를 정합니다. AWS가 밝힌 수치는 없습니다.
assume-transaction-time = 트랜잭션이 항목을 점유하는 시간
evidence-transaction-time = 같은 항목에 대한 두 트랜잭션이 충돌하는 빈도를 정합니다. AWS가 밝힌 수치는 없습니다.
