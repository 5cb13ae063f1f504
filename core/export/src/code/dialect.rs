//! The subset of Python and TypeScript syntax that the generated code uses.

use super::function::Parameter;
use crate::layout::{self, OutputSyntax, SourceNode, quote_string};
use crate::names;
use std::ops::Range;

#[derive(Clone, Copy, PartialEq)]
pub enum CodeDialect {
    Python,
    TypeScript,
}

const PYTHON_KEYWORDS: &str = "False None True and as assert async await break class continue def del elif else except \
    finally for from global if import in is lambda nonlocal not or pass raise return try while with yield";
const PYTHON_BUILTINS: &str = "bytes chr dict enumerate filter float format int isinstance iter len list map max min next object ord range \
    reversed sorted str tuple";
const TYPESCRIPT_RESERVED_WORDS: &str = "arguments async await break case catch class const continue debugger default delete do else \
    enum eval export extends false finally for function if implements import in instanceof interface let new null package \
    private protected public return static super switch this throw true try typeof undefined var void while with yield \
    Array BigInt Buffer Date Error Infinity Intl JSON Map Math Number Object Omit Partial Promise RangeError Record RegExp String Uint8Array";
/// A generated TypeScript name that matches one of these has a `_` suffix, which its callers depend on.
const TYPESCRIPT_SUFFIXED_WORDS: &str = "compare digits div follow get like list mod pad parallel periods query range scan \
    shuffled spell totals transact update whole";

pub fn is_python_keyword(name: &str) -> bool {
    PYTHON_KEYWORDS
        .split_whitespace()
        .any(|keyword| keyword == name)
}

impl CodeDialect {
    pub fn select_by_dialect<T>(self, python: T, typescript: T) -> T {
        if self == Self::Python {
            python
        } else {
            typescript
        }
    }

    pub fn to_syntax(self) -> OutputSyntax {
        self.select_by_dialect(OutputSyntax::Python, OutputSyntax::TypeScript)
    }

