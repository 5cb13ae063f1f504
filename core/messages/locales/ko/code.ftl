# Comments in generated code and SQL.

## Comments in the code

code-table-read = keyheat 예상: 요청 { $requests }회, { $units } RCU.
code-index-read = `{ $index }` 인덱스를 읽습니다. { code-table-read }
code-scan = 쓸 수 있는 키가 없어 테이블을 스캔합니다. keyheat 예상: { $units } RCU.
code-bucket-read = keyheat 예상: 요청 { $requests }회.
code-within = `until`(기본값은 현재 시각) 이전 { $span } 범위를 읽습니다.
code-listed-values = 데이터에 있는 `{ $hole }` 값을 모두 조회합니다. 새 값이 생기면 여기에 추가하세요.
code-counter-add = 무작위로 고른 샤드 하나에 원자적으로 더합니다.
code-counter-total = 카운터의 샤드를 모두 합산합니다.
code-random-key = 키에 무작위 값이 들어 있으므로 저장할 때 쓴 키를 넘겨야 합니다.
code-returns-key = 무작위 값이 들어 있는 키를 반환합니다.
code-shuffled = 쓰기가 모든 파티션에 고르게 퍼지도록 항목을 먼저 섞습니다.
code-load = 빈 테이블에 사용하세요. 키가 같은 항목이 있으면 덮어씁니다.
code-insert-condition = 같은 키가 이미 있으면 실패합니다.
code-update-condition = 항목이 없으면 실패합니다.
code-delete-condition = 다른 호출이 키를 바꾸거나 삭제했을 수 있으므로 키가 없으면 실패합니다.
code-where-condition = 저장된 항목이 { $conditions } 조건에 맞지 않으면 실패합니다.
code-previous-condition = { $fields } 값을 덮어씁니다. 값을 증가시킬 때처럼 저장된 값으로 새 값을 계산했다면 읽어 온 항목을 `previous`로 전달하세요. 그사이 다른 호출자가 값을 바꿨다면 실패하므로, 항목을 다시 읽은 뒤 재시도하세요.
code-index-condition = 인덱스 키에 { $fields } 값도 들어 있으므로 저장된 값이 `{ $item }`의 값과 다르면 실패합니다. 항목을 다시 읽은 뒤 재시도하세요.
code-item-condition = 저장된 항목이 삭제되었거나 `{ $item }` 내용과 다르면 실패합니다. 항목을 다시 읽은 뒤 재시도하세요.
code-moves = 키가 바뀌므로 트랜잭션 하나로 이전 항목을 삭제하고 새 항목을 씁니다. 새 키가 이미 있으면 안 됩니다.
code-replaces = 항목 전체를 `updated`로 교체합니다. 키는 같아야 합니다.
code-object-etag = 객체가 삭제되었거나 ETag가 `etag`와 다르면 실패합니다. 객체를 다시 가져온 뒤 재시도하세요.
code-object-moves = 키가 바뀌므로 새 객체를 저장한 다음 이전 객체를 삭제합니다. S3에는 트랜잭션이 없어 두 요청 사이에는 두 객체가 모두 존재합니다.
code-batch = 레코드를 모은 파일 하나를 해당 접두사 아래에 저장합니다.
code-fetch = 인덱스에 없는 속성이 있어 테이블 항목도 읽습니다. BatchGetItem 요청 하나에 100개씩 읽습니다.
code-last-modified = 키에 정확한 시각이 없으므로 각 객체의 `LastModified`를 생성 시각으로 사용합니다.
code-object-json = 키에 없는 속성을 확인하기 위해 각 객체를 JSON 문서로 파싱합니다.
code-cannot-select = 키로는 { $fields } 조건을 적용할 수 없으므로 객체를 직접 확인하세요.
code-cannot-sort = 키가 { $field } 순서로 정렬되지 않으므로 전부 반환합니다.

## Writes that cannot be exported safely

code-derived-field = 키 속성 `{ $field }` 값이 항목에 있는 같은 이름의 속성을 덮어쓰게 됩니다. 그 속성을 그대로 키로 사용하거나 이름을 바꾸세요.
code-one-shard-only = `{ $name }` 작업은 샤딩된 카운터의 샤드 하나만 변경하게 됩니다. 숫자 속성에 값을 더하는 작업만 안전하므로 다른 속성은 별도 엔터티로 옮기세요.
code-too-many-fields = `{ $name }` 작업은 항목 전체를 다시 쓰는데, 동시 쓰기를 감지하는 조건으로는 속성을 { $limit }개까지만 비교할 수 있습니다. 이 엔터티의 모든 업데이트에 더 적은 속성으로 `set`을 지정하세요.

## Comments in Athena's SQL

athena-bucket = { $name } 자리에 실제 버킷 이름을 넣으세요.
athena-parquet = 파일이 Parquet 형식이라고 가정합니다.
athena-json = 각 객체가 JSON 한 줄이라고 가정합니다.
athena-pruning = 다음 열에 조건을 걸어야 쿼리가 파티션을 건너뜁니다: { $columns }.
athena-no-folders = 키의 접두사가 항상 같아 모든 쿼리가 전체 데이터를 읽습니다.
athena-catalogue = { $column } 값은 규칙으로 나열할 수 없어 프로젝션을 쓰지 않습니다. 새 파티션은 다음 문으로 등록하세요: { $statement }
athena-injected = 모든 쿼리는 WHERE 절에 { $column } 값을 지정해야 합니다.
athena-enum = Athena는 나열된 { $column } 값만 읽습니다. 새 값이 생기면 추가하세요.
