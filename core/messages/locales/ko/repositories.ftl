read-declared-entities = 코드({ $files })에서 이 테이블의 엔터티 { $n }개를 찾았습니다: { $names }.
project-files-skipped = 나머지 파일 { $n }개는 건너뛰었습니다. 항목이나 로그 파일을 사용하려면 디렉터리와 함께 여세요.
project-file-skipped = 오류가 있는 파일을 건너뛰었습니다. { $cause }
project-table-skipped = `{ $file }` 파일의 테이블 하나를 건너뛰었습니다. { $cause }
project-has-no-table = 이 프로젝트에서 DynamoDB 테이블을 찾지 못했습니다. keyheat는 ElectroDB, OneTable, DynamoDB-Toolbox, PynamoDB, CDK, SST, Amplify, CloudFormation, serverless.yml, Terraform을 읽으며, 테스트와 무시 대상 파일은 건너뜁니다. 데이터 파일을 분석하거나 시나리오를 열려면 그 파일을 직접 여세요.
source-has-no-table = 이 소스 코드에는 keyheat가 읽을 수 있는 테이블 선언이 없습니다. 읽을 수 있는 것은 ElectroDB, OneTable, DynamoDB-Toolbox, PynamoDB, CDK, SST, Amplify입니다. 그 밖의 경우에는 `cdk synth`나 `aws dynamodb describe-table`의 출력, 또는 테이블의 항목을 여세요.
no-table-read = 소스 코드에서 테이블을 읽지 못했습니다. { $cause }
table-defined-twice = `{ $table }` 테이블은 `{ $used }` 파일에서 읽었습니다. `{ $other }` 파일에도 같은 테이블이 정의되어 있습니다.
entity-keys-differ = `{ $file }` 파일은 `{ $table }` 테이블의 키로 `{ $keys }` 속성을 사용하지만 테이블의 키는 `{ $expected }`입니다. 이 파일의 엔터티는 별도 테이블에 넣었습니다.
entity-index-missing = `{ $file }` 파일은 `{ $index }` 인덱스를 사용하지만 `{ $table }` 테이블에는 그 키 속성을 가진 인덱스가 없습니다.
entity-key-type-differs = { $location }: `{ $entity }` 엔터티는 키 속성 `{ $attribute }`에 `{ $actual }` 형식의 값을 쓰지만 `{ $table }` 테이블에서 이 속성은 `{ $expected }` 형식입니다. DynamoDB는 이러한 쓰기를 거부합니다.
index-condition-ignored = { $location }: `{ $entity }`의 어떤 항목이 `{ $index }` 인덱스에 들어가는지는 `{ $expression }` 조건으로 정해집니다. 이 조건은 시뮬레이션하지 않으므로 인덱스에 `when`을 설정하세요.
access-patterns-omitted = 시나리오의 액세스 패턴은 최대 100개이므로 { $n }개를 제외했습니다.
in-schema-entity = `{ $entity }` 엔터티: { $cause }

source-syntax-error = { $location }: 구문 오류가 있어 파일을 건너뛰었습니다({ $detail }).
source-limit-exceeded = { $location }: 파일이 너무 크거나 복잡해서 끝까지 읽지 못했습니다.
source-unresolved = { $location }: `{ $detail }` 부분은 프로그램을 실행해야 알 수 있어 건너뛰었습니다.
source-conditional = { $location }: `{ $detail }` 선언은 프로그램을 실행해야 알 수 있는 조건 안에 있습니다. 조건과 관계없이 읽었습니다.
source-invalid = { $location }: 라이브러리에서 허용하지 않는 선언이어서 건너뛰었습니다({ $detail }).
source-unsupported = { $location }: `{ $detail }` 설정은 시뮬레이션하지 않습니다.
source-value-assumed = { $location }: `{ $expression }` 값은 `{ $value }`인 것으로 가정했습니다. `{ $id }` 질문에 답하면 바꿀 수 있습니다.
source-notes-omitted = 같은 종류의 알림이 { $n }개 더 있습니다.

ask-source-value = { $location }: `{ $expression }` 값은 프로그램을 실행해야 알 수 있습니다. 어떤 값인가요?
ask-source-template = { $location }: `{ $expression }` 코드는 키의 일부를 만들지만 프로그램을 실행해야 결과를 알 수 있습니다. `{ "{" }id | shard(10){ "}" }` 같은 키 템플릿으로는 어떻게 표현하나요?
ask-entity-table = { $location }: `{ $entity }`의 키 속성을 가진 테이블이 여러 개입니다. 어느 테이블에 저장되나요?

guess-table-name = 테이블 이름은 실행할 때 `{ $expression }` 값으로 정해짐
guess-capacity = 코드만으로는 용량을 알 수 없음
guess-declared-values = 코드에 값은 나와 있지만 비중은 없음
guess-number = 범위를 알 수 없는 숫자
guess-ref-by-name = 이름이나 선언으로 보아 다른 엔터티를 참조한다고 추정
guess-collection = 컬렉션은 Query 한 번으로 읽으려고 만든 것으로 추정

choose-directory = 디렉터리 선택
directory-formats = 끌어다 놓아도 됩니다. 리포지토리에서 테이블, 엔터티, 키 템플릿을 찾으며 코드를 실행하거나 업로드하지 않습니다.
more-guesses = 그 밖의 값 { $n }개는 각 입력란에 표시
