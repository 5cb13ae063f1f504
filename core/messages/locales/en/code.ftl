# Comments in generated code and SQL.

## Comments in the code

code-table-read = keyheat expects { $requests ->
    [one] one request
   *[other] { $requests } requests
} and { $units } RCU.
code-index-read = Reads the index `{ $index }`. { code-table-read }
code-scan = No key serves this, so it scans the table. keyheat expects { $units } RCU.
code-bucket-read = keyheat expects { $requests ->
    [one] one request
   *[other] { $requests } requests
}.
code-within = Looks back { $span } from `until`, or from now.
code-listed-values = Tries each value of `{ $hole }` that the data has; add any new one here.
code-counter-add = Adds atomically to one shard, picked at random.
code-counter-total = Adds up the counter's shards.
code-random-key = The key has a random part, so pass the one that the item was stored under.
code-returns-key = Returns the key, which has a random part.
code-shuffled = Shuffles the items first, so that the writes fall on all partitions at once.
code-load = For an empty table: overwrites any item with the same key.
code-insert-condition = Fails if the key already exists.
code-update-condition = Fails if the item does not exist.
code-delete-condition = Fails if the key does not exist, since another call may have changed or deleted it.
code-where-condition = Fails unless the stored item has { $conditions }.
code-previous-condition = Overwrites { $fields }. If a new value is computed from a stored one, as in an increment, pass the item that you read as `previous`: this then fails if another caller has changed the value since. Read the item again, and retry.
code-index-condition = An index key also contains { $fields }, so this fails if the stored value differs from that in `{ $item }`. Read the item again, and retry.
code-item-condition = Fails if the stored item was deleted or differs from `{ $item }`. Read the item again, and retry.
code-moves = The key changes, so one transaction deletes the old item and puts the new one. The new key must not exist.
code-replaces = Replaces the whole item with `updated`, which must have the same key.
code-object-etag = Fails if the object was deleted or its ETag is no longer `etag`. Get the object again, and retry.
code-object-moves = The key changes, so this puts the new object and then deletes the old one. S3 has no transactions: both exist between the two requests.
code-batch = Puts one file of batched records under its prefix.
code-fetch = The index lacks some attributes, so this also reads the table's items, 100 in each BatchGetItem request.
code-last-modified = The key lacks the exact time, so this uses each object's `LastModified` as its creation time.
code-object-json = Parses each object as a JSON document, for the attributes that the key lacks.
code-cannot-select = The key cannot select by { $fields }: check the objects for that.
code-cannot-sort = The keys do not sort by { $field }, so all are returned.

## Writes that cannot be exported safely

code-derived-field = The key attribute `{ $field }` would overwrite the item's attribute of the same name. Use that attribute unchanged as the key, or rename it.
code-one-shard-only = `{ $name }` would change only one shard of a sharded counter. Only additions to its number attributes are safe; move any other attribute to a separate entity.
code-too-many-fields = `{ $name }` rewrites a whole item, and a condition can compare at most { $limit } attributes to detect a concurrent write. Give every update of this entity a `set` with fewer attributes.

## Comments in Athena's SQL

athena-bucket = Put your bucket's name in place of { $name }.
athena-parquet = This assumes that the files are Parquet.
athena-json = This assumes that each object is one line of JSON.
athena-pruning = A query prunes partitions only by its conditions on: { $columns }.
athena-no-folders = The key has no prefix that varies, so every query reads everything.
athena-catalogue = No rule can list the values of { $column }, so there is no projection. Register new partitions with: { $statement }
athena-injected = Every query must name the values of { $column } in its WHERE clause.
athena-enum = Athena sees only the listed values of { $column }. Add any new one.
