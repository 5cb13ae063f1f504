## Scenario errors

a-region-code = a Region code, such as `us-west-2`
replica-twice = `replicas` lists `{ $region }` twice.
region-without-replica = `region` is `{ $region }`, but no table lists it in `replicas`. The available Regions are: { $options }.
table-name-empty = The `name` of a table is empty.
table-without-entities = `entities` is empty; a table stores at least one entity.
entity-in-two-tables = The entity `{ $entity }` is already in the table `{ $table }`; each entity is in exactly one table.
entity-without-table = The entity `{ $entity }` is in no table; add it to the `entities` of one table.
entity-in-other-table = The entity `{ $entity }` is not in the `entities` of the table `{ $table }`, so it cannot have a key there.

## Results

the-named-table = table `{ $name }`
the-index-of-table = index `{ $name }` of table `{ $table }`
in-design-table = In the table `{ $table }`: { $summary }
in-region = In { $region }: { $summary }
remark-region-prices = Prices for { $regions } are not in the price table, so those of us-east-1 are used.
remark-replication = Each Region receives every write. A throttled replica is counted as a throttled write, although DynamoDB would accept the write and delay its replication.
remark-no-replica = `{ $name }` is sent to { $region }, where this design has no replica, so { $home } serves it.
remark-stream = The stream's cost assumes one consumer that polls each shard once a second. A Lambda trigger reads the stream free of charge.

## Advice

fix-in-table = { $fix } (table `{ $table }`)

## Costs and exports

cost-replication = Replication
cost-backup = Point-in-time recovery
cost-stream = Streams
cost-included = { $part }: { $price } of the monthly total
record-replicas = Replicas in { $regions }
record-stream = Stream: `{ $view }`
export-table-added = `{ $table }` is a new table. Copy its items from the deployed table, and move readers and writers to it.
export-table-kept = The deployed table `{ $table }` is not in this design, and no export deletes it. Delete it yourself after you copy its items.
export-features-kept = The design omits `{ $names }` of the deployed table `{ $table }`. The export keeps them, because removing them deletes data, and the cost shown excludes them.
export-features-omitted = This format cannot express these settings of `{ $table }`: `{ $names }`. Set them after you create the table.
export-request-list = This file has one CreateTable request for each table. Pass each element of the array to `aws dynamodb create-table --cli-input-json`.
export-convert-to-global = `replicas` needs an `AWS::DynamoDB::GlobalTable`, and changing the type of `{ $table }` in the template would delete the table. Retain the table, remove it from the stack, and import it into the stack as a global table; then open the new template.

## Imports

read-replicas = A global table with replicas in { $regions }. Each rate is the total of all Regions.
guess-home-region = The definition lists the replicas, but not the Region that it is deployed in.
items-match-several-tables = The items in `{ $file }` have the primary key attributes of several tables: `{ $names }`. Select one table.
