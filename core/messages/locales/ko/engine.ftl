# What the engine and the command line say. Text between backticks is shown as code.
# A particle such as 은/는 depends on the sound before it, so a noun stands between it and an inserted value.

## Figures

text = { $text }
times = { $n }배
per-second = 초당 { $n }
per-hour = 시간당 { $n }
milliseconds = { $n }ms
seconds = { $n }초
minutes = { $n }분
hours = { $n }시간
days = { $n }일
read-units = RCU
write-units = WCU
the-table = 테이블
the-table-and-indexes = 테이블과 그 용량을 따르는 인덱스
one-partition = 파티션 하나
the-index = `{ $name }` 인덱스
in-index = `{ $index }` 인덱스: { $summary }
kind-text = 문자열
kind-number = 숫자
kind-time = 시각
kind-param = 파라미터
mode-on-demand = 온디맨드
mode-provisioned = 프로비저닝
cost-option = { $mode }, { $class }
class-standard = Standard
class-standard-ia = Standard-IA
class-intelligent-tiering = Intelligent-Tiering
class-one-zone-ia = One Zone-IA
class-glacier-instant = Glacier Instant Retrieval
class-glacier-flexible = Glacier Flexible Retrieval
class-deep-archive = Glacier Deep Archive
class-express = Express One Zone

## Verdicts

verdict-ok = 정상
verdict-risky = 위험
verdict-heals = 회복
verdict-throttles = 스로틀링
verdict-broken = 결함
headline-ok = 트래픽을 감당합니다
headline-wasteful = 트래픽은 감당하지만 비용을 낭비합니다
headline-no-traffic = 키가 유효합니다
headline-risky = 위험: 키 배치의 { $chance }에서 스로틀링이 발생합니다
headline-heals = { $cause }까지 { $wait } 동안 스로틀링이 발생합니다
headline-on-and-off = { $cause }까지 { $wait } 동안 간헐적으로 스로틀링이 발생합니다
headline-recurs = 키가 바뀔 때마다 스로틀링이 되풀이됩니다
headline-throttles = 스로틀링이 발생하고 회복되지 않습니다
headline-broken = 결함: { $fault }
relief-splits = 파티션이 분할될 때
relief-autoscale = Auto Scaling이 따라잡을 때
relief-traffic = 트래픽이 줄어들 때
relief-load = 적재가 끝날 때
relief-rollover = 키가 바뀔 때
under-load = 부하를 걸면: { $headline }
summary-ok = `{ $key }` 키는 어떤 한도도 넘지 않으며, 지금 트래픽의 { $headroom }배까지 감당합니다.
summary-ok-index = 어떤 한도도 넘지 않으며, 지금 트래픽의 { $headroom }배까지 감당합니다. 한도에 가장 가까운 곳은 `{ $index }` 인덱스의 `{ $key }` 키입니다.
summary-ok-but = 스로틀링은 없지만 문제가 있습니다. { $fault }
summary-athena = `{ $read }` 쿼리는 파일 { $files }개에서 { $size }만큼 스캔하며, 한 번에 { $price } 정도 듭니다.
summary-ok-for-now = `{ $key }` 키는 지금 트래픽의 { $headroom }배까지 감당하지만, 버스트 용량이나 Auto Scaling, 파티션 분할로 용량이 제때 확보된 덕분일 뿐입니다.
summary-ok-at-limit = `{ $key }` 키에서 스로틀링은 없지만 이미 한도에 닿아 트래픽을 더 받을 여유가 없습니다.
summary-ok-at-any-rate = `{ $key }` 키는 항목이 적어 요청량을 아무리 높여도 스로틀링이 발생하지 않습니다.
summary-no-traffic = `{ $key }` 키로 항목 { $rows }개가 모두 겹치지 않고 저장됩니다. 트래픽이 없으므로 스로틀링도 없습니다.
figure-breaks-at = 한계 요청량
figure-breaks-on = 한계 요청량({ $name })
figure-breaks-on-more = 한계 요청량({ $name } 외 { $n }개)
figure-writes-refused = 스로틀링된 쓰기
figure-reads-refused = 스로틀링된 읽기
figure-headroom = 여유
figure-chance = 스로틀링 확률
figure-per-month = 월 요금
certain = 확실
estimated = 추정
note = 참고: { $remark }
load-finishes = { $time } 만에 완료
suggest-has-fix = `{ $design }`: 해결책 하나는 시나리오에 이미 `{ $known }` 설계로 들어 있습니다.
suggest-has-found = 탐색으로 찾은 `{ $known }` 설계는 시나리오에 이미 들어 있습니다.
suggest-left-out = 제안 하나를 넣지 못했습니다. { $cause }
store-counts = 샘플 항목 { $rows }개, 고유 키 { $keys }개, 덮어쓴 항목 { $overwritten }개, 유효한 키가 없는 항목 { $without }개
column-key = 키
column-rows = 항목 수
column-size = 크기
column-of-data = 데이터 비중
column-operation = 액세스 패턴
column-request = 요청
column-requests = 요청 수
column-units = RCU/WCU
column-served = 처리됨

