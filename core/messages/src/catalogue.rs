use super::{Message, MessageArgument, formatting};
use fluent_bundle::{FluentArgs, FluentBundle, FluentResource, FluentValue};

const ENGLISH_SOURCES: &[&str] = include!(concat!(env!("OUT_DIR"), "/en.rs"));

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Language {
    #[default]
    English,
    Korean,
}

impl Language {
    /// Parses a browser or POSIX locale, such as `ko-KR` or `ko_KR.UTF-8`.
    pub fn from_tag(tag: &str) -> Self {
        if tag.split(['-', '_', '.']).next() == Some("ko") {
            Self::Korean
        } else {
            Self::English
        }
    }

    pub fn as_tag(self) -> &'static str {
        match self {
            Self::English => "en",
            Self::Korean => "ko",
        }
    }

    pub fn get_fluent_sources(self) -> &'static [&'static str] {
        match self {
            Self::English => ENGLISH_SOURCES,
            Self::Korean => include!(concat!(env!("OUT_DIR"), "/ko.rs")),
        }
    }
}

pub struct Catalogue {
    pub language: Language,
    bundle: FluentBundle<FluentResource>,
}

impl Catalogue {
    /// Returns the embedded catalogue of `language`.
    pub fn new(language: Language) -> Self {
        Self::from_sources(language, language.get_fluent_sources())
    }

    /// Returns the embedded English catalogue, without linking the other languages.
    pub fn new_english() -> Self {
        Self::from_sources(Language::English, ENGLISH_SOURCES)
    }

    pub fn from_sources(language: Language, sources: &[&str]) -> Self {
        let mut bundle = FluentBundle::new(language.as_tag().parse().into_iter().collect());
        // Unicode isolation marks would be included in keys that users copy.
        bundle.set_use_isolating(false);
        bundle.set_formatter(Some(|value, _| match value {
            FluentValue::Number(number) => Some(formatting::format_number(number.value)),
            _ => None,
        }));
        for source in sources {
            let resource =
                FluentResource::try_new(source.to_string()).unwrap_or_else(|(partial, _)| partial);
            bundle.add_resource_overriding(resource);
        }
        Self { language, bundle }
    }

    /// Formats `message` in the catalogue's language. Names and keys are enclosed in backticks.
    pub fn format_message(&self, message: &Message) -> String {
        let Some(pattern) = self
            .bundle
            .get_message(message.id.as_str())
            .and_then(|entry| entry.value())
        else {
            return message.id.as_str().to_owned();
        };
        let mut args = FluentArgs::new();
        for (name, arg) in &message.args {
            let value = match arg {
                MessageArgument::Text(text) => FluentValue::from(text.as_str()),
                MessageArgument::Number(number) => FluentValue::from(*number),
                MessageArgument::Message(inner) => FluentValue::from(self.format_message(inner)),
            };
            args.set(name.as_str(), value);
        }
        self.bundle
            .format_pattern(pattern, Some(&args), &mut Vec::new())
            .into_owned()
    }
}
