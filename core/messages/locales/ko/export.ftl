# 내보내기. 백틱 사이의 글은 코드로 표시됩니다.

## Kinds

export-cloudformation = CloudFormation
export-cloudformation-about = 테이블(인덱스, 용량, Auto Scaling 포함) 또는 버킷(수명 주기 규칙 포함)을 정의하는 템플릿입니다.
export-terraform = Terraform
export-terraform-about = AWS 프로바이더용 리소스입니다. OpenTofu에서도 쓸 수 있습니다.
export-cdk = AWS CDK
export-cdk-about = TypeScript로 작성한 스택입니다.
export-create-table = AWS CLI
export-create-table-about = `aws dynamodb create-table --cli-input-json`에 넘길 요청입니다.
export-workbench = NoSQL Workbench
export-workbench-about = 샘플 항목이 들어 있는 데이터 모델입니다.
export-python = Python
export-python-about = boto3로 작성한 키 생성 함수와 액세스 패턴별 함수입니다.
export-typescript = TypeScript
export-typescript-about = AWS SDK v3로 작성한 키 생성 함수와 액세스 패턴별 함수입니다.
export-athena = Athena
export-athena-about = `CREATE TABLE` 문입니다. 알맞은 경우 파티션 프로젝션을 씁니다.
export-markdown = 결정 기록(Markdown)
export-markdown-about = 설계 비교, 진단, 비용, 가정을 위키나 풀 리퀘스트에 붙일 수 있게 정리합니다.
export-html = 결정 기록(HTML)
export-html-about = 같은 기록을 차트와 함께 인쇄하기 좋은 파일 하나에 담습니다.

## In the files

export-heading = { $title }: “{ $design }” 설계. keyheat로 생성했습니다.
export-heading-untitled = “{ $design }” 설계. keyheat로 생성했습니다.
export-recipes = 항목을 쓸 때 다음 키 속성을 추가해야 합니다.

## Notes

export-record-values = 이 기록에는 데이터 파일의 값이 인용되고, 링크에도 파일의 행이 들어 있습니다.
export-not-ok = `{ $design }` 설계의 판정은 정상이 아닙니다: { $headline }
export-scaling-commands = 이 요청에는 Auto Scaling을 담을 수 없습니다. 테이블이 활성화되면 다음을 실행하세요: `{ $commands }`
export-projects-more = `{ $index }` 인덱스에는 읽기에서 비교나 정렬에 쓰는 `{ $fields }`도 프로젝션했습니다.
export-model-index = 이 모델 형식에는 LSI와 다중 속성 키가 없어 `{ $index }` 인덱스는 제외했습니다.
export-model-capacity = 이 모델 형식에는 웜 처리량, 최대 처리량, 테이블 클래스, 인덱스별 용량이 없어 제외했습니다.
export-home-region = `{ $region }` 리전에 배포하세요. 이 리전은 글로벌 테이블에 속하지만 내보낸 파일의 복제본 목록에 들어 있지 않습니다.
export-dependents = 다음 리소스는 기존 테이블을 참조하며 새 테이블용으로 복사되지 않았습니다: `{ $addresses }`. 직접 복사하거나 수정하세요.
export-policy-copied = 리소스 정책을 복사했습니다. 정책 문서가 다른 곳에 정의되어 있거나 ARN이 직접 적혀 있다면 `Resource`를 새 테이블로 바꾸세요.
export-model-rows = 샘플 항목은 데이터 파일의 실제 행입니다.

## Errors

export-unsuited = `{ $design }` 설계는 `{ $kind }` 형식으로 내보낼 수 없습니다. 가능한 형식: { $options }.
export-which-design = 이 시나리오에는 설계가 여러 개 있습니다. `--design`으로 하나를 고르세요: { $options }.
export-uneven-key = `{ $index }` 인덱스의 키 속성 수는 모든 엔터티에서 같아야 합니다.
export-reference = CloudFormation은 `{ $field }` 속성의 이름을 참조로 해석합니다. 이름을 바꾸거나 모든 속성을 프로젝션하세요.
export-cannot-code = 코드로는 같은 키를 만들 수 없습니다. { $cause }
export-zone = 시간대는 `Asia/Seoul` 같은 이름이나 고정 오프셋이어야 합니다.
export-directive = 이 날짜 패턴의 `{ $directive }`에 해당하는 기능이 대상 언어에는 없습니다.
export-random-in-lsi = `{ $index }` 인덱스의 정렬 키가 파티션 키의 무작위 부분을 반복합니다. 속성의 `shard(n)`을 사용하세요.
export-counter-in-key = 인덱스 키 `{ $key }`에 카운터가 들어 있는데, 카운터에 값을 더하는 코드는 새 값을 알 수 없습니다. 속성 자체를 인덱스 키로 사용하세요.
export-no-columns = 모든 속성이 파티션 열입니다. Athena 테이블에는 파일 안의 열이 하나 이상 필요합니다.
export-location = Athena는 이 키의 `${ "{" }`를 파티션 값으로 해석합니다.
export-site = `{ $site }` 값은 http 또는 https 주소가 아닙니다.
