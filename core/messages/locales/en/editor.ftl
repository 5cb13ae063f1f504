# The editor's forms and notices.

## Notices of an edit
removed-named = Removed `{ $name }`.
removed-step = Removed step { $n }.
removed-access-patterns = Access patterns removed with it: `{ $names }`.
changed-access-patterns = Access patterns that no longer include it: `{ $names }`.
removed-stores = Indexes and tables of "{ $design }" removed with it: `{ $names }`.
detached-fields = Attributes that referred to it and are now independent: `{ $names }`.
renamed-together = Renamed `{ $old }` to `{ $new }` in `{ $names }`, because one access pattern or index uses it for all of them.
moved-entity = Moved `{ $entity }`, with its keys and indexes, to the table `{ $table }`.

## Keys and tables
more-options = More options
brace-hint = Without braces, `{ $text }` is a constant: the same key for every item. Did you mean `{ $guess }`?
brace-hint-accept = Use this
exact-count = Exact value: { $name }
index-locked = Locked: fixes and the search keep this index
table-locked = Locked: fixes and the search keep its primary key
add-named-table = + Add a table
remove-table = Remove this table
table-name = Table name
table-of = Table of { $entity }
key-table-open = Edit all keys in one grid
key-table-title = Keys of every entity
key-table-about = Type in any cell. An entity with no key in an index is not in that index.
key-table-verdict = { $verdict } · { $cost } a month
key-of-table = Same as the table (LSI)
key-needed = Not indexed without this key

## Capacity
max-write-request-units = Maximum WRU/s
max-read-request-units = Maximum RRU/s
as-provisioned = as provisioned
table-quota = the table quota
scaling-schedule = + Add a scheduled action
scheduled-at = Time in UTC: 08:45 daily, or mon 08:45 weekly
scheduled-min-write = New minimum WCU
scheduled-min-read = New minimum RCU
remove-scheduled-action = Remove this scheduled action
peak-demand = Peak demand: { $write } WCU and { $read } RCU.
provision-for-peak = Provision for it
capacity-needs-design = Capacity belongs to a design. Add one first.
table-replicas = Replica Regions (a global table)
table-stream = DynamoDB Streams
table-pitr = Point-in-time recovery (PITR)

## Entities
entity-summary = { $count } items · { $size } · { $n ->
    [one] 1 attribute
   *[other] { $n } attributes
}
size-shape = Size distribution
size-fixed = Fixed
size-uniform = Uniform range
size-log-normal = Log-normal
size-min = Minimum size
size-max = Maximum size
size-p50 = Median size (p50)
size-p99 = Large size (p99)
parent-entity = Parent entity
parent-field = Attribute of the parent
same-name = The same name
lookup-via = Through the reference
lookup-from = copied from { $entity }
column-relation = Refers to another entity
time-future = Extends into the future by
present-with = Exists only with
present-when = Exists only where (attribute = value)

## Access patterns
operation-kind = Operation
op-steps = Several steps
new-insert-name = put { $entity }
new-read-name = get { $entity }
new-query-name = query { $entity }
entity-number = Entity { $n }
add-read-entity = + Read another entity
update-set-usual = status, or status = DONE
replay-as = Replay each item as
range-field = Range on the attribute
range-from = From (inclusive)
range-to = To (exclusive)
batch-size = Items in a batch
miss-ratio = Misses or failed conditions
traffic-region = Sent to the Region
as-in-scenario = the scenario's
add-step = + Add a step
remove-step = Remove this step
step-transaction = This step is a transaction of its own
step-number = Step { $n }
step-count = Repetitions (fan-out)
step-summary = { $n ->
    [one] 1 step
   *[other] { $n } steps
}
transaction-steps = { $n }-step transaction

## Access patterns from a spreadsheet
sheet-open = Paste from a spreadsheet
sheet-title = Paste access patterns
sheet-about = Copy the cells with their header, or paste CSV. The columns `op` and `rate` are required; `name`, `entity`, `by`, `where`, `select`, `order`, `limit`, `set` and others are optional, in any order.
sheet-input = Cells of the spreadsheet
sheet-preview = Preview
sheet-row = Row
sheet-definition = Read as
sheet-replaces = replaces
sheet-add = { $n ->
    [one] Add 1 access pattern
   *[other] Add { $n } access patterns
}
sheet-added = { $n ->
    [one] Added 1 access pattern.
   *[other] Added { $n } access patterns.
}
sheet-error-count = { $n ->
    [one] 1 row has an error. Correct it above.
   *[other] { $n } rows have errors. Correct them above.
}
sheet-row-error = Row { $row }: { $cause }
sheet-cell-error = column `{ $column }`: { $cause }
sheet-not-number = `{ $value }` is not an unambiguous number. Write it as `1500` or `0.5`, a rate also as `10/h`, and a ratio also as `90%`.
sheet-extra-cell = `{ $value }` is beyond the header's { $count } columns. Put a cell that contains the separator in double quotes.
sheet-not-text = This is not a text file. Save the sheet as CSV.
sheet-no-header = No header was found. One row must name the columns, from these: { $options }.
sheet-no-rows = There is no access pattern under the header in row { $row }.
sheet-column-missing = The header in row { $row } has no `{ $key }` column. The known columns are: { $options }.
sheet-column-twice = In row { $row }, the columns `{ $first }` and `{ $second }` both mean `{ $key }`. Rename or remove one.
sheet-unclosed-quote = Row { $row } has a double quote that is never closed.
sheet-ignored-columns = These columns are not read: `{ $names }`.
sheet-too-long = The sheet has { $bytes } bytes; the limit is { $most }.
sheet-too-many-rows = Row { $row } exceeds the limit of { $most } access patterns in a scenario.

## Rates, retries and assumptions
shape-scheduled = Scheduled job
rate-every = One operation every
rate-interval = every { $interval }
rate-repeat = The rate repeats every
retry-policy = Retries of a throttled request
retry-inherited = As under Assumptions
retry-custom = Custom policy
retry-attempts = Attempts, including the first
retry-clients = Clients with a retry quota
retry-no-quota = no quota
retry-base = First delay
retry-max-delay = Maximum delay
retry-jitter = Jitter: randomize each delay
assume-partition-limit = Partition throughput, as a multiple of the documented limit
evidence-partition-limit = AWS promises 1. Published tests saw 1.2 to 2.4.
assume-page-time = Time to get one page of a read
evidence-page-time = It sets how fast a Scan or a long Query consumes capacity. AWS gives no figure.
assume-transaction-time = Time that a transaction holds its items
evidence-transaction-time = It sets how often two transactions on one item conflict. AWS gives no figure.
