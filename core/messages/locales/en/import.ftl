# What the readers of files say.

## What was read

read-rows = `{ $file }`: { $rows ->
    [one] 1 row
   *[other] { $rows } rows
} with { $fields ->
    [one] 1 attribute.
   *[other] { $fields } attributes.
}
read-table = The table `{ $table }` is on demand, is keyed by `{ $keys }`, and has { $indexes ->
    [0] no index.
    [one] 1 index.
   *[other] { $indexes } indexes.
}
read-provisioned-table = The table `{ $table }` has { $read } RCU and { $write } WCU, is keyed by `{ $keys }`, and has { $indexes ->
    [0] no index.
    [one] 1 index.
   *[other] { $indexes } indexes.
}
read-store = `{ $store }` holds { $items } of these items, under { $keys ->
    [one] 1 partition key.
   *[other] { $keys } partition keys.
}
read-objects = The objects come to { $bytes }.
read-scans = { $n ->
    [one] The log has 1 Scan, which reads
   *[other] The log has { $n } Scans. Each reads
} one page: up to 1 MB, or its `Limit`.
read-changes = The change records hold inserts: { $inserts }, updates: { $updates } and deletes: { $deletes }. They are replayed at their own times, and the stored items are those that they leave.
read-entities = The keys were split into attributes, for { $n ->
    [one] the entity
   *[other] { $n } entities:
} `{ $names }`.
read-insights = The report names { $named } of about { $keys ->
    [one] 1 key.
   *[other] { $keys } keys.
} The busiest has { $share } of the traffic.
read-as-encoding = The text is not UTF-8, and was read as { $encoding }.
grown = { $examples ->
    [0] With no examples to go by, the table is assumed to hold { $items } items.
    [one] The one example was grown to { $items } items.
   *[other] The { $examples } examples were grown to { $items } items.
} Check the values that are marked as guesses.
guesses-marked = { $n ->
    [one] One value is a guess
   *[other] { $n } values are guesses
}, marked `# guess` in the scenario that `keyheat import` prints.
file-sampled = The file has { $rows } rows, and an even sample of { $kept } was kept. Values with over { $heavy } rows keep their counts; all other figures, such as the number of distinct keys, are estimates.
export-partitions = The export has { $files ->
    [one] 1 file
   *[other] { $files } files
}, so the table has at most that many partitions. The fullest file has { $share } of the items.

## What was passed over

left-out = `{ $what }` was left out.
files-unused = Not used: { $files }.
files-skipped = Skipped, as holding no definition, rows or log of this table or bucket: { $files }.
requests-skipped = { $n ->
    [one] 1 logged request was
   *[other] { $n } logged requests were
} skipped: { $operations }. Only Scans, listings and requests that name a table's key or an object's key are simulated.
requests-left-out = { $n ->
    [one] 1 request to `{ $what }` was
   *[other] { $n } requests to `{ $what }` were
} left out.
index-left-out = The index `{ $index }` was left out, because no item has its keys.
rows-without-key = { $n ->
    [one] 1 row has
   *[other] { $n } rows have
} no `{ $key }`, and cannot be included in the scenario.
items-lack-key = The rows of `{ $file }` do not have the key attribute `{ $key }`.
grouped-numbers = `{ $field }` is read as text, because of the separators in `{ $value }`. To use it as a number, set its type to `number`.
header-repeated = Repeated header rows were skipped.
footer-row = Line { $line }, `{ $text }`, looks like a total or a footnote, and was skipped.
units-row = The row under the header holds units, and was skipped.
header-ambiguous = The first row is read as a header, but may be data, so a link replaces the column names with pseudonyms. If it is data, add `#no-header` to the entity's `file`.
comment-rows = Lines that start with `#` were skipped.
short-rows = Line { $line } has fewer than { $width } cells. Missing cells are read as empty.
old-versions = Old versions and delete markers were left out.
class-unknown = The storage class `{ $value }` is priced as S3 Standard.
no-deletions = Delete records contain no item, and were skipped.
parquet-lists = Lists and maps, such as `{ $field }`, were skipped, so item sizes are underestimated.
listing-not-recursive = The listing has prefixes without their objects. Run `aws s3 ls` with `--recursive` to get them.
log-lines-skipped = `{ $file }`: { $n ->
    [one] line { $line } is not a log record, and was skipped.
   *[other] { $n } lines are not log records, and were skipped. The first is line { $line }.
}
log-too-long = The rows span more than { $most }, and only that duration is replayed.
log-query-size = CloudTrail does not say how much a Query read, so each is priced as one item. Set the entity's size to that of a typical result.
log-without-indexes = A log records only the table's key attributes, so index writes are not simulated.
manifest-size-differs = `{ $file }` does not have the size that the manifest gives. It was read as it is.
manifest-files-missing = { $missing } of the manifest's { $files } files were not provided.
scenario-alone = `{ $file }` is a whole scenario, and reads only the files that it names.
warm-provisioned = Warm throughput is simulated only for on-demand tables, and was left out.

## Guesses

guess-count = the files do not say how many items there are
guess-size = the files do not say how large items are in production
guess-rate = the files say nothing of traffic
guess-query = an index is there to be queried by its key
guess-insights-rate = the report gives capacity units, so each request counts as one
guess-keys = no table definition came with the items
guess-first-key = a first key to try
guess-time = assumed to be a time
guess-category = assumed to have a few values, in these shares
guess-shard = assumed to be a shard number
guess-range = the range of the examples
guess-reference = assumed to be an id that several items share
guess-own = assumed to be different in each item
guess-about = `{ $name }`: { $why }

## Questions