    pub fn iter_reserved_words(self) -> impl Iterator<Item = &'static str> {
        self.select_by_dialect(
            [PYTHON_KEYWORDS, PYTHON_BUILTINS],
            [TYPESCRIPT_RESERVED_WORDS, TYPESCRIPT_SUFFIXED_WORDS],
        )
        .into_iter()
        .flat_map(str::split_whitespace)
    }

    /// Iterates over the identifiers that a member of an object type cannot have. In Python, a
    /// member named after a type would shadow it.
    pub fn iter_member_keywords(self) -> impl Iterator<Item = &'static str> {
        (self
            .select_by_dialect([PYTHON_KEYWORDS, "bytes int list str"], [""; 2])
            .into_iter())
        .flat_map(str::split_whitespace)
    }

    /// Converts `text` to a variable or function name: snake case in Python, camel case in
    /// TypeScript.
    pub fn format_identifier(self, text: &str, fallback: &str) -> String {
        self.select_by_dialect(
            names::to_snake_case(text, fallback),
            names::to_camel_case(text, fallback),
        )
    }

    /// Returns the identifier of the runtime function `name`, which is given in snake case.
    pub fn format_helper_name(self, name: &str) -> String {
        format!(
            "_{}",
            self.select_by_dialect(name.to_owned(), names::to_camel_case(name, ""))
        )
    }

    /// Builds a call of the runtime function `name`, which is given in snake case.
    pub fn build_helper_call(
        self,
        name: &str,
        arguments: impl IntoIterator<Item = SourceNode>,
    ) -> SourceNode {
        SourceNode::new_call(&self.format_helper_name(name), arguments)
    }

    /// Returns an expression for the integers in `0..count`.
    pub fn format_integer_range(self, count: &str) -> SourceNode {
        format!(
            "{}({count})",
            self.select_by_dialect("range", "_listIntegers")
        )
        .into()
    }

    /// Formats `name` as a key of an object literal, quoted where necessary.
    pub fn format_object_key(self, name: &str) -> String {
        match self {
            Self::TypeScript if names::is_identifier(name) => name.to_owned(),
            _ => quote_string(name),
        }
    }

    pub fn build_object_entry(self, name: &str, value: impl Into<SourceNode>) -> SourceNode {
        match value.into() {
            SourceNode::Text(text)
                if self == Self::TypeScript
                    && text == self.format_object_key(name)
                    && names::is_identifier(name) =>
            {
                text.into()
            }
            value => value.with_key(&self.format_object_key(name)),
        }
    }

    pub fn format_member_access(self, object: &str, name: &str) -> String {
        match self {
            Self::TypeScript if names::is_identifier(name) => format!("{object}.{name}"),
            _ => format!("{object}[{}]", quote_string(name)),
        }
    }

    pub fn build_spread(self, object: impl Into<SourceNode>) -> SourceNode {
        object
            .into()
            .with_affixes(self.select_by_dialect("**", "..."), "")
    }

    pub fn build_list_spread(self, list: SourceNode) -> SourceNode {
        let is_compound =
            matches!(&list, SourceNode::Brackets { open, .. } if open.starts_with("await "));
        match self {
            Self::Python => list.with_affixes("*", ""),
            Self::TypeScript if is_compound => list.with_affixes("...(", ")"),
            Self::TypeScript => list.with_affixes("...", ""),
        }
    }

    pub fn format_lambda(self, parameter: &str, result: &str) -> String {
        self.select_by_dialect(
            format!("lambda {parameter}: {result}"),
            format!("({parameter}) => {result}"),
        )
    }

    pub fn build_await_expression(self, call: SourceNode) -> SourceNode {
        call.with_affixes(self.select_by_dialect("", "await "), "")
    }

    pub fn format_list_type(self, element: &str) -> String {
        match self {
            Self::Python => format!("list[{element}]"),
            Self::TypeScript if element.contains(" | ") => format!("({element})[]"),
            Self::TypeScript => format!("{element}[]"),
        }
    }

    /// Returns the return type of a function that has no result.
    pub fn get_void_type(self) -> &'static str {
        self.select_by_dialect("None", "void")
    }

    /// Returns an expression for the list of `result` for each `element` of the list `values`.
    pub fn build_list_map(self, values: &str, element: &str, result: SourceNode) -> SourceNode {
        match self {
            Self::Python => format!(
                "[{} for {element} in {values}]",
                result.format_inline(self.to_syntax())
            )
            .into(),
            Self::TypeScript => result.with_affixes(&format!("{values}.map(({element}) => "), ")"),
        }
    }

    /// Returns an expression that is `if_true` where `condition` holds, and otherwise `if_false`.
    pub fn build_conditional(
        self,
        condition: &str,
        if_true: &str,
        if_false: SourceNode,
    ) -> SourceNode {
        let prefix = self.select_by_dialect(
            format!("{if_true} if {condition} else "),
            format!("{condition} ? {if_true} : "),
        );
        if_false.with_affixes(&prefix, "")
    }

    /// Formats the definition of an object type. The names of `members` must be identifiers, and a
    /// member with a default is optional.
    pub fn format_object_type(self, name: &str, members: &[Parameter]) -> String {
        let format_member = |member: &Parameter| {
            let Parameter {
                name, type_name, ..
            } = member;
            match (self, member.default.is_some()) {
                (Self::Python, false) => format!("    {name}: {type_name}\n"),
                (Self::Python, true) => format!("    {name}: NotRequired[{type_name}]\n"),
                (Self::TypeScript, false) => format!("  {name}: {type_name};\n"),
                (Self::TypeScript, true) => format!("  {name}?: {type_name};\n"),
            }
        };
        let lines: String = members.iter().map(format_member).collect();
        self.select_by_dialect(
            format!("class {name}(TypedDict):\n{lines}"),
            format!("export type {name} = {{\n{lines}}};\n"),
        )
    }

    pub fn get_null_literal(self) -> &'static str {
        self.select_by_dialect("None", "undefined")
    }

    /// Formats `limit` as a runtime function's argument. `None` means unlimited.
    pub fn format_limit(self, limit: Option<f64>) -> SourceNode {
        limit
            .map_or(
                self.select_by_dialect("None", "Infinity").to_owned(),
                |limit| limit.to_string(),
            )
            .into()
    }

    /// Returns a numeric expression with the same order as the `datetime` or `Date` in `time`.
    pub fn format_timestamp(self, time: &str) -> String {
        format!(
            "{time}.{}()",
            self.select_by_dialect("timestamp", "getTime")
        )
    }

    /// Wraps `value` in `bytes()` in Python if `is_binary`, because boto3's binary type does not
    /// support ordering.
    pub fn format_comparable_value(self, value: String, is_binary: bool) -> String {
        if is_binary && self == Self::Python {
            format!("bytes({value})")
        } else {
            value
        }
    }

    /// Formats `text` as a word-wrapped docstring or JSDoc comment.
    pub fn format_doc_comment(self, text: &str, indent: &str) -> String {
        let text = layout::to_single_line(text);
        let text = self.select_by_dialect(layout::escape_string(&text), text.replace("*/", "*\\/"));
        let mut lines: Vec<String> = Vec::new();
        for word in text.split_whitespace() {
            match lines
                .last_mut()
                .filter(|line| line.chars().count() + word.chars().count() < 88)
            {
                Some(line) => *line += &format!(" {word}"),
                None => lines.push(word.to_owned()),
            }
        }
        match (self, lines.as_slice()) {
            (_, []) => String::new(),
            (Self::Python, [single_line]) => format!("{indent}\"\"\"{single_line}\"\"\"\n"),
            (Self::Python, _) => format!(
                "{indent}\"\"\"{}\n{indent}\"\"\"\n",
                lines.join(&format!("\n{indent}"))
            ),
            (Self::TypeScript, [single_line]) => format!("{indent}/** {single_line} */\n"),
            (Self::TypeScript, _) => format!("/**\n * {}\n */\n", lines.join("\n * ")),
        }
    }
}

