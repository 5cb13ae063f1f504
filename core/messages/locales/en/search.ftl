# The schema search.

## Results

objective-cheapest = Cheapest
objective-fewest-requests = Fewest requests
objective-simplest = Simplest
search-result-summary = { $objectives }: { $cost } a month, { $requests } requests per operation, { $indexes ->
    [0] no index
    [one] 1 index
   *[other] { $indexes } indexes
}
search-key-serves = `{ $entity }` in `{ $store }` serves { $patterns }
search-output-failed = Cannot write `{ $file }`: { $cause }
dead-end-conflict = No key prevents transactions from conflicting on one item. Update that item outside the transaction, or split it into several items.
fix-add-index = Add the GSI `{ $name }`
fix-table-class = Use the { $class } table class
fix-auto-scaling = Use provisioned capacity with auto scaling

## Tables and indexes

store-locked = locked
store-projects-all = projects all attributes
store-projects-keys = projects only the keys
store-projects-fields = projects the keys and { $fields }
store-sparse = sparse: only items with `{ $field } = { $value }`
store-on-demand = on-demand
store-provisioned = { $read } RCU and { $write } WCU provisioned
store-auto-scaling = auto scaling from { $read } RCU and { $write } WCU
store-infrequent-access = Standard-IA, because storage dominates the cost

## Why a key serves an access pattern

why-get = The caller knows the whole key, so it is a GetItem.
why-partition-key = The partition key groups the items by { $fields }.
why-one-collection = The Query needs no value from the caller to compute the partition key.
why-lookups = Shards or buckets spread the load, at { $n } lookups on average.
why-sort-prefix = { $fields } at the start of the sort key narrows the Query.
why-range = The range is a condition on the sort key.
why-sparse = The index is sparse, so it omits items that the read does not need.
why-order = The sort key returns the items in order of `{ $field }`.
why-order-limit = The sort key is in order of `{ $field }`, so the Query stops after { $n }.
why-client-sort = The caller sorts the items by `{ $field }`.
why-adjacent = Its items are adjacent to those of { $entities }, so one Query returns them together.
why-filter = A filter on { $fields } discards the other items, which are billed.
why-fetch = Each item is then read from the table, which keeps the index small.
why-covered = The index projects every attribute that the read selects.
why-scan = No key condition applies, so it is a Scan.
why-addressed = The caller computes the key from { $fields }.
why-not-unique = The key is not unique, so a new item can overwrite another.
why-unique = Each new item has a key of its own.
