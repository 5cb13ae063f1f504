//! ES and CommonJS modules. An imported module is evaluated when one of its exports is first used.

use super::{Kind, ObjectId, Reference, Root, Script, Span, Value, functions::Frame};
use oxc_ast::ast::{Declaration, ImportDeclarationSpecifier, Statement, TSModuleReference};
use std::collections::BTreeMap;

/// The import name of a module's namespace.
pub(super) const NAMESPACE: &str = "*";
/// The variable that holds the value of `export default`.
pub(super) const DEFAULT_EXPORT: &str = "default";

#[derive(Clone, Copy)]
enum Binding<'a> {
    Variable(&'a str),
    Import { specifier: &'a str, name: &'a str },
}

pub(super) struct Module<'a> {
    pub scope: ObjectId,
    /// CommonJS's `module`.
    module_object: ObjectId,
    imports: BTreeMap<&'a str, Binding<'a>>,
    exports: BTreeMap<&'a str, Binding<'a>>,
    /// The specifiers of `export * from`.
    star_specifiers: Vec<&'a str>,
    namespace: Option<ObjectId>,
}

impl<'a> Module<'a> {
    fn is_commonjs(&self) -> bool {
        self.exports.is_empty() && self.star_specifiers.is_empty()
    }

    fn declare_bindings(&mut self, statement: &'a Statement<'a>) {
        match statement {
            Statement::ImportDeclaration(import) => {
                let specifier = import.source.value.as_str();
                for item in import.specifiers.iter().flatten() {
                    let name = match item {
                        ImportDeclarationSpecifier::ImportSpecifier(item) => {
                            item.imported.name().as_str()
                        }
                        ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => DEFAULT_EXPORT,
                        ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => NAMESPACE,
                    };
                    self.imports
                        .insert(item.name().as_str(), Binding::Import { specifier, name });
                }
            }
            Statement::TSImportEqualsDeclaration(import) => {
                if let TSModuleReference::ExternalModuleReference(reference) =
                    &import.module_reference
                {
                    let specifier = reference.expression.value.as_str();
                    self.imports.insert(
                        import.id.name.as_str(),
                        Binding::Import {
                            specifier,
                            name: NAMESPACE,
                        },
                    );
                }
            }
            Statement::ExportDeclaration(export) => {
                let identifiers = match &export.declaration {
                    Declaration::VariableDeclaration(variables) => variables
                        .declarations
                        .iter()
                        .flat_map(|variable| variable.id.get_binding_identifiers())
                        .collect(),
                    declaration => Vec::from_iter(declaration.id()),
                };
                let names = identifiers
                    .iter()
                    .map(|identifier| identifier.name.as_str());
                self.exports
                    .extend(names.map(|name| (name, Binding::Variable(name))));
            }
            Statement::ExportNamedDeclaration(export) => {
                for item in &export.specifiers {
                    self.exports.insert(
                        item.exported.name().as_str(),
                        Binding::Variable(item.local.name().as_str()),
                    );
                }
            }
            Statement::ExportFromDeclaration(export) => {
                for item in &export.specifiers {
                    let binding = Binding::Import {
                        specifier: export.source.value.as_str(),
                        name: item.local.name().as_str(),
                    };
                    self.exports.insert(item.exported.name().as_str(), binding);
                }
            }
            Statement::ExportAllDeclaration(export) => {
                let specifier = export.source.value.as_str();
                match &export.exported {
                    Some(exported) => {
                        self.exports.insert(
                            exported.name().as_str(),
                            Binding::Import {
                                specifier,
                                name: NAMESPACE,
                            },
                        );
                    }
                    None => self.star_specifiers.push(specifier),
                }
            }
            Statement::ExportDefaultDeclaration(_) => {
                self.exports
                    .insert(DEFAULT_EXPORT, Binding::Variable(DEFAULT_EXPORT));
            }
            _ => {}
        }
    }
}

impl<'a> Script<'a> {
    /// Evaluates a file once. Returns false if it cannot be parsed.
    pub(super) fn load_module(&mut self, file_index: u32) -> bool {
        let Some(statements) = self.programs[file_index as usize] else {
            return false;
        };
        if self.state.modules.contains_key(&file_index) {
            return true;
        }
        // A module is evaluated once, independently of the context of its first use.
        let conditions = std::mem::take(&mut self.state.conditions);
        let speculation = self.state.speculations.current.take();
        let span = Span {
            file_index,
            start: 0,
            end: 0,
        };
        let [scope, module_object, exports] = [(); 3].map(|()| self.create_object(None));
        self.get_object(scope).set_own_property(
            "module",
            Kind::Mutable(module_object).into_value(span),
            span,
        );
        for owner in [scope, module_object] {
            self.get_object(owner).set_own_property(
                "exports",
                Kind::Mutable(exports).into_value(span),
                span,
            );
        }
        let mut module = Module {
            scope,
            module_object,
            imports: BTreeMap::new(),
            exports: BTreeMap::new(),
            star_specifiers: Vec::new(),
            namespace: None,
        };
        for statement in statements {
            module.declare_bindings(statement);
        }
        self.state.modules.insert(file_index, module);
        self.execute_module(statements, &Frame::new(scope, span));
        self.state.conditions = conditions;
        self.state.speculations.current = speculation;
        true
    }

