# Importing and exporting table definitions.

## DynamoDB가 거부하는 설정

index-provisioned = GSI `{ $index }`의 용량 모드는 프로비저닝인데 테이블은 온디맨드입니다. DynamoDB에서는 테이블과 인덱스의 용량 모드가 같아야 합니다.
index-on-demand = GSI `{ $index }`의 용량 모드는 온디맨드인데 테이블은 프로비저닝입니다. DynamoDB에서는 테이블과 인덱스의 용량 모드가 같아야 합니다.

## 가져오기

ask-condition = 조건(`{ $condition }`)이 거짓이어서 `{ $table }` 테이블은 생성되지 않습니다. 생성될 때의 설정으로 가져오려면 `{ $name }` 값을 지정하세요: `{ $value }` (`--answer { $name }={ $value }`).
scheduled-scaling = `{ $store }`의 { $unit }에 예약된 작업({ $bounds })은 시뮬레이션하지 않습니다. 효과를 보려면 설계의 Auto Scaling에 이 범위를 지정하세요. 같은 형식으로 내보내면 예약된 작업은 그대로 유지됩니다.
guess-flag = 예/아니요 두 값만 있다고 가정
guess-few-numbers = 몇 가지 숫자 중 하나라고 가정

## 내보낸 정의에 대한 참고 사항

export-new-table = DynamoDB에서는 `{ $table }` 테이블의 키나 LSI를 바꿀 수 없어 이 설계를 별도의 테이블(`{ $successor }`)로 만듭니다. 항목을 복사하고 읽기와 쓰기를 모두 옮긴 뒤에 기존 테이블을 삭제하세요.
export-index-kept = 기존 인덱스(`{ $old }`)는 새 인덱스(`{ $new }`)와 함께 유지됩니다. 백필이 끝나고 읽기를 모두 옮긴 뒤에 삭제하세요.
export-index-deleted = 적용하면 설계에 없는 GSI(`{ $indexes }`)가 삭제됩니다.
export-needs-backfill = 기존 항목에는 `{ $attributes }` 속성이 없습니다. 각 항목에 추가하지 않으면 읽을 때 누락됩니다.
export-one-index-per-update = CloudFormation은 스택 업데이트 한 번에 GSI를 하나만 만들거나 삭제합니다. 변경을 하나씩 적용하세요.
export-projects-less = 기존 인덱스 `{ $index }`에는 읽기의 비교나 정렬에 필요한 `{ $fields }` 속성이 프로젝션되어 있지 않습니다.
export-settings-omitted = 가져온 테이블의 다음 설정은 내보낸 정의에 없습니다: `{ $names }`. 직접 설정하세요.
export-table-only = 이 파일에는 테이블만 들어 있습니다. 가져온 파일에는 다른 리소스나 변수도 있으므로 덮어쓰지 마세요.
export-import-first = 테이블이 이미 있다면 배포하기 전에 스택이나 상태 파일로 먼저 가져오세요.
export-unreported-settings = DescribeTable 응답에는 TTL, 특정 시점 복구, 태그, Auto Scaling이 없어 내보낸 정의에도 빠져 있습니다. 테이블에 설정된 것은 직접 추가하세요.
export-name-unknown = 이 테이블의 이름은 CloudFormation이 생성합니다. 내보낸 정의의 이름을 실제 이름으로 바꾸세요.
export-replaces-files = 이 파일 하나가 다음 파일을 모두 대체합니다: `{ $files }`.
export-yaml-rewritten = 템플릿을 다시 쓰면서 주석은 빠졌고 앵커와 축약 태그는 풀어 썼습니다.
export-ignored-changes = 테이블에 `ignore_changes = { $list }` 설정이 있어 Terraform은 해당 인수의 변경을 적용하지 않습니다.
export-protect-module = `{ $address }` 모듈에서 삭제 방지 입력을 찾지 못했습니다. 기존 테이블의 삭제 방지를 직접 켜세요.

## 내보낼 수 없는 정의

export-redacted = 이 시나리오에는 가져온 정의의 일부(링크에서 빠지는 태그, ARN, 다른 리소스 등)가 없습니다. 내보낸 정의를 적용하면 그 설정이 제거됩니다. 원본 시나리오 파일에서 내보내거나 정의를 다시 가져오세요.
export-cannot-edit = `{ $subject }` 변경은 가져온 정의에 반영할 수 없습니다. 표현식이나 모듈, 여러 복제본으로 정의되어 있기 때문입니다. 원본을 직접 고치거나 다른 형식으로 내보내세요.
export-too-many-projected = 인덱스에 프로젝션된 속성이 모두 { $count }개입니다. DynamoDB 한도는 { $most }개입니다.
export-index-too-wide = `{ $index }` 인덱스에 프로젝션된 속성이 키를 제외하고 { $count }개입니다. DynamoDB 한도는 인덱스당 { $most }개입니다.
export-too-many-indexes = 백필하는 동안 유지해야 하는 기존 GSI까지 합치면 한도인 { $most }개를 넘습니다. 먼저 하나를 삭제하세요.
export-invalid-name = 테이블이나 인덱스 이름으로 쓸 수 없습니다: `{ $name }`. DynamoDB는 영문자, 숫자, `_`, `-`, `.`만 허용합니다.
