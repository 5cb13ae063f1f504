//! The columns of a sheet of access patterns, and the words that name them in English and Korean.

use keyheat_scenario::schema::traffic;
use keyheat_scenario::{InputFormat, OperationKind};

/// The access pattern property that a column holds.
pub struct Column {
    pub key: &'static str,
    /// `None` for a yes/no column.
    pub format: Option<InputFormat>,
    /// Normalized headings other than `key`, separated by spaces.
    aliases: &'static str,
}

const fn declare_column(
    key: &'static str,
    format: Option<InputFormat>,
    aliases: &'static str,
) -> Column {
    Column {
        key,
        format,
        aliases,
    }
}

const TEXT: Option<InputFormat> = Some(InputFormat::Text);
const LIST: Option<InputFormat> = Some(InputFormat::List);
const NUMBER: Option<InputFormat> = Some(InputFormat::Number);
const PERCENT: Option<InputFormat> = Some(InputFormat::Percent);

/// In the order in which the properties are written.
#[rustfmt::skip]
pub static COLUMNS: [Column; 18] = [
    declare_column(traffic::NAME.key, TEXT, "accesspattern accesspatterns accesspatternname pattern patternname usecase 이름 액세스패턴 액세스패턴이름 접근패턴 패턴 패턴명"),
    declare_column(traffic::OP.key, TEXT, "operation operationtype type action readwrite rw api 작업 작업유형 연산 유형 종류 읽기쓰기"),
    declare_column(traffic::ENTITY.key, LIST, "entities entitytype itemtype 엔터티 엔티티"),
    declare_column(traffic::BY.key, LIST, "key keys lookup lookupby lookupkey parameters 키 조회키 조회기준 기준"),
    declare_column(traffic::WHERE.key, Some(InputFormat::Pairs), "filter filters condition 조건 필터"),
    declare_column(traffic::SET.key, Some(InputFormat::ListOrPairs), "changes updates 변경 변경속성"),
    declare_column(traffic::SELECT.key, LIST, "attributes projection returns 속성 반환속성 프로젝션"),
    declare_column(traffic::READ_ORDER.key, TEXT, "orderby sort sortby sortorder 정렬 정렬기준 순서"),
    declare_column(traffic::LIMIT.key, NUMBER, "pagesize 제한 최대항목수 개수"),
    declare_column(traffic::WITHIN.key, TEXT, "window timewindow 기간"),
    declare_column(traffic::AGE.key, TEXT, ""),
    declare_column(traffic::ZIPF.key, NUMBER, "skew 쏠림"),
    declare_column(traffic::BATCH.key, NUMBER, "batchsize 배치 배치크기"),
    declare_column(traffic::MISS.key, PERCENT, "missrate missratio 미스 미스비율"),
    declare_column(traffic::CACHE.key, PERCENT, "cachehits cachehitratio cachehitrate 캐시 캐시적중률"),
    declare_column(traffic::CONSISTENT.key, None, "consistency consistentread stronglyconsistent 일관성 강력한일관성"),
    declare_column(traffic::TRANSACTION.key, None, "transactional 트랜잭션"),
    declare_column(traffic::RATE.key, Some(InputFormat::Rate), "rps tps qps ops requests calls frequency throughput peak peakrate peakrps peaktps 요청량 요청수 요청 빈도 처리량"),
];

#[rustfmt::skip]
const OPERATIONS: [(OperationKind, &str); 5] = [
    (OperationKind::Read, "r get getitem batchgetitem query scan list select 읽기 조회 쿼리"),
    (OperationKind::Insert, "w write put putitem create add 쓰기 삽입 생성 추가"),
    (OperationKind::Update, "updateitem modify 업데이트 수정 갱신"),
    (OperationKind::Delete, "deleteitem remove 삭제"),
    (OperationKind::Athena, "athenaquery athena쿼리"),
];

/// The period of a rate column as a suffix of `InputFormat::Rate`, and the words that name it.
#[rustfmt::skip]
const PERIODS: [(&str, &str); 4] = [
    ("/s", "s sec second persec persecond 초 초당"),
    ("/m", "m min minute permin perminute 분 분당"),
    ("/h", "h hr hour perhour hourly 시간 시간당"),
    ("/d", "d day perday daily 일 하루 일일 일당"),
];

/// Returns the letters and digits of `text` in lower case.
pub fn normalize_word(text: &str) -> String {
    text.to_lowercase()
        .replace(|character: char| !character.is_alphanumeric(), "")
}

fn contains_word(words: &str, word: &str) -> bool {
    !word.is_empty() && words.split(' ').any(|candidate| candidate == word)
}

fn find_column(word: &str) -> Option<&'static Column> {
    COLUMNS
        .iter()
        .find(|column| column.key == word || contains_word(column.aliases, word))
}

/// Returns the column that `heading` names, with the period in a heading such as `Requests per
/// hour`.
pub fn parse_heading(heading: &str) -> Option<(&'static Column, &'static str)> {
    let word = normalize_word(heading);
    if let Some(column) = find_column(&word) {
        return Some((column, ""));
    }
    let is_rate =
        |word: &str| find_column(word).is_some_and(|column| column.key == traffic::RATE.key);
    // A comment in parentheses may follow any heading.
    let (name, comment) = heading.split_once('(').unwrap_or((heading, ""));
    for (suffix, words) in PERIODS {
        for period in words.split(' ') {
            let remainder = word.strip_suffix(period).or(word.strip_prefix(period));
            if remainder.is_some_and(is_rate)
                || (remainder == Some("") && period.starts_with("per"))
            {
                return Some((find_column(traffic::RATE.key)?, suffix));
            }
        }
    }
    // The comment on a rate may be a unit that is not one of `PERIODS`.
    let name = normalize_word(name);
    let column =
        find_column(&name).filter(|_| !is_rate(&name) || is_rate(&normalize_word(comment)))?;
    Some((column, ""))
}

pub fn parse_operation(cell: &str) -> Option<OperationKind> {
    let word = normalize_word(cell);
    let alias = OPERATIONS
        .iter()
        .find(|(_, aliases)| contains_word(aliases, &word));
    word.parse().ok().or(alias.map(|(operation, _)| *operation))
}

pub fn parse_flag(cell: &str) -> Option<bool> {
    let word = normalize_word(cell);
    match contains_word("true yes y 1 strong 예 네 참 강력", &word) {
        true => Some(true),
        false => {
            contains_word("false no n 0 eventual 아니요 아니오 거짓 최종", &word).then_some(false)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn heading_names_the_column_and_the_period() {
        for (heading, expected) in [
            (" Access Pattern ", Some(("name", ""))),
            ("ORDER_BY", Some(("order", ""))),
            ("Limit (items)", Some(("limit", ""))),
            ("Requests / s", Some(("rate", "/s"))),
            ("Rate (per hour)", Some(("rate", "/h"))),
            ("분당 요청 수", Some(("rate", "/m"))),
            ("Rate (RPS)", Some(("rate", ""))),
            ("Rate (per month)", None),
            ("Notes", None),
        ] {
            let actual = parse_heading(heading).map(|(column, period)| (column.key, period));
            assert_eq!(actual, expected, "{heading}");
        }
    }
}
