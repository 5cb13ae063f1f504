//! Determines whether text in no other recognized format is tabular data.
//!
//! Any text can be split into lines and cells, so the CSV reader alone would accept source code and
//! prose.

use super::sniff::{PeekedStream, ReadError, has_data_extension};
use super::syntax_lines::{
    count_open_brackets, count_words, is_code, is_horizontal_rule, is_markup, is_sentence,
};
use keyheat_engine::data::delimited::{Dialect, is_conventional_name, is_number_or_time};
use keyheat_engine::data::records;
use keyheat_messages::msg;

const SAMPLE_LINE_COUNT: usize = 60;
/// The maximum number of title lines, unless the table has at least as many rows as title lines.
const MAX_TITLE_LINES: usize = 10;
/// The maximum mean word count per line of a one-column file without a header. Wrapped prose has
/// about twice as many.
const MAX_WORDS_PER_VALUE: usize = 5;
const STORAGE_CLASS_PREFIXES: [&str; 5] = [
    "STANDARD",
    "GLACIER",
    "DEEP_ARCHIVE",
    "INTELLIGENT_TIERING",
    "ONEZONE_IA",
];

/// Returns the fraction of `items` that satisfy `predicate`, or 0 if `items` is empty.
fn compute_match_fraction<T>(items: &[T], predicate: impl Fn(&T) -> bool) -> f64 {
    items.iter().filter(|item| predicate(item)).count() as f64 / items.len().max(1) as f64
}

/// Returns the first `SAMPLE_LINE_COUNT` lines of `head` that contain characters other than
/// separators and whitespace.
fn list_sample_lines(head: &str) -> Vec<&str> {
    let has_content = |line: &&str| {
        line.contains(|character: char| !character.is_whitespace() && !",;|\"".contains(character))
    };
    head.split(['\n', '\r'])
        .filter(has_content)
        .take(SAMPLE_LINE_COUNT)
        .collect()
}

/// Whether `cell` is a number, a timestamp, or an identifier that contains a digit.
fn is_typed_value(cell: &str) -> bool {
    let cell = cell.trim();
    let is_identifier = cell.contains(|digit: char| digit.is_ascii_digit())
        && cell.trim_end_matches('=').chars().all(|character| {
            character.is_alphanumeric()
                || "_-#:./@+|".contains(character)
                || (character == '=' && cell.contains('/'))
        });
    is_identifier || is_number_or_time(cell)
}

fn has_file_extension(line: &str) -> bool {
    line.rsplit_once('.').is_some_and(|(_, extension)| {
        (2..=7).contains(&extension.len())
            && extension.bytes().all(|byte| byte.is_ascii_alphanumeric())
    })
}

/// Whether `line` is an object key or a file name, which may contain spaces.
fn is_path(line: &str) -> bool {
    let first_word = line.split(' ').next().unwrap_or_default();
    first_word.contains('/') || has_file_extension(line)
}

/// Whether `line` has several words and is neither a path nor a capitalized name.
fn is_phrase(line: &str) -> bool {
    let is_capitalized =
        |word: Option<&str>| word.is_some_and(|word| word.starts_with(char::is_uppercase));
    let is_name = is_capitalized(line.split_whitespace().next())
        && is_capitalized(line.split_whitespace().next_back());
    count_words(line) > 1 && !is_name && !is_path(line)
}

/// Whether two adjacent cells of `row` are a timestamp split at its milliseconds, as in
/// `10:00:00,123 INFO`.
fn has_split_timestamp(row: &[String]) -> bool {
    row.windows(2).any(|pair| {
        matches!(pair[0].as_bytes(), [.., b':', b'0'..=b'5', b'0'..=b'9'])
            && matches!(
                pair[1].as_bytes(),
                [
                    b'0'..=b'9',
                    b'0'..=b'9',
                    b'0'..=b'9',
                    b' ' | b']' | b':',
                    _,
                    ..
                ]
            )
    })
}

/// Whether `lines` are space-separated columns, which would be parsed as one column.
fn is_space_separated(lines: &[&str]) -> bool {
    let word_count = count_words(lines[0]);
    let is_numeric_column = |index: usize| {
        lines[1..].iter().all(|line| {
            line.split_whitespace()
                .nth(index)
                .is_some_and(|word| word.parse::<f64>().is_ok())
        })
    };
    let is_regular = word_count > 2
        && lines.len() > 2
        && lines.iter().all(|line| count_words(line) == word_count);
    (is_regular && (0..word_count).any(is_numeric_column))
        || compute_match_fraction(lines, |line| line.trim().contains("  ")) > 0.5
}

