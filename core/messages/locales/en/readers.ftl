# The causes of `not-json`.
json-unexpected-end = the text ends inside a value
json-expected = expected { $expected }, found `{ $found }`
json-expected-value = expected a value, found `{ $found }`
json-expected-name = expected a member name in double quotes, found `{ $found }`
json-expected-end = expected the end of the text, found `{ $found }`
json-non-finite = `{ $found }` is not a number in JSON or in DynamoDB; write `null` for a missing value
json-invalid-number = the number has a leading zero or a missing digit
json-invalid-escape = a backslash in a string starts no valid escape sequence
json-control-character = a string has no closing quote, or contains the control character `{ $found }`
json-too-deep = the nesting depth exceeds { $most } levels

# The causes of `not-toml`.
toml-unusual-space = this line has a no-break space or another invisible character ({ $code }). Replace it with an ordinary space.
toml-curly-quote = this line has a curly quote ({ $code }). Replace it with a straight quote.

ambiguous-number = `{ $field }` is read as text, because the separator in `{ $value }` may mark thousands or decimals. To use it as a number, set its type to `1.234,5` (decimal comma) or `1,234.5` (decimal point).
date-serials = `{ $value }` in `{ $field }` is not a time, but may be an Excel date serial number (days since 1900). In Excel, format the column as a date and save the file again.