## Configurations that AWS rejects

transition-no-target = S3는 { $from } 클래스에서 다른 클래스로의 수명 주기 전환을 지원하지 않습니다. 규칙을 지우거나 객체를 다른 클래스에 저장하세요.
transition-unsupported = S3는 { $from } 클래스에서 { $to } 클래스로의 수명 주기 전환을 지원하지 않습니다. 전환할 수 있는 클래스: { $options }.
express-mixed-classes = Express One Zone은 별도의 디렉터리 버킷에서만 쓸 수 있고, 그 버킷에는 다른 스토리지 클래스를 둘 수 없습니다.
transition-whole-days = 수명 주기 규칙의 기간은 `0d`, `30d`처럼 일 단위여야 합니다.
archive-read = `{ $read }` 읽기는 { $class } 클래스의 객체를 읽는데, 복원하기 전에는 S3가 InvalidObjectState 오류로 거부합니다. `glacier-instant`처럼 즉시 읽을 수 있는 클래스를 쓰세요.
archive-read-after-transition = `{ $read }` 읽기는 생성된 지 { $after } 넘게 지난 객체도 읽습니다. 그런 객체는 이미 { $class } 클래스에 있어 복원하기 전에는 S3가 읽기를 거부합니다. `glacier-instant`로 전환하거나 읽기의 `age`를 제한하세요.
file-too-large-for-s3 = 파일 하나가 { $size }에 이르는데 S3 객체는 최대 { $most }입니다. 파일을 더 자주 쓰거나 쓰기 프로세스를 늘리세요.
projection-limit = 인덱스에 이름으로 프로젝션한 속성이 모두 { $n }개인데 DynamoDB는 { $most }개까지만 허용합니다. 속성을 줄이거나, 이 한도에 포함되지 않는 `project = "all"`을 쓰세요.

## Count, time span and insert rate

volume-mismatch = `{ $entity }` 엔터티는 { $span } 동안 쌓인 항목이 { $count }개라고 되어 있지만, { $rate }건씩 삽입하면 그 기간에 { $inserted }개가 쌓입니다.
volume-set-count = 항목 수를 { $count }개로 맞추기
volume-set-span = 기간을 { $span }에 맞추기
volume-set-rate = 삽입 속도를 { $rate }건으로 맞추기
volume-impact-dollars = `{ $read }` 읽기의 월 요금은 저장된 항목 기준으로 { $stated }이지만, 삽입되는 양 기준으로는 { $derived }입니다.
volume-impact-units = `{ $read }` 읽기는 저장된 항목 기준으로 한 번에 { $stated } RCU를 쓰지만, 삽입되는 양 기준으로는 { $derived } RCU를 씁니다.
volume-impact-ages = 스토리지 클래스별 객체 비율은 지정한 기간을 기준으로 계산했습니다.
volume-impact-files = 파일 크기와 스캔량은 지정한 항목 수를 기준으로 계산했습니다.

## Remarks

