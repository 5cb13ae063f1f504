read-declared-entities = The code declares { $n ->
        [one] one entity
       *[other] { $n } entities
    } for it: { $names }, in { $files }.
project-files-skipped = { $n } other files were skipped. To use a file of items or a log, open it together with the directory.
project-file-skipped = A file with an error was skipped. { $cause }
project-table-skipped = A table in `{ $file }` was skipped. { $cause }
project-has-no-table = No DynamoDB table was found in this project. keyheat reads ElectroDB, OneTable, DynamoDB-Toolbox, PynamoDB, CDK, SST, Amplify, CloudFormation, serverless.yml and Terraform, and skips tests and ignored files. To analyze a data file or open a scenario, open that file itself.
source-has-no-table = This source code declares no table that keyheat can read. It reads ElectroDB, OneTable, DynamoDB-Toolbox, PynamoDB, CDK, SST and Amplify. Otherwise open the output of `cdk synth` or of `aws dynamodb describe-table`, or the table's items.
no-table-read = No table could be read from the source code. { $cause }
table-defined-twice = `{ $table }` was read from `{ $used }`. `{ $other }` defines the same table.
entity-keys-differ = `{ $file }` uses the key `{ $keys }` for the table `{ $table }`, which has the key `{ $expected }`. Its entities are in a separate table.
entity-index-missing = `{ $file }` uses the index `{ $index }`, but the table `{ $table }` has no index with its key attributes.
entity-key-type-differs = { $location }: the entity `{ $entity }` writes values of type `{ $actual }` to the key attribute `{ $attribute }`, which has type `{ $expected }` in the table `{ $table }`. DynamoDB rejects those writes.
index-condition-ignored = { $location }: `{ $expression }` decides which items of `{ $entity }` are in `{ $index }`. The condition is not simulated; set `when` on the index.
access-patterns-omitted = { $n ->
        [one] One access pattern was
       *[other] { $n } access patterns were
    } left out, because a scenario has at most 100.
in-schema-entity = Entity `{ $entity }`: { $cause }

source-syntax-error = { $location }: the file was skipped, because it has a syntax error ({ $detail }).
source-limit-exceeded = { $location }: the file was not read completely, because it is too large or too complex.
source-unresolved = { $location }: `{ $detail }` was skipped, because it needs the program to run.
source-conditional = { $location }: `{ $detail }` is under a condition that needs the program to run. It was read.
source-invalid = { $location }: a declaration that the library rejects was skipped ({ $detail }).
source-unsupported = { $location }: `{ $detail }` is not simulated.
source-value-assumed = { $location }: `{ $expression }` is assumed to be `{ $value }`. The answer `{ $id }` overrides it.
source-notes-omitted = There { $n ->
        [one] is one more notice
       *[other] are { $n } more notices
    } of this kind.

ask-source-value = { $location }: `{ $expression }` needs the program to run. What is its value?
ask-source-template = { $location }: `{ $expression }` builds part of a key, and needs the program to run. What is it as a key template, such as `{ "{" }id | shard(10){ "}" }`?
ask-entity-table = { $location }: several tables have the key attributes of `{ $entity }`. Which one stores it?

guess-table-name = the table's name comes from `{ $expression }` at run time
guess-capacity = the code does not determine the capacity
guess-declared-values = the code lists the values, but not their shares
guess-number = a number of unknown range
guess-ref-by-name = assumed to refer to another entity, from its name or its declaration
guess-collection = a collection is there to be read in one Query

choose-directory = Choose a directory
directory-formats = Or drop it. A repository gives its tables, entities and key templates; its code is never run or uploaded.
more-guesses = { $n } more values, each marked in its form
