//! Derives the parameters and the leading definitions of a read's function from the variables that
//! its statements use.

use super::dialect::FunctionBody;
use super::function::{GeneratedFunction, Parameter, ParameterRole};
use super::lookups::ReadLookups;
use super::{CodeDialect, CodeGenerator, runtime};
use crate::layout::{self, SourceNode};
use foldhash::HashSet;
use keyheat_engine::plan::{ApiOperation, StoreRole};
use keyheat_messages::{Message, formatting, msg};

pub struct ReadFunction<'a> {
    generator: &'a CodeGenerator<'a>,
    /// The reads in the function: several for a Query of an item collection.
    reads: &'a [&'a ReadLookups<'a>],
    statements: FunctionBody,
    used_names: HashSet<String>,
    pager: Option<SourceNode>,
    parameters: Vec<Parameter>,
    /// The name and value of each variable that `body` defines.
    variables: Vec<(String, String)>,
    body: FunctionBody,
    remarks: Vec<Message>,
}

impl<'a> ReadFunction<'a> {
    pub fn new(
        generator: &'a CodeGenerator<'a>,
        reads: &'a [&'a ReadLookups<'a>],
        statements: FunctionBody,
    ) -> Self {
        Self {
            generator,
            reads,
            used_names: runtime::collect_identifiers(&statements.text),
            statements,
            pager: None,
            parameters: Vec::new(),
            variables: Vec::new(),
            body: FunctionBody::new(generator.dialect),
            remarks: Vec::new(),
        }
    }

    pub fn with_pager(self, pager: Option<SourceNode>) -> Self {
        Self { pager, ..self }
    }

    /// Returns false if the function already has a parameter with the same name.
    fn add_parameter(&mut self, parameter: Parameter) -> bool {
        let is_new = self
            .parameters
            .iter()
            .all(|other| other.name != parameter.name);
        self.parameters.extend(is_new.then_some(parameter));
        is_new
    }

    fn define_variable(&mut self, name: &str, value: String) {
        match self.variables.iter().find(|(other, _)| other == name) {
            Some((_, other_value)) if *other_value == value => {}
            None if self.parameters.iter().all(|other| other.name != name) => {
                self.body.define_variable(name, &value);
                self.variables.push((name.to_owned(), value));
            }
            _ => (self.generator).reject_design(msg!("code-conflicting-values", field = name)),
        }
    }

    /// Returns the variables for the `where` values and the joined parameters of `read`.
    fn add_field_parameters(&mut self, read: &ReadLookups) -> Vec<(String, String)> {
        let generator = self.generator;
        let table = &read.entity.get_sample().table;
        let mut variables = Vec::new();
        for field_index in &read.access_plan.plan.lookup.parameter_fields {
            let field = &read.entity.fields[*field_index];
            if !self.used_names.contains(&field.variable) {
                continue;
            }
            let is_in_by = (read.access_plan.access_pattern.by.iter())
                .any(|name| table.find_column(name) == Some(*field_index));
            if let Some(value) = read.get_filter_value(*field_index).filter(|_| !is_in_by) {
                variables.push((
                    field.variable.clone(),
                    generator.format_literal(value, field.kind),
                ));
                continue;
            }
            let mut parameter = generator.build_parameter(field);
            let mut joined = read.options.joined_parameters.iter();
            if let Some((_, name)) = joined.find(|(joined_field, _)| joined_field == field_index) {
                variables.push((field.variable.clone(), name.clone()));
                parameter.name.clone_from(name);
            }
            self.add_parameter(parameter);
        }
        variables
    }

    fn build_time_parameter(&self, name: &str) -> Parameter {
        let type_name = self.generator.dialect.select_by_dialect("datetime", "Date");
        Parameter::new(name, type_name).with_role(ParameterRole::Time)
    }

    /// Adds the parameter `name`, which is the current time by default. On a later page, the cursor
    /// overrides it.
    fn add_current_time_parameter(&mut self, name: &str) {
        let dialect = self.generator.dialect;
        let parameter = self.build_time_parameter(name);
        let (parameter, mut value) = match dialect {
            CodeDialect::Python => (
                parameter.into_optional(dialect),
                format!("({name} or datetime.now(UTC)).astimezone(UTC)"),
            ),
            CodeDialect::TypeScript => (parameter.with_default("new Date()"), name.to_owned()),
        };
        if self.pager.is_some() {
            let pager = self.generator.get_local_name("pager");
            value = format!(
                "{}({pager}, {value})",
                dialect.format_helper_name("pin_time")
            );
        }
        if self.add_parameter(parameter) && value != name {
            self.body.write_statement(format!("{name} = {value}"));
        }
    }

