# Errors in data files.

## Data errors

in-file = { $file }: { $cause }
cannot-write = The output could not be written: { $cause }
file-unreadable = The file could not be read: { $cause }
file-too-large = The file is larger than the limit of { $most }.
file-not-text = This is not UTF-8 text. Save it as "CSV UTF-8" or as JSON.
file-not-utf8 = Line { $line } is not UTF-8 text. Save the file as "CSV UTF-8".
file-empty = The file has no rows.
file-needed = This scenario reads the file `{ $file }`, which has not been opened.
not-json = The JSON cannot be read at line { $line }, column { $column }: { $cause }.
nested-too-deep = Row { $row } exceeds DynamoDB's maximum nesting depth of { $most } levels.
too-many-columns = The file has more than { $most } columns.
row-too-wide = Line { $line } has { $cells } cells, and the header has { $width }. A value that contains the delimiter must be quoted.
unclosed-quote = A quote that opens on line { $line } is never closed.
no-header = The file seems to have no header, so its columns are named `column_1`, `column_2` and so on.
title-rows = { $n ->
    [one] One line above the header was skipped.
   *[other] { $n } lines above the header were skipped.
}
ambiguous-date = `{ $value }` in `{ $field }` could be day first or month first. Set the attribute's type to `{ $one }` or `{ $other }`.
stray-time = `{ $field }` is read as text, because `{ $value }` does not match the time format of its other values.
value-not-time = `{ $value }` in `{ $field }` cannot be read as a time.
value-not-number = `{ $value }` in `{ $field }` is not a number.
value-not-weight = `{ $value }` in `{ $field }` is not a count.
unknown-type = `{ $value }` is not a type. Use text, number, time, or a date pattern such as `%d/%m/%Y`.
unknown-field = There is no attribute named `{ $field }`.
