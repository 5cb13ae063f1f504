# What the readers of files say.

## What was read

read-rows = `{ $file }`: { $rows }행, 속성 { $fields }개를 읽었습니다.
read-table = `{ $table }` 테이블은 온디맨드이고, 키는 `{ $keys }`, 인덱스는 { $indexes }개입니다.
read-provisioned-table = `{ $table }` 테이블은 { $read } RCU, { $write } WCU로 프로비저닝되어 있고, 키는 `{ $keys }`, 인덱스는 { $indexes }개입니다.
read-store = `{ $store }`에는 이 중 { $items }개 항목이 파티션 키 { $keys }개에 나뉘어 들어갑니다.
read-objects = 객체 크기는 모두 합쳐 { $bytes }입니다.
read-scans = 로그에 Scan 요청이 { $n }건 있습니다. 요청마다 한 페이지(최대 1MB 또는 `Limit`만큼)를 읽습니다.
read-changes = 변경 레코드에는 삽입 { $inserts }건, 업데이트 { $updates }건, 삭제 { $deletes }건이 있습니다. 각각 기록된 시각에 재생하며, 저장된 항목은 변경을 모두 적용한 뒤의 상태입니다.
read-entities = 키를 속성으로 나누어 엔터티 { $n }개를 찾았습니다: `{ $names }`.
read-insights = 보고서에는 약 { $keys }개의 키 중 { $named }개가 나와 있습니다. 가장 많이 액세스된 키의 트래픽 비중은 { $share }입니다.
read-as-encoding = UTF-8이 아니어서 { $encoding } 인코딩으로 읽었습니다.
grown = { $examples ->
    [0] 참고할 항목이 없어 테이블에 항목 { $items }개가 있다고 보았습니다.
   *[other] 예시 { $examples }개를 항목 { $items }개로 늘렸습니다.
} 추정으로 표시된 값을 확인하세요.
guesses-marked = 값 { $n }개는 추정값입니다. `keyheat import`가 출력하는 시나리오에 `# guess`로 표시되어 있습니다.
file-sampled = 파일의 { $rows }행 중 { $kept }행을 고르게 뽑았습니다. { $heavy }행 넘게 나오는 값은 행 수가 유지되고, 서로 다른 키의 수 같은 나머지 수치는 추정값입니다.
export-partitions = 내보낸 파일이 { $files }개이므로 테이블의 파티션도 그 이하입니다. 항목이 가장 많은 파일의 비중은 { $share }입니다.

## What was passed over

