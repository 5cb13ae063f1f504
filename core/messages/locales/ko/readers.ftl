# The causes of `not-json`.
json-unexpected-end = 값 중간에서 텍스트가 끝납니다
json-expected = { $expected } 기호가 와야 할 자리에 `{ $found }` 토큰이 있습니다
json-expected-value = 값이 와야 할 자리에 `{ $found }` 토큰이 있습니다
json-expected-name = 큰따옴표로 묶은 멤버 이름이 와야 할 자리에 `{ $found }` 토큰이 있습니다
json-expected-end = 텍스트가 끝나야 할 자리에 `{ $found }` 토큰이 있습니다
json-non-finite = `{ $found }` 값은 JSON과 DynamoDB에서 숫자가 아닙니다. 값이 없으면 `null`로 쓰세요
json-invalid-number = 숫자 앞에 불필요한 0이 있거나 필요한 자리에 숫자가 없습니다
json-invalid-escape = 문자열의 백슬래시 뒤에 올바른 이스케이프 시퀀스가 없습니다
json-control-character = 문자열에 닫는 따옴표가 없거나 제어 문자(`{ $found }`)가 있습니다
json-too-deep = 중첩이 { $most }단계를 넘습니다

# The causes of `not-toml`.
toml-unusual-space = 이 줄에 줄 바꿈 없는 공백(NBSP) 등 보이지 않는 문자({ $code })가 있습니다. 일반 공백으로 바꾸세요.
toml-curly-quote = 이 줄에 둥근 따옴표({ $code })가 있습니다. 곧은 따옴표로 바꾸세요.

ambiguous-number = `{ $value }`의 구분 기호가 천 단위인지 소수점인지 알 수 없어 `{ $field }` 열을 텍스트로 읽었습니다. 숫자로 쓰려면 형식을 `1.234,5`(쉼표가 소수점) 또는 `1,234.5`(마침표가 소수점)로 지정하세요.
date-serials = `{ $field }`의 `{ $value }` 값은 시각 형식이 아니며, Excel 날짜 일련번호(1900년부터 센 일수)일 수 있습니다. Excel에서 이 열의 서식을 날짜로 바꾼 뒤 다시 저장하세요.
