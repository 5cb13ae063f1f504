## Scenario errors

a-region-code = `us-west-2` 같은 리전 코드
replica-twice = `replicas`에 `{ $region }` 리전이 두 번 있습니다.
region-without-replica = `region` 값이 `{ $region }`이지만 `replicas`에 이 리전을 지정한 테이블이 없습니다. 사용할 수 있는 리전: { $options }.
table-name-empty = 테이블의 `name`이 비어 있습니다.
table-without-entities = `entities`가 비어 있습니다. 테이블에는 엔터티가 하나 이상 있어야 합니다.
entity-in-two-tables = `{ $entity }` 엔터티는 이미 `{ $table }` 테이블에 있습니다. 각 엔터티는 정확히 한 테이블에만 속해야 합니다.
entity-without-table = `{ $entity }` 엔터티가 어느 테이블에도 없습니다. 한 테이블의 `entities`에 추가하세요.
entity-in-other-table = `{ $entity }` 엔터티는 `{ $table }` 테이블의 `entities`에 없으므로 이 테이블에 키를 지정할 수 없습니다.

## Results

the-named-table = `{ $name }` 테이블
the-index-of-table = `{ $table }` 테이블의 `{ $name }` 인덱스
in-design-table = `{ $table }` 테이블: { $summary }
in-region = { $region } 리전: { $summary }
remark-region-prices = { $regions } 리전의 요금은 요금표에 없어 us-east-1 요금을 적용했습니다.
remark-replication = 모든 리전이 모든 쓰기를 받습니다. 복제본의 스로틀링은 쓰기 스로틀링으로 계산하지만, 실제 DynamoDB는 쓰기를 받아들이고 복제를 지연합니다.
remark-no-replica = `{ $name }` 요청은 { $region } 리전으로 전송되지만 이 설계에는 그 리전에 복제본이 없어 { $home } 리전에서 처리합니다.
remark-stream = 스트림 비용은 소비자 하나가 각 샤드를 초당 한 번 폴링한다고 가정합니다. Lambda 트리거는 스트림을 무료로 읽습니다.

## Advice

fix-in-table = { $fix }(`{ $table }` 테이블)

## Costs and exports

cost-replication = 복제
cost-backup = 특정 시점으로 복구
cost-stream = 스트림
cost-included = { $part }: 월 합계 중 { $price }
record-replicas = 복제본: { $regions }
record-stream = 스트림: `{ $view }`
export-table-added = `{ $table }` 테이블은 새 테이블입니다. 배포된 테이블에서 항목을 복사한 뒤 읽기와 쓰기를 이 테이블로 옮기세요.
export-table-kept = 배포된 `{ $table }` 테이블은 이 설계에 없지만 내보내기가 삭제하지는 않습니다. 항목을 복사한 뒤 직접 삭제하세요.
export-features-kept = 배포된 `{ $table }` 테이블의 `{ $names }` 설정이 설계에 없습니다. 제거하면 데이터가 삭제되므로 내보내기에서는 유지하며, 표시된 비용에는 포함되지 않습니다.
export-features-omitted = 이 형식으로는 `{ $table }` 테이블의 다음 설정을 표현할 수 없습니다: `{ $names }`. 테이블을 만든 뒤 설정하세요.
export-request-list = 이 파일에는 테이블마다 CreateTable 요청이 하나씩 있습니다. 배열의 각 요소를 `aws dynamodb create-table --cli-input-json`에 전달하세요.
export-convert-to-global = `replicas`에는 `AWS::DynamoDB::GlobalTable`이 필요한데, 템플릿에서 `{ $table }` 테이블의 유형을 바꾸면 테이블이 삭제됩니다. 테이블을 보존한 채 스택에서 제거하고 글로벌 테이블로 스택에 가져온 다음, 새 템플릿을 여세요.

## Imports

read-replicas = { $regions } 리전에 복제본이 있는 글로벌 테이블입니다. 각 요청량은 모든 리전의 합계입니다.
guess-home-region = 정의에 복제본은 있지만 배포 리전은 없습니다.
items-match-several-tables = `{ $file }` 파일의 항목은 여러 테이블의 기본 키 속성을 가지고 있습니다: `{ $names }`. 테이블을 하나 선택하세요.
