//! The top level of a scenario.

use crate::reader::{SectionReader, TomlNode};
use crate::schema::{assume, localized_text, root};
use crate::{
    AccessPattern, DeployedTable, Design, Diagnostic, Entity, EntitySource, MatchPattern,
    ObservedSeries, Prices, Provenance, RetryPolicy, ScenarioDocument, ScenarioPath,
};
use keyheat_messages::{Language, msg};
use keyheat_units::{Fraction, Seconds};
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq)]
pub struct Scenario {
    pub title: LocalizedText,
    pub notes: LocalizedText,
    pub inputs: ScenarioInputs,
    pub designs: Vec<Design>,
    /// The imported table definition, from `[deployed]`.
    pub deployed: Option<DeployedTable>,
    pub provenance: Option<Provenance>,
}

/// The inputs shared by all designs of a scenario.
#[derive(Clone, Debug, PartialEq)]
pub struct ScenarioInputs {
    pub start_ms: i64,
    /// The run's duration in seconds.
    pub duration: f64,
    /// The fraction by which traffic grows each month.
    pub growth: Fraction,
    /// The length of the forecast.
    pub horizon: Seconds,
    pub params: Vec<(String, i64)>,
    pub entities: Vec<Entity>,
    pub access_patterns: Vec<AccessPattern>,
    pub retry: RetryPolicy,
    pub assumptions: Assumptions,
    pub prices: Prices,
    pub observed: Arc<[ObservedSeries]>,
}

