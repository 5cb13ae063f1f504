# What the engine and the command line say. Text between backticks is shown as code.

## Figures

text = { $text }
times = ×{ $n }
per-second = { $n }/s
per-hour = { $n }/h
milliseconds = { $n } ms
seconds = { $n } s
minutes = { $n } min
hours = { $n ->
    [one] 1 hour
   *[other] { $n } hours
}
days = { $n ->
    [one] 1 day
   *[other] { $n } days
}
read-units = RCU
write-units = WCU
the-table = the table
the-table-and-indexes = the table and the indexes that follow its capacity
one-partition = one partition
the-index = index `{ $name }`
in-index = In the index `{ $index }`: { $summary }
kind-text = text
kind-number = number
kind-time = time
kind-param = parameter
mode-on-demand = On demand
mode-provisioned = Provisioned
cost-option = { $mode }, { $class }
class-standard = Standard
class-standard-ia = Standard-IA
class-intelligent-tiering = Intelligent-Tiering
class-one-zone-ia = One Zone-IA
class-glacier-instant = Glacier Instant Retrieval
class-glacier-flexible = Glacier Flexible Retrieval
class-deep-archive = Glacier Deep Archive
class-express = Express One Zone

## Verdicts

verdict-ok = ok
verdict-risky = risky
verdict-heals = heals
verdict-throttles = throttles
verdict-broken = broken
headline-ok = Holds
headline-wasteful = Holds, but wastes money
headline-no-traffic = The keys are valid
headline-risky = Risky: it throttles in { $chance } of placements
headline-heals = Throttles for { $wait }, until { $cause }
headline-on-and-off = Throttles on and off for { $wait }, until { $cause }
headline-recurs = Throttles again each time the key rolls over
headline-throttles = Throttles, and will not heal
headline-broken = Broken. { $fault }
relief-splits = partitions split
relief-autoscale = auto scaling catches up
relief-traffic = the traffic falls
relief-load = the load is done
relief-rollover = the key rolls over
under-load = Under load: { $headline }
summary-ok = `{ $key }` stays under every limit, with room for { $headroom } times this traffic.
summary-ok-index = Every limit holds, with room for { $headroom } times this traffic. The nearest is in the index `{ $index }`, on `{ $key }`.
summary-ok-but = Nothing is throttled, but there is a problem. { $fault }
summary-athena = `{ $read }` scans { $size } in { $files ->
    [one] one file
   *[other] { $files } files
}, for { $price } a query.
summary-ok-for-now = `{ $key }` has room for { $headroom } times this traffic, but only because burst capacity, auto scaling or new partitions arrive in time.
summary-ok-at-limit = `{ $key }` is not throttled, but it is at a limit, with no room for more traffic.
summary-ok-at-any-rate = `{ $key }` is not throttled at any rate: there are too few items to reach a limit.
summary-no-traffic = `{ $key }` gives each of the { $rows } items a unique key. With no traffic, there is nothing to throttle.
figure-breaks-at = Breaks at
figure-breaks-on = Breaks at ({ $name })
figure-breaks-on-more = Breaks at ({ $name } and { $n } more)
figure-writes-refused = Throttled writes
figure-reads-refused = Throttled reads
figure-headroom = Headroom
figure-chance = Chance of throttling
figure-per-month = Per month
certain = certain
estimated = estimated
note = Note: { $remark }
load-finishes = finishes in { $time }
suggest-has-fix = `{ $design }`: the scenario already has one of the fixes, as `{ $known }`.
suggest-has-found = The search found `{ $known }`, which the scenario already has.
suggest-left-out = A suggestion is omitted. { $cause }
store-counts = { $rows } sample items, { $keys } distinct keys, { $overwritten } overwritten, { $without } with no valid key
column-key = Key
column-rows = Items
column-size = Size
column-of-data = Of data
column-operation = Access pattern
column-request = Request
column-requests = Requests
column-units = RCU/WCU
column-served = Served

## Configurations that AWS rejects

