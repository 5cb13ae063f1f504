## Rates and retries

every-conflict = `every` 키는 `{ $other }` 키와 함께 쓸 수 없습니다. 둘 중 하나를 지우세요.
repeat-too-short = `repeat` 값은 `{ $period }`인데 `rate`에 `{ $time }` 시점이 있습니다. 모든 시점은 한 주기 안에 있어야 합니다.
too-many-rate-changes = `repeat`와 `every` 때문에 시뮬레이션하는 { $length } 동안 요청률이 { $n }번 바뀝니다. 최대 { $most }번입니다. 가장 짧은 주기는 일정한 `rate`로 적으세요.
shape-daily-job = 일일 배치 작업
shape-week = 일주일 주기
retry-mode-sdk = SDK 기본값
retry-mode-legacy = 레거시 SDK
retry-mode-none = 재시도 없음
retry-description-none = 재시도하지 않으므로 스로틀링된 요청은 실패합니다.
retry-description = 최대 { $attempts }회 시도합니다. 백오프는 { $base }부터 시작하며 재시도 할당량은 없습니다.
retry-description-quota = 최대 { $attempts }회 시도합니다. 백오프는 { $base }부터 시작하며 클라이언트 { $clients }개의 재시도 할당량을 적용합니다.
retry-description-assumed = { $description } 클라이언트 수는 가정한 값이며 `retry`로 바꿀 수 있습니다.
callers-title = 호출자가 겪는 결과
column-first-throttled = 스로틀링
column-peak-attempts = 최대 시도/초
column-failed = 실패
column-delay-p50 = 지연 p50
column-delay-p99 = 지연 p99
series-attempts = 시도
series-failed = 실패
remark-cycles = 차트는 { $length } 구간만 보여 줍니다. 판정과 비용에는 그 뒤로 { $end }까지 반복되는 트래픽도 반영됩니다.
remark-paged-read = `{ $read }` 한 번은 페이지당 { $page }(가정) 기준으로 { $length } 걸리므로 버스트로 시뮬레이션합니다.
finding-retry-storm = 재시도가 부하를 키움
finding-retry-storm-why = 스로틀링된 요청은 다시 전송되어 새 요청과 같은 한도를 두고 경쟁합니다. 과부하가 이어지는 동안에는 재시도해도 처리량이 늘지 않습니다. 지연만 늘고, 재시도를 덜 하는 호출자의 용량을 빼앗습니다. 스로틀링의 원인을 없애고, 재시도가 대부분 실패하면 할당량으로 재시도를 멈추는 SDK 표준 재시도 모드를 사용하세요.
retry-storm-summary = 가장 심한 1분 동안 `{ $line }`의 작업은 초당 { $rate }건인데 시도는 초당 { $attempts }회이고, 그중 { $served }건이 성공합니다.

## Verdict and figures

headline-recurs-cycle = { $period }마다 스로틀링이 되풀이됩니다
headline-recurs-burst = 버스트마다 스로틀링이 되풀이됩니다
headline-throttles-later = { $time } 뒤 버스트 용량이 소진되면 스로틀링됩니다
headline-throttles-after-run = 실행이 끝난 뒤에 스로틀링됩니다
under-provisioned-scaled = { $time } 시점에 { $store }에는 { $peak } { $units }가 필요하지만 Auto Scaling이 설정한 용량은 { $budget }입니다.
figure-limit-headroom = 이 한도의 여유
figure-total = 모두 처리할 때의 월 비용
figure-billed = 월 청구액
column-billing-mode = 과금 방식
column-billed = 청구액
mode-auto-scaling = 프로비저닝, Auto Scaling 사용
mode-mixed = 테이블마다 다름

## Arithmetic

calculation-number = { $n }
calculation-rounded-up = { $label }(올림)
