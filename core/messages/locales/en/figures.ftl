## Rates and retries

every-conflict = `every` cannot be combined with `{ $other }`. Remove one of them.
repeat-too-short = `repeat` is `{ $period }`, but `rate` has a point at `{ $time }`. Every point must be within one period.
too-many-rate-changes = With `repeat` and `every`, the rates change { $n } times in the simulated { $length }; the maximum is { $most }. Give the shortest cycle as a constant `rate`.
shape-daily-job = Daily job
shape-week = Weekly wave
retry-mode-sdk = SDK default
retry-mode-legacy = Legacy SDK
retry-mode-none = No retries
retry-description-none = No retries: a throttled request fails.
retry-description = Up to { $attempts } attempts, with backoff from { $base } and no retry quota.
retry-description-quota = Up to { $attempts } attempts, with backoff from { $base } and the retry quota of { $clients ->
        [one] one client
       *[other] { $clients } clients
    }.
retry-description-assumed = { $description } The number of clients is assumed; `retry` sets it.
retry-description-of = `{ $line }`: { $description }
callers-title = What callers see
callers-about = Requests a second in each minute, retries included, for the access patterns that are throttled.
column-first-throttled = Throttled
column-peak-attempts = Peak attempts/s
column-failed = Failed
column-delay-p50 = Delay p50
column-delay-p99 = Delay p99
series-attempts = Attempts
series-failed = Failed
remark-cycles = The charts show { $length }. The verdict and the cost also cover the repeating traffic after that, up to { $end }.
remark-paged-read = One `{ $read }` takes { $length } at { $page } a page (assumed), so it is simulated as a burst.
finding-retry-storm = Retries multiply the load
finding-retry-storm-why = A throttled request is sent again, and competes with new requests for the same limit. While the overload lasts, retries serve no more requests: they add delay, and take capacity from callers that retry less. Remove the cause of the throttling, and use the SDK's standard retry mode, whose quota stops retries when most of them fail.
retry-storm-summary = In its worst minute `{ $line }` sends { $attempts } attempts a second for { $rate } operations, and { $served } succeed.

## Verdict and figures

headline-recurs-cycle = Throttles again every { $period }
headline-recurs-burst = Throttles again in every burst
headline-throttles-later = Throttles after { $time }, when burst capacity runs out
headline-throttles-after-run = Throttles after the simulated period
under-provisioned-scaled = At { $time } { $store } needs { $peak } { $units }, and auto scaling has provisioned only { $budget }.
figure-limit-headroom = Headroom of this limit
figure-total = Per month, if all were served
figure-billed = Billed per month
column-billing-mode = Billing
column-batched-calls = API calls
column-billed = Billed
mode-auto-scaling = Provisioned, with auto scaling
mode-mixed = Differs by table

## Arithmetic

