# Errors in data files.

## Data errors

in-file = { $file }: { $cause }
cannot-write = 출력을 쓰지 못했습니다: { $cause }
file-unreadable = 파일을 읽지 못했습니다: { $cause }
file-too-large = 파일이 크기 한도({ $most })를 넘습니다.
file-not-text = UTF-8 텍스트가 아닙니다. "CSV UTF-8"이나 JSON으로 저장하세요.
file-not-utf8 = { $line }번째 줄이 UTF-8 텍스트가 아닙니다. 파일을 "CSV UTF-8"로 저장하세요.
file-empty = 파일에 행이 없습니다.
file-needed = 이 시나리오가 읽는 `{ $file }` 파일을 아직 열지 않았습니다.
not-json = JSON을 { $line }번째 줄 { $column }번째 칸에서 읽을 수 없습니다: { $cause }.
nested-too-deep = { $row }번째 행의 중첩이 DynamoDB의 한도인 { $most }단계를 넘습니다.
too-many-columns = 파일의 열이 { $most }개를 넘습니다.
row-too-wide = 헤더는 { $width }칸인데 { $line }번째 줄은 { $cells }칸입니다. 구분자가 들어 있는 값은 따옴표로 묶어야 합니다.
unclosed-quote = { $line }번째 줄에서 연 따옴표가 닫히지 않았습니다.
no-header = 파일에 헤더가 없는 것 같아 열 이름을 `column_1`, `column_2` 순으로 붙였습니다.
title-rows = 헤더 위의 { $n }줄을 건너뛰었습니다.
ambiguous-date = `{ $field }` 속성의 `{ $value }` 값은 일과 월 중 어느 쪽이 먼저인지 알 수 없습니다. 속성을 `{ $one }` 또는 `{ $other }` 형식으로 지정하세요.
stray-time = `{ $value }` 값이 다른 값의 시각 형식과 맞지 않아 `{ $field }` 속성을 문자열로 읽었습니다.
value-not-time = `{ $field }` 속성의 `{ $value }` 값을 시각으로 읽을 수 없습니다.
value-not-number = `{ $field }` 속성의 `{ $value }` 값은 숫자가 아닙니다.
value-not-weight = `{ $field }` 속성의 `{ $value }` 값은 개수가 아닙니다.
unknown-type = `{ $value }` 형식은 없습니다. text, number, time 또는 `%d/%m/%Y` 같은 날짜 패턴을 쓰세요.
unknown-field = `{ $field }` 속성이 없습니다.
