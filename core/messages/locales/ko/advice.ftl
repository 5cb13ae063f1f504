# Fixes and the design search.

## Fixes

fix-shard-computed = { $store }에 `{ $field }` 값으로 계산한 샤드 { $n }개 적용
fix-shard-random = { $store }에 무작위 샤드 { $n }개 적용(읽을 때 모두 조회해야 함)
fix-shard-counter = 카운터를 항목 { $n }개로 샤딩하고 읽을 때 합산(`{ $write }` 작업이 `{ $fields }` 값을 덮어쓰지 않고 더하기만 할 때만 유효)
fix-shard-whale = { $store }에서 `{ $value }` 값만 샤드 { $n }개로 분산
fix-compose = { $store }의 파티션 키에 `{ $field }` 추가
fix-rekey = `{ $field }` 속성을 키로 사용
fix-partition-key = 기본 키를 정렬 키 없이 `{ $pk }` 템플릿으로 변경
fix-primary-key = 파티션 키를 `{ $pk }`, 정렬 키를 `{ $sk }` 템플릿으로 변경
fix-object-key = 객체 키를 `{ $key }` 템플릿으로 변경
fix-remove-index = 기존 `{ $name }` 인덱스 삭제
fix-remove-setting = 설계에서 `{ $name }` 설정 제거
fix-key-for-read = `{ $read }` 읽기에 맞춰 테이블 키 변경
fix-prewarm = { $store } 사전 워밍({ $n } { $units })
fix-capacity = { $store }의 용량을 { $n } { $units }로 상향
fix-on-demand = 온디맨드 용량으로 전환
fix-provisioned = { $n ->
    [0] { $read } RCU와 { $write } WCU 프로비저닝
   *[other] 테이블에 { $read } RCU와 { $write } WCU를 프로비저닝하고 각 GSI에도 용량 프로비저닝
}
fix-index = `{ $read }` 읽기를 위한 GSI `{ $name }` 추가
fix-sparse-index = `{ $read }` 읽기를 위한 희소 GSI `{ $name }` 추가
fix-make-sparse = `{ $condition }` 조건에 맞는 항목만 `{ $name }` 인덱스에 유지
fix-project-keys = `{ $name }` 인덱스에 키만 프로젝션
fix-project-fields = `{ $name }` 인덱스에 키와 `{ $fields }` 속성을 프로젝션
fix-project-all = `{ $name }` 인덱스에 모든 속성을 프로젝션
fix-with-fetch = { $fix }(나머지는 읽을 때 테이블에서 가져옴)
fix-drop-index = 이 시나리오의 어떤 액세스 패턴도 읽지 않는 `{ $name }` 인덱스 삭제
fix-drop-indexes = 이 시나리오의 어떤 액세스 패턴도 읽지 않는 `{ $names }` 인덱스 삭제
fix-make-global = LSI를 GSI로 전환
fix-tiebreaker = 정렬 키에 `{ $hole }` 추가
fix-label-entities = 정렬 키 앞에 엔터티 이름 추가
fix-sortable = `{ $hole }` 기준으로 정렬
fix-invert = 가장 큰 값부터 나열되도록 `{ $hole }` 값으로 순서 반전
fix-default = 값이 없을 때 기본값 사용: `{ $hole }`
fix-hash-long = 긴 값을 해시로 대체: `{ $hole }`
fix-separate = 각 부분 사이에 구분자 추가
fix-cache = `{ $read }` 읽기에 적중률 { $ratio }의 캐시 적용(캐시 자체의 비용은 제외)
fix-shuffle = 적재 순서 섞기
fix-reorder = `{ $field }` 속성을 맨 앞으로 이동
fix-hash-prefix = 맨 앞에 16진수 { $n }자리 해시 추가
fix-entropy-folder = 맨 앞에 해시 접두사 { $n }단계 추가
fix-drop-entropy = 무작위 접두사 제거
fix-shorter-hash = 해시를 { $n }자리로 단축
fix-warm-up = 출시 전에 테스트 트래픽을 서서히 늘려 버킷을 파티션 { $n }개로 미리 분할(최소 { $wait })
fix-express = Express One Zone 사용(단일 가용 영역, 디렉터리 버킷)
fix-class = 객체를 { $class } 클래스에 저장
fix-lifecycle = { $after } 뒤에 객체를 { $class } 클래스로 전환
fix-unique-name = 객체 이름에 `{ $hole }` 추가
fix-regrain = 파티션 기준 변경: { $grain }
fix-larger-files = { $every }마다 파일 생성
grain-none = 없음
grain-month = 월
grain-day = 일
grain-hour = 시간
grain-field = { $field }
tempting-hourly = 1시간 단위 버킷 사용
tempting-minutely = 1분 단위 버킷 사용
tempting-bucket-why = 효과가 없습니다. 쓰기를 받는 키는 여전히 하나입니다.
tempting-capacity = 용량을 두 배로 증설
tempting-capacity-why = 효과가 없습니다. 파티션 한도는 여전히 { $cap } 용량 단위입니다.
tempting-folders = 무작위 접두사 추가
tempting-folders-why = 효과가 없습니다. 버킷은 여전히 파티션 하나로 시작합니다.
tempting-ramp = 실제 트래픽을 { $wait }에 걸쳐 서서히 늘리기
tempting-ramp-why = 그래도 스로틀링되는 요청의 비율은 { $after }입니다(지금은 { $before }). S3는 과부하가 걸려야 분할하기 때문입니다.
adopt-in-place = 데이터 이동 없음
adopt-warming = 데이터 이동 없음, 사전 워밍에 일회성 요금 { $price }
adopt-lifecycle = 수명 주기 규칙: 기존 객체를 전환하는 데 일회성 요금 최대 { $price }
adopt-index = 새 GSI: 설정된 쓰기 용량으로 백필하는 데 약 { $time }, { $price }
adopt-backfill = 새 GSI: 저장된 모든 항목에 인덱스 키를 먼저 써 넣어야 하며 설정된 쓰기 용량으로 약 { $time }, { $price }
adopt-table = 새 테이블: 설정된 쓰기 용량으로 복사하는 데 약 { $time }, { $price }
adopt-objects = 모든 객체 복사: 약 { $time }, { $price }
adopt-rewrite = { $size } 전체를 읽어 다시 써야 함: Athena로 약 { $price }
dead-end = keyheat가 시도한 변경으로는 스로틀링을 없앨 수 없습니다. 요청이 가장 많은 키의 트래픽을 줄이거나 항목에 담는 내용을 바꾸세요.
dead-end-item = 너무 큰 항목은 키를 바꿔서 해결할 수 없습니다. 여러 항목으로 나누거나 본문을 S3에 저장하세요.
dead-end-update = `{ $write }` 작업은 쓰기가 항목 하나에 몰려 파티션 한도를 넘는데, 어떤 키로도 항목은 나눌 수 없습니다. 애플리케이션에서 쓰기를 모아서 처리하세요. 숫자에 더하기만 하는 카운터라면 파티션 키 뒤에 `#{"{"}random(10){"}"}` 접미사를 붙이고 샤드를 합산하세요.
dead-end-identity = `{ $entity }` 엔터티에는 항목을 식별하는 속성이 없고, `{ $write }` 작업은 무작위 키를 계산할 수 없습니다. 고유한 속성을 추가하거나, 같은 키에 대한 쓰기가 같은 항목을 뜻한다면 `identity`를 설정하세요.
dead-end-lsi = 샤딩은 LSI의 10GB 한도에 이르는 시점을 늦출 뿐이고, GSI는 강력히 일관된 읽기를 처리할 수 없습니다. LSI의 정렬 키를 테이블의 정렬 키로 삼거나 최종적으로 일관된 읽기로 바꿔 LSI를 제거하세요.
dead-end-scan = 강력히 일관된 읽기는 GSI를 쓸 수 없고, 이 읽기를 모두 처리할 수 있는 테이블 키도 없습니다. 그중 하나는 최종적으로 일관된 읽기로 바꾸세요.
dead-end-bucket = keyheat가 만들 수 있는 구조로는 503을 없앨 수 없습니다. S3가 분할할 수 없는 대상에 부하가 계속 몰리기 때문입니다. 트래픽을 줄이고 지수 백오프로 재시도하세요.
dead-end-quota = 어떤 설계로도 할당량인 { $quota } 용량 단위를 넘을 수 없습니다. Service Quotas에서 증가를 요청한 뒤 ‘가정’에서 값을 바꾸세요.
dead-end-load = 테이블의 처리량보다 빠르게 적재하면 스로틀링이 발생합니다. 재시도한다면 문제가 없고, 그렇지 않다면 적재 속도를 낮추세요.
dead-end-consistent = `{ $read }` 읽기가 같은 항목에 몰려 파티션 한도를 넘습니다. 항목 하나는 키로 나눌 수 없고, 강력히 일관된 읽기나 트랜잭션 읽기는 캐시로 처리할 수 없습니다. 최종적으로 일관된 읽기로 바꾸면 RCU가 절반이 되고 캐시도 쓸 수 있습니다.

