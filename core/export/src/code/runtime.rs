//! Selects the imports and definitions of `runtime.py` or `runtime.ts` that the generated code
//! references.

use super::CodeDialect;
use crate::layout::SourceNode;
use foldhash::HashSet;

fn is_identifier_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Removes the string literals from `line`. The contents of f-strings are retained, since they
/// contain code.
fn strip_string_literals(line: &str) -> String {
    let mut code = String::new();
    let mut characters = line.chars();
    while let Some(character) = characters.next() {
        let is_f_string = code.ends_with('f');
        code.push(character);
        // Quotes in a template literal are escaped, and do not start a string.
        if character == '\\' {
            characters.next();
        }
        while character == '"'
            && let Some(inner) = characters.next().filter(|inner| *inner != '"')
        {
            if inner == '\\' {
                characters.next();
            } else if is_f_string {
                code.push(inner);
            }
        }
    }
    code
}

/// Returns the identifiers in `code`, excluding member accesses. User-supplied text can only add
/// false positives.
pub fn collect_identifiers(code: &str) -> HashSet<String> {
    let is_comment = |line: &&str| {
        ["\"\"\"", "# ", "/*", "* ", "//"]
            .iter()
            .any(|prefix| line.starts_with(prefix))
    };
    let mut names = HashSet::default();
    for line in code
        .lines()
        .map(str::trim_start)
        .filter(|line| !is_comment(line))
        .map(strip_string_literals)
    {
        let mut dot_count = 0;
        for token in line.split_inclusive(|character| !is_identifier_character(character)) {
            // One preceding dot is a member access; three are a spread.
            let is_member = dot_count == 1;
            names.extend((!is_member).then(|| {
                token
                    .trim_end_matches(|character| !is_identifier_character(character))
                    .to_owned()
            }));
            dot_count = if token == "." {
                dot_count + 1
            } else {
                usize::from(token.ends_with('.'))
            };
        }
    }
    names
}

/// An import line: `prefix`, the comma-separated `names`, and `suffix`.
struct ImportStatement {
    prefix: &'static str,
    names: Vec<&'static str>,
    suffix: &'static str,
    /// The index of the import's group. Blank lines separate groups.
    group: usize,
}

fn get_bound_name(name: &str) -> &str {
    name.rsplit(' ').next().unwrap_or(name)
}

impl ImportStatement {
    fn parse_line(line: &'static str, group: usize) -> Option<Self> {
        let start = line
            .find("import { ")
            .map(|offset| offset + 9)
            .or(line.find("import ").map(|offset| offset + 7))?;
        let end = line.find(" } from").unwrap_or(line.len());
        Some(Self {
            prefix: &line[..start],
            names: line[start..end].split(", ").collect(),
            suffix: &line[end..],
            group,
        })
    }

    fn format_used_names(&self, dialect: CodeDialect, used: &HashSet<String>) -> Option<String> {
        let names: Vec<&str> = self
            .names
            .iter()
            .copied()
            .filter(|name| used.contains(get_bound_name(name)))
            .collect();
        names.first()?;
        Some(match dialect {
            CodeDialect::Python => format!("{}{}\n", self.prefix, names.join(", ")),
            CodeDialect::TypeScript => SourceNode::new_bracketed(
                "import {",
                names.into_iter().map(SourceNode::from),
                self.suffix.trim_start(),
            )
            .format_lines(dialect.to_syntax(), 0),
        })
    }
}

