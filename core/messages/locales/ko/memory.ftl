memory-rows-reduced = 전체 엔터티의 샘플에 쓸 수 있는 메모리가 최대 { $most }이므로 `{ $entity }`의 샘플을 항목 { $requested }개에서 { $rows }개로 줄였습니다. `count`는 그대로입니다.
memory-keys-exceeded = 모든 엔터티의 샘플 항목 { $rows }개와 이 설계의 테이블 및 인덱스 키에 필요한 메모리가 한도({ $most })를 넘습니다. `rows`를 낮추거나, 더 작은 파일을 사용하거나, 인덱스를 줄이세요.
memory-files-exceeded = 처음 { $n }개 데이터 파일에 필요한 메모리가 총 { $size }이므로 한도({ $most })를 넘습니다. `keyheat sql`로 샘플을 추출하거나 사용하지 않는 열을 제거하세요.
