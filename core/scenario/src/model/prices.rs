use crate::Diagnostic;
use crate::reader::{SectionReader, TomlNode};
use crate::schema::{SEOUL_ALIAS, root};
use keyheat_aws::{PRICES_AS_OF, PriceKey, Region};
use keyheat_messages::msg;

/// Prices in US dollars for one Region: AWS list prices, with the scenario's `[prices]` overrides
/// applied.
#[derive(Clone, Debug, PartialEq)]
pub struct Prices {
    pub region: String,
    pub as_of: String,
    /// The name and price of each key, in the order of `PriceKey::ALL`.
    pub list: Vec<(String, f64)>,
}

impl Prices {
    pub const REGIONS: &[&str] = <Region as strum::VariantNames>::VARIANTS;

    pub fn get_price(&self, key: PriceKey) -> f64 {
        self.list[key as usize].1
    }

    /// Returns the price of `key`, or 0 if `key` is `None` because the charge does not apply to the
    /// storage class.
    pub fn get_optional_price(&self, key: Option<PriceKey>) -> f64 {
        key.map_or(0.0, |key| self.get_price(key))
    }

    /// Whether the price table has prices for `region`.
    pub fn has_published_prices(region: &str) -> bool {
        Self::REGIONS.contains(&region)
    }

    /// Returns the list prices for `region`, or those of the default Region if `region` is not in
    /// the price table.
    pub fn load_published_prices(region: &str) -> Self {
        let priced_region: Region = region.parse().unwrap_or_default();
        let get_entry = |key: &PriceKey| {
            (
                key.as_str().to_owned(),
                key.get_published_price(priced_region),
            )
        };
        Self {
            region: region.to_owned(),
            as_of: PRICES_AS_OF.to_owned(),
            list: PriceKey::ALL.iter().map(get_entry).collect(),
        }
    }

    /// Returns the price of `key` in `region`. An override in `[prices]` applies to every Region.
    pub fn get_regional_price(&self, key: PriceKey, region: &str) -> f64 {
        let get_published_price =
            |region: &str| key.get_published_price(region.parse().unwrap_or_default());
        match self.get_price(key) {
            price if price == get_published_price(&self.region) => get_published_price(region),
            overridden_price => overridden_price,
        }
    }

    /// Reads a Region code, such as `eu-west-1`.
    pub(crate) fn read_region_code(node: TomlNode) -> Result<String, Diagnostic> {
        match node.clone().read_text()?.to_ascii_lowercase() {
            code if code == SEOUL_ALIAS => Ok(Region::Seoul.as_str().to_owned()),
            code if Region::is_valid_code(&code) => Ok(code),
            _ => Err(node.build_type_diagnostic(msg!("a-region-code"))),
        }
    }

    pub(super) fn from_section(section: &mut SectionReader) -> Result<Self, Diagnostic> {
        let region = section.read_property_with(&root::REGION, Self::read_region_code)?;
        let mut prices =
            Self::load_published_prices(region.as_deref().unwrap_or(Region::default().as_str()));
        for (name, price) in section.read_property(&root::PRICES)? {
            let Some(key) = PriceKey::ALL.iter().find(|key| key.as_str() == name) else {
                let names = PriceKey::ALL.iter().map(|key| key.as_str());
                return Err(Diagnostic::new(
                    section.path.join(root::PRICES.key).join(&name),
                    msg!("unknown-price", name = &name).with_suggestion(&name, names),
                ));
            };
            prices.list[*key as usize].1 = price;
        }
        Ok(prices)
    }
}
