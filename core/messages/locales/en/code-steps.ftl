## Doc comments of generated code

code-start-parameter = The key holds a time, so `{ $name }` says how far back to look.
code-time-range = Returns the items with { $condition }, where each bound is an offset from `{ $now }`, by default the current time.
code-number-range = Returns the items with { $condition }.
code-cursor = For the next page, pass the `cursor` of the returned list with the same arguments. The last page has none.
code-first-page-only = Only the first page has the entities that the limit does not apply to.
code-by-entity = Returns the items by entity.
code-sets-constant = Sets { $field } to { $value }.
code-removes = Removes { $field }.
code-steps-in-order = Sends its requests in order. If one fails, the earlier ones stay applied and the later ones are not sent.
code-transaction = One transaction accesses { $entities }. If any condition fails, the whole transaction is canceled.
code-batch-get = Gets the items with BatchGetItem, and resends unprocessed keys with backoff. The results are in the order of the arguments.
code-batch-write = Writes { $entity } in batches, which have no conditions, and resends unprocessed requests with backoff.
code-repeated-step = `{ $list }` has one element for each repetition.
code-lookup-rewrite = Each { $entity } has a copy in { $fields }, so `{ $list }` must have every { $entity } that refers to the updated item. An item that is left out keeps the old value.
code-api-calls = keyheat expects { $count ->
        [one] { $count } API call.
       *[other] { $count } API calls.
    }
electrodb-service = The entities and collections of one table. Before using `.go()` on them, call `{ $service }.setClient(table.client)`.

## Notes and errors

code-conflicting-values = The entities of one Query need different values for `{ $field }`. Rename that attribute in one of them.
code-collection-bounds = `{ $name }` bounds its entities on different attributes of the sort key of `{ $index }`, which one Query cannot do. Read the entities in separate steps.
code-batch-scan = `{ $name }` has a `batch`, and no key serves it. Add an index for its `by` attributes.
code-repeated-transaction = A step of `{ $name }` is a transaction with both `batch` and `count`. Remove `count`, and multiply the rate by it.
export-electrodb = ElectroDB
export-electrodb-about = Entities, a service with collections, and a function for each access pattern.
electrodb-item-size = ElectroDB also stores `__edb_e__`, `__edb_v__` and an attribute for each placeholder that has a function. Include them in each entity's `size`.
electrodb-cannot-express = ElectroDB cannot express the key `{ $attribute }` = `{ $key }` of `{ $entity }`. { $cause } The `typescript` export does not have this limit.
electrodb-binary-key = It has no binary keys.
electrodb-large-number = Its number keys are exact only up to 2^53, which this value can exceed. Use `text` or `pad` to make it a string.
electrodb-composite-number = A number key must be a single placeholder.
electrodb-repeated-random = It cannot use one random value twice in a key.
electrodb-shared-attribute = It cannot use this attribute's template in a second index.
electrodb-template-syntax = Its templates cannot escape their delimiters.

## Decision record

record-select = returns `{ $fields }`
record-step-count = { $n } times
record-batch = batches of { $n }
record-miss = { $fraction } miss
record-reference = `{ $field }` refers to `{ $parent }`.
record-lookup = `{ $field }` is a copy of `{ $source }`, via `{ $via }`.
record-present-when = `{ $field }` exists only where `{ $condition }`.
record-present-with = `{ $field }` exists only where `{ $other }` does.
