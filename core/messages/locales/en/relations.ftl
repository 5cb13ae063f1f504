generator-ref = Reference to an entity
generator-lookup = Lookup through a reference
entity-lacks-field = The entity `{ $entity }` has no attribute named `{ $field }`.
ref-not-unique = A ref needs a unique attribute, but the values of `{ $field }` repeat in `{ $entity }`. Set `field` to a unique attribute of that entity.
ref-to-optional = A ref needs an attribute that every item has, but some items of `{ $entity }` lack `{ $field }`.
via-not-ref = `via` must name an attribute with `kind = "ref"`, and `{ $field }` is not one.
field-cycle = These attributes depend on each other in a cycle: `{ $cycle }`.
dependency-too-deep = `{ $field }` is in a chain of more than { $most } refs, lookups and presence conditions.
presence-values-needed = `present_when` lists no value for `{ $field }`; it needs at least one.
relation-kind = `relations` accepts only `kind = "ref"` with `entity` and `field`, or `kind = "lookup"` with `via` and `field`. The items themselves determine everything else.
relations-need-data = `relations` is for an entity with `file` or `items`. Declare the refs and lookups of a generated entity in `fields`.
size-range-incomplete = `size` needs either `min` and `max`, or `p50` and `p99`.
size-range-reversed = `{ $upper_key }` ({ $upper }) is less than `{ $lower_key }` ({ $lower }).
hot-not-parent = `{ $value }` in `hot` is not the key of a known item of `{ $entity }`. Use a value such as `{ $example }`, or a position such as `"#1"`.
hot-parent-twice = `{ $value }` is the same item as an earlier entry of `hot`.
hot-covers-parents = `hot` lists every item of `{ $entity }`, so its fractions must sum to 1; they sum to { $total }.
ref-matches-no-parent = No value of `{ $field }` occurs in `{ $parent_field }` of `{ $entity }`.
identity-has-lookup = `identity` has too few combinations for `count`, because the lookup `{ $field }` adds none. List its ref, `{ $via }`, instead.
future-not-live = A time with `future` is not a creation time, so it cannot have `live = true` or be the `clock`.
guess-ref = assumed to refer to another entity, whose keys match its values
guess-lookup = assumed to be copied from the parent item, which has the same value
relation-to-private = `{ $entity }` is private, so an entity that takes values from it cannot have `private = false`.