left-out = `{ $what }` 부분은 제외했습니다.
files-unused = 사용하지 않은 파일: { $files }.
files-skipped = 이 테이블이나 버킷의 정의, 행, 로그가 들어 있지 않아 건너뛴 파일: { $files }.
requests-skipped = 로그의 요청 { $n }건을 건너뛰었습니다: { $operations }. Scan, 목록 조회, 그리고 테이블 키나 객체 키가 적힌 요청만 시뮬레이션합니다.
requests-left-out = `{ $what }`에 대한 요청 { $n }건은 제외했습니다.
index-left-out = `{ $index }` 인덱스는 그 키를 가진 항목이 없어 제외했습니다.
rows-without-key = { $n }행은 `{ $key }` 값이 없어 시나리오에 넣지 않았습니다.
items-lack-key = `{ $file }`의 행에는 키 속성 `{ $key }` 값이 없습니다.
grouped-numbers = `{ $value }` 값에 구분 기호가 있어 `{ $field }` 속성을 문자열로 읽었습니다. 숫자로 쓰려면 속성을 `number` 형식으로 지정하세요.
header-repeated = 파일 중간에 다시 나오는 헤더는 건너뛰었습니다.
footer-row = { $line }번째 줄(`{ $text }`)은 합계나 각주로 보여 건너뛰었습니다.
units-row = 헤더 아래의 행은 단위를 나타내므로 건너뛰었습니다.
header-ambiguous = 첫 행을 헤더로 읽었지만 데이터일 수도 있어 링크에서는 열 이름을 가명으로 바꿉니다. 데이터라면 엔터티의 `file` 뒤에 `#no-header`를 붙이세요.
comment-rows = `#`으로 시작하는 줄은 건너뛰었습니다.
short-rows = { $line }번째 줄은 { $width }칸보다 짧습니다. 모자란 칸은 빈 값으로 읽었습니다.
old-versions = 이전 버전과 삭제 마커는 제외했습니다.
class-unknown = `{ $value }` 스토리지 클래스는 S3 Standard 요금으로 계산합니다.
no-deletions = 삭제 요청에는 항목이 없어 제외했습니다.
parquet-lists = `{ $field }` 같은 목록과 맵은 제외했으므로 실제 항목은 여기 보이는 것보다 큽니다.
listing-not-recursive = 목록에 접두사만 있고 그 아래의 객체는 빠져 있습니다. `aws s3 ls`에 `--recursive`를 붙여 실행하세요.
log-lines-skipped = `{ $file }`: 로그 레코드가 아닌 { $n }줄을 건너뛰었습니다. 그중 첫 줄은 { $line }번째 줄입니다.
log-too-long = 행의 기간이 한도({ $most })를 넘어 그만큼만 재생합니다.
log-query-size = CloudTrail에는 Query가 읽은 양이 기록되지 않아 요청마다 항목 하나를 읽는 것으로 계산합니다. 엔터티의 크기를 일반적인 조회 결과의 크기로 지정하세요.
log-without-indexes = 로그에는 테이블 키 외의 속성이 없어, 로그의 쓰기는 인덱스에 반영되지 않습니다.
manifest-size-differs = `{ $file }` 파일의 크기가 매니페스트와 다릅니다. 있는 그대로 읽었습니다.
manifest-files-missing = 매니페스트의 파일 { $files }개 중 { $missing }개가 빠져 있습니다.
scenario-alone = `{ $file }` 파일은 완전한 시나리오여서 그 안에 적힌 파일만 읽습니다.
warm-provisioned = 웜 처리량은 온디맨드 테이블에서만 시뮬레이션하므로 제외했습니다.

## Guesses

guess-count = 파일에 항목 수가 나와 있지 않음
guess-size = 파일에 운영 환경의 항목 크기가 나와 있지 않음
guess-rate = 파일에 트래픽 정보가 없음
guess-query = 인덱스는 그 키로 조회하려고 만든 것으로 추정
guess-insights-rate = 보고서에는 용량 단위만 나오므로 요청 하나를 1 용량 단위로 가정
guess-keys = 항목만 있고 테이블 정의가 없음
guess-first-key = 먼저 시험해 볼 키
guess-time = 시각으로 추정
guess-category = 이 비중으로 나뉘는 몇 가지 값으로 추정
guess-shard = 샤드 번호로 추정
guess-range = 예시에 나온 범위
guess-reference = 여러 항목이 함께 쓰는 ID로 추정
guess-own = 항목마다 다른 값으로 추정
guess-about = `{ $name }`: { $why }

## Questions

ask-table = 어느 테이블을 열까요?
ask-insights = Contributor Insights 보고서는 1 WCU를 3 RCU로 환산해 읽기와 쓰기를 합산합니다. 이 트래픽은 주로 읽기(reads)인가요, 쓰기(writes)인가요?
ask-rows = 이 중 `{ $table }`에 해당하는 것은 무엇인가요?
ask-header = `{ $file }`의 첫 행(`{ $cells }`)은 헤더인가요?
ask-list = `{ $file }` 파일은 알려진 테이블 정의도, 알려진 행 형식도 아닙니다. 테이블의 항목이 담긴 목록이 있다면 어느 것인가요?
ask-includes = 템플릿이 `{ $include }` 구문으로 다른 리소스를 포함하는데, keyheat는 이를 읽지 않습니다. 그 리소스가 `{ $table }` 테이블에 Auto Scaling을 추가하나요? 그렇다면 병합된 템플릿을 여세요.
ask-value = `{ $property }`에 필요한 `{ $name }` 값이 파일에 없습니다. 어떤 값인가요?
ask-date = `{ $field }` 속성의 `{ $value }` 값은 일(`%d`)과 월(`%m`) 중 어느 쪽이 먼저인가요?
answer-with = 답하는 방법: { $option }
sql-about = 자주 나오는 키의 행 수를 그대로 유지하는 keyheat용 가중 샘플입니다.
    결과를 CSV나 Parquet로 저장해 엔터티의 `file`에 적으세요. { $weight } 열이 `weight`가 됩니다.