    fn add_start_parameter(&mut self, name: &str) {
        if self.add_parameter(self.build_time_parameter(name)) {
            self.remarks.push(msg!("code-start-parameter", name = name));
        }
    }

    fn define_time_range(&mut self, read: &ReadLookups) {
        let generator = self.generator;
        let names = read.get_time_variables();
        let is_used = names.each_ref().map(|name| self.used_names.contains(name));
        if is_used == [false; 2] {
            return;
        }
        if let Some(range) = read.find_time_range() {
            let now = generator.get_local_name("now");
            self.add_current_time_parameter(&now);
            for (side, value) in read.format_time_range(range, &now).into_iter().enumerate() {
                match value {
                    _ if !is_used[side] => {}
                    Some(value) => self.define_variable(&names[side], value),
                    None => self.add_start_parameter(&names[side]),
                }
            }
            return;
        }
        self.add_current_time_parameter("until");
        let Some(seconds) = read.access_plan.access_pattern.within else {
            return self.add_start_parameter("since");
        };
        let span = generator.format_duration((seconds * 1000.0).round() as i64);
        let since = generator.dialect.select_by_dialect(
            format!("until - {span}"),
            format!("new Date(until.getTime() - {span})"),
        );
        self.define_variable("since", since);
    }

    pub fn into_function(
        mut self,
        name: &str,
        doc: &[Message],
        return_type: &str,
    ) -> GeneratedFunction {
        let generator = self.generator;
        let reads = self.reads;
        let variables: Vec<_> = reads
            .iter()
            .flat_map(|read| self.add_field_parameters(read))
            .collect();
        for (variable, value) in variables {
            self.define_variable(&variable, value);
        }
        if let Some(pager) = &self.pager {
            (self.body).define_variable(&generator.get_local_name("pager"), pager.clone());
        }
        reads.iter().for_each(|read| self.define_time_range(read));
        if self.pager.is_some() {
            self.add_parameter(generator.build_cursor_parameter());
        }
        let (required, optional): (Vec<_>, Vec<_>) =
            (self.parameters.into_iter()).partition(|parameter| parameter.default.is_none());
        let mut body = self.body;
        if self.statements.text.trim_start().starts_with("def ") && !body.text.is_empty() {
            body.text.push('\n');
        }
        body.text += &self.statements.text;
        let doc = [&self.remarks, doc].concat();
        generator.build_operation(name, &doc, [required, optional].concat(), return_type, body)
    }
}

impl CodeGenerator<'_> {
    /// Returns the doc comment messages on the range and the enumerated values of `read`.
    pub fn describe_selection(&self, read: &ReadLookups) -> Vec<Message> {
        let access_pattern = &read.access_plan.access_pattern;
        let within = (access_pattern.within)
            .map(|seconds| msg!("code-within", span = formatting::format_duration(seconds)));
        let range = access_pattern.range.as_ref().map(|range| {
            let condition = layout::format_range(range);
            match range.bounds.is_time() {
                true => msg!(
                    "code-time-range",
                    condition = condition,
                    now = self.get_local_name("now")
                ),
                false => msg!("code-number-range", condition = condition),
            }
        });
        within
            .into_iter()
            .chain(range)
            .chain(read.doc.clone())
            .collect()
    }

    /// Returns the doc comment messages for `read`: its selection, `remarks` and its planned cost.
    pub fn describe_read(&self, read: &ReadLookups, remarks: Vec<Message>) -> Vec<Message> {
        let plan = &read.access_plan.plan;
        let store = &self.workload.stores[plan.store];
        let cost = match (&store.role, plan.method) {
            (StoreRole::Bucket(_), _) => msg!("code-bucket-read", requests = plan.requests.0),
            (StoreRole::Table { .. }, ApiOperation::Scan) => {
                msg!("code-scan", units = plan.units.0)
            }
            (StoreRole::Table { .. }, _) => {
                msg!(
                    "code-table-read",
                    requests = plan.requests.0,
                    units = plan.units.0
                )
            }
            _ => msg!(
                "code-index-read",
                index = &store.name,
                requests = plan.requests.0,
                units = plan.units.0
            ),
        };
        [self.describe_selection(read), remarks, vec![cost]].concat()
    }
}