remark-volume = { $mismatch } { $impact } 항목 수 { $count }개, 기간 { $span }, 삽입 속도 { $rate }건 가운데 하나로 고치면 세 값이 맞습니다.
remark-early-deletion = 월 스토리지 요금 중 { $price }만큼은 최소 보관 기간을 채우지 못한 객체에 붙는 요금입니다. 덮어쓰기와 삭제 속도로 보아 이런 객체는 평균 { $lifetime } 동안 보관된다고 가정합니다.
remark-early-transition = 월 스토리지 요금 중 { $price }만큼은 전환 전 클래스의 최소 보관 기간을 채우기 전에 수명 주기 규칙으로 전환되는 객체에 붙는 요금입니다.
remark-account-quota = 테이블과 GSI에 프로비저닝한 용량이 모두 { $total } { $units }로, 계정의 리전별 기본 할당량인 { $quota } { $units }를 넘습니다. 할당량을 올리기 전에는 AWS가 이 설정을 거부합니다.
remark-small-sample = `{ $entity }` 엔터티의 샘플 항목이 { $rows }개뿐입니다. 뚜렷이 반복되지 않는 값은 훨씬 많은 값을 대표한다고 보므로, 핫 키를 놓칠 수 있습니다.
remark-sample-is-all = `{ $entity }` 엔터티는 항목 { $rows }개가 전부라고 가정합니다. 운영 환경에 더 많다면 `count`를 지정하세요.
remark-split-assumed = 핫 파티션이 얼마 만에 분할되는지는 AWS가 공개하지 않습니다. 여기서는 분할마다 { $wait }씩 걸린다고 가정합니다.
remark-autoscale-assumed = Auto Scaling 경보가 울리고 { $wait } 뒤에 용량이 늘어난다고 가정합니다.
remark-quota-assumed = 테이블과 GSI마다 할당량이 { $quota } 용량 단위라고 가정합니다. AWS에 요청하면 늘릴 수 있습니다.
remark-over-quota = 이 용량은 할당량인 { $quota } 용량 단위를 넘습니다. 할당량을 올리기 전에는 AWS가 이 설정을 거부합니다.
remark-s3-wait = 대기 시간은 여기서 가정한 분할 속도로는 { $fastest }, 보고된 가장 느린 속도로는 최대 { $slowest }입니다.
remark-ramp = 테이블이 트래픽에 맞춰 확장될 때만 성립하는 결과입니다. 이 모델로는 문제가 없는 증가 속도에서 스로틀링이 발생한 공개 사례가 있으니 사전 워밍을 해 두세요.
remark-heals-later = 차트에 나오는 { $length } 안에는 회복되지 않습니다. 회복되는 모습을 보려면 실행 시간을 늘리세요.
remark-transactional-query = DynamoDB 트랜잭션은 기본 키 전체를 알아야 읽을 수 있는데 `{ $read }` 읽기는 이를 알지 못합니다. 항목을 키로 가져온다고 보고 RCU를 두 배로 계산했습니다.
remark-later-rate = `{ $line }`의 요청량은 실행이 끝나는 { $length } 이후에 더 올라갑니다. 그 구간까지 판정하려면 실행 시간을 늘리세요.
remark-incomplete-index = `{ $read }` 읽기에는 `{ $index }` 인덱스를 쓸 수 없습니다. 찾는 항목의 { $share }에 인덱스 키 속성이 없어 인덱스에 들어가지 않기 때문입니다.
remark-growth = 스토리지 요금은 지금 저장된 { $stored } 기준입니다. 이 속도로 삽입하면 한 달에 { $added }씩 늘어나므로, 항목이 만료되지 않는 한 월 요금이 매달 { $price }씩 오릅니다.
remark-warm-bucket = 버킷이 이미 파티션 { $n }개로 분할되어 있다고 가정합니다. AWS는 읽기와 쓰기 모두에 맞춰 분할된다고 설명하지만, 공개된 한 실험에서는 읽기만 확장되었습니다.
remark-athena-mean = `{ $read }` 쿼리는 파티션을 통째로 읽으므로 실행 시점에 따라 { $least }에서 { $most }까지 스캔합니다. 여기의 수치는 SQL에 적힌 시점의 값이 아니라 평균입니다.
lifecycle-rules = 접두사 기준 수명 주기 규칙 { $n }개로 하루 치를 선택할 수 있습니다.
lifecycle-blocked = `{ $hole }` 부분이 날짜보다 앞에 있어 접두사 기준 수명 주기 규칙으로는 하루 치를 선택할 수 없습니다. 경과 일수 기준 규칙은 쓸 수 있습니다.
lifecycle-no-day = 키에 날짜가 없어 접두사 기준 수명 주기 규칙으로는 하루 치를 선택할 수 없습니다. 경과 일수 기준 규칙은 쓸 수 있습니다.
