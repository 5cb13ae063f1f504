# Findings.

## Findings: a title, the sentence about this design, and the general explanation

finding-invalid-key = Some items are rejected
invalid-key-summary = { $n } of the sample's { $rows } items of `{ $entity }` cannot be written. Item { $row } { $cause }.
refusal-missing = has no value for `{ $hole }`
refusal-key-long = has a key of { $bytes } bytes, and the limit is { $most }
refusal-item-large = is { $size }, and the limit is 400 KB
finding-invalid-key-why = A key cannot be missing or empty. A partition key can have 2,048 bytes of UTF-8, a sort key or an S3 key 1,024, and an item 400 KB. A write that breaks one of these is rejected every time.

finding-ambiguous-key = Different values look alike
ambiguous-key-alike = `{ $one }` and `{ $other }` both become `{ $key }`.
ambiguous-key-prefix = `{ $read }` asks for keys that begin with `{ $prefix }`, and so also gets `{ $key }`.
finding-ambiguous-key-why = Where nothing marks the end of a value, the key cannot be parsed back into its parts, and a prefix for user 1 also matches user 10. End each part with a character that the values never have.

finding-overwrite = Items overwrite each other
overwrite-in-sample = { $n } of { $rows } items replace an earlier one: items { $first } and { $second } both have the key `{ $key }`.
overwrite-between-entities = An item of `{ $one }` and an item of `{ $other }` both have the key `{ $key }`.
overwrite-at-rate = About { $n } items of `{ $name }` a month get the same key as another, and replace it: a key like `{ $key }` is not unique.
overwrite-in-load = About { $n } items of `{ $name }` get the same key as another, and replace it: a key like `{ $key }` is not unique.
finding-overwrite-why = A put to a key that exists replaces the item, with no error. A timestamp is not unique, even to the millisecond. Put an id in the key.

finding-wrong-order = Results come in the wrong order
wrong-order-summary = `{ $read }` relies on the order of `{ $field }`, but `{ $later }` does not sort after `{ $earlier }`.
finding-wrong-order-why = A String key sorts by its UTF-8 bytes, so 10 comes before 9. Pad numbers to one width, write times as fixed-width ISO, or make the key a Number.

finding-sorted-load = The load goes one key at a time
sorted-load-summary = `{ $name }` takes { $slow } in this order, and { $fast } shuffled.
finding-sorted-load-why = Sorted items arrive key by key, so one partition takes every write while the rest are idle. Items copied from a Scan do the same. Shuffle them first.

finding-lsi-limit = An LSI limits the table
lsi-limit-item = An item of `{ $entity }` is { $size }, and { $total } with its entries in LSIs such as `{ $index }`. The limit is 400 KB for them together, so its writes are rejected.
lsi-limit-heat = `{ $key }` needs { $load } { $units } and a partition's limit is { $cap }; the LSI `{ $index }` prevents the split that would help.
lsi-limit-size = The items under `{ $key }` come to { $size }, and with the LSI `{ $index }` writes to it fail at 10 GB.
lsi-limit-growth = The items under `{ $key }` come to { $size } and keep growing. With the LSI `{ $index }`, writes to it fail at 10 GB, in about { $time } ({ $date }).
finding-lsi-limit-why = With an LSI, an item collection (all the items with one partition key) must stay in one partition: at most 10 GB, 1,000 WCU and 3,000 RCU. An item and its LSI entries also count together toward 400 KB. A GSI has no such limits.

finding-hot-item = One item is too hot
hot-item-summary = The item `{ $key }` needs { $load } { $units }, and one item can never get more than { $cap }.
hot-item-query = The same items under `{ $key }` need { $load } { $units }, and their partition's limit is { $cap }.
finding-hot-item-why = An item lives in one partition, so no split and no extra capacity can help. Spread its writes over shards, or answer its reads from a cache.

finding-hot-object = One object is too hot
hot-object-summary = `{ $key }` gets { $load } requests a second, and the limit of one partitioned prefix is { $cap }.
finding-hot-object-why = S3 scales by dividing the key range, and one key cannot be divided. Put a cache, such as CloudFront, in front of it.

