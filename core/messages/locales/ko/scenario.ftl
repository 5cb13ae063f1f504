# Errors in scenarios and templates, and the template functions.

## Scenario errors

did-you-mean = { $cause } `{ $guess }`의 오타일 수 있습니다.
not-toml = 올바른 TOML이 아닙니다: { $cause }
expected = `{ $key }` 값이 `{ $value }`입니다. { $what }만 쓸 수 있습니다.
a-table = `{ "{" } name = value { "}" }` 같은 테이블
a-list = 대괄호로 묶은 목록
some-text = 따옴표로 묶은 문자열
a-value = 문자열, 숫자, true 또는 false
true-or-false = true 또는 false
a-number = { $least } 이상 { $most } 이하의 숫자
a-whole-number = { $least } 이상 { $most } 이하의 정수
a-duration = 단위를 붙인 `{ $least }` 이상 `{ $most }` 이하의 기간
a-size = `800B`, `4KB`처럼 적은 { $most } 이하의 크기
an-instant = `2026-01-26T12:00:00Z`처럼 적은 1970년부터 2200년 사이의 날짜와 시각
rate-points = 숫자 또는 `[["0s", 0], ["10m", 3000]]` 같은 시점별 값
rate-out-of-order = `rate`의 시점은 시간순이어야 하는데 `{ $previous }` 다음이 `{ $time }`입니다.
double-brackets = `{ $key }` 키는 목록이므로 항목마다 `[[{ $key }]]`처럼 이중 대괄호로 시작해야 합니다.
unknown-key = `{ $key }` 키는 이 섹션에 쓸 수 없습니다. 쓸 수 있는 키는 { $known }입니다.
missing-key = 필수 키인 `{ $key }` 키가 없습니다.
invalid-choice = `{ $key }` 값이 `{ $value }`입니다. { $options } 중 하나여야 합니다.
not-one-of = `{ $value }` 값은 쓸 수 없습니다. { $options } 중 하나여야 합니다.
name-twice = `{ $name }` 이름은 이미 사용 중입니다. 이름은 서로 달라야 합니다.
too-many = `{ $key }`에 항목이 { $count }개 있습니다. 최대 { $most }개입니다.
too-long = `{ $key }` 값이 { $bytes }바이트입니다. 최대 { $most }바이트입니다.
scenario-too-long = 시나리오가 { $bytes }바이트입니다. 최대 { $most }바이트입니다.
format-too-new = `format` 값이 { $format }입니다. 이 버전은 형식 { $most }까지만 읽으므로 keyheat를 업데이트해야 합니다.
entities-needed = 시나리오에 엔터티가 { $count }개 있습니다. 1~{ $most }개를 각각 `[entity.order]` 같은 헤더 아래에 적으세요.
fields-needed = `fields`에 속성이 { $count }개 있습니다. 엔터티에는 속성이 1~{ $most }개 있어야 합니다.
one-source = `{ $entity }` 엔터티에 `fields`, `file`, `items` 중 { $count }개가 있습니다. 정확히 하나만 있어야 합니다.
only-for-files = `{ $key }` 키는 파일이나 직접 적은 항목에만 쓸 수 있고, 생성하는 속성에는 쓸 수 없습니다.
shares-over-one = `hot`에 적은 비율의 합이 { $total }입니다. 합은 1을 넘을 수 없습니다.
no-weights = 0보다 큰 가중치가 없습니다. 적어도 하나는 0보다 커야 합니다.
which-entity = 엔터티가 여러 개이면 `entity` 키가 필요합니다. { $options } 중 하나를 지정하세요.
unknown-entity = `{ $name }` 엔터티가 없습니다.
unknown-read = `{ $name }` 읽기가 없습니다.
unknown-price = `{ $name }` 요금 항목이 없습니다.
key-attributes = `{ $key }`에 템플릿이 { $count }개 있습니다. 키의 템플릿은 1개여야 하며, GSI의 키만 { $most }개까지 쓸 수 있습니다.
max-below-min = `{ $max_key }` 값({ $max })이 `{ $min_key }` 값({ $min })보다 작습니다.
too-many-indexes = 테이블에 { $kind }가 { $count }개 있습니다. 최대 { $most }개입니다.
no-key-for-entity = 이 키에는 `{ $entity }` 엔터티의 템플릿이 없습니다.
lsi-needs-sort-key = `local` 값이 true인데 테이블에 `sk` 키가 없습니다. LSI는 정렬 키가 있는 테이블에만 둘 수 있습니다.
needs-clock = 시간 범위(`within`)나 재생에는 시각 속성이 필요한데 `{ $entity }` 엔터티에는 없습니다.
athena-needs-bucket = `op` 값이 `athena`이면 S3 설계, 즉 `pk` 대신 `key`가 있는 설계가 필요합니다.
too-many-partitions-to-run = 이 테이블은 파티션 { $n }개로 시작하게 됩니다. keyheat는 { $most }개까지만 시뮬레이션합니다.
too-many-cells = `rows` 값({ $rows })과 `fields`의 개수({ $fields })의 곱이 { $cells }입니다. { $most } 이하여야 합니다.
identity-too-narrow = `identity` 속성의 조합으로는 서로 다른 항목 { $count }개를 만들 수 없습니다.
clock-not-time = `clock`에 지정한 `{ $field }` 속성은 시각 속성이 아닙니다.
no-such-value = `{ $field }` 값이 `{ $value }`인 항목이 없습니다.
no-design = 이 시나리오에는 설계가 없습니다. `[[design]]`을 추가하거나 `keyheat suggest`로 찾아보세요.
link-empty = 이 링크에는 시나리오가 들어 있지 않습니다.
link-damaged = 링크가 손상되었습니다. 복사할 때 끝이 잘린 것 같습니다.
link-misfit = 링크에서는 `{ $design }` 설계의 판정이 ‘{ $there }’이지만 여기서는 ‘{ $here }’입니다. 링크에 담기지 않는 값에 따라 판정이 달라지기 때문입니다. 대신 시나리오와 파일을 함께 보내세요.
link-misfit-error = 링크에서는 `{ $design }` 설계를 실행할 수 없습니다. 링크에 담기지 않는 값이 필요하기 때문입니다. 대신 시나리오와 파일을 함께 보내세요.