pub fn build_string_list<'a>(texts: impl IntoIterator<Item = &'a str>) -> SourceNode {
    SourceNode::new_list(texts.into_iter().map(|text| quote_string(text).into()))
}

/// The statements of a generated function.
pub struct FunctionBody {
    pub dialect: CodeDialect,
    depth: usize,
    pub text: String,
    /// The byte range in `text` and the value of each assignment to `results`.
    result_assignments: Vec<(Range<usize>, SourceNode)>,
    /// The name, the byte range in `text` and the value of the variable that was defined last.
    last_definition: Option<(String, Range<usize>, SourceNode)>,
}

impl FunctionBody {
    pub fn new(dialect: CodeDialect) -> Self {
        Self {
            dialect,
            depth: 1,
            text: String::new(),
            result_assignments: Vec::new(),
            last_definition: None,
        }
    }

    pub fn write_statement(&mut self, statement: impl Into<SourceNode>) {
        let statement = statement
            .into()
            .with_affixes("", self.dialect.select_by_dialect("", ";"));
        self.text += &statement.format_lines(self.dialect.to_syntax(), self.depth);
    }

    pub fn define_variable(&mut self, name: &str, value: impl Into<SourceNode>) {
        let (start, value) = (self.text.len(), value.into());
        let prefix = format!("{}{name} = ", self.dialect.select_by_dialect("", "const "));
        self.write_statement(value.clone().with_affixes(&prefix, ""));
        self.last_definition = Some((name.to_owned(), start..self.text.len(), value));
    }

    pub fn write_return_statement(&mut self, value: impl Into<SourceNode>) {
        self.write_statement(value.into().with_affixes("return ", ""));
    }

    /// Writes a statement that returns `value`. If the previous statement defines `value` as a
    /// variable, it returns that variable's value instead.
    pub fn write_inlined_return(&mut self, value: SourceNode) {
        match self.last_definition.take() {
            Some((name, range, definition))
                if range.end == self.text.len()
                    && matches!(&value, SourceNode::Text(text) if *text == name) =>
            {
                self.text.truncate(range.start);
                self.write_return_statement(definition);
            }
            _ => self.write_return_statement(value),
        }
    }

