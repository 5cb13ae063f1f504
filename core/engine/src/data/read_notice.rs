//! Notices about assumptions and skipped content in a file.

use keyheat_messages::{Message, msg};

#[derive(Clone, Debug)]
pub enum ReadNotice {
    NoHeader,
    AmbiguousHeader,
    RepeatedHeader,
    UnitsRow,
    TitleRows(usize),
    CommentRows,
    FooterRow {
        line: usize,
        text: String,
    },
    ShortRows {
        line: usize,
        width: usize,
    },
    OldVersions,
    ListingNotRecursive,
    /// The payload is the name of a repeated Parquet field.
    ParquetList(String),
}

impl ReadNotice {
    /// Adds this notice to `notices`, unless they have one of its kind.
    pub(crate) fn add_to(self, notices: &mut Vec<Self>) {
        let kind = std::mem::discriminant(&self);
        if notices
            .iter()
            .all(|existing| std::mem::discriminant(existing) != kind)
        {
            notices.push(self);
        }
    }

    pub(crate) fn into_message(self) -> Message {
        match self {
            Self::NoHeader => msg!("no-header"),
            Self::AmbiguousHeader => msg!("header-ambiguous"),
            Self::RepeatedHeader => msg!("header-repeated"),
            Self::UnitsRow => msg!("units-row"),
            Self::TitleRows(count) => msg!("title-rows", n = count),
            Self::CommentRows => msg!("comment-rows"),
            Self::FooterRow { line, text } => msg!("footer-row", line = line, text = text),
            Self::ShortRows { line, width } => msg!("short-rows", line = line, width = width),
            Self::OldVersions => msg!("old-versions"),
            Self::ListingNotRecursive => msg!("listing-not-recursive"),
            Self::ParquetList(field) => msg!("parquet-lists", field = field),
        }
    }
}
