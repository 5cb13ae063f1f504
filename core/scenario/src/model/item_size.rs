//! An entity's declared `size`.

use crate::Diagnostic;
use crate::reader::TomlNode;
use crate::schema::{Decode, ITEM_BYTES, size_range};
use keyheat_messages::{formatting, msg};
use keyheat_units::Bytes;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ItemSize {
    Fixed(Bytes),
    Uniform { min: Bytes, max: Bytes },
    LogNormal { p50: Bytes, p99: Bytes },
}

impl ItemSize {
    pub(super) fn from_node(node: TomlNode) -> Result<Self, Diagnostic> {
        if !node.is_section() {
            return Ok(Self::Fixed(Bytes(ITEM_BYTES.decode(node)?)));
        }
        let mut section = node.read_section()?;
        let min = section.read_optional(&size_range::MIN)?.map(Bytes);
        let max = section.read_optional(&size_range::MAX)?.map(Bytes);
        let p50 = section.read_optional(&size_range::P50)?.map(Bytes);
        let p99 = section.read_optional(&size_range::P99)?.map(Bytes);
        section.finish_section(())?;
        let (size, (lower_key, lower), (upper_key, upper)) = match (min, max, p50, p99) {
            (Some(min), Some(max), None, None) => (
                Self::Uniform { min, max },
                (size_range::MIN.key, min),
                (size_range::MAX.key, max),
            ),
            (None, None, Some(p50), Some(p99)) => (
                Self::LogNormal { p50, p99 },
                (size_range::P50.key, p50),
                (size_range::P99.key, p99),
            ),
            _ => return Err(node.build_diagnostic(msg!("size-range-incomplete"))),
        };
        if upper < lower {
            return Err(Diagnostic::new(
                node.path().join(upper_key),
                msg!(
                    "size-range-reversed",
                    upper_key = upper_key,
                    upper = formatting::format_bytes(upper.0),
                    lower_key = lower_key,
                    lower = formatting::format_bytes(lower.0)
                ),
            ));
        }
        Ok(if upper == lower {
            Self::Fixed(lower)
        } else {
            size
        })
    }
}