    /// Writes an assignment of `value` to `results`, the variable that stores a read's results.
    /// `type_name` is its optional type annotation.
    pub fn write_results_assignment(
        &mut self,
        value: impl Into<SourceNode>,
        type_name: Option<&str>,
    ) {
        let start = self.text.len();
        let value = value.into();
        let declaration = if self.result_assignments.is_empty() {
            self.dialect.select_by_dialect("", "let ")
        } else {
            ""
        };
        let type_name = type_name
            .map(|name| format!(": {name}"))
            .unwrap_or_default();
        self.write_statement(
            value
                .clone()
                .with_affixes(&format!("{declaration}results{type_name} = "), ""),
        );
        self.result_assignments
            .push((start..self.text.len(), value));
    }

    /// Writes a statement that returns `expression`, which references `results`. If `expression`
    /// equals `results`, an immediately preceding assignment is inlined. In TypeScript, a single
    /// remaining assignment is declared `const`.
    pub fn write_results_return(&mut self, expression: &str) {
        let mut result = SourceNode::from(expression);
        let last_assignment = self
            .result_assignments
            .pop_if(|(range, _)| expression == "results" && range.end == self.text.len());
        if let Some((range, value)) = last_assignment {
            self.text.truncate(range.start);
            result = value;
        }
        if let ([(range, _)], CodeDialect::TypeScript) =
            (self.result_assignments.as_slice(), self.dialect)
        {
            let declaration = self.text[range.clone()].replacen("let", "const", 1);
            self.text.replace_range(range.clone(), &declaration);
        }
        self.write_return_statement(result);
    }

    /// Writes an indented block. `header` excludes the trailing colon or brace.
    pub fn write_block(
        &mut self,
        header: impl Into<SourceNode>,
        write_contents: impl FnOnce(&mut Self),
    ) {
        let syntax = self.dialect.to_syntax();
        let indent = self.dialect.to_syntax().get_indent().repeat(self.depth);
        self.text += &header
            .into()
            .with_affixes("", self.dialect.select_by_dialect(":", " {"))
            .format_lines(syntax, self.depth);
        self.depth += 1;
        write_contents(self);
        self.depth -= 1;
        self.text += &self
            .dialect
            .select_by_dialect(String::new(), format!("{indent}}}\n"));
    }

    pub fn write_if_block(&mut self, condition: &str, write_contents: impl FnOnce(&mut Self)) {
        self.write_block(
            self.dialect
                .select_by_dialect(format!("if {condition}"), format!("if ({condition})")),
            write_contents,
        );
    }

    pub fn write_for_loop(
        &mut self,
        name: &str,
        values: &str,
        write_contents: impl FnOnce(&mut Self),
    ) {
        self.write_block(
            self.dialect.select_by_dialect(
                format!("for {name} in {values}"),
                format!("for (const {name} of {values})"),
            ),
            write_contents,
        );
    }

    /// Defines the function `name`, which applies `steps`, expressions of `page`, in order. Returns
    /// `name`, or `None` if `steps` is empty.
    pub fn define_page_filter(
        &mut self,
        name: &str,
        element_type: &str,
        mut steps: Vec<SourceNode>,
    ) -> Option<SourceNode> {
        let last_step = steps.pop()?;
        let dialect = self.dialect;
        let list_type = dialect.format_list_type(element_type);
        let python = format!("def {name}(page: {list_type}) -> {list_type}");
        let typescript = format!("async function {name}(page: {list_type}): Promise<{list_type}>");
        self.write_block(dialect.select_by_dialect(python, typescript), |body| {
            for step in steps {
                body.write_statement(step.with_affixes("page = ", ""));
            }
            body.write_return_statement(last_step);
        });
        self.text += dialect.select_by_dialect("\n", "");
        Some(name.into())
    }

    /// Writes a nested function `name` that returns the expression `result`.
    pub fn write_closure(
        &mut self,
        name: &str,
        parameters: &[String],
        return_type: &str,
        result: SourceNode,
    ) {
        let parameters = parameters.join(", ");
        match self.dialect {
            CodeDialect::Python => {
                self.text += if self.text.is_empty() || self.text.ends_with("\n\n") {
                    ""
                } else {
                    "\n"
                };
                self.write_block(
                    format!("def {name}({parameters}) -> {return_type}"),
                    |body| body.write_return_statement(result),
                );
                self.text += "\n";
            }
            CodeDialect::TypeScript => self.define_variable(
                name,
                result.with_affixes(&format!("({parameters}) => "), ""),
            ),
        }
    }
}
