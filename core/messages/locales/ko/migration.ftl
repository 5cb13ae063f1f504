export-migration = 마이그레이션 계획
export-migration-about = 다른 설계에서 이 설계로 옮기는 단계와 각 단계의 시간, 비용, 운영 트래픽에 미치는 영향(시뮬레이션)입니다.
export-backfill = 백필(Python)
export-backfill-typescript = 백필(TypeScript)
export-backfill-about = 다른 설계의 데이터를 이 설계로 옮기는 스크립트입니다. 속도를 제한하고, 중단한 곳에서 재개하며, 운영 중인 쓰기와 함께 실행해도 안전합니다.
migration-source-label = 원본 설계

## Errors and notes

migration-needs-source = `{ $kind }`에는 원본이 될 다른 설계가 필요합니다. `--from`으로 지정하세요.
migration-unused-source = `--from`은 `migration`, `backfill`, `backfill-typescript`에만 쓸 수 있는데 `--as`가 `{ $kind }`입니다.
migration-same-design = `--from`과 `--design`은 서로 다른 설계여야 하는데 둘 다 `{ $source }`입니다.
migration-across-services = `{ $source }` 설계와 `{ $target }` 설계 중 하나는 테이블이고 하나는 버킷입니다. 마이그레이션은 DynamoDB 안에서나 S3 안에서만 할 수 있습니다.
migration-no-backfill = `{ $source }` 설계와 `{ $target }` 설계 사이에 바뀌는 항목이나 객체가 없어 백필이 필요 없습니다. 단계는 마이그레이션 계획에 있습니다.
migration-batched-files = `files`가 있는 설계는 행이 객체 사이를 이동하므로 백필 스크립트가 없습니다. Athena의 `INSERT INTO`를 사용해 쓰기가 끝난 시간 범위부터 하나씩 다시 쓰세요.
migration-directory-bucket = 디렉터리 버킷은 목록을 키 범위로 나눌 수 없어 백필 스크립트가 없습니다. S3 배치 작업으로 복사하세요.
migration-archived = S3 Glacier Flexible Retrieval이나 Deep Archive의 객체에는 백필 스크립트가 없습니다. S3 배치 작업으로 복원한 뒤 복사하세요.
migration-sharded-counter = 샤딩된 카운터인 `{ $entity }` 엔터티에는 백필 스크립트가 없습니다. 샤드는 복사하지 않고 합산해야 하므로, 쓰기를 멈추고 각 합계를 새 테이블에 쓰세요.
migration-check-only = 기존 속성으로 만든 GSI는 DynamoDB가 직접 백필합니다. 스크립트는 아무것도 쓰지 않고, 키 속성이 없거나 형식이 틀린 항목만 보고합니다.
migration-index-renamed = GSI `{ $index }`의 키와 프로젝션은 바꿀 수 없어 대체할 인덱스에 새 이름(`{ $name }`)을 붙였습니다. 정의와 코드를 내보내기 전에 설계에서 이름을 바꾸세요.

## The plan

