# Findings.

## Findings: a title, the sentence about this design, and the general explanation

finding-invalid-key = 일부 항목이 거부됩니다
invalid-key-summary = `{ $entity }` 엔터티의 샘플 항목 { $rows }개 가운데 { $n }개를 쓸 수 없습니다. { $row }번째 항목은 { $cause }.
refusal-missing = `{ $hole }` 값이 없습니다
refusal-key-long = 키가 { $bytes }바이트로, 한도인 { $most }바이트를 넘습니다
refusal-item-large = 크기({ $size })가 한도인 400KB를 넘습니다
finding-invalid-key-why = 키는 없거나 비어 있으면 안 됩니다. UTF-8 기준으로 파티션 키는 2,048바이트, 정렬 키와 S3 키는 1,024바이트까지이고, 항목은 400KB까지입니다. 하나라도 어기는 쓰기는 매번 거부됩니다.

finding-ambiguous-key = 서로 다른 값이 구별되지 않습니다
ambiguous-key-alike = `{ $one }` 값과 `{ $other }` 값이 똑같이 `{ $key }` 키가 됩니다.
ambiguous-key-prefix = `{ $read }` 읽기는 `{ $prefix }` 접두사로 키를 찾으므로 `{ $key }` 키까지 가져옵니다.
finding-ambiguous-key-why = 값이 어디서 끝나는지 표시가 없으면 키를 원래 값으로 다시 나눌 수 없고, 사용자 1을 찾는 접두사에 사용자 10도 일치합니다. 각 부분을 값에 나오지 않는 문자로 끝맺으세요.

finding-overwrite = 항목이 다른 항목을 덮어씁니다
overwrite-in-sample = 항목 { $rows }개 중 { $n }개가 앞선 항목을 덮어씁니다. { $first }번째 항목과 { $second }번째 항목의 키가 모두 `{ $key }`입니다.
overwrite-between-entities = `{ $one }` 엔터티의 항목과 `{ $other }` 엔터티의 항목이 같은 키(`{ $key }`)를 사용합니다.
overwrite-at-rate = `{ $name }` 작업에서 한 달에 항목 약 { $n }개가 키가 같은 다른 항목을 덮어씁니다. `{ $key }` 같은 키는 고유하지 않습니다.
overwrite-in-load = `{ $name }` 작업에서 항목 약 { $n }개가 키가 같은 다른 항목을 덮어씁니다. `{ $key }` 같은 키는 고유하지 않습니다.
finding-overwrite-why = 이미 있는 키에 쓰면 오류 없이 기존 항목이 교체됩니다. 타임스탬프는 밀리초 단위여도 고유하지 않습니다. 키에 ID를 넣으세요.

finding-wrong-order = 결과의 순서가 틀립니다
wrong-order-summary = `{ $read }` 읽기는 `{ $field }` 순서에 의존하는데, `{ $later }` 값이 `{ $earlier }` 값보다 뒤에 정렬되지 않습니다.
finding-wrong-order-why = 문자열 키는 UTF-8 바이트순으로 정렬되므로 10이 9보다 앞에 옵니다. 숫자는 0을 채워 자릿수를 맞추고 시각은 고정 길이 ISO 형식으로 쓰거나, 키를 숫자 형식으로 바꾸세요.

finding-sorted-load = 한 번에 키 하나씩만 적재됩니다
sorted-load-summary = `{ $name }` 작업은 지금 순서로는 { $slow }, 순서를 섞으면 { $fast } 걸립니다.
finding-sorted-load-why = 정렬된 항목은 키별로 몰려 들어오므로 파티션 하나가 쓰기를 모두 받고 나머지는 유휴 상태가 됩니다. Scan으로 읽어 온 항목도 마찬가지입니다. 적재하기 전에 항목을 섞으세요.