impl ScenarioInputs {
    pub fn get_relations(&self) -> crate::Relations<'_> {
        crate::Relations::new(&self.entities)
    }

    /// Whether the scenario text can be encoded in a link unmodified: no entity sets `private` or
    /// `file`.
    pub fn is_self_contained(&self) -> bool {
        self.entities
            .iter()
            .all(|entity| !entity.private && !matches!(entity.source, EntitySource::File(_)))
    }

    /// Whether any entity is `private`. Its values are excluded from shared links by default.
    pub fn has_private_data(&self) -> bool {
        self.entities.iter().any(|entity| entity.private)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct LocalizedText {
    pub en: String,
    pub ko: String,
}

impl LocalizedText {
    pub fn get(&self, language: Language) -> &str {
        if (language == Language::Korean && !self.ko.is_empty()) || self.en.is_empty() {
            &self.ko
        } else {
            &self.en
        }
    }

    pub(super) fn from_node(node: TomlNode) -> Result<Self, Diagnostic> {
        if !node.is_section() {
            return Ok(Self {
                en: node.read_text()?,
                ko: String::new(),
            });
        }
        let mut section = node.read_section()?;
        let text = Self {
            en: section.read_property(&localized_text::EN)?,
            ko: section.read_property(&localized_text::KO)?,
        };
        section.finish_section(text)
    }
}

/// Simulation parameters that AWS does not publish. `docs/model.md` documents the evidence for each
/// default. Durations are in seconds.
#[derive(Clone, Debug, PartialEq)]
pub struct Assumptions {
    pub split_after: f64,
    pub s3_split_after: f64,
    pub autoscale_delay: f64,
    pub quota: f64,
    /// A multiple of the documented limits of a partition.
    pub partition_limit: f64,
    pub page_time: Seconds,
    pub transaction_time: Seconds,
}

impl Default for Assumptions {
    fn default() -> Self {
        Self {
            split_after: assume::SPLIT_AFTER.get_default(),
            s3_split_after: assume::S3_SPLIT_AFTER.get_default(),
            autoscale_delay: assume::AUTOSCALE_DELAY.get_default(),
            quota: assume::QUOTA.get_default(),
            partition_limit: assume::PARTITION_LIMIT.get_default(),
            page_time: Seconds(assume::PAGE_TIME.get_default()),
            transaction_time: Seconds(assume::TRANSACTION_TIME.get_default()),
        }
    }
}

impl Assumptions {
    fn from_node(node: TomlNode) -> Result<Self, Diagnostic> {
        let mut section = node.read_section()?;
        let assumptions = Self {
            split_after: section.read_property(&assume::SPLIT_AFTER)?,
            s3_split_after: section.read_property(&assume::S3_SPLIT_AFTER)?,
            autoscale_delay: section.read_property(&assume::AUTOSCALE_DELAY)?,
            quota: section.read_property(&assume::QUOTA)?,
            partition_limit: section.read_property(&assume::PARTITION_LIMIT)?,
            page_time: Seconds(section.read_property(&assume::PAGE_TIME)?),
            transaction_time: Seconds(section.read_property(&assume::TRANSACTION_TIME)?),
        };
        section.finish_section(assumptions)
    }
}

fn check_format_version(node: TomlNode) -> Result<(), Diagnostic> {
    let supported = root::FORMAT.value_type;
    let version = node.read_integer(supported.min, i64::MAX)?;
    if version > supported.max {
        return Err(node.build_diagnostic(msg!(
            "format-too-new",
            format = version as f64,
            most = supported.max as f64
        )));
    }
    Ok(())
}

impl Scenario {
    pub fn from_toml(text: &str) -> Result<Self, Diagnostic> {
        ScenarioDocument::from_toml(text)?.to_scenario()
    }

    pub(crate) fn from_section(mut section: SectionReader) -> Result<Self, Diagnostic> {
        section.read_property_with(&root::FORMAT, check_format_version)?;
        let title = section
            .read_property_with(&root::TITLE, LocalizedText::from_node)?
            .unwrap_or_default();
        let notes = section
            .read_property_with(&root::NOTES, LocalizedText::from_node)?
            .unwrap_or_default();
        let start_ms = section.read_property(&root::START)?;
        let duration = section.read_property(&root::DURATION)?;
        let growth = Fraction(section.read_property(&root::GROWTH)?);
        let horizon = Seconds(section.read_property(&root::HORIZON)?);
        let params = section.read_property(&root::PARAMS)?;
        let retry = section
            .read_property_with(&root::RETRY, RetryPolicy::from_node)?
            .unwrap_or_default();
        let assumptions = section
            .read_property_with(&root::ASSUME, Assumptions::from_node)?
            .unwrap_or_default();
        let prices = Prices::from_section(&mut section)?;
        // These sections are parsed after `finish_section`, so that a misspelled section key is
        // first reported as unknown.
        let entities = section.request_key(root::ENTITY.key);
        let access_patterns = section.request_key(root::TRAFFIC.key);
        let designs = section.request_key(root::DESIGN.key);
        let deployed = section.read_property_with(&root::DEPLOYED, DeployedTable::from_node)?;
        let observed = section.read_property_with(&root::OBSERVED, ObservedSeries::read_list)?;
        let provenance = section.read_property_with(&root::PROVENANCE, Provenance::from_node)?;
        section.finish_section(())?;

        let entities =
            entities.map_or(Ok(Vec::new()), |node| node.read_entries(Entity::from_node))?;
        let entities: Vec<Entity> = entities.into_iter().map(|(_, entity)| entity).collect();
        if !root::ENTITY.value_type.is_valid_length(entities.len()) {
            return Err(Diagnostic::new(
                ScenarioPath::from_key(root::ENTITY.key),
                msg!(
                    "entities-needed",
                    count = entities.len(),
                    most = root::ENTITY.value_type.max_length
                ),
            ));
        }
        let entities = MatchPattern::assign_exclusions(entities);
        super::relation_checks::check_relations(&entities)?;
        let access_patterns = access_patterns.map_or(Ok(Vec::new()), |node| {
            node.read_named_list(
                root::TRAFFIC.value_type.max_length,
                |access_pattern| AccessPattern::from_node(access_pattern, &entities),
                |access_pattern| &access_pattern.name,
            )
        })?;
        let designs = designs.map_or(Ok(Vec::new()), |node| {
            node.read_named_list(
                root::DESIGN.value_type.max_length,
                |design| Design::from_node(design, &entities, &access_patterns),
                |design| &design.name,
            )
        })?;
        Design::validate_traffic_regions(&designs, &access_patterns, &prices.region)?;

        Ok(Self {
            title,
            notes,
            inputs: ScenarioInputs {
                start_ms,
                duration,
                growth,
                horizon,
                params,
                entities,
                access_patterns,
                retry,
                assumptions,
                prices,
                observed: observed.unwrap_or_default().into(),
            },
            designs,
            deployed,
            provenance,
        })
    }
}
