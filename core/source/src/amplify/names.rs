//! The names that Amplify generates.

/// The endings of words that are their own plural.
const UNCOUNTABLE_ENDINGS: [&str; 5] = ["fish", "sheep", "deer", "nese", "pox"];
const UNCOUNTABLE_WORDS: &str = "advice agenda aircraft analytics anime audio cash chassis clothing \
    commerce energy equipment firmware fun hardware health homework information labour literature \
    machinery mail manga media music news personnel research series software staff traffic \
    transportation wealth wildlife";
/// The ending of a singular and of its plural. The first match applies.
const PLURAL_ENDINGS: [(&str, &str); 40] = [
    ("person", "people"),
    ("people", "people"),
    ("children", "children"),
    ("child", "children"),
    ("human", "humans"),
    ("man", "men"),
    ("men", "men"),
    ("quiz", "quizzes"),
    ("index", "indices"),
    ("vertex", "vertices"),
    ("matrix", "matrices"),
    ("criterion", "criteria"),
    ("criteria", "criteria"),
    ("datum", "data"),
    ("data", "data"),
    ("curriculum", "curricula"),
    ("schema", "schemata"),
    ("hero", "heroes"),
    ("ato", "atoes"),
    ("knife", "knives"),
    ("life", "lives"),
    ("leaf", "leaves"),
    ("elf", "elves"),
    ("alf", "alves"),
    ("olf", "olves"),
    ("sis", "ses"),
    ("alias", "aliases"),
    ("ous", "ous"),
    ("us", "uses"),
    ("ss", "sses"),
    ("ch", "ches"),
    ("sh", "shes"),
    ("zz", "zzes"),
    ("x", "xes"),
    ("ay", "ays"),
    ("ey", "eys"),
    ("oy", "oys"),
    ("uy", "uys"),
    ("y", "ies"),
    ("s", "s"),
];

fn convert_initial(word: &str, convert: fn(&mut str)) -> String {
    let mut word = word.to_owned();
    if let Some(initial) = word.get_mut(..1) {
        convert(initial);
    }
    word
}

pub fn uppercase_initial(word: &str) -> String {
    convert_initial(word, str::make_ascii_uppercase)
}

pub fn lowercase_initial(word: &str) -> String {
    convert_initial(word, str::make_ascii_lowercase)
}

pub fn join_camel_case(words: &[&str]) -> String {
    let joined: String = words.iter().copied().map(uppercase_initial).collect();
    lowercase_initial(&joined)
}

/// Matches the npm package `pluralize`, which Amplify uses, on common nouns.
fn pluralize_word(word: &str) -> String {
    let lowercase = word.to_ascii_lowercase();
    if UNCOUNTABLE_WORDS.split(' ').any(|other| other == lowercase)
        || UNCOUNTABLE_ENDINGS
            .iter()
            .any(|ending| lowercase.ends_with(ending))
    {
        return word.to_owned();
    }
    let mut endings = PLURAL_ENDINGS.into_iter();
    let (singular, plural) = endings
        .find(|(singular, _)| lowercase.ends_with(singular))
        .unwrap_or(("", "s"));
    // The letters that both forms share keep their case.
    let pairs = singular.bytes().zip(plural.bytes());
    let shared_length = pairs.take_while(|(left, right)| left == right).count();
    let stem = &word[..word.len() - singular.len() + shared_length];
    format!("{stem}{}", &plural[shared_length..])
}

/// Returns the default name of an index of `model` on `fields`, and of its query.
pub fn format_index_name(model: &str, fields: &[String]) -> String {
    let fields: Vec<String> = fields.iter().map(|name| uppercase_initial(name)).collect();
    let plural = lowercase_initial(&pluralize_word(model));
    format!("{plural}By{}", fields.join("And"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn default_index_names_have_the_plural_of_the_model() {
        let fields = ["ownerId".to_owned(), "createdAt".to_owned()];
        for (model, plural) in [
            ("Todo", "todos"),
            ("BlogEntry", "blogEntries"),
            ("Survey", "surveys"),
            ("SalesPerson", "salesPeople"),
            ("Address", "addresses"),
            ("OrderStatus", "orderStatuses"),
            ("Settings", "settings"),
            ("Staff", "staff"),
        ] {
            let expected = format!("{plural}ByOwnerIdAndCreatedAt");
            assert_eq!(format_index_name(model, &fields), expected);
        }
    }
}
