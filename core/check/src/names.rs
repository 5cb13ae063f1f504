//! Matches table and attribute names between a scenario and a definition.

/// Splits `name` into lowercase words, at punctuation and where the case or the kind of character
/// changes: `GSI1PK` gives `gsi`, `1` and `pk`.
pub fn split_words(name: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let mut previous = ' ';
    for character in name.chars() {
        if character.is_alphanumeric() {
            let continues_word = previous.is_alphanumeric()
                && previous.is_numeric() == character.is_numeric()
                && !(previous.is_lowercase() && character.is_uppercase());
            match words.last_mut().filter(|_| continues_word) {
                Some(word) => word.extend(character.to_lowercase()),
                None => words.push(character.to_lowercase().collect()),
            }
        }
        previous = character;
    }
    words
}

/// Returns the words of `name` without `table` and without plural endings.
fn list_stems(name: &str) -> Vec<String> {
    let words = split_words(name).into_iter().filter(|word| word != "table");
    let to_singular = |word: String| match word.strip_suffix("ies") {
        Some(stem) => format!("{stem}y"),
        None => word.strip_suffix('s').unwrap_or(&word).to_owned(),
    };
    words.map(to_singular).collect()
}

/// Whether the names differ only in case, punctuation, number and the word `table`.
pub fn is_equivalent_name(left: &str, right: &str) -> bool {
    let [left, right] = [left, right].map(|name| list_stems(name).concat());
    !left.is_empty() && left == right
}

/// Whether one name is the other with more words, such as a stage: `dev-orders` and `orders`.
pub fn is_qualified_name(left: &str, right: &str) -> bool {
    let [left, right] = [left, right].map(list_stems);
    let contains = |whole: &[String], part: &[String]| {
        !part.is_empty() && whole.windows(part.len()).any(|window| window == part)
    };
    contains(&left, &right) || contains(&right, &left)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyRole {
    Partition,
    Sort,
}

/// Parses the name of an attribute that only holds a composed key, such as `GSI1PK`, `sort_key` or
/// `gsi2pk1`. Returns the text before the role, without case or punctuation, and the role.
pub fn parse_generic_attribute(name: &str) -> Option<(String, KeyRole)> {
    let mut words = split_words(name);
    let number = words.pop_if(|word| word.starts_with(char::is_numeric));
    let has_key_suffix = words.pop_if(|word| word == "key").is_some();
    let last = words.pop()?;
    let mut prefix = words.concat();
    let is_index_prefix = |text: &str| text.starts_with("gs") || text.starts_with("ls");
    // `content_hash` and `price_range` are ordinary attributes.
    let is_key = has_key_suffix || prefix.is_empty() || is_index_prefix(&prefix);
    let role = match last.as_str() {
        "pk" | "partitionkey" | "hashkey" => KeyRole::Partition,
        "sk" | "sortkey" | "rangekey" => KeyRole::Sort,
        "partition" | "hash" if is_key => KeyRole::Partition,
        "sort" | "range" if is_key => KeyRole::Sort,
        "gsipk" | "gsisk" | "lsisk" => {
            prefix += &last[..3];
            match last.ends_with("pk") {
                true => KeyRole::Partition,
                false => KeyRole::Sort,
            }
        }
        _ => return None,
    };
    // In `GSIPK1` and `PK1`, the number identifies the index, not an attribute of its key.
    if ["", "gsi", "lsi"].contains(&prefix.as_str()) {
        prefix.extend(number);
    }
    Some((prefix, role))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn generic_attributes_have_a_prefix_and_a_role() {
        for (name, prefix, role) in [
            ("PK", "", KeyRole::Partition),
            ("sortKey", "", KeyRole::Sort),
            ("GSI1PK", "gsi1", KeyRole::Partition),
            ("gs2sk", "gs2", KeyRole::Sort),
            ("GSI1-HASH", "gsi1", KeyRole::Partition),
            ("gsi3pk2", "gsi3", KeyRole::Partition),
            ("GSISK2", "gsi2", KeyRole::Sort),
            ("byCustomerPK", "bycustomer", KeyRole::Partition),
        ] {
            let expected = Some((prefix.to_owned(), role));
            assert_eq!(parse_generic_attribute(name), expected, "{name}");
        }
        for name in [
            "task",
            "risk",
            "id",
            "key",
            "content_hash",
            "price_range",
            "",
        ] {
            assert_eq!(parse_generic_attribute(name), None, "{name}");
        }
    }

    #[test]
    fn table_names_are_compared_by_words() {
        assert!(is_equivalent_name("OrdersTable", "order"));
        assert!(is_equivalent_name("deliveries", "Delivery"));
        assert!(!is_equivalent_name("Table", "table"));
        assert!(is_qualified_name("dev-orders", "Orders"));
        assert!(!is_qualified_name("preorders", "orders"));
    }
}