transition-no-target = S3 has no lifecycle transition out of { $from }. Remove the rule, or store the objects in another class.
transition-unsupported = S3 has no lifecycle transition from { $from } to { $to }. The classes that it supports from there: { $options }.
express-mixed-classes = Express One Zone needs a separate directory bucket, which supports no other storage class.
transition-whole-days = A lifecycle rule's age must be a whole number of days, such as `0d` or `30d`.
archive-read = `{ $read }` reads objects in { $class }, which S3 rejects with InvalidObjectState until each is restored. Use a class with instant access, such as `glacier-instant`.
archive-read-after-transition = `{ $read }` reads objects over { $after } old. By then they are in { $class }, and S3 rejects the read until each is restored. Transition to `glacier-instant`, or limit the read's `age`.
file-too-large-for-s3 = Each file would be { $size }, and an S3 object can be at most { $most }. Write files more often, or use more writers.
projection-limit = The indexes project { $n } attributes by name in all, and DynamoDB allows { $most }. Project fewer, or use `project = "all"`, which does not count toward this limit.

## Count, time span and insert rate

volume-mismatch = `{ $entity }` has { $count } items over { $span }, but inserts at { $rate } add { $inserted } in that time.
volume-set-count = Set the count to { $count }
volume-set-span = Set the time span to { $span }
volume-set-rate = Set the insert rate to { $rate }
volume-impact-dollars = `{ $read }` is priced on the stored items, at { $stated } a month; on what the inserts add, it costs { $derived }.
volume-impact-units = `{ $read }` is priced on the stored items, at { $stated } RCU a read; on what the inserts add, it takes { $derived }.
volume-impact-ages = The share of the objects in each storage class follows the stated span.
volume-impact-files = The files' sizes and the bytes scanned follow the stated count.

## Remarks

remark-volume = { $mismatch } { $impact } The three agree with a count of { $count }, a span of { $span }, or an insert rate of { $rate }.
remark-early-deletion = { $price } a month of the storage cost is for objects that leave a storage class before its minimum duration. From the rate of overwrites and deletes, this assumes that such objects live { $lifetime } on average.
remark-early-transition = { $price } a month of the storage cost is for objects that the lifecycle rule moves before their first class's minimum duration.
remark-account-quota = The table and its GSIs provision { $total } { $units } in all, over the default quota of { $quota } for an account in one Region. AWS rejects that until the quota is raised.
remark-small-sample = `{ $entity }` has only { $rows } sample items. Values that do not clearly repeat are assumed to represent many more, so a hot key could go undetected.
remark-sample-is-all = The { $rows } items of `{ $entity }` are assumed to be the complete data set. If production has more, set its `count`.
remark-split-assumed = AWS does not publish how soon a hot partition splits. This assumes { $wait } for each split.
remark-autoscale-assumed = This assumes that new capacity arrives { $wait } after auto scaling's alarm.
remark-quota-assumed = This assumes a quota of { $quota } capacity units for each table and GSI. AWS raises it on request.
remark-over-quota = This capacity is over the quota of { $quota } capacity units. AWS rejects it until the quota is raised.
remark-s3-wait = The wait is { $fastest } at the split rate assumed here, and up to { $slowest } at the slowest rate reported.
remark-ramp = This holds only if the table grows in step with the traffic. Published ramps have throttled where this model does not, so pre-warm.
remark-heals-later = Throttling ends only after the { $length } that the charts cover. Make the run longer to watch it.
remark-transactional-query = DynamoDB's transactions read only by full primary key, and `{ $read }` does not know one. It is priced at twice the RCU, as if its items were fetched by key.
remark-later-rate = The rate of `{ $line }` rises after the run ends at { $length }. That part is not evaluated until the run is longer.
remark-incomplete-index = `{ $index }` cannot serve `{ $read }`: { $share } of the items that it asks for lack an attribute of the index's key, and so are not in the index.
remark-growth = Storage is priced for the { $stored } there is now. At this rate inserts add { $added } a month, so each month's bill is { $price } more than the last, unless items expire.
remark-warm-bucket = This assumes that the bucket has already split into { $n } partitions. AWS says that it splits for reads and for writes; one published test saw only reads scale.
remark-athena-mean = `{ $read }` reads whole partitions, so it scans from { $least } to { $most }, depending on when it runs. The figures here are the mean, not those of the moment in its SQL.
lifecycle-rules = { $n ->
    [one] One lifecycle rule by prefix can select one day.
   *[other] It takes { $n } lifecycle rules by prefix to select one day.
}
lifecycle-blocked = A lifecycle rule by prefix cannot select one day, because `{ $hole }` comes before the date. A rule by age still works.
lifecycle-no-day = A lifecycle rule by prefix cannot select one day, because the key has no day in it. A rule by age still works.