## What no key improves

no-improvement = keyheat가 시도한 변경 중에는 이 설계를 개선하는 것이 없습니다.
found-no-improvement = keyheat가 시도한 설계 중에는 지금 설계보다 나은 것이 없습니다.
reconcile-count = { $mismatch } 파일 크기가 이 값에 따라 달라지므로 먼저 `count`를 { $count }개로 설정하거나 기간 또는 삽입 속도를 바로잡으세요.
full-read-table = `{ $read }` 읽기는 스캔하는 항목이 모두 필요하므로 어떤 키나 인덱스를 써도 약 { $units } RCU가 듭니다. 테이블 전체를 읽으려면 읽기 용량을 소비하지 않는 ‘S3로 내보내기’ 기능을 사용하세요.
full-read-limited = `{ $read }` 읽기는 먼저 찾은 항목을 그대로 가져가므로 어떤 키나 인덱스를 써도 약 { $units } RCU가 듭니다.
full-read-bucket = `{ $read }` 읽기는 나열하는 객체가 모두 필요하므로 어떤 구조에서도 LIST 요청이 약 { $requests }번 필요합니다. 전체 객체 목록이 필요하면 S3 인벤토리를 사용하세요.

## Gains

gains-over = `{ $design }` 대비: { $gains }
gain-verdict = 판정 ‘{ $before }’ → ‘{ $after }’
gain-throttled = 스로틀링되는 요청 { $before } → { $after }
gain-scans = 스캔하는 읽기 { $before }개 → { $after }개
gain-findings = 진단 { $before }개 → { $after }개
gain-indexes = 인덱스 { $before }개 → { $after }개
gain-requests = 읽기를 한 번씩 실행할 때의 요청 { $before }번 → { $after }번
gain-load = 적재 시간 { $before } → { $after }
gain-cost = 월 비용 { $before } → { $after }
