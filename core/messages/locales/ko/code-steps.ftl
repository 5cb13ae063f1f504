## Doc comments of generated code

code-start-parameter = 키에 시간이 들어 있으므로 `{ $name }`에 조회를 시작할 시점을 지정합니다.
code-time-range = { $condition } 조건을 만족하는 항목을 반환합니다. 각 경계는 `{ $now }`(기본값은 현재 시각) 기준의 오프셋입니다.
code-number-range = { $condition } 조건을 만족하는 항목을 반환합니다.
code-cursor = 다음 페이지를 읽으려면 반환된 목록의 `cursor`를 같은 인수와 함께 전달하세요. 마지막 페이지에는 커서가 없습니다.
code-first-page-only = 개수 제한이 적용되지 않는 엔터티는 첫 페이지에만 들어 있습니다.
code-by-entity = 항목을 엔터티별로 반환합니다.
code-sets-constant = { $field } 속성을 { $value } 값으로 설정합니다.
code-removes = { $field } 속성을 제거합니다.
code-steps-in-order = 요청을 순서대로 보냅니다. 하나가 실패하면 앞선 요청은 적용된 채로 남고, 이후 요청은 보내지 않습니다.
code-transaction = 트랜잭션 하나로 { $entities }에 액세스합니다. 조건이 하나라도 실패하면 트랜잭션 전체가 취소됩니다.
code-batch-get = BatchGetItem으로 항목을 읽고, 처리되지 않은 키는 백오프 후 다시 보냅니다. 결과는 인수와 같은 순서입니다.
code-batch-write = { $entity } 항목을 조건 없이 배치로 쓰고, 처리되지 않은 요청은 백오프 후 다시 보냅니다.
code-repeated-step = `{ $list }`의 요소마다 한 번씩 실행합니다.
code-lookup-rewrite = 각 { $entity } 항목의 { $fields } 속성에 복사본이 있으므로, 업데이트하는 항목을 참조하는 모든 { $entity } 항목을 `{ $list }`에 전달해야 합니다. 빠진 항목에는 이전 값이 남습니다.
code-api-calls = keyheat의 예상 API 호출 수는 { $count }회입니다.
electrodb-service = 테이블 하나의 엔터티와 컬렉션입니다. `.go()`를 쓰기 전에 `{ $service }.setClient(table.client)`를 호출하세요.

## Notes and errors

code-conflicting-values = 한 Query의 엔터티들이 `{ $field }`에 서로 다른 값을 요구합니다. 한 엔터티에서 이 속성의 이름을 바꾸세요.
code-collection-bounds = `{ $name }`에서 엔터티마다 `{ $index }` 정렬 키의 서로 다른 속성으로 범위를 정하는데, Query 하나로는 표현할 수 없습니다. 엔터티를 별도의 단계로 읽으세요.
code-batch-scan = `{ $name }`에 `batch`가 있지만 이를 처리할 키가 없습니다. `by` 속성에 대한 인덱스를 추가하세요.
code-repeated-transaction = `{ $name }`의 한 단계가 `batch`와 `count`를 함께 지정한 트랜잭션입니다. `count`를 제거하고 그 값을 요청량에 곱하세요.
export-electrodb = ElectroDB
export-electrodb-about = 엔터티, 컬렉션이 있는 서비스, 액세스 패턴별 함수입니다.
electrodb-item-size = ElectroDB는 `__edb_e__`와 `__edb_v__`를 저장하고, 함수가 있는 자리 표시자마다 속성을 하나씩 더 저장합니다. 각 엔터티의 `size`에 이를 포함하세요.
electrodb-cannot-express = ElectroDB로는 `{ $entity }` 엔터티의 키(`{ $attribute }` = `{ $key }`)를 표현할 수 없습니다. { $cause } `typescript` 내보내기에는 이 제한이 없습니다.
electrodb-binary-key = 바이너리 키를 지원하지 않습니다.
electrodb-large-number = 숫자 키는 2^53까지만 정확한데 이 값은 그보다 클 수 있습니다. `text`나 `pad`를 써서 문자열로 바꾸세요.
electrodb-composite-number = 숫자 키는 자리 표시자 하나로만 이루어져야 합니다.
electrodb-repeated-random = 한 키에서 같은 난수를 두 번 쓸 수 없습니다.
electrodb-shared-attribute = 이 속성의 템플릿을 다른 인덱스에서 다시 쓸 수 없습니다.
electrodb-template-syntax = 템플릿의 구분 문자를 이스케이프할 수 없습니다.

## Decision record

record-select = `{ $fields }` 반환
record-step-count = { $n }회
record-batch = { $n }개씩 배치
record-miss = 미스 또는 조건 실패 { $fraction }
record-reference = `{ $field }` 속성은 `{ $parent }` 속성을 참조합니다.
record-lookup = `{ $field }` 속성은 `{ $via }` 참조로 가져온 `{ $source }`의 복사본입니다.
record-present-when = `{ $field }` 속성은 `{ $condition }`인 항목에만 있습니다.
record-present-with = `{ $field }` 속성은 `{ $other }` 속성이 있는 항목에만 있습니다.
