//! Formats the property tables of `docs/scenario.md`.

use super::{DeclaredSection, Definitions, PropertyMetadata};
use crate::Literal;
use crate::schema::*;

/// A line with this prefix names a section, and is followed by its table.
const MARKER_PREFIX: &str = "<!-- properties: ";

/// Replaces the table that follows each marker in `page`.
pub fn replace_property_tables(page: &str) -> String {
    let tables = [
        format_table::<root::Section>(),
        format_table::<assume::Section>(),
        format_table::<entity::Section>(),
        format_table::<field::Section>(),
        format_table::<traffic::Section>(),
        format_table::<range::Section>(),
        format_table::<step::Section>(),
        format_table::<retry::Section>(),
        format_table::<design::Section>(),
        format_table::<table::Section>(),
        format_table::<capacity::Section>(),
        format_table::<autoscale::Section>(),
        format_table::<scheduled_action::Section>(),
        format_table::<index::Section>(),
        format_table::<named_table::Section>(),
        format_table::<bucket::Section>(),
        format_table::<files::Section>(),
        format_table::<transition::Section>(),
        format_table::<observed::Section>(),
    ];
    let mut page = page.to_owned();
    for (name, table) in tables {
        let marker = format!("{MARKER_PREFIX}{name} -->\n");
        let start = page
            .find(&marker)
            .unwrap_or_else(|| panic!("docs/scenario.md has no `{marker}`"))
            + marker.len();
        let old_rows = page[start..]
            .split_inclusive('\n')
            .take_while(|line| line.starts_with('|'));
        let end = start + old_rows.map(str::len).sum::<usize>();
        page.replace_range(start..end, &table);
    }
    page
}

/// Returns the values of `discriminant` that are in `variants`, or that are not if those are fewer.
fn format_variants(discriminant: &PropertyMetadata, variants: VariantSet) -> String {
    let mut included = Vec::new();
    let mut excluded = Vec::new();
    for (index, value) in discriminant.list_variants().iter().enumerate() {
        let names = if variants.contains(index) {
            &mut included
        } else {
            &mut excluded
        };
        names.push(format!("`{}`", value.to_string().trim_matches('"')));
    }
    match excluded.len() {
        0 => "any".to_owned(),
        count if count < included.len() => format!("not {}", excluded.join(", ")),
        _ => included.join(", "),
    }
}

fn format_default_value(
    property: &PropertyMetadata,
    discriminant: Option<&PropertyMetadata>,
) -> String {
    match (&property.default, property.required_in, discriminant) {
        (Some(Literal::Text(text)), ..) => format!("`\"{text}\"`"),
        (Some(default), ..) => format!("`{}`", default.to_plain_text()),
        (None, VariantSet::NONE, _) => String::new(),
        (None, VariantSet::ALL, _) | (None, _, None) => "required".to_owned(),
        (None, variants, Some(discriminant)) => format!(
            "required if `{}` is {}",
            discriminant.key,
            format_variants(discriminant, variants)
        ),
    }
}

fn format_row(cells: impl IntoIterator<Item = Option<String>>) -> String {
    format!(
        "| {} |\n",
        cells.into_iter().flatten().collect::<Vec<_>>().join(" | ")
    )
}

/// Returns the section's name and its Markdown table.
fn format_table<S: DeclaredSection>() -> (&'static str, String) {
    let properties = S::list_properties(&mut Definitions::new());
    let discriminant = properties.iter().find(|property| property.is_discriminant);
    let header = [
        Some("key".to_owned()),
        discriminant.map(|discriminant| format!("for `{}`", discriminant.key)),
        Some("type".to_owned()),
        Some("default".to_owned()),
        Some("meaning".to_owned()),
    ];
    let separator = format!("|{}\n", "---|".repeat(header.iter().flatten().count()));
    let mut table = format_row(header) + &separator;
    for property in &properties {
        table += &format_row([
            Some(format!("`{}`", property.key)),
            discriminant.map(|discriminant| format_variants(discriminant, property.accepted_in)),
            Some(property.type_name.clone()),
            Some(format_default_value(property, discriminant)),
            Some(property.description.to_owned()),
        ]);
    }
    (S::NAME, table)
}
