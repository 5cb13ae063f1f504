//! Gallery and study content, fetched on demand. `docs/content.md` describes the files.

use crate::browser;
use crate::components::*;
use crate::localization::{
    format_message_id, get_language, render_message, render_paragraphs, render_rich_text,
};
use keyheat_messages::{Language, Message, message_id};
use keyheat_scenario::Literal;
use keyheat_workbench::study::ChallengeGoal;
use leptos::prelude::*;
use leptos::task::spawn_local;
use serde::Deserialize;
use serde_json::Value;

/// Localized text: `{ "en": …, "ko": … }`, or one string for both languages.
#[derive(Clone, PartialEq, Deserialize)]
pub struct ContentText(Value);

impl ContentText {
    pub fn to_localized_string(&self) -> String {
        let language: Language = get_language();
        self.0
            .get(language.as_tag())
            .unwrap_or(&self.0)
            .as_str()
            .unwrap_or_default()
            .to_owned()
    }

    pub fn render_inline_text(&self) -> AnyView {
        render_rich_text(&self.to_localized_string())
    }

    pub fn render_text_blocks(&self) -> AnyView {
        render_paragraphs(&self.to_localized_string())
    }
}

/// Converts a string, number, boolean or list in a content file to a scenario value.
pub fn convert_to_literal(value: &Value) -> Literal {
    match value {
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => Literal::List(items.iter().map(convert_to_literal).collect()),
        scalar => Literal::from_input(&scalar.to_string()),
    }
}

#[derive(Clone, Deserialize)]
pub struct GalleryCard {
    pub id: String,
    pub topic: String,
    pub question: ContentText,
}

#[derive(Clone, Deserialize)]
pub struct Lesson {
    pub id: String,
    pub task: String,
    pub title: ContentText,
    pub scenario: String,
    pub findings: Vec<String>,
    pub intro: ContentText,
    pub prediction: Prediction,
    pub controls: Vec<LessonControl>,
    pub explanation: ContentText,
    pub takeaway: ContentText,
}

#[derive(Clone, Deserialize)]
pub struct Prediction {
    pub question: ContentText,
    pub options: Vec<ContentText>,
    pub answer: usize,
}

#[derive(Clone, Deserialize)]
pub struct LessonControl {
    pub label: ContentText,
    pub path: String,
    pub options: Vec<ControlOption>,
}

#[derive(Clone, Deserialize)]
pub struct ControlOption {
    pub label: ContentText,
    pub value: Value,
}

#[derive(Clone, Deserialize)]
pub struct Challenge {
    pub id: String,
    pub task: String,
    pub title: ContentText,
    pub scenario: String,
    pub brief: ContentText,
    pub goal: ChallengeGoal,
    pub hints: Vec<ContentText>,
    pub solution: String,
}

#[derive(Clone, Deserialize)]
pub struct ExamQuestion {
    pub id: String,
    pub task: String,
    pub topic: Topic,
    pub stem: ContentText,
    pub options: Vec<AnswerOption>,
    pub scenario: String,
    /// The name of the design that the question is about.
    pub design: String,
    /// The values to change in `scenario`, by dotted path.
    #[serde(default)]
    pub set: Value,
    /// The name of the result tab to open.
    pub tab: String,
    /// The description of the relevant results.
    pub look: ContentText,
}

#[derive(Clone, Deserialize)]
pub struct AnswerOption {
    pub text: ContentText,
    pub why: ContentText,
    pub correct: bool,
}

#[derive(Clone, Deserialize)]
pub struct Claim {
    pub id: String,
    pub topic: String,
    pub claim: ContentText,
    pub verdict: ClaimVerdict,
    pub today: ContentText,
    pub exam: Option<ContentText>,
    pub scenario: String,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Topic {
    Keys,
    Capacity,
    Indexes,
    S3,
    Athena,
    Cost,
}

impl Topic {
    pub const ALL: [Self; 6] = [
        Self::Keys,
        Self::Capacity,
        Self::Indexes,
        Self::S3,
        Self::Athena,
        Self::Cost,
    ];

    pub fn format_label(self) -> String {
        format_message_id(match self {
            Self::Keys => message_id!("topic-keys"),
            Self::Capacity => message_id!("topic-capacity"),
            Self::Indexes => message_id!("topic-indexes"),
            Self::S3 => message_id!("topic-s3"),
            Self::Athena => message_id!("topic-athena"),
            Self::Cost => message_id!("topic-cost"),
        })
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ClaimVerdict {
    Right,
    Wrong,
    Outdated,
    Incomplete,
    Depends,
}

impl ClaimVerdict {
    pub fn format_label(self) -> String {
        format_message_id(match self {
            Self::Right => message_id!("claim-right"),
            Self::Wrong => message_id!("claim-wrong"),
            Self::Outdated => message_id!("claim-outdated"),
            Self::Incomplete => message_id!("claim-incomplete"),
            Self::Depends => message_id!("claim-depends"),
        })
    }
}

type FileRenderer = dyn Fn(&str) -> Result<AnyView, Message> + Send + Sync;

fn render_boxed_file(path: String, render_content: Box<FileRenderer>) -> AnyView {
    let file = RwSignal::new(None::<Result<String, Message>>);
    spawn_local(async move { drop(file.try_set(Some(browser::fetch_text(&path).await))) });
    render_dynamic(
        move || match file.get().map(|file| untrack(|| render_content(&file?))) {
            None => render_paragraph("about working", render_text(t!("working"))),
            Some(result) => {
                result.unwrap_or_else(|cause| render_paragraph("problem", render_message(&cause)))
            }
        },
    )
}

/// Fetches the static file at `path` and passes its text to `render_content`. Renders a loading
/// message while the request is pending.
pub fn render_fetched_file(
    path: &str,
    render_content: impl Fn(&str) -> Result<AnyView, Message> + Send + Sync + 'static,
) -> AnyView {
    render_boxed_file(path.to_owned(), Box::new(render_content))
}

fn render_json_list<T: serde::de::DeserializeOwned>(
    path: &'static str,
    render_content: impl Fn(Vec<T>) -> AnyView + Send + Sync + 'static,
) -> AnyView {
    let to_message = move |error: serde_json::Error| {
        keyheat_messages::msg!("in-file", file = path, cause = error.to_string())
    };
    render_fetched_file(path, move |json| {
        serde_json::from_str(json)
            .map(&render_content)
            .map_err(to_message)
    })
}

macro_rules! define_list_renderers {
    ($($name:ident: $kind:ty = $path:literal;)*) => {
        $(pub fn $name(view: impl Fn(Vec<$kind>) -> AnyView + Send + Sync + 'static) -> AnyView {
            render_json_list($path, view)
        })*
    };
}

define_list_renderers! {
    render_with_cards: GalleryCard = "scenarios/index.json";
    render_with_lessons: Lesson = "study/lessons.json";
    render_with_challenges: Challenge = "study/challenges.json";
    render_with_questions: ExamQuestion = "study/questions.json";
    render_with_claims: Claim = "study/claims.json";
}