pub struct RuntimeLibrary {
    dialect: CodeDialect,
    imports: Vec<ImportStatement>,
    /// The name and source of each one-line type or constant. `functions` stores the same pairs for
    /// functions.
    declarations: Vec<(&'static str, &'static str)>,
    functions: Vec<(&'static str, String)>,
}

fn parse_defined_name(definition: &str) -> &str {
    let line = definition
        .lines()
        .find(|line| !line.starts_with("/*"))
        .unwrap_or_default();
    let keywords = [
        "export", "async", "function", "def", "class", "type", "const",
    ];
    line.split(|character| !is_identifier_character(character))
        .find(|word| !keywords.contains(word))
        .unwrap_or_default()
}

impl RuntimeLibrary {
    pub fn from_dialect(dialect: CodeDialect) -> Self {
        let source =
            dialect.select_by_dialect(include_str!("runtime.py"), include_str!("runtime.ts"));
        let mut runtime = Self {
            dialect,
            imports: Vec::new(),
            declarations: Vec::new(),
            functions: Vec::new(),
        };
        for (group, paragraph) in source.split("\n\n").enumerate() {
            // An indented paragraph continues a function.
            if let Some((_, function)) = runtime
                .functions
                .last_mut()
                .filter(|_| paragraph.starts_with(' '))
            {
                *function += &format!("\n{}\n", paragraph.trim_end());
                continue;
            }
            let paragraph = paragraph.trim();
            if paragraph.contains("import ") {
                let lines = paragraph
                    .lines()
                    .filter(|line| !line.starts_with(['#', '/']));
                lines
                    .filter_map(|line| ImportStatement::parse_line(line, group))
                    .for_each(|import| runtime.add_import(import));
            } else if ["def ", "class ", "function "]
                .iter()
                .any(|keyword| paragraph.contains(keyword))
            {
                runtime
                    .functions
                    .push((parse_defined_name(paragraph), format!("{paragraph}\n")));
            } else {
                runtime.declarations.extend(
                    paragraph
                        .lines()
                        .map(|line| (parse_defined_name(line), line)),
                );
            }
        }
        runtime
    }

    fn add_import(&mut self, import: ImportStatement) {
        match self
            .imports
            .last_mut()
            .filter(|last| !last.suffix.is_empty() && last.suffix == import.suffix)
        {
            Some(last) => last.names.extend(import.names),
            None => self.imports.push(import),
        }
    }

    /// Omits the imports of `names`, which the generated file binds by itself.
    pub fn remove_imports(&mut self, names: &HashSet<String>) {
        for import in &mut self.imports {
            (import.names).retain(|name| !names.contains(get_bound_name(name)));
        }
    }

    pub fn iter_names(&self) -> impl Iterator<Item = &'static str> {
        let imported = self
            .imports
            .iter()
            .flat_map(|import| import.names.iter().copied().map(get_bound_name));
        imported
            .chain(self.declarations.iter().map(|(name, _)| *name))
            .chain(self.functions.iter().map(|(name, _)| *name))
    }

    /// Returns the imports and declarations that precede `code`, and the runtime functions that
    /// follow it.
    pub fn resolve_dependencies(&self, code: &str) -> (String, Vec<String>) {
        let mut used = collect_identifiers(code);
        used.insert("annotations".to_owned());
        if used.contains("Table") || used.contains("Bucket") {
            used.insert("TYPE_CHECKING".to_owned());
        }
        // Each definition follows its dependencies, so a single reverse pass resolves transitive
        // dependencies.
        let mut functions = Vec::new();
        let mut declarations = Vec::new();
        for (name, function) in self.functions.iter().rev() {
            if used.contains(*name) {
                used.extend(collect_identifiers(function));
                functions.insert(0, function.clone());
            }
        }
        for (name, line) in self.declarations.iter().rev() {
            if used.contains(*name) {
                used.extend(collect_identifiers(line));
                declarations.insert(0, format!("{line}\n"));
            }
        }
        let format_group = |imports: &[ImportStatement]| {
            let lines: String = imports
                .iter()
                .filter_map(|import| import.format_used_names(self.dialect, &used))
                .collect();
            if lines.starts_with(' ') {
                format!("if TYPE_CHECKING:\n{lines}")
            } else {
                lines
            }
        };
        let groups = self
            .imports
            .chunk_by(|left, right| left.group == right.group)
            .map(format_group);
        let paragraphs: Vec<String> = groups
            .chain([declarations.concat()])
            .filter(|text| !text.is_empty())
            .collect();
        (paragraphs.join("\n"), functions)
    }
}