finding-moving-hot-key = The key follows the clock
moving-hot-key-summary = `{ $key }` gets { $share } of the { $units }, and a partition's limit is { $cap }. Each key lasts { $period }, and then the load moves to the next.
finding-moving-hot-key-why = Stored data looks even, but only the current key is in use. Each new key starts on one partition and loses the splits of the last, so a finer time bucket does not help. Shard it, or lead with an id.

finding-whale = One value gets most of the traffic
whale-summary = `{ $value }` has { $share } of the traffic on `{ $field }`: { $load } { $units }, where a partition's limit is { $cap }. The other values fit.
finding-whale-why = An attribute with many values is still hot if one of them gets most of the traffic. Shard that value alone, and the others keep their simple reads.

finding-hot-tail = Every write lands at one end
hot-tail-summary = `{ $key }` needs { $load } WCU, all at the end of its sort key, and a partition's limit is { $cap }.
finding-hot-tail-why = When the sort key only rises or falls, every new item falls on the same side of any split point, so DynamoDB does not split the key. Shard it.

finding-index-backpressure = A GSI throttles the table's writes
index-backpressure-key = In the GSI `{ $index }`, `{ $key }` needs { $load } WCU and a partition's limit is { $cap }, so writes to the table are throttled.
index-backpressure-summary = The GSI `{ $index }` cannot get the { $load } WCU that it needs, so writes to the table are throttled.
finding-index-backpressure-why = A GSI has its own partitions and capacity. When it cannot keep up, DynamoDB throttles writes to the table, which AWS calls GSI back pressure. A changed GSI key costs two index writes.

finding-hot-key = One key is over a partition's limit
hot-key-summary = `{ $key }` needs { $load } { $units } and a partition's limit is { $cap }. Splitting it takes about { $wait }.
finding-hot-key-why = DynamoDB can split one key's items over several partitions, but only after minutes of throttling for each split. A key with higher cardinality avoids the wait.

finding-time-first-key = The key starts with the time
time-first-key-summary = { $load } writes a second go to keys like `{ $key }`, which sort past every earlier split, and a partition's limit is { $cap }.
finding-time-first-key-why = S3 divides a bucket by key range. When the time leads the key, new keys always fall in the last range, and earlier splits are of no use to them. Put something stable and well spread first.

finding-hidden-burst = A burst hides in the average
hidden-burst-summary = At { $time } { $place } needs { $load } { $units }, while that minute's average is only { $mean }.
finding-hidden-burst-why = Limits apply each second, and CloudWatch shows one-minute sums. A graph that looks quiet can hide throttling. Smooth the burst with a queue, or spread it over more partitions.

finding-under-provisioned = Capacity runs out
under-provisioned-summary = At the peak { $store } needs { $peak } { $units }, and { $limit } is { $budget }.
limit-provisioned = its provisioned capacity
limit-maximum = its on-demand maximum
limit-quota = the account's quota
finding-under-provisioned-why = This limit is on the whole table or GSI, so no key can help. Provisioned capacity has up to five minutes of burst capacity, which covers a shortfall at first. On demand, the limit is the maximum throughput or the account's quota, and requests over it are throttled at once.

finding-shard-collision = Hot keys share a partition
shard-collision-summary = No key is too hot on its own, but in { $chance } of placements keys like `{ $key }` land together on one of the { $partitions } partitions and overload it.
finding-shard-collision-why = A hash, not round robin, assigns keys to partitions. One shard for each 1,000 WCU is only a lower bound. Use many more shards, and give the table more partitions.

finding-cold-table = The table starts too small
cold-table-summary = At the start { $store } has { $partitions } partitions, enough for { $room } { $units }, and the traffic needs { $peak }.
cold-table-uneven = { $summary } The load is uneven, so one partition reaches its limit first.
finding-cold-table-why = A new on-demand table sustains 4,000 write request units (WRU) and 12,000 read request units (RRU) a second, however many key values there are. It grows only after it has been busy. Set its warm throughput before the traffic comes.

finding-cold-bucket = The bucket has not split yet
cold-bucket-summary = { $load } requests a second need { $needed } partitions of { $cap } each, and the bucket has { $partitions }.
cold-bucket-express = { $load } requests a second are over the { $cap } that a directory bucket takes by default.
finding-cold-bucket-why = A bucket starts as one partition, whatever its prefixes. S3 splits it gradually under sustained load, and returns 503 Slow Down meanwhile. Ramp up slowly, and retry with exponential backoff.