    /// Returns the content of a configuration file, without reporting its errors.
    pub(super) fn read_json(&mut self, path: &str) -> Option<Value> {
        let diagnostic_count = self.diagnostics.len();
        let file_index = self.parse_file(path)?;
        self.diagnostics.truncate(diagnostic_count);
        self.load_module(file_index).then_some(())?;
        let content = self.get_export(file_index, NAMESPACE, Span::default(), &mut Vec::new())?;
        Some(self.freeze_value(&content))
    }

    /// Returns the value of the variable `name` in `scope`, or `None` if it is not declared.
    pub(super) fn find_variable(
        &mut self,
        scope: ObjectId,
        name: &str,
        span: Span,
        file_index: u32,
    ) -> Option<Value> {
        if let Some(value) = self
            .iter_chain(scope)
            .find_map(|(_, scope)| scope.get_own_property(name))
        {
            return Some(value.clone());
        }
        let binding = *self.state.modules.get(&file_index)?.imports.get(name)?;
        self.read_binding(file_index, binding, span)
    }

    fn read_binding(&mut self, file_index: u32, binding: Binding<'a>, span: Span) -> Option<Value> {
        match binding {
            Binding::Variable(name) => self.find_variable(
                self.state.modules[&file_index].scope,
                name,
                span,
                file_index,
            ),
            Binding::Import { specifier, name } => {
                Some(self.import_value(file_index, specifier, name, span))
            }
        }
    }

    fn load_import(&mut self, importer_index: u32, specifier: &str) -> Option<u32> {
        let file_index = self.find_imported_file(importer_index, specifier)?;
        self.load_module(file_index).then_some(file_index)
    }

    /// Returns the export `name` of the module that the file `importer_index` calls `specifier`.
    pub(super) fn import_value(
        &mut self,
        importer_index: u32,
        specifier: &str,
        name: &str,
        span: Span,
    ) -> Value {
        if !self.enter_level(span) {
            return Kind::Unknown.into_value(span);
        }
        let value = match self.load_import(importer_index, specifier) {
            Some(file_index) => self.get_export(file_index, name, span, &mut Vec::new()),
            None => Some(create_module_reference(specifier, name, span)),
        };
        self.leave_level();
        value.unwrap_or(Kind::Unknown.into_value(span))
    }

    /// `visited` has the files whose `export *` declarations have been searched.
    fn get_export(
        &mut self,
        file_index: u32,
        name: &str,
        span: Span,
        visited: &mut Vec<u32>,
    ) -> Option<Value> {
        let module = &self.state.modules[&file_index];
        if module.is_commonjs() {
            let exports = self.state.heap[module.module_object.0]
                .get_own_property("exports")?
                .clone();
            if name == NAMESPACE {
                return Some(exports);
            }
            let member = self.get_member(&exports, name, span);
            let has_member = member.is_defined() && member.kind != Kind::Unknown;
            return if has_member {
                Some(member)
            } else {
                (name == DEFAULT_EXPORT).then_some(exports)
            };
        }
        if name == NAMESPACE {
            return Some(Kind::Mutable(self.get_namespace(file_index, span)).into_value(span));
        }
        if let Some(binding) = module.exports.get(name).copied() {
            return self.read_binding(file_index, binding, span);
        }
        let specifiers = module.star_specifiers.clone();
        if visited.contains(&file_index) || !self.enter_level(span) {
            return None;
        }
        visited.push(file_index);
        let mut external = None;
        let value = specifiers.into_iter().find_map(|specifier| {
            match self.load_import(file_index, specifier) {
                Some(target_index) => self.get_export(target_index, name, span, visited),
                None => {
                    external.get_or_insert(specifier);
                    None
                }
            }
        });
        self.leave_level();
        value.or_else(|| external.map(|specifier| create_module_reference(specifier, name, span)))
    }

    fn get_namespace(&mut self, file_index: u32, span: Span) -> ObjectId {
        if let Some(namespace) = self.state.modules[&file_index].namespace {
            return namespace;
        }
        let conditions = std::mem::take(&mut self.state.conditions);
        let namespace = self.create_object(None);
        self.state
            .modules
            .entry(file_index)
            .and_modify(|module| module.namespace = Some(namespace));
        let module = &self.state.modules[&file_index];
        let (exports, specifiers) = (module.exports.clone(), module.star_specifiers.clone());
        for specifier in specifiers {
            let source = self.import_value(file_index, specifier, NAMESPACE, span);
            self.spread_properties(namespace, &source);
        }
        for (name, binding) in exports {
            if let Some(value) = self.read_binding(file_index, binding, span) {
                self.get_object(namespace)
                    .set_own_property(name, value, span);
            }
        }
        self.state.conditions = conditions;
        namespace
    }
}

fn create_module_reference(specifier: &str, name: &str, span: Span) -> Value {
    let path = (name != NAMESPACE && name != DEFAULT_EXPORT).then(|| name.into());
    Kind::Reference(Reference {
        root: Root::Module(specifier.into()),
        path: Vec::from_iter(path),
    })
    .into_value(span)
}
