# The schema search.

## Results

objective-cheapest = 최저 비용
objective-fewest-requests = 최소 요청 수
objective-simplest = 가장 단순
search-result-summary = { $objectives }: 월 { $cost }, 작업당 요청 { $requests }건, 인덱스 { $indexes }개
search-key-serves = `{ $store }`의 `{ $entity }` 키가 처리하는 액세스 패턴: { $patterns }
search-output-failed = `{ $file }` 파일에 쓸 수 없습니다: { $cause }
dead-end-conflict = 어떤 키로도 한 항목에서 일어나는 트랜잭션 충돌은 막을 수 없습니다. 그 항목을 트랜잭션 밖에서 업데이트하거나 여러 항목으로 나누세요.
fix-add-index = GSI `{ $name }` 추가
fix-table-class = { $class } 테이블 클래스 사용
fix-auto-scaling = 프로비저닝된 용량과 Auto Scaling 사용

## Tables and indexes

store-locked = 잠김
store-projects-all = 모든 속성 프로젝션
store-projects-keys = 키만 프로젝션
store-projects-fields = 키와 { $fields } 프로젝션
store-sparse = 희소 인덱스: `{ $field } = { $value }`인 항목만 포함
store-on-demand = 온디맨드
store-provisioned = { $read } RCU, { $write } WCU 프로비저닝
store-auto-scaling = { $read } RCU, { $write } WCU에서 시작하는 Auto Scaling
store-infrequent-access = 스토리지가 비용의 대부분이므로 Standard-IA

## Why a key serves an access pattern

why-get = 호출자가 키 전체를 알고 있으므로 GetItem으로 읽습니다.
why-partition-key = 파티션 키가 { $fields } 기준으로 항목을 모읍니다.
why-one-collection = 호출자가 주는 값 없이 Query의 파티션 키를 계산할 수 있습니다.
why-lookups = 샤드나 버킷으로 부하를 분산하며, 평균 { $n }번 조회합니다.
why-sort-prefix = 정렬 키 앞부분의 { $fields } 값으로 Query 범위를 좁힙니다.
why-range = 범위를 정렬 키 조건으로 처리합니다.
why-sparse = 희소 인덱스이므로 이 읽기에 필요 없는 항목이 빠져 있습니다.
why-order = 정렬 키에 따라 항목이 `{ $field }` 순서로 반환됩니다.
why-order-limit = 정렬 키가 `{ $field }` 순서이므로 Query가 { $n }개를 읽고 멈춥니다.
why-client-sort = 호출자가 `{ $field }` 기준으로 항목을 정렬합니다.
why-adjacent = { $entities } 항목과 인접해 있어 Query 한 번으로 함께 반환됩니다.
why-filter = { $fields } 필터로 나머지 항목을 버리며, 버린 항목에도 요금이 부과됩니다.
why-fetch = 인덱스를 작게 유지하는 대신 각 항목을 테이블에서 다시 읽습니다.
why-covered = 이 읽기가 선택한 모든 속성이 인덱스에 프로젝션되어 있습니다.
why-scan = 적용할 키 조건이 없으므로 Scan으로 읽습니다.
why-addressed = 호출자가 { $fields } 값으로 키를 계산합니다.
why-not-unique = 키가 고유하지 않아 새 항목이 다른 항목을 덮어쓸 수 있습니다.
why-unique = 새 항목마다 키가 고유합니다.
