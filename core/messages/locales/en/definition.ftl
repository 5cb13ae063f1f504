# Importing and exporting table definitions.

## Settings that DynamoDB rejects

index-provisioned = The GSI `{ $index }` is provisioned, but its table is on demand. DynamoDB requires one capacity mode for a table and its indexes.
index-on-demand = The GSI `{ $index }` is on demand, but its table is provisioned. DynamoDB requires one capacity mode for a table and its indexes.

## Importing

ask-condition = The table `{ $table }` is not created, because its condition `{ $condition }` is false. To import it as it is when created, set `{ $name }` to `{ $value }` (`--answer { $name }={ $value }`).
scheduled-scaling = A scheduled action on the { $unit } of `{ $store }` ({ $bounds }) is not simulated. To see its effect, set these bounds in the design's auto scaling. An export in the same format keeps the action.
guess-flag = assumed to be yes or no, so it has two values
guess-few-numbers = assumed to be one of a few numbers

## Notes on an exported definition

export-new-table = DynamoDB cannot change the key or the LSIs of `{ $table }`, so this design is a second table, `{ $successor }`. Copy the items and move readers and writers to it before you delete the old one.
export-index-kept = `{ $old }` is retained alongside the new `{ $new }`. Delete it once the backfill is complete and its readers have moved.
export-index-deleted = Applying this deletes the GSI `{ $indexes }`, which the design does not have.
export-needs-backfill = Existing items do not have `{ $attributes }`. Add it to each item, or reads will miss them.
export-one-index-per-update = CloudFormation creates or deletes one GSI in each stack update. Apply these changes one at a time.
export-projects-less = The existing index `{ $index }` does not project `{ $fields }`, which its reads compare or sort by.
export-settings-omitted = These settings of the imported table are not in this export: `{ $names }`. Set them yourself.
export-table-only = This export contains only the table. The imported file also has other resources or variables, so do not overwrite it with this.
export-import-first = If the table exists, import it into your stack or state before you deploy this.
export-unreported-settings = DescribeTable does not report TTL, point-in-time recovery, tags or auto scaling, so this export has none of them. Add those that the table has.
export-name-unknown = CloudFormation generates this table's name. Replace the name in this export with the actual one.
export-replaces-files = This replaces all of these files: `{ $files }`.
export-yaml-rewritten = The template was rewritten without its comments, and with its anchors and short tags expanded.
export-ignored-changes = The table has `ignore_changes = { $list }`. Terraform will not apply changes to those arguments.
export-protect-module = The module `{ $address }` has no known input for deletion protection. Turn it on for the old table.

## Definitions that cannot be exported

export-redacted = This scenario lacks part of the imported definition, such as the tags, ARNs and other resources that a link leaves out. Applying an export would remove them. Export from the original scenario file, or import the definition again.
export-cannot-edit = The change to `{ $subject }` cannot be written into the imported definition, where an expression, a module or several replicas define it. Make this change there by hand, or export in another format.
export-too-many-projected = The indexes project { $count } attributes in all, and DynamoDB allows { $most }.
export-index-too-wide = The index `{ $index }` projects { $count } non-key attributes, and DynamoDB allows { $most } for each index.
export-too-many-indexes = With the existing GSIs that must stay during the backfill, the table would have more than { $most }. Delete one first.
export-invalid-name = `{ $name }` is not a valid table or index name. DynamoDB allows only letters, digits, `_`, `-` and `.`.