finding-lsi-limit = LSI 때문에 테이블이 한도에 걸립니다
lsi-limit-item = `{ $entity }` 항목은 { $size }이고, `{ $index }` 등 LSI의 항목까지 합치면 { $total }입니다. 합계 한도가 400KB이므로 쓰기가 거부됩니다.
lsi-limit-heat = `{ $key }` 키에는 { $load } { $units }가 필요한데 파티션 한도는 { $cap } { $units }입니다. 분할하면 나아지겠지만 `{ $index }` LSI 때문에 분할할 수 없습니다.
lsi-limit-size = `{ $key }` 키의 항목은 모두 합쳐 { $size }입니다. `{ $index }` LSI가 있으므로 10GB에 이르면 이 키에 대한 쓰기가 실패합니다.
lsi-limit-growth = `{ $key }` 키의 항목은 모두 합쳐 { $size }이고 계속 늘어납니다. `{ $index }` LSI가 있으므로 약 { $time } 뒤({ $date }) 10GB에 이르면 이 키에 대한 쓰기가 실패합니다.
finding-lsi-limit-why = LSI가 있으면 항목 컬렉션(파티션 키가 같은 모든 항목)이 파티션 하나에 있어야 하므로 10GB, 1,000 WCU, 3,000 RCU를 넘을 수 없습니다. 또 항목과 그 LSI 항목을 합쳐 400KB를 넘을 수 없습니다. GSI에는 이런 제약이 없습니다.

finding-hot-item = 항목 하나에 요청이 몰립니다
hot-item-summary = `{ $key }` 항목에는 { $load } { $units }가 필요한데, 항목 하나는 { $cap } { $units }를 넘을 수 없습니다.
hot-item-query = `{ $key }` 아래의 같은 항목들에 { $load } { $units }가 필요한데, 그 파티션의 한도는 { $cap } { $units }입니다.
finding-hot-item-why = 항목은 파티션 하나에만 있으므로 분할도 용량 증설도 소용없습니다. 쓰기는 샤드로 분산하고 읽기는 캐시로 처리하세요.

finding-hot-object = 객체 하나에 요청이 몰립니다
hot-object-summary = `{ $key }` 객체에 초당 { $load }건의 요청이 몰리는데, 분할된 접두사 하나는 { $cap }건까지만 받습니다.
finding-hot-object-why = S3는 키 범위를 나누어 확장하는데, 키 하나는 더 나눌 수 없습니다. 앞에 CloudFront 같은 캐시를 두세요.

finding-moving-hot-key = 핫 키가 시간을 따라 옮겨 갑니다
moving-hot-key-summary = `{ $key }` 키에 몰리는 { $units }의 비중이 { $share }인데, 파티션 한도는 { $cap } { $units }입니다. 키 하나가 { $period } 동안 쓰이고 나면 부하는 다음 키로 옮겨 갑니다.
finding-moving-hot-key-why = 저장된 데이터는 고르게 보여도 실제로 쓰이는 것은 현재 키뿐입니다. 새 키는 매번 파티션 하나에서 시작하고 이전 키의 분할은 쓸모가 없어지므로, 시간 버킷을 잘게 나눠도 소용없습니다. 키를 샤딩하거나 ID를 앞에 두세요.

finding-whale = 값 하나에 트래픽 대부분이 몰립니다
whale-summary = `{ $field }` 속성에서 `{ $value }` 값의 트래픽 비중이 { $share }입니다. { $load } { $units }가 필요한데 파티션 한도는 { $cap } { $units }입니다. 나머지 값은 한도 안에 듭니다.
finding-whale-why = 값이 다양한 속성이라도 하나에 트래픽 대부분이 몰리면 핫 파티션이 생깁니다. 그 값만 샤딩하면 나머지 값은 지금처럼 간단히 읽을 수 있습니다.

finding-hot-tail = 모든 쓰기가 한쪽 끝에 몰립니다
hot-tail-summary = `{ $key }` 키에 들어오는 { $load } WCU가 모두 정렬 키의 끝에 몰리는데, 파티션 한도는 { $cap } WCU입니다.
finding-hot-tail-why = 정렬 키가 계속 커지거나 작아지기만 하면 어디서 분할해도 새 항목이 한쪽에만 쌓이므로 DynamoDB가 키를 분할하지 않습니다. 키를 샤딩하세요.