/// Whether each of `lines` is a single value. `is_named_as_data` is true if the file has a data
/// file extension.
fn is_value_list(lines: &[&str], is_named_as_data: bool) -> bool {
    let Some((first, body)) = lines.split_first() else {
        return true;
    };
    if !is_code(first)
        && compute_match_fraction(body, |line| {
            is_typed_value(line.trim_matches([',', ';', '"']))
        }) >= 0.9
    {
        return true;
    }
    let has_syntax = |line: &&str| is_code(line) || is_markup(line) || line.ends_with(';');
    let is_indented = |line: &&str| line.starts_with("  ") || line.starts_with('\t');
    let is_garbled = |line: &&str| {
        line.contains(|character: char| {
            (character.is_control() && character != '\0') || "`^\u{fffd}".contains(character)
        })
    };
    let syntax_fraction = compute_match_fraction(lines, |line| {
        has_syntax(line) || is_indented(line) || is_garbled(line)
    });
    if has_syntax(first) || syntax_fraction > if is_named_as_data { 0.5 } else { 0.2 } {
        return false;
    }
    let is_column_name = match is_named_as_data {
        true => count_words(first) <= 3 && !is_sentence(first) && !first.contains(':'),
        false => first
            .chars()
            .all(|character| character.is_ascii_lowercase() || character == '_'),
    };
    if is_column_name
        || is_conventional_name(first)
        || lines
            .iter()
            .all(|line| line.starts_with('"') && line.ends_with('"'))
    {
        return true;
    }
    let texts: Vec<&str> = lines
        .iter()
        .copied()
        .filter(|line| !is_path(line))
        .collect();
    let word_count: usize = texts.iter().map(|line| count_words(line)).sum();
    let is_prose = compute_match_fraction(lines, |line| is_sentence(line)) >= 0.3
        || compute_match_fraction(lines, |line| is_phrase(line)) > 0.5
        || word_count > MAX_WORDS_PER_VALUE * lines.len();
    // A path is followed by other fields, as in a list of checksums.
    let has_trailing_fields = |line: &&str| {
        count_words(line) > 2
            && count_words(line) == count_words(first)
            && !has_file_extension(line)
    };
    let is_columnar = match texts.is_empty() {
        true => lines.len() > 1 && lines.iter().all(has_trailing_fields),
        false => is_space_separated(lines),
    };
    !is_prose && !is_columnar
}

/// Whether the separators of `dialect` are sentence punctuation (commas or semicolons) in `lines`.
fn is_prose(dialect: &Dialect, lines: &[&str]) -> bool {
    let rows = dialect.sample_rows();
    let later_cells: Vec<&String> = rows
        .iter()
        .flat_map(|row| &row[1..])
        .filter(|cell| !cell.is_empty())
        .collect();
    let word_count: usize = rows.iter().flatten().map(|cell| count_words(cell)).sum();
    let cell_count: usize = rows.iter().map(Vec::len).sum();
    compute_match_fraction(&later_cells, |cell| cell.starts_with(' ')) >= 0.6
        && (2 * word_count > 5 * cell_count
            || compute_match_fraction(lines, |line| is_sentence(line)) >= 0.3)
}

/// Whether `lines` form a table of two or more columns in `dialect`.
fn is_table(dialect: &Dialect, lines: &[&str]) -> bool {
    let rows = dialect.sample_rows();
    let width = rows[0].len();
    let (titles, lines) = lines.split_at(dialect.title_count().min(lines.len()));
    let has_code_title = titles
        .iter()
        .any(|line| (is_code(line) && !line.starts_with(['#', '/'])) || line.starts_with("```"));
    if has_code_title
        || titles.len() > MAX_TITLE_LINES.max(rows.len())
        || lines.iter().take(3).any(|line| is_horizontal_rule(line))
        || compute_match_fraction(rows, |row| has_split_timestamp(row)) > 0.5
    {
        return false;
    }
    let has_uniform_width = compute_match_fraction(rows, |row| row.len() == width) >= 0.75;
    let is_typed_column = |index: usize| {
        let cells = rows[1..]
            .iter()
            .filter(|row| row.len() > 1)
            .filter_map(|row| row.get(index));
        let cells: Vec<&String> = cells.filter(|cell| !cell.trim().is_empty()).collect();
        2 * cells.len() >= rows.len() - 1
            && compute_match_fraction(&cells, |cell| is_typed_value(cell)) >= 0.8
    };
    let has_typed_column = (0..width).any(is_typed_column);
    if !has_typed_column && is_prose(dialect, lines) {
        return false;
    }
    // In source code, a pair of brackets spans the commas between its arguments.
    let splits_brackets = |row: &Vec<String>| {
        row.iter().any(|cell| count_open_brackets(cell) != 0)
            && count_open_brackets(&row.concat()) == 0
    };
    let has_syntax = |line: &&str| is_code(line) || (is_markup(line) && !line.starts_with('#'));
    let is_column_name =
        |cell: &String| count_open_brackets(cell) == 0 && !cell.contains(['{', '=', '`']);
    let starts_with_values =
        dialect.has_ambiguous_header() && rows[0].iter().any(|cell| is_number_or_time(cell));
    let has_header =
        dialect.has_header() && !starts_with_values && rows[0].iter().all(is_column_name);
    // If a column has typed values, the header is not checked for code, since a name such as
    // `import date` is not a statement.
    let checked_lines = lines
        .get(usize::from(has_header && has_typed_column)..)
        .unwrap_or_default();
    let has_little_syntax = compute_match_fraction(checked_lines, has_syntax)
        .max(compute_match_fraction(rows, splits_brackets))
        < 0.3;
    match has_header && lines.first().is_none_or(|line| !has_syntax(line)) {
        true => {
            (has_uniform_width && (has_typed_column || has_little_syntax || !dialect.is_padded()))
                || has_little_syntax
        }
        false => has_uniform_width && has_little_syntax,
    }
}