## Files that cannot be read

on-line = { $line }번째 줄: { $cause }
in-table = `{ $table }` 테이블: { $cause }
supported-inputs = 읽을 수 있는 것은 시나리오, 테이블 정의(CloudFormation, SAM, Terraform, NoSQL Workbench, `aws dynamodb describe-table` 출력), CSV·JSON·xlsx·Parquet 형식의 행, S3 목록과 인벤토리, CloudWatch 지표, CloudTrail 로그와 S3 액세스 로그입니다.
format-unknown = 읽을 수 없는 형식입니다. { supported-inputs }
json-unknown = 이 JSON 문서는 알려진 테이블 정의도, 행의 목록도 아닙니다. { supported-inputs }
text-not-rows = 헤더 아래로 줄마다 같은 열이 이어지는 데이터 행의 형태가 아닙니다. { supported-inputs }
format-unsupported = { $format } 형식은 읽을 수 없습니다. CSV, JSON, xlsx 또는 Parquet로 저장하세요.
file-is-program = keyheat가 읽을 수 있는 테이블 선언이 없는 소스 코드입니다. ElectroDB, CDK 등 지원하는 라이브러리를 사용한다면 확장자가 있는 파일로 여세요. 그 밖의 경우에는 `cdk synth`나 `aws dynamodb describe-table`의 출력, 또는 테이블의 항목을 여세요.
unpack-first = 압축 파일입니다. 압축을 푼 뒤 안에 든 파일을 여세요.
unpacks-too-large = 압축을 풀면 크기 한도({ $most })를 넘는 파일입니다.
file-cut-short = 파일이 손상되었거나 끝이 잘렸습니다.
line-too-long = { $line }번째 줄의 행이 크기 한도({ $most })를 넘습니다.
no-first-row = 첫 행이 끝나지 않습니다. 닫히지 않은 따옴표가 있는지 확인하세요.
row-not-object = { $row }번째 행이 JSON 객체가 아닙니다.
not-yaml = YAML을 { $line }번째 줄에서 읽을 수 없습니다: { $cause }.
definition-too-deep = 파일의 { $line }번째 줄에서 중첩이 { $most }단계를 넘거나 별칭 때문에 내용이 너무 커집니다.
not-hcl = Terraform 파일을 { $line }번째 줄에서 읽을 수 없습니다: { $cause }.
not-ion = { $line }번째 줄의 Ion 항목을 읽을 수 없습니다.
not-parquet = Parquet 파일을 읽을 수 없습니다: { $cause }
not-workbook = 통합 문서를 읽을 수 없습니다: { $cause }
not-a-listing-line = { $line }번째 줄이 `aws s3 ls`의 형식(날짜, 시각, 크기, 키)이 아닙니다.
not-a-log-line = S3 액세스 로그 레코드가 아닌 줄이 너무 많습니다. 그중 첫 줄은 { $line }번째 줄입니다.
inventory-row-differs = 매니페스트의 열은 { $width }개인데 { $line }번째 줄은 { $cells }칸입니다.
manifest-alone = 매니페스트에는 파일 목록만 있습니다. 목록에 있는 파일과 함께 여세요.
inventory-needs-manifest = S3 인벤토리의 데이터 파일입니다. 열 이름은 `manifest.json`에만 있으므로 매니페스트와 함께 여세요.
no-table-defined = 정의된 DynamoDB 테이블이 없습니다. { supported-inputs }
no-table-created = `{ $address }`의 `{ $argument }` 값(`{ $value }`) 때문에 테이블이 생성되지 않습니다. 변수로 정해지는 값이라면 `--answer var.NAME=VALUE`나 `.tfvars` 파일로 지정하세요.
override-without-base = 이 파일이 재정의하는 `{ $address }` 블록이 같은 디렉터리의 다른 파일에 없습니다. 디렉터리 전체를 여세요.
terraform-json-unsupported = keyheat는 Terraform의 JSON 구문(`.tf.json`)을 읽지 않습니다. 대신 `aws dynamodb describe-table`의 출력을 여세요.
too-many-module-calls = 로컬 모듈 호출이 { $most }회를 넘거나 { $depth }단계보다 깊게 중첩되어 있습니다.
definition-incomplete = `{ $part }`에서 테이블 속성을 바꾸는데, keyheat는 이를 적용하지 않습니다. 처리된 템플릿(`aws cloudformation get-template --template-stage Processed`)이나 `aws dynamodb describe-table`의 출력을 여세요.
value-not-list = `{ $property }` 값은 목록이어야 하는데 `{ $value }`입니다. 답으로 지정하려면 JSON이나 YAML 형식으로 대괄호 안에 쓰세요.
value-not-structure = `{ $property }` 속성이 들어 있는 맵이 와야 할 자리에 `{ $value }` 값이 있습니다. 답으로 지정하려면 JSON이나 YAML 형식으로 중괄호 안에 쓰세요.
throughput-on-demand = `BillingMode`가 `PAY_PER_REQUEST`인데 테이블에 `ProvisionedThroughput`도 지정되어 있습니다. AWS는 이 정의를 거부합니다. 둘 중 하나를 삭제하세요.
file-is-lfs-pointer = 실제 파일이 아니라 Git LFS 포인터입니다. 먼저 `git lfs pull`을 실행하세요.
sizes-differ = 테이블 정의에 따르면 항목 크기는 { $stated }이지만 읽은 항목은 { $seen }입니다. 읽은 항목을 기준으로 계산하므로, 대표적인 항목이 아니라면 크기를 직접 지정하세요.
variable-twice = 함께 연 다른 파일에서 `{ $name }`에 다른 값을 지정합니다. `.tfvars` 파일은 한 번에 한 환경의 것만 여세요.
no-items = 테이블 정의만 있고 항목은 없습니다. 시나리오로 열거나 테이블의 항목과 함께 여세요.
no-contributors = 보고서에 키가 하나도 없습니다.
no-simulated-requests = 로그에 시뮬레이션할 요청이 없습니다. { $cause }
table-has-no-key = 파티션 키가 없습니다.
index-has-no-key = `{ $index }` 인덱스에 키가 없습니다.
too-many-tables = 파일에 든 테이블이 { $most }개를 넘습니다.
files-differ = 파일마다 행의 종류가 달라 하나로 읽을 수 없습니다.
address-needs-table = `{ $file }`에는 테이블이 여러 개 있습니다: { $options }. 파일 이름 뒤에 `#`과 테이블 이름을 붙이세요.
scenario-not-data = 데이터 행이 필요한 자리인데 시나리오 파일입니다.
directory-empty = 디렉터리가 비어 있습니다.
check-unused-files = { $files } 파일이 판정에 반영되지 않으므로 `check`를 중단합니다. 테이블, 버킷, 시나리오별로 따로 검사하세요.
several-scenarios = 서로 다른 시나리오 파일입니다: { $files }. 한 번에 하나씩 여세요.
nothing-matches = `{ $entity }` 엔터티의 `match`에 맞는 항목이 없습니다.
bad-pattern = 패턴은 `ORDER#{ "{" }id{ "}" }`처럼 속성을 중괄호로 묶어 적고, 속성과 속성 사이에는 문자가 있어야 합니다.