finding-index-backpressure = GSI 때문에 테이블 쓰기가 스로틀링됩니다
index-backpressure-key = GSI `{ $index }`의 `{ $key }` 키에는 { $load } WCU가 필요한데 파티션 한도는 { $cap } WCU여서 테이블 쓰기가 스로틀링됩니다.
index-backpressure-summary = GSI `{ $index }`에 필요한 { $load } WCU를 확보하지 못해 테이블 쓰기가 스로틀링됩니다.
finding-index-backpressure-why = GSI는 파티션과 용량이 테이블과 별개입니다. GSI가 따라오지 못하면 DynamoDB는 그 인덱스에 반영될 테이블 쓰기를 스로틀링합니다(GSI 백 프레셔). GSI 키가 바뀌면 인덱스 쓰기가 두 번 발생합니다.

finding-hot-key = 키 하나가 파티션 한도를 넘습니다
hot-key-summary = `{ $key }` 키에는 { $load } { $units }가 필요한데 파티션 한도는 { $cap } { $units }입니다. 분할되기까지 약 { $wait } 걸립니다.
finding-hot-key-why = DynamoDB는 한 키의 항목을 여러 파티션으로 분할할 수 있지만, 분할할 때마다 먼저 몇 분씩 스로틀링을 겪어야 합니다. 카디널리티가 더 높은 키를 쓰면 기다릴 일이 없습니다.

finding-time-first-key = 키가 시각으로 시작합니다
time-first-key-summary = 초당 { $load }건의 쓰기가 `{ $key }` 같은 키로 들어갑니다. 이런 키는 기존의 모든 분할 경계보다 뒤에 정렬되는데, 파티션 하나는 { $cap }건까지만 받습니다.
finding-time-first-key-why = S3는 버킷을 키 범위로 나눕니다. 키가 시각으로 시작하면 새 키는 항상 마지막 범위에 들어가므로 이전의 분할이 쓸모없어집니다. 시간에 따라 바뀌지 않고 고르게 퍼지는 값을 맨 앞에 두세요.

finding-hidden-burst = 순간 급증이 평균에 가려집니다
hidden-burst-summary = { $time } 시점에 { $place }의 부하가 { $load } { $units }에 이르지만, 그 1분의 평균은 { $mean } { $units }에 그칩니다.
finding-hidden-burst-why = 한도는 초마다 적용되지만 CloudWatch는 1분 합계를 보여 줍니다. 그래프가 잠잠해 보여도 스로틀링이 숨어 있을 수 있습니다. 대기열로 급증을 고르게 펴거나 더 많은 파티션으로 분산하세요.

finding-under-provisioned = 용량이 모자랍니다
under-provisioned-summary = 트래픽이 가장 많을 때 { $store }에는 { $peak } { $units }가 필요한데, { $limit } 기준으로는 { $budget } { $units }까지만 쓸 수 있습니다.
limit-provisioned = 프로비저닝된 용량
limit-maximum = 온디맨드 최대 처리량
limit-quota = 계정 할당량
finding-under-provisioned-why = 테이블이나 GSI 전체에 걸리는 한도이므로 키를 바꿔도 소용없습니다. 프로비저닝된 용량 모드에서는 버스트 용량(최대 5분 분량)이 초반의 부족분을 메워 줍니다. 온디맨드에서는 최대 처리량이나 계정 할당량이 한도이며, 이를 넘는 요청은 바로 스로틀링됩니다.

finding-shard-collision = 여러 핫 키가 한 파티션에 놓입니다
shard-collision-summary = 단독으로 한도를 넘는 키는 없지만, 키 배치의 { $chance }에서는 `{ $key }` 같은 키들이 파티션 { $partitions }개 중 하나에 함께 놓여 한도를 넘습니다.
finding-shard-collision-why = 키는 파티션에 차례로 배정되지 않고 해시에 따라 놓입니다. 1,000 WCU마다 샤드 하나라는 계산은 최솟값일 뿐입니다. 샤드를 훨씬 넉넉히 잡고 테이블의 파티션도 늘리세요.

