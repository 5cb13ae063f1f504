## Ranges

a-range-bound = 숫자 또는 `"-29d"`, `"7d"` 같은 현재 기준 오프셋
range-needs-bound = `range`에는 `from`과 `to` 중 하나 이상이 필요합니다.
range-mixed-bounds = `from`과 `to`는 둘 다 숫자이거나, 둘 다 `"-29d"` 같은 현재 기준 오프셋이어야 합니다.
range-empty = 범위에 `to`가 포함되지 않으므로 `to`(`{ $to }`)는 `from`(`{ $from }`)보다 커야 합니다.
range-with-within = 읽기에는 `range`와 `within` 중 하나만 쓸 수 있습니다.
range-needs-offsets = `{ $field }` 속성은 시각이므로 `from`과 `to`는 `"-29d"` 같은 현재 기준 오프셋이어야 합니다.
range-needs-numbers = `{ $field }` 속성은 숫자이므로 `from`과 `to`도 숫자여야 합니다.
range-not-ordered = `range`에는 시각이나 숫자가 필요한데 `{ $field }` 속성은 문자열입니다.

## Reads of several entities

entities-empty = `entity`에는 엔터티를 하나 이상 지정해야 합니다.
entity-listed-twice = `entity`에 `{ $entity }` 엔터티가 두 번 있습니다.
entity-list-needs-read = `entity`에 목록을 쓸 수 있는 것은 읽기뿐입니다. 여러 엔터티에 쓰려면 엔터티마다 `step`을 추가하세요.
no-entity-has-attribute = { $entities } 엔터티 중 어디에도 `{ $field }` 속성이 없습니다.
entity-lacks-by = `{ $entity }` 엔터티에는 `by`의 속성({ $fields })이 하나도 없고, 그 속성과 연결하는 `ref`도 없습니다.
ambiguous-join = `{ $field }` 속성에 대응하는 `{ $entity }` 엔터티의 속성이 여러 개입니다({ $options }). 그중 하나를 지정하세요.

## Updates

set-values-need-update = `set`에 새 값을 지정할 수 있는 것은 업데이트뿐입니다.
set-value-type = `{ $value }` 값은 `{ $kind }` 유형인 `{ $field }` 속성에 쓸 수 없습니다.

## Steps and transactions

steps-needed = `step`에는 단계가 하나 이상 있어야 합니다.
steps-with-op = `step`이 있는 액세스 패턴에는 `op`를 쓸 수 없습니다. `op`를 단계 안으로 옮기세요.
step-outside-transaction = 액세스 패턴이 `transaction = true`이므로 그 단계에 `transaction = false`를 쓸 수 없습니다.
transaction-mixes-reads = 트랜잭션은 모두 읽기(TransactGetItems)이거나 모두 쓰기(TransactWriteItems)여야 합니다. 항목을 확인하려면 `where`가 있는 업데이트를 쓰세요.
transaction-too-many-actions = 트랜잭션의 작업이 { $count }개입니다. 한도는 { $max }개입니다.
transaction-too-large = 트랜잭션의 항목 크기 합계가 { $size }입니다. 한도는 { $max }입니다.
transaction-needs-key = TransactGetItems에는 기본 키 전체가 필요한데, 이 설계에서는 `by`로 `{ $entity }` 엔터티의 기본 키를 알 수 없습니다.
transaction-needs-table = S3에는 여러 객체에 걸친 트랜잭션이 없습니다. `transaction`을 지우거나 DynamoDB 설계를 쓰세요.

## Findings

finding-write-fanout = 작업 하나가 많은 항목을 씁니다
write-fanout-lookup = `{ $name }` 작업은 `{ $entity }` 엔터티가 복사해 둔 속성을 바꾸므로 매번 항목 { $items }개도 다시 씁니다.
write-fanout-step = `{ $name }` 작업은 매번 `{ $entity }` 항목 { $items }개를 씁니다.
finding-write-fanout-why = 복사본마다 쓰기와 인덱스 쓰기가 따로 일어나고, 마지막 쓰기가 끝날 때까지는 이전 값이 읽힙니다. 복사본을 찾는 읽기는 비용에 포함되지 않습니다. 거의 바뀌지 않는 속성만 복사하거나 부모 항목에서 읽으세요.

finding-transaction-conflict = 트랜잭션이 같은 항목에서 충돌합니다
transaction-conflict-summary = `transaction_time`이 { $time }일 때, 필요한 `{ $entity }` 항목을 다른 트랜잭션이 점유하고 있어 `{ $name }` 작업의 { $share }가 실패합니다.
finding-transaction-conflict-why = 항목에 진행 중인 트랜잭션이 있으면 DynamoDB는 다른 트랜잭션을 취소하고 일반 쓰기를 거부합니다. SDK는 취소된 트랜잭션을 재시도하지 않으며 용량은 그대로 소비됩니다. 경합하는 항목을 트랜잭션 밖에서 업데이트하거나 샤딩하세요.
headline-conflicts = 트래픽은 감당하지만 트랜잭션이 충돌합니다
