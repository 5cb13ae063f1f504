# Fixes and the design search.

## Fixes

fix-shard-computed = Give { $store } { $n } shards, computed from `{ $field }`
fix-shard-random = Give { $store } { $n } random shards (a read must query them all)
fix-shard-counter = Shard the counter over { $n } items that a read sums (correct only if `{ $write }` adds to `{ $fields }`, and never sets it)
fix-shard-whale = Give `{ $value }` alone { $n } shards in { $store }
fix-compose = Add `{ $field }` to the partition key of { $store }
fix-rekey = Key by `{ $field }`
fix-partition-key = Change the primary key to `{ $pk }`, with no sort key
fix-primary-key = Change the partition key to `{ $pk }` and the sort key to `{ $sk }`
fix-object-key = Change the object key to `{ $key }`
fix-remove-index = Delete the current index `{ $name }`
fix-remove-setting = Remove `{ $name }` from the design
fix-key-for-read = Key the table for `{ $read }`
fix-prewarm = Pre-warm { $store } to { $n } { $units }
fix-capacity = Raise { $store } to { $n } { $units }
fix-on-demand = Switch to on-demand capacity
fix-provisioned = { $n ->
    [0] Provision { $read } RCU and { $write } WCU
   *[other] Provision { $read } RCU and { $write } WCU for the table, and capacity for each GSI
}
fix-index = Add the GSI `{ $name }` for `{ $read }`
fix-sparse-index = Add the sparse GSI `{ $name }` for `{ $read }`
fix-make-sparse = Keep only items with `{ $condition }` in index `{ $name }`
fix-project-keys = Project only the keys into index `{ $name }`
fix-project-fields = Project the keys and `{ $fields }` into index `{ $name }`
fix-project-all = Project all attributes into index `{ $name }`
fix-with-fetch = { $fix } (reads fetch the rest from the table)
fix-drop-index = Drop the index `{ $name }`, which no access pattern in this scenario reads
fix-drop-indexes = Drop the indexes `{ $names }`, which no access pattern in this scenario reads
fix-make-global = Turn the LSI into a GSI
fix-tiebreaker = Add `{ $hole }` to the sort key
fix-label-entities = Start each sort key with its entity's name
fix-sortable = Sort by `{ $hole }`
fix-invert = Invert the order with `{ $hole }`, so that a listing starts at the highest value
fix-default = Give missing values a default: `{ $hole }`
fix-hash-long = Hash the long value: `{ $hole }`
fix-separate = Put a separator between the parts
fix-cache = Cache `{ $read }`, with { $ratio } hits (the cache's own price is not counted)
fix-shuffle = Shuffle the load
fix-reorder = Put `{ $field }` first
fix-hash-prefix = Lead with a hash of { $n ->
    [one] one hex digit
   *[other] { $n } hex digits
}
fix-entropy-folder = Lead with { $n } levels of hashed prefixes
fix-drop-entropy = Drop the random prefix
fix-shorter-hash = Shorten the hash to { $n ->
    [one] one character
   *[other] { $n } characters
}
fix-warm-up = Ramp up with test traffic before launch, until the bucket has split into { $n } partitions ({ $wait } at the least)
fix-express = Use Express One Zone (one Availability Zone, and a directory bucket)
fix-class = Store the objects in { $class }
fix-lifecycle = Move objects to { $class } after { $after }
fix-unique-name = Put `{ $hole }` in the object's name
fix-regrain = Partition by: { $grain }
fix-larger-files = Write a file every { $every }
grain-none = nothing
grain-month = month
grain-day = day
grain-hour = hour
grain-field = { $field }
tempting-hourly = Use hourly buckets
tempting-minutely = Use one-minute buckets
tempting-bucket-why = Changes nothing: one key still gets all the writes.
tempting-capacity = Double the capacity
tempting-capacity-why = Changes nothing: a partition's limit is still { $cap } capacity units.
tempting-folders = Add random prefixes
tempting-folders-why = Changes nothing: the bucket still starts as one partition.
tempting-ramp = Ramp the real traffic up over { $wait }
tempting-ramp-why = Still throttles { $after } of the requests, against { $before } now: S3 splits only once it is overloaded.
adopt-in-place = No data has to move
adopt-warming = No data has to move; pre-warming costs { $price } once
adopt-lifecycle = A lifecycle rule: up to { $price } once, to move the objects that are there
adopt-index = A new GSI: about { $time } and { $price } to backfill at its write capacity
adopt-backfill = A new GSI, whose key must first be written to every stored item: about { $time } and { $price } at this write capacity
adopt-table = A new table: about { $time } and { $price } to copy at its write capacity
adopt-objects = Every object is copied: about { $time } and { $price }
adopt-rewrite = All { $size } must be read and written again: about { $price } with Athena
dead-end = None of the changes that keyheat tried ends the throttling. Reduce the traffic on the busiest key, or change what the item holds.
dead-end-item = No key can fix an item that is too large. Split it into several items, or keep its body in S3.
dead-end-update = `{ $write }` writes one item past a partition's limit, and no key divides an item. Combine its writes in the application. If it only adds to a number, it is a counter: append `#{"{"}random(10){"}"}` to the partition key, and sum the shards.
dead-end-identity = No attribute of `{ $entity }` identifies an item, and `{ $write }` could not compute a random key. Add a unique attribute, or set `identity` if writes to the same key are meant for the same item.
dead-end-lsi = Shards only delay an LSI's 10 GB limit, and a GSI cannot serve a strongly consistent read. Remove the LSI: make its sort key the table's, or make its reads eventually consistent.
dead-end-scan = A strongly consistent read cannot use a GSI, and no one key for the table serves all of these. Let one of them be eventually consistent.
dead-end-bucket = No layout that keyheat can generate ends the 503s: the load stays on something that S3 cannot split. Reduce the traffic, and retry with exponential backoff.
dead-end-quota = No design can exceed the quota of { $quota } capacity units. Request an increase in Service Quotas, and then set it under Assumptions.
dead-end-load = A bulk load that is faster than the table's throughput is throttled. That is harmless if it retries; otherwise lower its rate.
dead-end-consistent = `{ $read }` reads the same items past a partition's limit. No key divides an item, and a cache cannot serve a strongly consistent or transactional read. Make it eventually consistent, which halves its RCU and allows a cache.

## What no key improves

no-improvement = No change that keyheat tried improves this design.
found-no-improvement = No design that keyheat tried improves on this one.
reconcile-count = { $mismatch } File sizes depend on it, so first set `count` to { $count }, or correct the span or the rate.
full-read-table = `{ $read }` needs every item that it scans, so it costs about { $units } RCU under any key or index. To read a whole table, use export to S3, which consumes no read capacity.
full-read-limited = `{ $read }` takes the first items that it finds, so it costs about { $units } RCU under any key or index.
full-read-bucket = `{ $read }` needs every object that it lists, so it takes about { $requests } LIST requests under any layout. For a complete list of objects, use S3 Inventory.

## Gains

gains-over = Compared with `{ $design }`: { $gains }
gain-verdict = verdict “{ $before }” → “{ $after }”
gain-throttled = throttled requests { $before } → { $after }
gain-scans = reads that scan { $before } → { $after }
gain-findings = findings { $before } → { $after }
gain-indexes = indexes { $before } → { $after }
gain-requests = requests for one of each read { $before } → { $after }
gain-load = time to load { $before } → { $after }
gain-cost = monthly cost { $before } → { $after }