finding-cold-table = 테이블이 너무 작게 시작합니다
cold-table-summary = 처음에는 { $store }의 파티션이 { $partitions }개여서 { $room } { $units }까지 처리하는데, 트래픽에는 { $peak } { $units }가 필요합니다.
cold-table-uneven = { $summary } 부하가 고르지 않아 파티션 하나가 먼저 한도에 도달합니다.
finding-cold-table-why = 새 온디맨드 테이블은 키 값이 아무리 많아도 초당 쓰기 요청 단위(WRU) 4,000개와 읽기 요청 단위(RRU) 12,000개까지 처리하고, 부하를 겪은 뒤에야 확장됩니다. 트래픽이 오기 전에 웜 처리량을 올려 두세요.

finding-cold-bucket = 버킷이 아직 분할되지 않았습니다
cold-bucket-summary = 초당 { $load }건의 요청에는 { $cap }건씩 받는 파티션이 { $needed }개 필요한데, 버킷에는 { $partitions }개뿐입니다.
cold-bucket-express = 초당 { $load }건의 요청은 디렉터리 버킷의 기본 한도인 { $cap }건을 넘습니다.
finding-cold-bucket-why = 버킷은 접두사 구조와 상관없이 파티션 하나로 시작합니다. S3는 부하가 이어지면 버킷을 조금씩 분할하고, 그동안에는 503 Slow Down으로 응답합니다. 트래픽을 천천히 늘리고 지수 백오프로 재시도하세요.

finding-hot-partition = 핫 파티션이 생깁니다
hot-partition-summary = 키 배치의 { $chance }에서 키가 고르게 나뉘지 않습니다. 파티션 하나에 { $load } { $units }가 필요한데 한도는 { $cap } { $units }입니다.
hot-partition-bucket = 키가 버킷의 파티션에 고르게 나뉘지 않습니다. 파티션 하나에 초당 { $load }건의 요청이 몰리는데 한도는 { $cap }건입니다.
finding-hot-partition-why = 하나하나는 가벼운 키도 한 범위에 모이면 한도를 넘을 수 있습니다. 날짜가 바뀌어 새 키가 기존 분할 경계를 벗어날 때가 그런 예입니다. 파티션은 몇 분간 스로틀링을 겪은 뒤에 분할됩니다. 처음부터 파티션을 늘리거나 값이 더 다양한 속성을 키 앞에 두면 기다리지 않아도 됩니다.

finding-needs-scan = 읽으려면 스캔해야 합니다
needs-scan-summary = `{ $read }` 읽기에 맞는 키가 없어 매번 항목 { $items }개를 읽고 { $units } RCU를 소비합니다.
needs-scan-bucket = `{ $read }` 읽기에 맞는 접두사가 없어 매번 요청 { $requests }번으로 객체 { $items }개를 나열합니다.
finding-needs-scan-why = Query에는 파티션 키 전체가, 목록 조회에는 키의 앞부분이 필요합니다. 이를 모르면 전부 읽어야 하므로 데이터가 늘수록 느려집니다.

finding-filter-waste = 읽은 항목 대부분을 버립니다
filter-waste-summary = `{ $read }` 읽기는 항목 { $returned }개를 반환하려고 { $items }개를 읽고, { $units } RCU를 소비합니다.
finding-filter-waste-why = 필터는 항목을 읽고 요금을 매긴 뒤에 적용됩니다. 필터나 정렬의 기준이 되는 값을 키나 희소 인덱스에 넣으세요.

finding-too-many-partitions = Athena 파티션이 너무 많습니다
too-many-partitions-table = 이 구조에서는 파티션이 { $n }개 생기는데, 테이블의 한도는 { $most }개입니다.
too-many-partitions-scan = `{ $read }` 쿼리는 파티션 { $n }개를 읽는데, 스캔 한 번의 한도는 { $most }개입니다.
too-many-partitions-firehose = 접두사 { $n }개에 동시에 레코드가 들어오는데, Firehose의 활성 파티션은 기본적으로 { $most }개까지입니다.
finding-too-many-partitions-why = 파티션마다 Glue 데이터 카탈로그 항목 하나와 한 번 이상의 목록 조회가 필요합니다. 대부분의 쿼리가 조건으로 쓰는 열, 보통은 날짜로 파티션을 나누고 ID에는 버킷팅을 쓰세요.

