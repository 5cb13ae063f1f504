//! Compiles the key templates of one entity.

use crate::keys::{Condition, KeyTemplate, Population};
use keyheat_messages::msg;
use keyheat_scenario::{
    Diagnostic, IndexDesign, KeyDefinition, Projection, ScenarioInputs, ScenarioPath, schema,
};
use keyheat_units::FieldId;
use std::rc::Rc;

pub struct KeyCompiler<'a> {
    pub(crate) inputs: &'a ScenarioInputs,
    pub(crate) population: &'a Rc<Population>,
}

impl KeyCompiler<'_> {
    fn compile_key(
        &self,
        keys: &[KeyDefinition],
        path: &ScenarioPath,
    ) -> Result<Option<KeyTemplate>, Diagnostic> {
        let Some(key) = KeyDefinition::find_entity_definition(keys, &self.population.sample.name)
        else {
            return Ok(None);
        };
        let compile_attribute = |(index, text): (usize, &String)| {
            KeyTemplate::from_source(text, &self.population.sample.table, &self.inputs.params)
                .map_err(|error| Diagnostic {
                    message: error.message,
                    path: key.get_template_path(path, index),
                    span: Some(error.span),
                })
        };
        Ok(Some(KeyTemplate::from_attributes(
            key.templates
                .iter()
                .enumerate()
                .map(compile_attribute)
                .collect::<Result<_, _>>()?,
        )))
    }

    pub(crate) fn compile_required_key(
        &self,
        keys: &[KeyDefinition],
        path: ScenarioPath,
    ) -> Result<KeyTemplate, Diagnostic> {
        self.compile_key(keys, &path)?.ok_or_else(|| {
            Diagnostic::new(
                path,
                msg!("no-key-for-entity", entity = &self.population.sample.name),
            )
        })
    }

    /// Returns `None` if `index` has no template for this entity. If `is_only_entity` is false, a
    /// projected field may belong to another entity of the table.
    pub(crate) fn compile_index_keys(
        &self,
        index: &IndexDesign,
        path: &ScenarioPath,
        table_pk: &KeyTemplate,
        is_only_entity: bool,
    ) -> Result<Option<IndexKeys>, Diagnostic> {
        let pk = if index.local {
            Some(table_pk.clone())
        } else {
            self.compile_key(&index.pk, &path.join(schema::index::PK.key))?
        };
        let sk = self.compile_key(&index.sk, &path.join(schema::index::SK.key))?;
        let Some(pk) = pk.filter(|_| sk.is_some() || index.sk.is_empty()) else {
            return Ok(None);
        };
        let conditions = self
            .population
            .resolve_conditions(&index.when, &path.join(schema::index::WHEN.key))?;
        let projected = match &index.project {
            Projection::All => None,
            Projection::Keys => Some(Vec::new()),
            Projection::Fields(names) => {
                let fields = names.iter().map(|name| {
                    self.population
                        .resolve_field(name, &path.join(schema::index::PROJECT.key))
                });
                Some(
                    fields
                        .filter(|field| is_only_entity || field.is_ok())
                        .collect::<Result<_, _>>()?,
                )
            }
        };
        Ok(Some(IndexKeys {
            pk,
            sk,
            conditions,
            projected,
        }))
    }
}

#[derive(Clone)]
pub struct IndexKeys {
    pub(crate) pk: KeyTemplate,
    pub(crate) sk: Option<KeyTemplate>,
    pub(crate) conditions: Vec<Condition>,
    pub(crate) projected: Option<Vec<FieldId>>,
}
