//! Detects what the scenario has and the definitions lack, or the reverse.

use crate::attributes::AttributeResolver;
use crate::locations::add_location;
use keyheat_import::{DeclaredEntity, SettingsCoverage, format_file_list};
use keyheat_messages::{Message, msg};
use keyheat_scenario::DefinitionFormat;

/// Returns an error if the scenario was imported from a stack or a template, and only a client
/// library declares the table now. The client's indexes would pass in place of the deployed ones.
pub fn validate_infrastructure(resolver: &AttributeResolver) -> Result<(), Message> {
    let declared = resolver.declared;
    let is_client = declared.coverage == SettingsCoverage::Keys;
    let Some(deployed) = resolver.deployed.filter(|_| is_client) else {
        return Ok(());
    };
    let address = deployed.address.as_deref().unwrap_or(&declared.name);
    let was_infrastructure = match deployed.format {
        DefinitionFormat::CloudFormation | DefinitionFormat::Terraform => true,
        // A stack determines the capacity mode. A model that did so keeps its label.
        DefinitionFormat::SourceCode => {
            let mut untranslated = deployed.settings.untranslated.iter();
            untranslated.all(|setting| setting != "BillingMode")
                && !declared.has_capacity
                && deployed
                    .address
                    .as_ref()
                    .is_some_and(|it| *it != declared.label)
        }
        _ => false,
    };
    if !was_infrastructure {
        return Ok(());
    }
    let cause = msg!(
        "check-infrastructure-missing",
        address = address,
        table = &declared.name
    );
    Err(add_location(&declared.location, cause))
}

/// Returns a notice for the entities that only the scenario has, and one for those that only source
/// code has. Returns none if source code declares no entity.
pub fn describe_unmatched_entities(resolver: &AttributeResolver) -> Vec<Message> {
    let entities = &resolver.declared.entities;
    let mut undeclared: Vec<&String> = Vec::new();
    let mut unchecked: Vec<&DeclaredEntity> = entities.iter().collect();
    for population in &resolver.populations {
        match resolver.find_source_entity(&population.sample.name) {
            Some(entity) => unchecked.retain(|other| !std::ptr::eq(*other, entity)),
            None => undeclared.push(&population.sample.name),
        }
    }
    let mut notices = Vec::new();
    if !entities.is_empty() && !undeclared.is_empty() {
        let names = format_file_list(undeclared.into_iter());
        notices.push(msg!("check-entities-undeclared", entities = names));
    }
    if !unchecked.is_empty() {
        let names = format_file_list(unchecked.into_iter().map(|entity| &entity.name));
        notices.push(msg!("check-entities-unchecked", entities = names));
    }
    notices
}
