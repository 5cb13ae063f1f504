finding-item-growth = 항목이 커져 400KB를 넘습니다
item-growth-summary = “{ $name }” 작업은 { $size } 크기의 항목에 { $added }씩 덧붙입니다. 약 { $time } 뒤({ $date })에 항목이 400KB를 넘어 업데이트가 거부됩니다.
finding-item-growth-why = 항목은 LSI 항목까지 합쳐 400KB를 넘을 수 없습니다. 그 전에도 업데이트할 때마다 항목 전체 크기만큼 WCU를 소비합니다. 덧붙이는 요소를 같은 파티션 키 아래의 개별 항목으로 저장하세요.
lsi-limit-growth-uniform = 항목 컬렉션의 크기는 서로 비슷합니다. `{ $index }` LSI가 있으므로 약 { $time } 뒤({ $date }) 10GB에 이르면 쓰기가 실패합니다.
lsi-limit-heat-and-growth = { $heat } { $growth }

forecast-title = 예측
forecast-about = 월별 크기와 비용
forecast-month = 경과 월
forecast-date = 날짜
forecast-cost = 월 비용
forecast-verdict = 판정
forecast-legend-risky = 스로틀링 가능
forecast-legend-failing = 한도 초과
forecast-limit-label = 첫 한도 도달: { $date }
forecast-size-limit = { $fault }. 약 { $time } 뒤({ $date })에 쓰기가 거부됩니다.
forecast-throttles = 지금은 문제없지만 { $month }개월 뒤({ $date })에 스로틀링됩니다.
forecast-risky = 지금은 문제없지만 { $month }개월 뒤({ $date })부터 스로틀링될 수 있습니다.
forecast-worsens = { $month }개월 뒤({ $date })에 스로틀링이 더 심해집니다.
forecast-holds = { $month }개월 뒤까지 어떤 한도에도 이르지 않습니다.
forecast-fails-today = 이 설계는 지금도 문제가 있으며, 그 밖의 한도에는 이르지 않습니다.
forecast-simulating = 이후 기간을 시뮬레이션하는 중…
forecast-change = { $month }개월 뒤 크기는 { $final_size }(지금 { $size }), 월 비용은 { $final_cost }(지금 { $cost })입니다.
forecast-constant = 크기와 비용은 변하지 않습니다.
forecast-assumptions = 평균 요청량이 밤낮없이 이어진다고 가정합니다. 트래픽 증가율과 예측 기간은 시나리오에서, TTL은 각 엔터티에서 설정하세요.

entity-ttl = 항목 만료 기간(TTL)
design-ttl = 이 설계의 엔터티별 TTL
update-append = 업데이트당 항목 크기 증가량
traffic-growth = 월간 트래픽 증가율
forecast-horizon = 예측 기간

fix-ttl = TTL로 `{ $entity }` 항목을 생성 { $ttl } 뒤에 만료(데이터가 삭제되며, 기존 항목에도 TTL 속성 필요)
fix-expiration = 수명 주기 규칙으로 `{ $entity }` 객체를 생성 { $ttl } 뒤에 만료(데이터가 삭제됨)
gain-final-cost = 예측 종료 시점의 월 비용 { $before } → { $after }
dead-end-item-growth = 키를 바꿔도 항목이 커지는 것은 막을 수 없습니다. 덧붙이는 요소를 별도 엔터티로 만들어 부모 항목의 파티션 키 아래에 삽입하세요.

export-lifecycle = 객체를 만료시키거나 스토리지 클래스를 전환하려면 버킷의 수명 주기 구성에 다음 규칙을 추가하세요. `put-bucket-lifecycle-configuration`은 기존 규칙을 모두 대체합니다: `{ $configuration }`
export-lifecycle-conflict = `{ $entity }`의 수명 주기 규칙은 만들지 않았습니다. 접두사가 더 오래 보관하는 `{ $other }` 객체와도 일치할 수 있기 때문입니다. 엔터티마다 고유한 고정 접두사로 키를 시작하세요.
record-ttl = `{ $entity }` 데이터는 생성 { $ttl } 뒤에 만료됩니다.
