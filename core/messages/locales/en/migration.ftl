export-migration = Migration plan
export-migration-about = The ordered steps from another design to this one, each with its time, cost and simulated effect on live traffic.
export-backfill = Backfill (Python)
export-backfill-typescript = Backfill (TypeScript)
export-backfill-about = The script that moves the data from another design to this one: rate-limited, resumable and safe beside live writes.
migration-source-label = Migrate from

## Errors and notes

migration-needs-source = `{ $kind }` needs a second design to start from. Name it with `--from`.
migration-unused-source = `--from` applies only to `migration`, `backfill` and `backfill-typescript`, but `--as` is `{ $kind }`.
migration-same-design = `--from` and `--design` must name different designs, but both are `{ $source }`.
migration-across-services = One of `{ $source }` and `{ $target }` is a table and the other is a bucket. A migration must stay within DynamoDB or within S3.
migration-no-backfill = No item or object changes between `{ $source }` and `{ $target }`, so no backfill is needed. The migration plan has the steps.
migration-batched-files = There is no backfill script for a design with `files`, because rows move between objects. Rewrite them with Athena's `INSERT INTO`, one closed time range at a time.
migration-directory-bucket = There is no backfill script for a directory bucket, because its listing cannot be split into key ranges. Copy with S3 Batch Operations.
migration-archived = There is no backfill script for objects in S3 Glacier Flexible Retrieval or Deep Archive. Restore and copy them with S3 Batch Operations.
migration-sharded-counter = There is no backfill script for the sharded counter `{ $entity }`, because its shards must be summed, not copied. Pause its writes, and write each total to the new table.
migration-check-only = DynamoDB backfills a GSI on existing attributes by itself. The script writes nothing, and reports the items whose key attributes are missing or of the wrong type.
migration-index-renamed = The key and projection of the GSI `{ $index }` cannot be changed, so its replacement is named `{ $name }`. Rename it in the design before you export the definition and the code.

## The plan

migration-before = Before: { $price } a month; { $effect }
migration-after = After: { $price } a month; { $effect }
migration-heading-step = Step
migration-heading-time = Time
migration-heading-cost = Cost
migration-heading-effect = Live traffic
migration-steps = Steps
migration-keys = Computed keys
migration-assumptions = Assumptions
migration-assumptions-text = Each step is simulated with the scenario's traffic over its duration; a throttled share is counted before retries. One-time costs are at on-demand prices, and a monthly cost lasts until the old design is removed. AWS does not document how long it takes to build a GSI or who pays for its writes: the plan derives the time from the index's partitions, prices the writes, and does not simulate the build.
migration-time-minutes = minutes
migration-time-deployment = one deployment
migration-time-index-scan = until DynamoDB has scanned the table
migration-time-queries = that of the Athena queries
migration-cost-none = none
migration-cost-once = { $price } once
migration-cost-more = { $price } more a month
migration-cost-less = { $price } less a month
migration-cost-queries = that of the Athena queries
migration-cost-settings = in the new monthly cost
migration-not-throttled = not throttled
migration-throttled = { $share } throttled
migration-mirror-throttled = { $live }; { $share } of the dual writes throttled
migration-settings = Change the settings
migration-settings-how = Apply the new design's capacity, class, replicas, backups, stream or lifecycle rule. No key changes. If items are backfilled, apply a reduction in capacity only after the last step.
migration-create = Create `{ $names }`
migration-create-table = Create it from the new design's definition, under this name and with all its indexes. Enable the same TTL attribute as on the old table.
migration-create-bucket = Create it with the old bucket's encryption and policies. Lifecycle rules count the age of a copy from the time of copying.
migration-add-index = Add the GSI `{ $index }` to `{ $table }`
migration-add-index-how = Add only this index, keep the existing ones, and wait until it is `ACTIVE`. DynamoDB builds one index at a time.
migration-index-empty = It starts empty, because no item has its key attributes yet. The script's rate therefore limits the writes to it.
migration-index-built = DynamoDB backfills it without using the table's read capacity. A skewed index key can throttle the table's writes meanwhile.
migration-dual-write = Dual-write
migration-write-attributes = In every write to `{ $table }`, also set or remove `{ $attributes }`. Calling the script's `sync_item` (`syncItem`) after the write does the same, with up to two reads and a second write.
migration-write-sync = Keep writing to `{ $names }`. After each insert, update and delete, call the script's `sync_item` (`syncItem`) with the key and the previous item. If a write changes the key, call it for both keys.
migration-write-both = Write new data to both designs.
migration-pre-warm = The new table or bucket starts with few partitions, and throttles these writes. Pre-warm it, or deploy gradually.
migration-every-writer = Continue only when every writer runs this code.
migration-backfill = Backfill the key attributes of { $count ->
    [one] one item
   *[other] { $count } items
}
migration-copy = Copy { $count ->
    [one] one item
   *[other] { $count } items
}
migration-rewrite = Rewrite the files
migration-run-script = Export `backfill`. Run it with `dry-run`, which writes nothing, and then with `run`. If it stops, the same command resumes it.
migration-rate = Keep to { $rate } items a second: the highest simulated rate, from 1 to 20,000, that adds no throttling, or else the lowest. If one process cannot reach it, divide the work with `--parts`.
migration-verify = Verify
migration-verify-script = Run the script with `verify`, and continue only if it exits with 0. `repair` corrects the differences that it reports.
migration-verify-totals = Compare the counts and totals of both designs.
migration-cut-reads = Cut over reads
migration-cut-reads-how = Move reads to the new design gradually. Writes do not change.
migration-cut-writes = Cut over writes
migration-cut-writes-how = Pause all writers, let their dual writes finish, and resume them on the new design only. Never run the script after this: it would restore the old data.
migration-clean-up = Remove the old design
migration-drop-index = Drop the GSI `{ $index }` from `{ $table }`, and stop writing the attributes that only it uses.
migration-drop-store = Back up `{ $names }`, and delete it once nothing has read it for a full traffic cycle.
migration-rollback = Roll back: { $action }
migration-undo-settings = restore the previous settings. AWS limits how often the capacity mode and the table class can change.
migration-undo-create = delete `{ $names }`.
migration-undo-index = delete the index.
migration-undo-deployment = deploy the previous code.
migration-undo-script = stop it. The old design's keys and data are unchanged.
migration-undo-nothing = nothing to undo.
migration-undo-reads = move reads back. The old design is still up to date.
migration-undo-writes = the old design is out of date from here on, so going back is a migration in the other direction.
migration-undo-clean-up = migrate in the other direction.

## The script's header

migration-script-heading = Backfill from “{ $source }” to “{ $target }”. Generated by keyheat.
migration-script-usage = Deploy the dual writes first. Then run this file with dry-run, run and verify; --help lists the options.
migration-script-warning = Do not run it after writes have been cut over: it treats the old design as authoritative.
