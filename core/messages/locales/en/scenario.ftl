# Errors in scenarios and templates, and the template functions.

## Scenario errors

did-you-mean = { $cause } Did you mean `{ $guess }`?
not-toml = This is not valid TOML: { $cause }
expected = `{ $key }` must be { $what }, not `{ $value }`.
a-table = a table, such as `{ "{" } name = value { "}" }`
a-list = a list in square brackets
some-text = text in quotes
a-value = text, a number, or true or false
true-or-false = true or false
a-number = a number from { $least } to { $most }
a-whole-number = an integer from { $least } to { $most }
a-duration = a duration with its unit, from `{ $least }` to `{ $most }`
a-size = a size such as `800B` or `4KB`, up to { $most }
an-instant = a date and time such as `2026-01-26T12:00:00Z`, between 1970 and 2200
rate-points = a number, or points such as `[["0s", 0], ["10m", 3000]]`
rate-out-of-order = The points of `rate` must be in time order, but `{ $time }` follows `{ $previous }`.
double-brackets = `{ $key }` is a list, so each one starts with double brackets: `[[{ $key }]]`.
unknown-key = `{ $key }` is not a valid key in this section. The valid keys are: { $known }.
missing-key = The required key `{ $key }` is missing.
invalid-choice = `{ $key }` is `{ $value }`, which is not one of: { $options }.
not-one-of = `{ $value }` is not one of: { $options }.
name-twice = The name `{ $name }` is already in use; names must be unique.
too-many = `{ $key }` has { $count } entries; the maximum is { $most }.
too-long = `{ $key }` is { $bytes } bytes; the maximum is { $most }.
scenario-too-long = The scenario is { $bytes } bytes; the maximum is { $most }.
format-too-new = `format` is { $format }, which needs a newer keyheat; this version reads format { $most }.
entities-needed = The scenario has { $count } entities; it needs from 1 to { $most }, each under a header such as `[entity.order]`.
fields-needed = `fields` has { $count } entries; an entity needs from 1 to { $most }.
one-source = The entity `{ $entity }` has { $count } of `fields`, `file` and `items`; it needs exactly one.
only-for-files = `{ $key }` is for a file or inline items, not for generated attributes.
shares-over-one = The fractions in `hot` sum to { $total }; the maximum is 1.
no-weights = No weight is greater than 0; at least one must be.
which-entity = `entity` is required when the scenario has several entities. Set it to one of: { $options }.
unknown-entity = There is no entity named `{ $name }`.
unknown-read = There is no read named `{ $name }`.
unknown-price = There is no price named `{ $name }`.
key-attributes = `{ $key }` has { $count } templates. A key has exactly 1, except that a GSI's key can have up to { $most }.
max-below-min = `{ $max_key }` ({ $max }) is less than `{ $min_key }` ({ $min }).
too-many-indexes = The table's { $kind } count is { $count }; the maximum is { $most }.
no-key-for-entity = This key has no template for the entity `{ $entity }`.
lsi-needs-sort-key = `local` is true, but the table has no `sk`. An LSI requires a table with a sort key.
needs-clock = A time range (`within`) or a replay needs a time attribute, and the entity `{ $entity }` has none.
athena-needs-bucket = `op` is `athena`, which requires an S3 design: one with a `key` instead of a `pk`.
too-many-partitions-to-run = This table would start with { $n } partitions. keyheat simulates up to { $most }.
too-many-cells = `rows` ({ $rows }) times the number of `fields` ({ $fields }) is { $cells }; the maximum is { $most }.
identity-too-narrow = The `identity` attributes do not have enough combinations for { $count } distinct items.
clock-not-time = `clock` is `{ $field }`, which is not a time attribute.
no-such-value = No item has `{ $value }` in `{ $field }`.
no-design = This scenario has no design. Add a `[[design]]`, or let `keyheat suggest` find one.
link-empty = This link holds no scenario.
link-damaged = This link is damaged: it was probably cut short when it was copied.
link-misfit = In the link, the verdict on `{ $design }` is "{ $there }", and here it is "{ $here }": it depends on values that the link leaves out. Send the file with the scenario instead.
link-misfit-error = In the link, `{ $design }` cannot be run: it depends on values that the link leaves out. Send the file with the scenario instead.

## Template errors

empty-template = A key template cannot be empty. Enter an attribute name.
unclosed-hole = The placeholder `{ $text }` is never closed. Add a `{ "}" }`.
unclosed-text = The quote that starts `{ $text }` is never closed.
stray-brace = This `{ "}" }` has no matching `{ "{" }`. For a literal brace, write `{ "}" }{ "}" }`.
found-character = `{ $character }`
found-end = the end of the template
expected-field = Expected an attribute name, but found { $found }.
expected-function = Expected a function name after `|`, but found { $found }.
expected-argument = Expected a number or quoted text as an argument, but found { $found }.
expected-parenthesis = Expected `,` or `)` after the argument, but found { $found }.
expected-bar = Expected `|` or `{ "}" }`, but found { $found }. An attribute name with spaces needs backticks around it.
unknown-function = There is no function named `{ $name }`.
unknown-param = There is no parameter named `{ $name }`.
unknown-zone = `{ $name }` is not a time zone. Use a name such as `Asia/Seoul`, or an offset such as `+09:00`.
bad-date-pattern = `{ $pattern }` is not a date pattern. Use a strftime pattern such as `'%Y-%m-%d'`.
argument-range = The argument of `{ $function }` must be an integer from { $least } to { $most }, not `{ $value }`.
function-usage = The arguments of `{ $function }` are invalid. Example: `{ $example }`.
function-needs-field = `{ $function }` needs an attribute before it, with a `|` between them.
function-stands-alone = `{ $function }` takes no attribute, so it comes first in its braces.
needs-time = `{ $function }` needs a time, and `{ $field }` is not one here.
needs-number = `{ $function }` needs a number, and `{ $field }` is not one here. Hash it first with `crc32`.
selector-not-in-key = The shard count depends on `{ $field }`, so that attribute must be in this key too.
constant-hint = `{ $text }` is a constant, the same for every item. Did you mean `{ $guess }`?

## Template functions

function-day = The date, as 2026-01-26
function-hour = The hour, as 2026-01-26-14
function-month = The month, as 2026-01
function-year = The year, as 2026. For 2026/01/26, use date
function-date = A strftime pattern, with an optional time zone
function-floor = The time, rounded down to a multiple
function-iso = Fixed-width ISO 8601, with milliseconds
function-epoch_s = Seconds since 1970
function-epoch_ms = Milliseconds since 1970
function-random = A random shard, from 0 to n−1
function-shard = A computed shard: CRC-32 of the text, mod n
function-uuid = A new random id for each write
function-md5 = MD5, in hex
function-sha256 = SHA-256, in hex
function-crc32 = CRC-32, as a number
function-murmur3 = MurmurHash3 (x86, 32-bit, seed 0), unsigned
function-java_hash = Java's String.hashCode, signed
function-mod = The remainder, never negative
function-div = Integer division, rounded down
function-pad = Zeros in front, up to a width
function-invert = The maximum minus the value, to sort backwards
function-bits = The lowest n bits, in binary
function-text = A number as a String key
function-first = The first n characters
function-last = The last n characters
function-reverse = The characters backwards
function-lower = Lower case
function-upper = Upper case
function-default = A default for a missing or empty value
