//! Resolves imports, and parses each module when one of its names is first read.

use super::evaluator::{Evaluator, Frame, create_unknown};
use super::nesting::is_nesting_bounded;
use super::objects::{ObjectId, ObjectKind, Variable, create_object_value};
use crate::DiagnosticKind;
use crate::javascript::{Kind, MAX_FILE_BYTES, Reference, Root, Span, Value};
use ruff_python_ast::{StmtImport, StmtImportFrom};
use std::rc::Rc;

/// A directory with one of these names does not shadow the package.
const EXTERNAL_PACKAGES: [&str; 5] = ["pynamodb", "aws_cdk", "constructs", "os", "typing"];

fn get_parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(parent, _)| parent)
}

fn join_path(directory: &str, dotted_name: &str) -> String {
    let path = format!("{directory}/{}", dotted_name.replace('.', "/"));
    path.trim_matches('/').to_owned()
}

fn create_external_module(dotted_name: &str, span: Span) -> Value {
    let mut names = dotted_name.split('.').map(Rc::from);
    let root = Root::Module(names.next().unwrap_or_default());
    let path = names.collect();
    Kind::Reference(Reference { root, path }).into_value(span)
}

impl Evaluator<'_, '_> {
    fn get_module(&mut self, stem: &str) -> ObjectId {
        let objects = &mut self.program.objects;
        let entry = self.modules.entry(stem.into());
        *entry.or_insert_with(|| objects.add(ObjectKind::Module(stem.into()), None))
    }

    fn has_file(&mut self, path: &str) -> bool {
        self.listed_paths.contains(path)
            || *(self.probed_paths.entry(path.to_owned()))
                .or_insert_with(|| self.files.read_text(path).is_some())
    }

    fn find_module_file(&mut self, stem: &str) -> Option<String> {
        let paths = [format!("{stem}.py"), join_path(stem, "__init__") + ".py"];
        paths.into_iter().find(|path| self.has_file(path))
    }

    /// Whether `stem` is a module's file without its extension, or a directory with Python files.
    fn has_module(&mut self, stem: &str) -> bool {
        let directory = format!("{stem}/");
        let next_file = self.listed_paths.range(directory.clone()..).next();
        next_file.is_some_and(|path| path.starts_with(&directory))
            || self.find_module_file(stem).is_some()
    }

    fn get_stem(&self, module: ObjectId) -> Rc<str> {
        match &self.program.objects[module].kind {
            ObjectKind::Module(stem) => stem.clone(),
            _ => Rc::default(),
        }
    }

    /// Returns the directory of the module's file.
    fn get_directory(&mut self, module: ObjectId) -> String {
        let stem = self.get_stem(module);
        match self.has_file(&format!("{stem}.py")) {
            true => get_parent(&stem).to_owned(),
            false => stem.to_string(),
        }
    }

    /// `sys.path` is not known, so this tries each directory above the importing file.
    fn find_absolute_module(&mut self, name: &str, importer: ObjectId) -> Option<String> {
        let (package, submodule) = name.split_once('.').unwrap_or((name, ""));
        if EXTERNAL_PACKAGES.contains(&package) {
            return None;
        }
        let directory = self.get_directory(importer);
        let directories = std::iter::successors(Some(directory.as_str()), |path| {
            (!path.is_empty()).then(|| get_parent(path))
        });
        // The repository's root may be the package itself.
        let within_root = (self.has_file("__init__.py") && !submodule.is_empty())
            .then(|| join_path("", submodule));
        let own_stem = self.get_stem(importer);
        (directories.chain(["src"]))
            .map(|root| join_path(root, name))
            .chain(within_root)
            .find(|stem| **stem != *own_stem && self.has_module(stem))
    }

    fn create_module_value(&mut self, stem: Option<String>, name: &str, span: Span) -> Value {
        match stem {
            Some(stem) => create_object_value(self.get_module(&stem), span),
            None => create_external_module(name, span),
        }
    }

    pub fn execute_import(&mut self, statement: &StmtImport, frame: Frame) {
        for alias in &statement.names {
            // `import a.b` binds `a`.
            let package = alias.name.as_str().split('.').next().unwrap_or_default();
            let (variable, name) = match &alias.asname {
                Some(variable) => (variable.as_str(), alias.name.as_str()),
                None => (package, package),
            };
            let span = frame.get_span(alias);
            let stem = self.find_absolute_module(name, frame.module);
            let module = self.create_module_value(stem, name, span);
            self.assign_variable(frame.scope, variable, module, span);
        }
    }

