//! `keyheat analyze`: evaluates one design on the rows of a data file, without traffic.

use crate::arguments::parse_name_value;
use crate::error::{CliError, ScenarioSource};
use crate::files::InputFileSet;
use crate::input::{CliSession, ParsedScenario};
use clap::{ArgGroup, Args, ValueHint};
use keyheat_import::ImportedRows;
use keyheat_messages::find_closest_match;
use keyheat_scenario::schema;
use keyheat_scenario::{DocumentEdit, Literal, ScenarioPath};

#[derive(Args)]
#[command(group(ArgGroup::new("template").required(true).args(["pk", "key"])))]
pub struct AnalyzeOptions {
    /// Rows in any format that `import` reads, as files or directories (- is standard input)
    #[arg(required = true, value_hint = ValueHint::AnyPath)]
    data: Vec<String>,
    /// The partition key, such as '{status}#{user_id}'
    #[arg(long, value_name = "TEMPLATE")]
    pk: Option<String>,
    /// The sort key
    #[arg(long, value_name = "TEMPLATE", conflicts_with = "key")]
    sk: Option<String>,
    /// An S3 object key
    #[arg(long, value_name = "TEMPLATE")]
    key: Option<String>,
    /// A number that templates use by name, such as shards=10
    #[arg(long, value_name = "NAME=N", value_parser = parse_name_value)]
    param: Vec<(String, String)>,
    /// A column's type: text, number, time, or a date pattern such as day=%d/%m/%Y
    #[arg(long = "type", value_name = "FIELD=TYPE", value_parser = parse_name_value)]
    types: Vec<(String, String)>,
    /// The column that holds the creation time
    #[arg(long, value_name = "FIELD")]
    clock: Option<String>,
    /// The column that says how many items each row stands for
    #[arg(long, value_name = "FIELD")]
    weight: Option<String>,
    /// The table, bucket or sheet to take, where the files hold several
    #[arg(long, value_name = "NAME")]
    table: Option<String>,
    /// Print the report as JSON
    #[arg(long)]
    pub json: bool,
}

impl AnalyzeOptions {
    /// Returns true if an option contains `column` or a close match, so that the diagnostic for a
    /// misspelled column can still suggest `column`.
    fn references_column(&self, column: &str) -> bool {
        let texts = [&self.pk, &self.sk, &self.key, &self.clock, &self.weight]
            .into_iter()
            .flatten();
        texts
            .chain(self.types.iter().map(|(field, _)| field))
            .any(|text| {
                let mut words = text.split(['{', '}', '|', '#', '/', '`']);
                text.to_lowercase().contains(&column.to_lowercase())
                    || words.any(|word| find_closest_match(word.trim(), [column]).is_some())
            })
    }

    fn build_scenario_edits(&self, is_log: bool) -> Vec<DocumentEdit> {
        let entity = ScenarioPath::from_key(schema::root::ENTITY.key).join("item");
        let to_literal = |to_literal: &Option<String>| to_literal.as_deref().map(Literal::from);
        let params = self.param.iter().map(|(name, value)| {
            (
                ScenarioPath::from_key(schema::root::PARAMS.key).join(name),
                Literal::from_input(value),
            )
        });
        let types = self.types.iter().map(|(field, field_type)| {
            (
                entity.join(schema::entity::TYPES.key).join(field),
                field_type.as_str().into(),
            )
        });
        let roles = [
            ("clock", to_literal(&self.clock)),
            ("weight", to_literal(&self.weight)),
            ("log", is_log.then_some(Literal::Flag(true))),
        ];
        let roles = roles
            .into_iter()
            .filter_map(|(role, value)| Some((entity.join(role), value?)));
        let design = vec![
            ("name", Some("analyze".into())),
            ("pk", to_literal(&self.pk)),
            ("sk", to_literal(&self.sk)),
            ("key", to_literal(&self.key)),
        ];
        let set_edits = params
            .chain(types)
            .chain(roles)
            .map(|(path, value)| DocumentEdit::Set(path, value));
        set_edits
            .chain([DocumentEdit::Push(
                ScenarioPath::from_key(schema::root::DESIGN.key),
                Literal::from_entries(design),
            )])
            .collect()
    }

    pub fn load_session(&self) -> Result<CliSession, CliError> {
        let files = InputFileSet::open_paths(std::path::Path::new(""), &self.data)?;
        let rows = keyheat_import::read_rows(&files.inputs, self.table.as_deref(), &|column| {
            self.references_column(column)
        })?;
        let ImportedRows {
            address,
            mut table,
            is_log,
        } = rows.map_err(CliError::Unanswered)?;
        // With `--pk`, each item is a row of the listing or log, so the object sizes do not apply.
        if table.has_object_sizes && self.pk.is_some() {
            (table.has_object_sizes, table.sizes) = (false, None);
        }
        let origin = ScenarioSource {
            file: None,
            text: keyheat_import::create_file_document(&address).to_toml(),
        };
        ParsedScenario::new(
            origin,
            &self.build_scenario_edits(is_log),
            vec![(address, table)],
            None,
        )?
        .load_session()
    }
}
