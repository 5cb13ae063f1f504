# The workbench's layout and result tabs.

## Layout
results = 결과
designs = 설계 목록
editor-width = 편집기 너비
section-keys = 키
go-to-section = { $section } 섹션으로 이동
tab-distribution = 분포
tab-timeline = 타임라인
tab-access-patterns = 액세스 패턴
tab-items = 항목
tab-cost = 비용
tab-findings = 진단과 해결책

## Help
help = 용어집과 둘러보기
glossary = 용어집
tour = 둘러보기
tour-start = 둘러보기 시작
tour-next = 다음
tour-finish = 완료
tour-skip = 건너뛰기
tour-design = 키를 입력하세요.
tour-design-about = 수정할 때마다 아래의 데이터와 액세스 패턴으로 시뮬레이션합니다. 편집기 위의 탭은 각각 다른 설계입니다.
tour-verdict = 판정을 확인하세요.
tour-verdict-about = 무엇이 먼저 스로틀링되는지와 월 비용을 알려 줍니다. 수치를 누르면 계산 과정이, 점선 밑줄이 있는 용어를 누르면 뜻이 나옵니다.
tour-findings = 해결책을 적용하세요.
tour-findings-about = 모든 해결책은 미리 시뮬레이션한 것입니다. 액세스 패턴만으로 설계를 찾게 할 수도 있습니다.

## Find a design
no-design-invitation = 아직 설계가 없습니다. keyheat로 찾거나 직접 추가하세요.
adopt = 채택
index-kind = 인덱스
index-count = 인덱스 수
requests-per-operation = 작업당 요청 수
explained-keys = 키와 각 키의 용도
found-count = 설계 { $n }개를 찾았습니다. 채택하면 편집기 위에 탭으로 추가됩니다.
search-invitation = 엔터티 { $entities }개와 액세스 패턴 { $patterns }개에 맞는 키, 인덱스, 샤드를 탐색하고, 각 설계를 입력한 트래픽으로 시뮬레이션한 뒤 제안합니다.

## Entities
tab-entities = 엔터티
entity-diagram = 엔터티와 관계
entity-diagram-about = ×는 부모 하나당 평균 자식 수
relations = 관계
no-relations = 아직 다른 엔터티를 참조하는 엔터티가 없습니다. 속성의 종류를 ‘엔터티 참조’(`ref`)로 바꾸면 부모 엔터티와 연결됩니다.
role-unique = 고유
role-reference = 참조
role-lookup = 복사
more-attributes = + { $n }개 더
column-parent = 부모
column-child = 자식
column-reference = 연결 속성
column-child-count = 부모당 자식 수

## Figures
throttled-placement-count = 스로틀링되는 키 배치 수
placement-count = 시도한 키 배치 수
arithmetic-of = { $figure }: 계산 과정
column-other-charge = 기타 요금

## Prefixes
prefix-filter = 시작 문자열…

## Compare
compare-requests = 액세스 패턴별 요청과 월 비용
compare-costs-about = 총비용은 요청을 모두 처리한다고 보고 계산하므로 스로틀링되는 설계가 더 저렴해 보이지 않습니다. AWS는 처리된 부분만 청구합니다.

## Access patterns and items
operations-about = 작업 1회 기준
column-items-read = 읽은 항목
column-items-returned = 반환한 항목
api-calls = 배치 처리 후 API 호출 수: { $n }
show-items-of = { $name }: 항목 보기
sample-items = 샘플 항목
highlight-pattern = 강조할 액세스 패턴
highlight-nothing = 액세스 패턴 강조…
column-usage = 요청 결과
column-attributes = 속성
usage-read = 읽고 버림
usage-returned = 반환
usage-written = 쓰기
items-omitted = ⋮ { $n }개 더