migration-before = 마이그레이션 전: 월 { $price }, { $effect }
migration-after = 마이그레이션 후: 월 { $price }, { $effect }
migration-heading-step = 단계
migration-heading-time = 소요 시간
migration-heading-cost = 비용
migration-heading-effect = 운영 트래픽
migration-steps = 단계
migration-keys = 계산하는 키
migration-assumptions = 가정
migration-assumptions-text = 각 단계는 시나리오의 트래픽과 실행 시간으로 시뮬레이션하며, 스로틀링 비율은 재시도 전 기준입니다. 일회성 비용은 온디맨드 요금 기준이고, 월 비용은 이전 설계를 제거할 때까지 발생합니다. GSI 생성에 걸리는 시간과 그 쓰기 비용의 부담 주체는 AWS 문서에 없습니다. 이 계획은 인덱스의 파티션 수로 시간을 추정하고 쓰기 비용을 포함하며, 생성 과정은 시뮬레이션하지 않습니다.
migration-time-minutes = 몇 분
migration-time-deployment = 배포 1회
migration-time-index-scan = DynamoDB가 테이블 스캔을 마칠 때까지
migration-time-queries = Athena 쿼리 실행 시간
migration-cost-none = 없음
migration-cost-once = 일회성 { $price }
migration-cost-more = 월 { $price } 증가
migration-cost-less = 월 { $price } 감소
migration-cost-queries = Athena 쿼리 비용
migration-cost-settings = 새 월 비용에 포함
migration-not-throttled = 스로틀링 없음
migration-throttled = { $share } 스로틀링
migration-mirror-throttled = { $live }, 이중 쓰기의 { $share } 스로틀링
migration-settings = 설정 변경
migration-settings-how = 새 설계의 용량, 클래스, 복제본, 백업, 스트림, 수명 주기 규칙을 적용하세요. 키는 바뀌지 않습니다. 항목을 백필한다면 용량 축소는 마지막 단계 뒤에 적용하세요.
migration-create = `{ $names }` 생성
migration-create-table = 새 설계의 정의를 사용해 이 이름으로 모든 인덱스와 함께 생성하세요. 이전 테이블과 같은 TTL 속성을 활성화하세요.
migration-create-bucket = 이전 버킷과 같은 암호화와 정책으로 생성하세요. 수명 주기 규칙은 복사한 시점부터 기간을 계산합니다.
migration-add-index = `{ $table }`에 GSI `{ $index }` 추가
migration-add-index-how = 기존 인덱스는 그대로 두고 이 인덱스만 추가한 뒤 `ACTIVE`가 될 때까지 기다리세요. DynamoDB는 인덱스를 한 번에 하나씩 생성합니다.
migration-index-empty = 아직 키 속성이 있는 항목이 없어 인덱스는 빈 상태로 시작합니다. 따라서 스크립트의 속도가 인덱스 쓰기를 제한합니다.
migration-index-built = DynamoDB가 테이블의 읽기 용량을 쓰지 않고 백필합니다. 인덱스 키가 치우쳐 있으면 그동안 테이블 쓰기가 스로틀링될 수 있습니다.
migration-dual-write = 이중 쓰기
migration-write-attributes = `{ $table }`에 쓸 때마다 `{ $attributes }` 속성도 설정하거나 제거하세요. 쓰기 뒤에 스크립트의 `sync_item`(`syncItem`)을 호출해도 되며, 이때는 읽기가 최대 두 번, 쓰기가 한 번 추가됩니다.
migration-write-sync = `{ $names }`에 계속 쓰세요. 삽입, 업데이트, 삭제 뒤에는 키와 변경 전 항목을 인수로 스크립트의 `sync_item`(`syncItem`)을 호출하세요. 쓰기로 키가 바뀌면 두 키 모두에 호출하세요.
migration-write-both = 새 데이터를 두 설계 모두에 쓰세요.
migration-pre-warm = 새 테이블이나 버킷은 파티션이 적은 상태로 시작하므로 이 쓰기가 스로틀링됩니다. 사전 워밍하거나 점진적으로 배포하세요.
migration-every-writer = 쓰기를 하는 모든 프로세스에 이 코드가 배포된 뒤에 진행하세요.
migration-backfill = 항목 { $count }개의 키 속성 백필
migration-copy = 항목 { $count }개 복사
migration-rewrite = 파일 다시 쓰기
migration-run-script = `backfill`을 내보내세요. 아무것도 쓰지 않는 `dry-run`으로 먼저 실행한 다음 `run`으로 실행하세요. 중단되면 같은 명령으로 재개합니다.
migration-rate = 속도를 초당 항목 { $rate }개 이하로 유지하세요. 1부터 20,000까지 시뮬레이션한 속도 중 스로틀링을 늘리지 않는 가장 높은 값이며, 그런 값이 없으면 가장 낮은 값입니다. 프로세스 하나로 이 속도가 나오지 않으면 `--parts`로 작업을 나누세요.
migration-verify = 검증
migration-verify-script = 스크립트를 `verify`로 실행하고 종료 코드가 0일 때만 진행하세요. 보고된 불일치는 `repair`로 바로잡습니다.
migration-verify-totals = 두 설계의 개수와 합계를 비교하세요.
migration-cut-reads = 읽기 전환
migration-cut-reads-how = 읽기를 새 설계로 점진적으로 옮기세요. 쓰기는 바꾸지 않습니다.
migration-cut-writes = 쓰기 전환
migration-cut-writes-how = 모든 쓰기를 멈추고 이중 쓰기가 끝나기를 기다린 뒤 새 설계에만 쓰도록 재개하세요. 이후에 스크립트를 실행하면 이전 데이터로 되돌아가므로 실행하지 마세요.
migration-clean-up = 이전 설계 제거
migration-drop-index = `{ $table }` 테이블에서 `{ $index }` GSI를 삭제하고, 그 인덱스에만 필요했던 속성은 더 이상 기록하지 마세요.
migration-drop-store = `{ $names }` 리소스를 백업하고, 트래픽 한 주기 동안 읽기가 없으면 삭제하세요.
migration-rollback = 롤백: { $action }
migration-undo-settings = 이전 설정으로 되돌립니다. 용량 모드와 테이블 클래스는 변경 횟수에 제한이 있습니다.
migration-undo-create = `{ $names }` 리소스를 삭제합니다.
migration-undo-index = 인덱스를 삭제합니다.
migration-undo-deployment = 이전 코드를 배포합니다.
migration-undo-script = 스크립트를 중지합니다. 이전 설계의 키와 데이터는 그대로입니다.
migration-undo-nothing = 되돌릴 것이 없습니다.
migration-undo-reads = 읽기를 되돌립니다. 이전 설계는 여전히 최신 상태입니다.
migration-undo-writes = 이 시점부터 이전 설계는 최신이 아니므로, 되돌리려면 반대 방향으로 마이그레이션해야 합니다.
migration-undo-clean-up = 반대 방향으로 마이그레이션합니다.

## The script's header

migration-script-heading = “{ $source }” 설계에서 “{ $target }” 설계로 백필합니다. keyheat가 생성했습니다.
migration-script-usage = 이중 쓰기를 먼저 배포한 뒤 이 파일을 dry-run, run, verify 순서로 실행하세요. 옵션은 --help로 확인합니다.
migration-script-warning = 이전 설계를 기준으로 삼으므로 쓰기를 전환한 뒤에는 실행하지 마세요.
