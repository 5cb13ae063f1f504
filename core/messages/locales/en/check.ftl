check-passed = The check passed.
check-failed = { $count ->
    [one] The check failed with 1 error.
   *[other] The check failed with { $count } errors.
}
check-verdict-violation = Verdict: { $verdict }. { $cause }
check-cost-violation = The monthly cost is { $cost }, over the limit of { $limit }.
check-index-dropped = { $cause } In the scenario it uses the index `{ $index }`, which the definition does not have.
check-index-changed = { $cause } In the scenario it uses the index `{ $index }`, whose keys in the definition do not serve it.
check-in-design = Design `{ $design }`: { $cause }
check-in-baseline = (Also in the baseline.)
check-open-workbench = Open this design in the workbench
check-rule-verdict = The verdict is not ok
check-rule-verdict-why = The scenario's traffic exceeds a limit of the table, an index or the bucket.
check-rule-cost = The cost is over the limit
check-rule-cost-why = The monthly cost of the scenario's whole demand exceeds `--max-cost`.
check-column-before = Before
check-column-after = After
check-column-result = Result
check-figure-verdict = Verdict
check-figure-cost = Monthly cost
check-figure-headroom = Headroom
check-figure-indexes = Indexes

check-table-matched = The table `{ $table }` ({ $location }) replaces the keys of the design `{ $design }`.
check-tables-unchecked = Not checked, because the scenario has no entity in them: { $tables }.
check-entities-unchecked = Not checked, because the scenario does not have these entities of the code: { $entities }.
check-entities-undeclared = The code does not declare these entities, so their key templates are the scenario's: { $entities }.
check-infrastructure-missing = The scenario's `[deployed]` table is `{ $address }`, which no stack or template in these files defines. Only client code declares the table `{ $table }`. Add the directory of its definition, or check the client code alone with `--table { $table }`.
check-no-table-in = No table definition was found in `{ $directory }`, so `check` gives no verdict.
check-table-missing = No declared table matches `{ $name }`. The definitions have { $tables }. Select one with `--table`, or use its name in `[[design.table]]`.
check-table-ambiguous = Several declared tables match `{ $name }`: { $tables }. Select one with `--table`, or give only its file.
check-table-matched-twice = The design's tables `{ $first }` and `{ $second }` both match the declared table `{ $table }`. Give each the name of its declared table.
check-table-option-unsuited = `--table` selects one table, but the design has { $count }. Give each `[[design.table]]` the name of its declared table.
check-entities-unjoined = The entities of `{ $name }` do not have the keys of any table that the files deploy: { $tables }. If their table is deployed elsewhere, select it with `--table`.
check-declaration-skipped = `check` gives no verdict, because a declaration that may affect it was not read. { $cause }
check-bucket-design = This is a DynamoDB table, but the design `{ $design }` is for S3. Select a DynamoDB design with `--design`.
check-attribute-unknown = The scenario does not give the values of `{ $attribute }`, a key attribute of the table `{ $table }`. Add that attribute to the entity `{ $entity }`, or give its template in `[deployed.attributes]`, or for a name such as `GSI1PK`, in the design's index of the same name.
check-template-invalid = The key template `{ $template }` does not fit the scenario's entity `{ $entity }`. { $cause }
check-cost-invalid = `--max-cost` must be a monthly amount in dollars, 0 or more, such as 500. It is `{ $value }`.
check-allow-by-pattern = Only `needs-scan` can be allowed for one access pattern, not `{ $id }`.
check-denied-and-allowed = `{ $id }` is given to both `--deny` and `--allow`.
check-baseline-invalid = `--baseline` needs a report of `keyheat check --format json` or `keyheat run --json`: { $cause }

export-ci = CI
export-ci-about = A GitHub Actions workflow that fails a pull request if it drops a needed index or makes a key hot. Save it in `.github/workflows`, and the scenario at the repository's root. Replace `OWNER` and `REVISION` with those of your copy of keyheat.
export-ci-command = In a terminal, or in another CI system:
