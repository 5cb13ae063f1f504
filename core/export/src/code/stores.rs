//! The parameter through which a generated function receives its table, tables or bucket, and the
//! header comment that shows how to create it.

use super::dialect::FunctionBody;
use super::function::{GeneratedFunction, Parameter, ParameterRole};
use super::{CodeDialect, CodeGenerator};
use crate::layout::quote_string;
use crate::names::NameAllocator;
use crate::schema::TableSchema;
use keyheat_engine::plan::AccessPlan;

/// The type of the `tables` parameter of a design with several tables.
pub const TABLES_TYPE: &str = "Tables";
pub const TABLES_PARAMETER: &str = "tables";

impl<'a> CodeGenerator<'a> {
    /// Returns the schema of the table of `step`, which must not be on a bucket.
    pub fn get_schema(&self, step: &AccessPlan) -> &'a TableSchema {
        self.get_entity(step)
            .schema
            .expect("the step is on a table")
    }

    /// Returns the name of each table in the `tables` parameter. Empty if there is only one.
    pub fn list_table_members(&self) -> Vec<String> {
        let mut names = NameAllocator::with_reserved(self.dialect.iter_member_keywords());
        (self.schemas.iter().filter(|_| self.schemas.len() > 1))
            .map(|schema| &self.workload.stores[schema.base].table_name)
            .map(|name| names.allocate_name(&self.dialect.format_identifier(name, "table")))
            .collect()
    }

    pub fn generate_tables_type(&self) -> Option<String> {
        let members: Vec<Parameter> = (self.list_table_members().iter())
            .map(|name| Parameter::new(name, "Table"))
            .collect();
        (!members.is_empty()).then(|| self.dialect.format_object_type(TABLES_TYPE, &members))
    }

    /// Returns the parameter for one table or the bucket.
    pub fn build_store_parameter(&self) -> Parameter {
        let (name, type_name) = if self.schemas.is_empty() {
            ("bucket", "Bucket")
        } else {
            ("table", "Table")
        };
        Parameter::new(name, type_name).with_role(ParameterRole::Store)
    }

    /// Returns the first parameter of every public operation.
    pub fn build_public_store_parameter(&self) -> Parameter {
        match self.schemas.len() > 1 {
            true => Parameter::new(TABLES_PARAMETER, TABLES_TYPE).with_role(ParameterRole::Store),
            false => self.build_store_parameter(),
        }
    }

    /// Returns an expression, in a public operation, for the table or the bucket of `step`.
    pub fn format_store(&self, step: &AccessPlan) -> String {
        let table = self.workload.get_base_store_id(step.access_pattern.entity);
        match (self.schemas.iter().zip(self.list_table_members()))
            .find(|(schema, _)| schema.base == table)
        {
            Some((_, member)) => self.dialect.format_member_access(TABLES_PARAMETER, &member),
            None => self.build_store_parameter().name,
        }
    }

    /// Converts `function`, which takes the table of `step`, to a public operation.
    pub fn select_table(
        &self,
        mut function: GeneratedFunction,
        step: &AccessPlan,
    ) -> GeneratedFunction {
        if self.schemas.len() > 1 {
            let mut definition = FunctionBody::new(self.dialect);
            definition.define_variable("table", self.format_store(step));
            function.body.text.insert_str(0, &definition.text);
            function.parameters[0] = self.build_public_store_parameter();
        }
        function
    }

    fn format_table_setup(&self) -> Vec<String> {
        let dialect = self.dialect;
        let tables = self.schemas.iter().map(|schema| {
            let name = quote_string(&schema.get_table().name);
            dialect.select_by_dialect(
                format!("boto3.resource(\"dynamodb\").Table({name})"),
                format!(
                    "{{ client: DynamoDBDocumentClient.from(new DynamoDBClient()), name: {name} }}"
                ),
            )
        });
        let (keyword, terminator) = dialect.select_by_dialect(("", ""), ("const ", ";"));
        let members = self.list_table_members();
        if members.is_empty() {
            return tables
                .map(|table| format!("{keyword}table = {table}{terminator}"))
                .collect();
        }
        let indent = dialect.to_syntax().get_indent();
        let entries = (members.iter().zip(tables)).map(|(member, table)| {
            format!("{indent}{}: {table},", dialect.format_object_key(member))
        });
        std::iter::once(format!("{keyword}{TABLES_PARAMETER}: {TABLES_TYPE} = {{"))
            .chain(entries)
            .chain([format!("}}{terminator}")])
            .collect()
    }

    /// Formats the comment that opens the file. `imports` is the text that follows it.
    pub fn format_header_comment(&self, imports: &str) -> String {
        let dialect = self.dialect;
        let bucket = quote_string(&self.context.derive_resource_name());
        let (packages, setup) = match (dialect, self.schemas.is_empty()) {
            (CodeDialect::Python, false) => (
                "pip install boto3 'types-boto3[dynamodb]'",
                self.format_table_setup(),
            ),
            (CodeDialect::Python, true) => (
                "pip install boto3 'types-boto3[s3]'",
                vec![format!("bucket = boto3.resource(\"s3\").Bucket({bucket})")],
            ),
            (CodeDialect::TypeScript, false) => (
                "npm install @aws-sdk/client-dynamodb @aws-sdk/lib-dynamodb",
                self.format_table_setup(),
            ),
            (CodeDialect::TypeScript, true) => (
                "npm install @aws-sdk/client-s3",
                vec![format!(
                    "const bucket = {{ client: new S3Client(), name: {bucket} }};"
                )],
            ),
        };
        let extra_packages = match self.uses_electrodb {
            true => " electrodb",
            false if imports.contains("import mmh3") => " mmh3",
            false => "",
        };
        let prefix = dialect.select_by_dialect("#", "//");
        let setup: String = setup
            .iter()
            .map(|line| format!("{prefix} {line}\n"))
            .collect();
        // Python parses an encoding declaration from a comment on lines 1 and 2, so the
        // user-supplied title is written after them.
        format!(
            "{prefix} {packages}{extra_packages}\n{setup}{prefix}\n{prefix} {}\n",
            self.context.format_heading()
        )
    }
}
