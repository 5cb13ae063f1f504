//! How callers retry a throttled request.

use crate::Diagnostic;
use crate::reader::TomlNode;
use crate::schema::{Decode, RETRY_MODE, retry};
use keyheat_messages::{Message, msg};
use keyheat_units::Seconds;
use strum::{EnumString, IntoStaticStr, VariantArray, VariantNames};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr, VariantArray, VariantNames,
)]
#[strum(serialize_all = "kebab-case")]
pub enum RetryMode {
    /// The standard mode of the AWS SDKs.
    Sdk,
    Legacy,
    None,
}

impl RetryMode {
    pub const ALL: &[Self] = <Self as VariantArray>::VARIANTS;

    pub fn as_str(self) -> &'static str {
        self.into()
    }

    pub fn get_label(self) -> Message {
        match self {
            Self::Sdk => msg!("retry-mode-sdk"),
            Self::Legacy => msg!("retry-mode-legacy"),
            Self::None => msg!("retry-mode-none"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RetryPolicy {
    Mode(RetryMode),
    Custom {
        /// Includes the first attempt. `None` is the standard mode's count for the service.
        attempt_count: Option<u32>,
        base_delay: Seconds,
        max_delay: Seconds,
        has_jitter: bool,
        /// `None` if there is no retry quota.
        client_count: Option<u32>,
    },
}

impl Default for RetryPolicy {
    fn default() -> Self {
        Self::Mode(RetryMode::Sdk)
    }
}

impl RetryPolicy {
    pub(super) fn from_node(node: TomlNode) -> Result<Self, Diagnostic> {
        if !node.is_section() {
            return RETRY_MODE.decode(node).map(Self::Mode);
        }
        let mut section = node.read_section()?;
        let to_count = |count: i64| count as u32;
        let policy = Self::Custom {
            attempt_count: section.read_optional(&retry::ATTEMPTS)?.map(to_count),
            base_delay: Seconds(section.read_property(&retry::BASE)?),
            max_delay: Seconds(section.read_property(&retry::MAX)?),
            has_jitter: section.read_property(&retry::JITTER)?,
            client_count: section.read_optional(&retry::CLIENTS)?.map(to_count),
        };
        section.finish_section(policy)
    }
}