calculation-number = { $n }
calculation-rounded-up = { $label }, rounded up
calculation-title = Arithmetic
calculation-column-figure = Figure
calculation-column-value = Value
calculation-request-rate = requests a second
calculation-partition-limit = Limit of one partition, in { $units }
calculation-store-limit = Initial capacity or quota, in { $units }
calculation-peak-rate = Peak rate on this limit
calculation-mean-units = Capacity units per operation
calculation-hottest = Share of the busiest partition
calculation-peak-load = Peak load, in { $units }
calculation-initial-headroom = Headroom at the start
calculation-dynamics = Simulated effect of burst capacity, scaling, splits and other limits
calculation-offered = Operations in the run
calculation-admitted = Operations within the limits
calculation-excess = Operations over a limit
calculation-unit-size = Size of one unit
calculation-units = Units
calculation-unrounded-units = Units before rounding
calculation-read-rounding = Rounding up each page, and the minimum for an empty result (mean)
calculation-write-rounding = Rounding up each item (mean)
calculation-rounding-and-fetches = Rounding up, and the table items that the LSI fetches (mean)
calculation-not-read = Billed to another step, or not found
calculation-transaction = A transaction costs double
calculation-eventual = An eventually consistent read costs half
calculation-items-read = Items read
calculation-item-size = Mean item size
calculation-bytes-read = Bytes read by one lookup
calculation-lookups = Lookups
calculation-items-fetched = Items
calculation-units-each = Units for each
calculation-index-read = Read of the index
calculation-fetches = Reads of the table, for attributes that the index lacks
calculation-write-fraction = Share of operations that write it
calculation-write-to = Write to { $store }
calculation-list-requests = LIST requests
calculation-get-requests = GET requests
calculation-operation-units = Capacity units of one `{ $name }`
calculation-operation-requests = Requests of one `{ $name }`
calculation-step = Step { $n }, on `{ $entity }`
calculation-repetitions = Repetitions
calculation-month-seconds = Seconds in a month
calculation-month-hours = Hours in a month
calculation-mean-rate = Mean rate
calculation-gigabytes = GB stored
calculation-provisioned = Mean provisioned { $units }
calculation-consumed = Mean requested { $units }
calculation-hour-price = Price of a capacity unit for an hour
calculation-unit-price = Price of a request unit
calculation-gb-price = Price of a GB for a month
calculation-price-each = Price of each
calculation-reads = Reads
calculation-writes = Writes
calculation-billed-size = Mean item size, with 100 B of overhead
calculation-stored-bytes = Bytes billed
calculation-cost-of = Cost of { $part }
calculation-in-region = { $label }, in { $region }
calculation-capacity-cost = Monthly cost of the provisioned capacity
calculation-all-consumed = Mean units a second of all access patterns
calculation-consumed-price = Monthly cost of one unit per second
calculation-operation-cost = Monthly cost of `{ $name }`
calculation-operation-price = Cost of one operation
calculation-charge = Charge
calculation-class-gigabytes = GB billed in { $class }, with minimum sizes and durations
calculation-class-puts = PUT, LIST and transition requests, in { $class }
calculation-class-gets = GET requests, in { $class }
calculation-class-retrieved = GB retrieved from { $class }
calculation-class-uploaded = GB uploaded to { $class }
calculation-discounted-gigabytes = GB billed at a volume discount
calculation-terabytes-scanned = TB that Athena scans
calculation-monitored-objects = Objects that Intelligent-Tiering monitors
calculation-request-cost = Monthly cost of its requests
calculation-settled-throttled = Share that still fails after splits and scaling
calculation-not-billed = Throttled requests of `{ $name }`, which are not billed

## Storage classes

remark-transition-small = { $share } of the objects of `{ $entity }` are under { $size }, and a lifecycle rule does not move those.
remark-transition-young = The lifecycle rule moves objects of `{ $entity }` after { $after }, and no object is that old, so it saves nothing yet. The cost includes { $price } a month for moving the new objects when they reach that age.
remark-transition-costly = The lifecycle rule for `{ $entity }` costs { $price } a month more than it saves, in transition requests, retrieval and minimum durations.
remark-minimum-size = { $share } of the objects of `{ $entity }` are under { $size }, and { $class } bills each as { $size }.
remark-tiering-small = { $share } of the objects of `{ $entity }` are under { $size }, and Intelligent-Tiering keeps those in the Frequent Access tier.

## Capacity plans

a-schedule-time = a time in UTC, such as `08:45` or `mon 08:45`
scheduled-action-empty = A scheduled action needs `min_read`, `min_write` or both.
export-schedule-unsupported = This export cannot hold `autoscale.schedule`. Scheduled scaling is exported as CloudFormation, Terraform, CDK or CreateTable, for a table that has no replicas and whose imported definition has no auto scaling.
plans-title = Capacity plans
plans-about = The cheapest settings of each capacity mode with which this design does not throttle. Each is simulated.
plans-find = Compare capacity plans
plans-running = Simulating…
plans-none = No capacity plan ends the throttling: this design is limited by its keys, not by its capacity.
plans-empty = Capacity plans need an unlocked DynamoDB table with traffic.
capacity-plan-cheapest = cheapest
capacity-plan-apply = Use
capacity-plan-apply-about = Use the plan: { $plan }
column-plan = Plan
column-plan-settings = Settings
capacity-plan-auto-scaling = Auto scaling
capacity-plan-scheduled = Scheduled scaling
capacity-plan-reserved = Reserved capacity
capacity-plan-on-demand-about = Billed for each request
capacity-plan-on-demand-warm = Pre-warmed to { $n } times the peak
capacity-plan-provisioned-about = { $read } RCU and { $write } WCU
capacity-plan-auto-scaling-about = Target { $target }
capacity-plan-auto-scaling-minimum = Target { $target }, and at least { $minimum } of the peak
capacity-plan-scheduled-about = { $n } scheduled actions, and auto scaling with target { $target }
capacity-plan-reserved-about = { $plan }, with { $read } RCU and { $write } WCU reserved for one year