/// Whether `lines` are rows of an S3 Inventory data file: a bucket name, a key and optional fields,
/// with no header.
fn is_inventory(dialect: &Dialect, lines: &[&str]) -> bool {
    let rows = dialect.sample_rows();
    let bucket = &rows[0][0];
    let is_bucket_name = (3..=63).contains(&bucket.len())
        && bucket.bytes().all(|byte| {
            byte.is_ascii_lowercase() || byte.is_ascii_digit() || b".-".contains(&byte)
        });
    let is_class = |cell: &String| {
        STORAGE_CLASS_PREFIXES
            .iter()
            .any(|prefix| cell.starts_with(prefix))
    };
    let is_time =
        |cell: &String| cell.len() == 24 && cell.ends_with('Z') && is_number_or_time(cell);
    let is_quoted = lines.iter().all(|line| line.starts_with('"'));
    let is_object = |row: &Vec<String>| {
        let has_time = row[2..].iter().any(is_time);
        let has_class = row[2..].iter().any(is_class);
        match is_quoted {
            true => has_time || has_class || row[1].contains(['/', '.']),
            false => has_time && (has_class || row[1].contains('/')),
        }
    };
    is_bucket_name
        && rows.iter().all(|row| row.len() > 1 && row[0] == *bucket)
        && compute_match_fraction(rows, is_object) > 0.5
}

fn create_unrecognized_text_error(lines: &[&str]) -> ReadError {
    let is_program = compute_match_fraction(lines, |line| is_code(line)) >= 0.25;
    ReadError::Unrecognized(if is_program {
        msg!("file-is-program")
    } else {
        msg!("text-not-rows")
    })
}

/// Whether a blank line separates a multi-word first line from the rest, as after a title or a
/// greeting.
fn starts_with_heading(head: &str) -> bool {
    let is_blank = |line: &str| line.trim_matches([' ', '"', '\r']).is_empty();
    let lines: Vec<&str> = head.trim_start().lines().take(SAMPLE_LINE_COUNT).collect();
    let is_double_spaced =
        lines.iter().skip(1).step_by(2).all(|line| is_blank(line)) && lines.len() > 3;
    matches!(lines[..], [first, second, _, ..] if count_words(first) > 1 && is_blank(second) && !is_double_spaced)
}

/// Fails unless `text` has one value or object key on each line, after `title_count` comment lines.
pub fn validate_value_list(
    file_name: &str,
    text: &PeekedStream,
    title_count: usize,
) -> Result<(), ReadError> {
    let head = records::get_utf8_prefix(&text.head);
    let lines = list_sample_lines(head);
    let is_named_as_data = has_data_extension(file_name);
    // Without a data file extension, a line that starts with `#` may be a Markdown heading instead
    // of a comment.
    let comment_count = lines
        .iter()
        .take(title_count)
        .take_while(|line| line.starts_with("sep=") || (is_named_as_data && line.starts_with('#')))
        .count();
    let has_heading = starts_with_heading(head)
        && lines
            .first()
            .is_some_and(|line| !is_path(line) && !is_number_or_time(line));
    if !has_heading && is_value_list(&lines[comment_count..], is_named_as_data) {
        Ok(())
    } else {
        Err(create_unrecognized_text_error(&lines))
    }
}

/// Returns the dialect of the delimited `text`, or an error if `text` is not tabular.
pub fn detect_dialect(file_name: &str, text: &PeekedStream) -> Result<Dialect, ReadError> {
    let lines = list_sample_lines(records::get_utf8_prefix(&text.head));
    if text.head.starts_with(b"version https://git-lfs.") {
        return Err(ReadError::Unrecognized(msg!("file-is-lfs-pointer")));
    }
    let dialect =
        Dialect::from_head(&text.head, text.is_complete, None).map_err(ReadError::Unrecognized)?;
    let rows = dialect.sample_rows();
    let has_values = |index: &usize| {
        rows.iter()
            .any(|row| row.get(*index).is_some_and(|cell| !cell.trim().is_empty()))
    };
    if (0..rows[0].len()).filter(has_values).count() < 2 {
        validate_value_list(file_name, text, dialect.title_count())?;
    } else if is_inventory(&dialect, &lines) {
        return Err(msg!("inventory-needs-manifest").into());
    } else if !is_table(&dialect, &lines) {
        return Err(create_unrecognized_text_error(&lines));
    }
    Ok(dialect)
}