ask-table = Which table do you want?
ask-insights = A Contributor Insights report adds reads and writes together, counting 1 WCU as 3 RCU. Is this traffic mostly reads or writes?
ask-rows = Which of these belongs to `{ $table }`?
ask-header = Is the first row of `{ $file }` (`{ $cells }`) a header?
ask-list = `{ $file }` is neither a known table definition nor a known format of rows. If one of its lists holds the table's items, which is it?
ask-includes = The template includes other resources with `{ $include }`, which keyheat does not read. Do they add auto scaling to `{ $table }`? If so, open the merged template instead.
ask-value = `{ $property }` needs `{ $name }`, which the file does not give. What is it?
ask-date = `{ $value }` in `{ $field }` could be day first (`%d`) or month first (`%m`). Which is it?
answer-with = Answer with { $option }
sql-about = A weighted sample for keyheat, with the heavy keys' counts kept.
    Save the result as CSV or Parquet, and name it in the entity's `file`. Its `weight` is the column { $weight }.

## Files that cannot be read

on-line = Line { $line }: { $cause }
in-table = Table `{ $table }`: { $cause }
supported-inputs = keyheat reads a scenario; a table definition (CloudFormation, SAM, Terraform, NoSQL Workbench, or the output of `aws dynamodb describe-table`); rows as CSV, JSON, xlsx or Parquet; an S3 listing or inventory; CloudWatch metrics; and CloudTrail or S3 access logs.
format-unknown = This is not a format that keyheat reads. { supported-inputs }
json-unknown = This JSON document is neither a known table definition nor a list of rows. { supported-inputs }
text-not-rows = This text is not delimited data: expected a header, then the same columns on each line. { supported-inputs }
format-unsupported = keyheat does not read { $format }. Save the data as CSV, JSON, xlsx or Parquet.
file-is-program = This is source code that declares no table that keyheat can read. If it uses ElectroDB, CDK or another supported library, open it as a file with its extension. Otherwise open the output of `cdk synth` or of `aws dynamodb describe-table`, or the table's items.
unpack-first = This is an archive. Extract it, and open the files inside.
unpacks-too-large = Once decompressed, the file is larger than the limit of { $most }.
file-cut-short = The file is corrupt or truncated.
line-too-long = The row at line { $line } is larger than the limit of { $most }.
no-first-row = The first row has no line terminator. A quote in it may not be closed.
row-not-object = Row { $row } is not a JSON object.
not-yaml = The YAML cannot be read at line { $line }: { $cause }.
definition-too-deep = At line { $line }, the file nests deeper than { $most } levels, or its aliases make it too large.
not-hcl = The Terraform cannot be read at line { $line }: { $cause }.
not-ion = The Ion item at line { $line } cannot be read.
not-parquet = The Parquet file cannot be read: { $cause }
not-workbook = The workbook cannot be read: { $cause }
not-a-listing-line = Line { $line } is not a line of `aws s3 ls`: a date, a time, a size and a key.
not-a-log-line = Too many lines are not S3 access log records. The first is line { $line }.
inventory-row-differs = Line { $line } has { $cells } cells, and the manifest names { $width } columns.
manifest-alone = A manifest only lists data files. Open it together with them.
inventory-needs-manifest = This is a data file of an S3 Inventory, whose columns are named only in its `manifest.json`. Open the two together.
no-table-defined = No DynamoDB table is defined here. { supported-inputs }
no-table-created = `{ $address }` creates no table, because its `{ $argument }` is `{ $value }`. If a variable decides that, set it with `--answer var.NAME=VALUE` or a `.tfvars` file.
override-without-base = This overrides `{ $address }`, which the other files of its directory do not declare. Open the whole directory.
terraform-json-unsupported = keyheat does not read Terraform's JSON syntax (`.tf.json`). Open the output of `aws dynamodb describe-table` instead.
too-many-module-calls = The local modules are called more than { $most } times, or nested deeper than { $depth } levels.
definition-incomplete = `{ $part }` changes its properties, and keyheat does not apply it. Open the processed template (`aws cloudformation get-template --template-stage Processed`) or the output of `aws dynamodb describe-table`.
value-not-list = `{ $property }` must be a list, but is `{ $value }`. To give one as an answer, write it in brackets, as JSON or YAML.
value-not-structure = `{ $property }` is expected inside a map, but the definition has `{ $value }` there. To give one as an answer, write it in braces, as JSON or YAML.
throughput-on-demand = `BillingMode` is `PAY_PER_REQUEST`, but the table also has `ProvisionedThroughput`. AWS rejects this definition. Remove one of the two.
file-is-lfs-pointer = This is a Git LFS pointer, not the file itself. Run `git lfs pull` first.
sizes-differ = The definition gives an item size of { $stated }, but these items measure { $seen }. The measured size is used; set the size if they are not typical.
variable-twice = Another of these files gives `{ $name }` a different value. Open the `.tfvars` file of one environment at a time.
no-items = This defines a table, and has no items. Use it as a scenario, or together with the table's items.
no-contributors = The report names no keys.
no-simulated-requests = The log has no request to simulate. { $cause }
table-has-no-key = It has no partition key.
index-has-no-key = The index `{ $index }` has no key.
too-many-tables = The files hold more than { $most } different tables.
files-differ = These files contain different kinds of rows, so they cannot be merged.
address-needs-table = `{ $file }` holds several tables: { $options }. Add `#` and the name of one to the file's name.
scenario-not-data = This is a scenario, where rows were expected.
directory-empty = The directory is empty.
check-unused-files = `check` gives no verdict, because it would not cover { $files }. Check each table, bucket or scenario separately.
several-scenarios = These are separate scenarios: { $files }. Open one at a time.
nothing-matches = No item satisfies the `match` of `{ $entity }`.
bad-pattern = A pattern is text with attributes in braces, such as `ORDER#{ "{" }id{ "}" }`, and some text between any two attributes.
