//! Maps the tables, indexes and keys of a design to lines of its definition, or else of its scenario.

use crate::names::KeyRole;
use keyheat_import::DeclaredTable;
use keyheat_messages::{Message, msg};
use keyheat_scenario::schema::{bucket, table};
use keyheat_scenario::{Design, Diagnostic, ScenarioDocument, ScenarioPath, StoreLocation};
use keyheat_source::SourceLocation;

pub fn format_location(location: &SourceLocation) -> String {
    format!("{}:{}", location.file, location.line)
}

pub fn add_location(location: &SourceLocation, cause: Message) -> Message {
    msg!("in-file", file = format_location(location), cause = cause)
}

/// Returns the line of a key of `table`, or else that of its index or of the table.
pub fn locate_key<'a>(
    table: &'a DeclaredTable,
    index: Option<&str>,
    role: KeyRole,
) -> &'a SourceLocation {
    table.find_store(index).map_or(&table.location, |store| {
        let key = match role {
            KeyRole::Partition => &store.partition_key,
            KeyRole::Sort => &store.sort_key,
        };
        key.as_ref().unwrap_or(&store.location)
    })
}

/// Where source code declares one entity's template for a key.
pub struct TemplateLocation {
    index: Option<String>,
    entity: String,
    role: KeyRole,
    location: SourceLocation,
}

pub struct MatchedTable<'a> {
    pub declared: &'a DeclaredTable,
    pub templates: Vec<TemplateLocation>,
}

impl<'a> MatchedTable<'a> {
    pub fn new(declared: &'a DeclaredTable) -> Self {
        Self {
            declared,
            templates: Vec::new(),
        }
    }

    pub fn add_template(
        &mut self,
        index: Option<&str>,
        entity: &str,
        role: KeyRole,
        location: &SourceLocation,
    ) {
        self.templates.push(TemplateLocation {
            index: index.map(str::to_owned),
            entity: entity.to_owned(),
            role,
            location: location.clone(),
        });
    }
}

pub struct Locator<'a> {
    pub design: &'a Design,
    /// The declaration of each table of `design`. Empty if there is no definition.
    pub tables: &'a [MatchedTable<'a>],
    /// The name and the text of the scenario's file.
    pub scenario_file: Option<(&'a str, &'a str)>,
}

impl Locator<'_> {
    pub fn locate_path(&self, path: &ScenarioPath) -> Option<SourceLocation> {
        let (file, text) = self.scenario_file?;
        let diagnostic = Diagnostic::new(path.clone(), Message::default());
        let location = ScenarioDocument::locate_diagnostic(text, &diagnostic)?;
        Some(SourceLocation {
            file: file.to_owned(),
            line: location.line as u32,
        })
    }

    pub fn get_table(&self, store: StoreLocation) -> Option<&MatchedTable<'_>> {
        self.tables.get(store.table.index())
    }

    fn get_index_name(&self, store: StoreLocation) -> Option<&str> {
        (self.design.get_index(store)).map(|index| index.name.as_str())
    }

    pub fn locate_store(&self, store: StoreLocation) -> Option<SourceLocation> {
        let Some(MatchedTable { declared, .. }) = self.get_table(store) else {
            return self.locate_path(&self.design.get_location_path(store));
        };
        let declaration = declared.find_store(self.get_index_name(store));
        Some(
            declaration
                .map_or(&declared.location, |it| &it.location)
                .clone(),
        )
    }

    /// If source code declares the key, returns the template of `entity`, or else of any entity.
    pub fn locate_key(
        &self,
        store: StoreLocation,
        role: KeyRole,
        entity: Option<&str>,
    ) -> Option<SourceLocation> {
        let Some(matched) = self.get_table(store) else {
            let property = match role {
                _ if self.design.as_bucket().is_some() => bucket::KEY.key,
                KeyRole::Partition => table::PK.key,
                KeyRole::Sort => table::SK.key,
            };
            return self.locate_path(&self.design.get_location_path(store).join(property));
        };
        let index = self.get_index_name(store);
        let mut templates = (matched.templates.iter())
            .filter(|template| template.index.as_deref() == index && template.role == role);
        let template = (templates
            .clone()
            .find(|it| Some(it.entity.as_str()) == entity))
        .or_else(|| templates.next());
        let declared = locate_key(matched.declared, index, role);
        Some(template.map_or(declared, |it| &it.location).clone())
    }

    /// Moves an error in `design` to its definition, since the scenario's text has another design.
    pub fn relocate_diagnostic(&self, diagnostic: Diagnostic) -> Diagnostic {
        if !diagnostic.path.is_within(&self.design.path) {
            return diagnostic;
        }
        let store = (self.design.iter_store_locations())
            .filter(|store| (diagnostic.path).is_within(&self.design.get_location_path(*store)))
            .last();
        match self.locate_store(store.unwrap_or_default()) {
            Some(location) => add_location(&location, diagnostic.message).into(),
            None => diagnostic,
        }
    }
}
