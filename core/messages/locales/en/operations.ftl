## Ranges

a-range-bound = a number, or an offset from now such as `"-29d"` or `"7d"`
range-needs-bound = `range` needs `from`, `to` or both.
range-mixed-bounds = `from` and `to` must both be numbers, or both be offsets from now such as `"-29d"`.
range-empty = `to` (`{ $to }`) must be greater than `from` (`{ $from }`), because the range excludes `to`.
range-with-within = A read takes `range` or `within`, not both.
range-needs-offsets = `{ $field }` is a time, so `from` and `to` must be offsets from now, such as `"-29d"`.
range-needs-numbers = `{ $field }` is a number, so `from` and `to` must be numbers.
range-not-ordered = `range` needs a time or a number, and `{ $field }` is text.

## Reads of several entities

entities-empty = `entity` must name at least one entity.
entity-listed-twice = `entity` lists `{ $entity }` twice.
entity-list-needs-read = Only a read takes a list in `entity`. To write several entities, add one `step` for each.
no-entity-has-attribute = None of the entities { $entities } has an attribute named `{ $field }`.
entity-lacks-by = The entity `{ $entity }` has none of the attributes in `by` ({ $fields }), and no `ref` joins it to them.
ambiguous-join = `{ $field }` matches several attributes of `{ $entity }`: { $options }. Name one of them.

## Updates

set-values-need-update = Only an update takes new values in `set`.
set-value-type = `{ $value }` is not a valid value of `{ $field }`, which has the type `{ $kind }`.

## Steps and transactions

steps-needed = `step` must have at least one entry.
steps-with-op = An access pattern with `step` has no `op` of its own. Move `op` into a step.
step-outside-transaction = The access pattern has `transaction = true`, so its step cannot have `transaction = false`.
transaction-mixes-reads = A transaction is either all reads (TransactGetItems) or all writes (TransactWriteItems). To check an item, use an update with `where`.
transaction-too-many-actions = The transaction has { $count } actions; the maximum is { $max }.
transaction-too-large = The items of the transaction total { $size }; the maximum is { $max }.
transaction-needs-key = TransactGetItems needs the whole primary key, and `by` does not give that of `{ $entity }` in this design.
transaction-needs-table = S3 has no transaction over several objects. Remove `transaction`, or use a DynamoDB design.

## Findings

finding-write-fanout = One operation writes many items
write-fanout-lookup = `{ $name }` changes an attribute that `{ $entity }` copies, so it also rewrites { $items } items.
write-fanout-step = `{ $name }` writes { $items } items of `{ $entity }` each time.
finding-write-fanout-why = Every copy is a separate write, with its own index writes, and readers see old copies until the last write ends. The cost excludes the read that finds the copies. Copy only attributes that rarely change, or read them from the parent.

finding-transaction-conflict = Transactions conflict on the same item
transaction-conflict-summary = { $share } of `{ $name }` fail because a transaction holds an item of `{ $entity }` that they need, assuming `transaction_time` is { $time }.
finding-transaction-conflict-why = DynamoDB cancels a transaction, and rejects a plain write, if another transaction is in progress on one of its items. The SDKs do not retry a canceled transaction, and its capacity is still consumed. Update the contended item outside any transaction, or shard it.
headline-conflicts = Holds, but transactions conflict