finding-hot-partition = One partition is hot
hot-partition-summary = In { $chance } of placements the keys fall unevenly: one partition needs { $load } { $units }, and its limit is { $cap }.
hot-partition-bucket = The keys fall unevenly on the partitions that the bucket has: one gets { $load } requests a second, and its limit is { $cap }.
finding-hot-partition-why = Keys that are light on their own can add up in one range, as when a date rolls over and new keys miss an earlier split. The partition splits after some minutes of throttling. More partitions from the start, or a key with more values in front, avoid the wait.

finding-needs-scan = A read has to scan
needs-scan-summary = No key serves `{ $read }`, so each one reads { $items } items for { $units } RCU.
needs-scan-bucket = No prefix serves `{ $read }`, so each one lists { $items } objects in { $requests } requests.
finding-needs-scan-why = A Query needs the whole partition key, and a listing needs the start of the key. Anything else reads everything, and gets slower as the data grows.

finding-filter-waste = A read discards most of its items
filter-waste-summary = `{ $read }` reads { $items } items to return { $returned }, and consumes { $units } RCU for them.
finding-filter-waste-why = A filter is applied after the items are read and paid for. Put what the read filters or sorts by in a key, or in a sparse index.

finding-too-many-partitions = Too many Athena partitions
too-many-partitions-table = This layout makes { $n } partitions, and a table can have { $most }.
too-many-partitions-scan = `{ $read }` reads { $n } partitions, and one scan can read { $most }.
too-many-partitions-firehose = { $n } prefixes get records at once, and Firehose allows { $most } active partitions by default.
finding-too-many-partitions-why = Each partition is a Glue Data Catalog entry and at least one listing. Partition by what most queries filter on, usually the day, and use bucketing for ids.

finding-no-pruning = A query scans everything
no-pruning-summary = The filter of `{ $read }` lets Athena prune no partition, so it scans all { $size } for the { $wanted } that it needs.
finding-no-pruning-why = Athena charges for the bytes that it scans, and skips only the partitions that the filter rules out. Athena's partitions are prefixes, and have nothing to do with S3's request rate.

finding-small-files = The files are too small
small-files-summary = `{ $read }` opens { $files } files of about { $size }. The requests cost { $requests }, and the bytes only { $bytes }.
finding-small-files-why = Each file takes a request and time to open. Aim for files of about 128 MB: batch for longer, or use fewer partitions.

finding-list-fanout = A hash multiplies the listings
list-fanout-summary = `{ $hole }` makes { $n } prefixes, so `{ $read }` takes { $requests } LIST requests.
list-fanout-scan = `{ $hole }` makes { $n } prefixes. Rather than list each one, `{ $read }` lists the whole bucket, in { $requests } LIST requests.
finding-list-fanout-why = A listing can filter only by the start of the key. Each value of a hash or shard in front needs its own listing, and a LIST costs as much as a PUT. Use the shortest prefix that holds.

finding-sparse-directories = A random prefix hurts on Express
sparse-directories-summary = `{ $hole }` scatters objects over many sparse directories, and gains nothing here.
finding-sparse-directories-why = An Express One Zone bucket has one limit for the whole bucket, and real directories. It does best with a few dense ones.

finding-large-item = An update pays for the whole item
large-item-summary = `{ $name }` changes little, yet consumes { $units } WCU for an item of { $size }.
finding-large-item-why = A write is billed on the size of the whole item. Move the attributes that change often to a small item of their own.

finding-index-amplification = Indexes cost more than the table
index-amplification-summary = The indexes consume { $times } times the table's WCU, and `{ $index }` consumes the most.
finding-index-amplification-why = Each index is another write, rounded up to 1 KB of what it projects. Project only what its reads need, and drop indexes that nothing reads.

finding-scatter-gather = One read takes many lookups
scatter-gather-summary = `{ $read }` has to query { $n } keys and merge the results.
finding-scatter-gather-why = This is the price of shards and time buckets, not a fault. Each lookup costs at least the minimum, and the read waits for the slowest.