finding-no-pruning = 쿼리가 전체를 스캔합니다
no-pruning-summary = `{ $read }` 쿼리의 필터로는 Athena가 건너뛸 수 있는 파티션이 없어 { $wanted }만 필요한데도 { $size } 전체를 스캔합니다.
finding-no-pruning-why = Athena는 스캔한 바이트만큼 요금을 받으며 필터로 제외되는 파티션만 건너뜁니다. Athena의 파티션은 접두사일 뿐이며 S3의 요청 속도와는 관계가 없습니다.

finding-small-files = 파일이 너무 작습니다
small-files-summary = `{ $read }` 쿼리는 약 { $size }짜리 파일 { $files }개를 엽니다. 스캔 요금은 { $bytes }에 그치는데 요청 요금은 { $requests }입니다.
finding-small-files-why = 파일을 열 때마다 요청과 시간이 듭니다. 더 오래 모아서 쓰거나 파티션을 줄여 파일 크기를 128MB 안팎으로 맞추세요.

finding-list-fanout = 해시 때문에 목록 조회가 늘어납니다
list-fanout-summary = `{ $hole }` 부분이 접두사를 { $n }개 만들므로 `{ $read }` 읽기에 LIST 요청이 { $requests }번 필요합니다.
list-fanout-scan = `{ $hole }` 부분이 접두사를 { $n }개 만듭니다. `{ $read }` 읽기는 접두사마다 나열하는 대신 버킷 전체를 나열하며, LIST 요청이 { $requests }번 필요합니다.
finding-list-fanout-why = 목록 조회는 키의 앞부분으로만 범위를 좁힐 수 있습니다. 앞에 붙인 해시나 샤드의 값마다 따로 나열해야 하고, LIST는 PUT과 요금이 같습니다. 부하를 감당하는 선에서 가장 짧은 접두사를 쓰세요.

finding-sparse-directories = Express에서는 무작위 접두사가 해롭습니다
sparse-directories-summary = `{ $hole }` 부분은 객체를 거의 비어 있는 여러 디렉터리에 흩어 놓을 뿐, 여기서는 이득이 없습니다.
finding-sparse-directories-why = Express One Zone 버킷은 한도가 버킷 전체에 하나이고 디렉터리가 실제로 존재합니다. 디렉터리를 적게 두고 빽빽하게 채울 때 성능이 가장 좋습니다.

finding-large-item = 업데이트 요금이 항목 전체 크기로 매겨집니다
large-item-summary = `{ $name }` 작업은 일부만 바꾸는데도 항목이 { $size }짜리여서 { $units } WCU를 소비합니다.
finding-large-item-why = 쓰기 요금은 항목 전체의 크기로 계산합니다. 자주 바뀌는 속성은 작은 항목으로 따로 떼어 내세요.

finding-index-amplification = 인덱스 비용이 테이블보다 큽니다
index-amplification-summary = 인덱스가 소비하는 WCU가 테이블의 { $times }배이고, 그중 `{ $index }` 인덱스가 가장 많이 씁니다.
finding-index-amplification-why = 인덱스마다 쓰기가 한 번 더 일어나고, 프로젝션한 크기를 1KB 단위로 올림해 계산합니다. 읽기에 필요한 속성만 프로젝션하고, 읽지 않는 인덱스는 삭제하세요.

finding-scatter-gather = 읽기 한 번에 여러 번 조회합니다
scatter-gather-summary = `{ $read }` 읽기는 키 { $n }개를 조회한 뒤 결과를 합쳐야 합니다.
finding-scatter-gather-why = 결함이 아니라 샤드와 시간 버킷의 대가입니다. 조회마다 최소 요금이 들고, 읽기는 가장 느린 응답까지 기다려야 합니다.
