//! Displays the requests of one operation, each on its own line.

use crate::components::*;
use leptos::prelude::*;

/// Splits `text` at each semicolon that is outside a quoted key.
fn split_requests(text: &str) -> impl Iterator<Item = &str> {
    let mut is_quoted = false;
    let mut is_escaped = false;
    let is_separator = move |character: char| {
        is_quoted ^= character == '"' && !is_escaped;
        is_escaped = character == '\\' && !is_escaped;
        character == ';' && !is_quoted
    };
    text.split(is_separator).map(str::trim_start)
}

pub fn render_requests(text: &str) -> AnyView {
    render_div(
        "requests",
        split_requests(text)
            .map(|request| render_code(request.to_owned()))
            .collect(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn semicolon_in_a_key_does_not_split() {
        let requests: Vec<_> = split_requests(r#"GetItem pk = "a\"; b"; Scan"#).collect();
        assert_eq!(requests, [r#"GetItem pk = "a\"; b""#, "Scan"]);
    }
}