## Template errors

empty-template = 키 템플릿은 비워 둘 수 없습니다. 속성 이름을 입력하세요.
unclosed-hole = `{ $text }` 자리표시자가 닫히지 않았습니다. `{ "}" }` 기호를 추가하세요.
unclosed-text = `{ $text }` 부분의 따옴표가 닫히지 않았습니다.
stray-brace = 이 `{ "}" }` 괄호와 짝이 되는 `{ "{" }` 괄호가 없습니다. 키에 중괄호를 넣으려면 `{ "}" }{ "}" }`처럼 두 번 쓰세요.
found-character = `{ $character }` 문자가 있습니다
found-end = 템플릿이 끝났습니다
expected-field = 속성 이름이 와야 하는데 { $found }.
expected-function = `|` 뒤에는 함수 이름이 와야 하는데 { $found }.
expected-argument = 인수로 숫자나 따옴표로 묶은 문자열이 와야 하는데 { $found }.
expected-parenthesis = 인수 뒤에는 `,` 또는 `)` 기호가 와야 하는데 { $found }.
expected-bar = `|` 또는 `{ "}" }` 기호가 와야 하는데 { $found }. 공백이 있는 속성 이름은 백틱으로 묶으세요.
unknown-function = `{ $name }` 함수가 없습니다.
unknown-param = `{ $name }` 파라미터가 없습니다.
unknown-zone = `{ $name }` 시간대는 없습니다. `Asia/Seoul` 같은 이름이나 `+09:00` 같은 오프셋을 쓰세요.
bad-date-pattern = `{ $pattern }` 값은 날짜 패턴이 아닙니다. `'%Y-%m-%d'` 같은 strftime 패턴을 쓰세요.
argument-range = `{ $function }` 함수의 인수가 `{ $value }`입니다. { $least } 이상 { $most } 이하의 정수여야 합니다.
function-usage = `{ $function }` 함수의 인수가 올바르지 않습니다. `{ $example }`처럼 적으세요.
function-needs-field = `{ $function }` 함수는 앞에 속성이 있어야 합니다. 둘 사이에 `|` 기호를 넣으세요.
function-stands-alone = `{ $function }` 함수는 속성을 받지 않으므로 중괄호 안의 맨 앞에 와야 합니다.
needs-time = `{ $function }` 함수에는 시각이 필요한데, 여기서 `{ $field }` 값은 시각이 아닙니다.
needs-number = `{ $function }` 함수에는 숫자가 필요한데, 여기서 `{ $field }` 값은 숫자가 아닙니다. 먼저 `crc32` 함수로 해시하세요.
selector-not-in-key = 샤드 수가 `{ $field }` 값에 따라 달라지므로 그 속성도 이 키에 들어 있어야 합니다.
constant-hint = `{ $text }` 부분은 모든 항목에서 똑같은 상수입니다. 속성을 쓰려던 것이라면 `{ $guess }`처럼 적으세요.

## Template functions

function-day = 2026-01-26 형식의 날짜
function-hour = 2026-01-26-14 형식의 날짜와 시
function-month = 2026-01 형식의 연월
function-year = 2026 형식의 연도. 2026/01/26 형식은 date 사용
function-date = strftime 패턴(시간대 지정 가능)
function-floor = 지정한 간격으로 내림한 시각
function-iso = 밀리초까지 쓴 고정 길이 ISO 8601
function-epoch_s = 1970년부터 센 초
function-epoch_ms = 1970년부터 센 밀리초
function-random = 0부터 n−1까지의 무작위 샤드
function-shard = 계산한 샤드: 문자열의 CRC-32를 n으로 나눈 나머지
function-uuid = 쓸 때마다 새로 만드는 무작위 ID
function-md5 = MD5(16진수)
function-sha256 = SHA-256(16진수)
function-crc32 = CRC-32(숫자)
function-murmur3 = MurmurHash3(x86, 32비트, 시드 0), 부호 없음
function-java_hash = Java의 String.hashCode, 부호 있음
function-mod = 나머지(항상 0 이상)
function-div = 나눈 몫(내림)
function-pad = 지정한 자릿수까지 앞을 0으로 채움
function-invert = 최댓값에서 뺀 값(역순 정렬용)
function-bits = 하위 n비트(2진수)
function-text = 숫자를 문자열 키로 변환
function-first = 앞의 n글자
function-last = 뒤의 n글자
function-reverse = 글자 순서를 뒤집은 값
function-lower = 소문자
function-upper = 대문자
function-default = 값이 없거나 비어 있을 때 쓸 기본값