    pub fn execute_import_from(&mut self, statement: &StmtImportFrom, frame: Frame) {
        let name = statement.module.as_ref().map_or("", |name| name.as_str());
        let stem = if statement.level == 0 {
            self.find_absolute_module(name, frame.module)
        } else {
            let directory = self.get_directory(frame.module);
            (1..statement.level)
                .try_fold(&*directory, |path, _| {
                    (!path.is_empty()).then(|| get_parent(path))
                })
                .map(|root| join_path(root, name))
                .filter(|stem| stem.is_empty() || self.has_module(stem))
        };
        let module = self.create_module_value(stem, name, frame.get_span(statement));
        for alias in &statement.names {
            let span = frame.get_span(alias);
            let imported_name = alias.name.as_str();
            let variable = alias.asname.as_ref().unwrap_or(&alias.name).as_str();
            if imported_name == "*" {
                (self.program.objects[frame.scope].wildcard_imports).push(module.clone());
            } else if module.as_object_id() == Some(frame.module) {
                let submodule = self.find_submodule(frame.module, imported_name, span);
                let value = submodule.unwrap_or(create_unknown(span));
                self.assign_variable(frame.scope, variable, value, span);
            } else {
                self.program.objects[frame.scope].set_variable(Variable {
                    name: variable.into(),
                    value: module.clone(),
                    imported_name: Some(imported_name.into()),
                    span,
                    branch_id: 0,
                });
            }
        }
    }

    fn find_submodule(&mut self, module: ObjectId, name: &str, span: Span) -> Option<Value> {
        let stem = join_path(&self.get_stem(module), name);
        (self.has_module(&stem)).then(|| create_object_value(self.get_module(&stem), span))
    }

    pub fn find_module_member(
        &mut self,
        module: ObjectId,
        name: &str,
        span: Span,
    ) -> Option<Value> {
        self.execute_module(module);
        (self.find_variable(module, name, span)).or_else(|| self.find_submodule(module, name, span))
    }

    /// Returns a variable of `scope` itself, or of a repository's module that it imports with `*`.
    pub fn find_variable(&mut self, scope: ObjectId, name: &str, span: Span) -> Option<Value> {
        let object = &self.program.objects[scope];
        if let Some(variable) = object.get_variable(name).cloned() {
            return Some(match variable.imported_name {
                Some(name) => self.get_member(&variable.value, &name, span),
                None => variable.value,
            });
        }
        let modules = object.wildcard_imports.iter().rev();
        let modules: Vec<ObjectId> = modules.filter_map(Value::as_object_id).collect();
        modules.into_iter().find_map(|module| {
            self.run_step(span, |evaluator| {
                evaluator.execute_module(module);
                evaluator.find_variable(module, name, span)
            })?
        })
    }

    pub fn execute_file(&mut self, path: &str) {
        let stem = path.strip_suffix(".py").unwrap_or(path);
        let is_package = stem.rsplit('/').next() == Some("__init__");
        let module = self.get_module(if is_package { get_parent(stem) } else { stem });
        self.execute_module(module);
    }

    fn execute_module(&mut self, module: ObjectId) {
        if std::mem::replace(&mut self.program.objects[module].is_used, true) {
            return;
        }
        let stem = self.get_stem(module);
        let Some(path) = &self.find_module_file(&stem) else {
            return;
        };
        let Some(text) = self.files.read_text(path) else {
            return;
        };
        let file_index = self.program.trace.add_file(path, &text);
        let mut add_diagnostic = |kind, detail: &str, start| {
            let location = self.program.trace.locate_span(Span {
                file_index,
                start,
                end: start,
            });
            self.builder.add_diagnostic(kind, detail, location);
        };
        let is_bounded = text.len() <= MAX_FILE_BYTES && is_nesting_bounded(&text);
        let Some(tree) = self.tree_slots.next().filter(|_| is_bounded) else {
            return add_diagnostic(DiagnosticKind::LimitExceeded, path, 0);
        };
        let tree = match ruff_python_parser::parse_module(&text) {
            Ok(parsed) => tree.get_or_init(|| parsed.into_syntax()),
            Err(error) => {
                let start = error.location.start().into();
                return add_diagnostic(
                    DiagnosticKind::SyntaxError,
                    &error.error.to_string(),
                    start,
                );
            }
        };
        self.builder.model.parsed_files.push(path.clone());
        let frame = Frame {
            file_index,
            module,
            scope: module,
            method: None,
        };
        let branches = std::mem::take(&mut self.branches);
        self.execute_block(&tree.body, frame);
        self.branches = branches;
    }
}
