//! Bogus values, and reading a provider's refusal of one.
//!
//! Each bogus value holds its argument's index. A refusal counts only if it quotes the value, so
//! that a list is never given to the wrong argument.

use std::collections::BTreeSet;

use cdk_plugin::messages::Diagnostic;

use super::form::Scalar;
use crate::schema::allowed::{Allowed, Numbers};

/// Bogus numbers count down from here. They are below nearly every range, and fit a 32-bit float.
const FIRST_BOGUS_NUMBER: i64 = -7_000_000;

pub fn bogus_string(argument: usize) -> String {
    format!("zq{argument}qz")
}

pub fn bogus_number(argument: usize) -> i64 {
    FIRST_BOGUS_NUMBER - argument as i64
}

/// The argument whose bogus value `text` starts with, in quotes or not.
fn bogus_value(text: &str) -> Option<usize> {
    let text = text.trim_start_matches(['"', '\'']);
    if let Some(rest) = text.strip_prefix("zq") {
        return rest.split_once("qz")?.0.parse().ok();
    }
    let digits = text.strip_prefix('-')?.split(|c: char| !c.is_ascii_digit()).next()?;
    usize::try_from(digits.parse::<i64>().ok()? + FIRST_BOGUS_NUMBER).ok()
}

/// The argument whose bogus value is the last in `text`. Earlier ones may be part of its path.
pub fn last_bogus_value(text: &str) -> Option<usize> {
    text.rmatch_indices(['z', '-']).find_map(|(start, _)| bogus_value(&text[start..]))
}

/// All that `error` says.
pub fn text(error: &Diagnostic) -> String {
    format!("{}\n{}", error.summary, error.detail)
}

/// A provider's refusal of a bogus value, with the rule that it breaks.
pub struct Refusal<'a> {
    pub argument: usize,
    pub rule: Rule<'a>,
}

pub enum Rule<'a> {
    /// A list of values in this kind of quotes.
    Quoted(char, &'a str),
    /// A list with only spaces between its values.
    Words(&'a str),
    AtLeast(&'a str),
    Between(&'a str, &'a str),
}

impl<'a> Refusal<'a> {
    /// Knows the wording of the validators in Terraform's two SDKs, and of the usual ones that AWS
    /// and Google add.
    pub fn read(text: &'a str) -> Option<Self> {
        let of = |value, rule| Some(Self { argument: bogus_value(value)?, rule });
        let list_first =
            |marks| cut(text, marks).and_then(|[list, value]| of(value, Rule::list(list)?));
        let value_first =
            |marks| cut(text, marks).and_then(|[value, list, _]| of(value, Rule::list(list)?));
        let between =
            |marks| cut(text, marks).and_then(|[min, max, got]| of(got, Rule::Between(min, max)));
        let at_least = |marks| cut(text, marks).and_then(|[min, got]| of(got, Rule::AtLeast(min)));
        list_first([" to be one of [", "], got "])
            .or_else(|| list_first([" must be one of: [", "], got: "]))
            .or_else(|| list_first([" to be one of ", ", got "]))
            .or_else(|| list_first([" must be either ", ", got "]))
            .or_else(|| value_first(["Given Value: ", "Valid Values: [", "]"]))
            .or_else(|| value_first(["Value [", "Valid values are: [", "]"]))
            .or_else(|| value_first(["Element ", " must be one of: [", "]"]))
            .or_else(|| between([" to be in the range (", " - ", "), got "]))
            .or_else(|| between([" value must be between ", " and ", ", got: "]))
            .or_else(|| at_least([" to be at least (", "), got "]))
            .or_else(|| at_least([" value must be at least ", ", got: "]))
    }
}

/// The text after each of `marks`, up to the next one.
fn cut<'a, const N: usize>(text: &'a str, marks: [&str; N]) -> Option<[&'a str; N]> {
    let mut pieces = [text.split_once(marks[0])?.1; N];
    for index in 1..N {
        (pieces[index - 1], pieces[index]) = pieces[index - 1].split_once(marks[index])?;
    }
    Some(pieces)
}

impl<'a> Rule<'a> {
    fn list(list: &'a str) -> Option<Self> {
        match list.chars().next()? {
            quote @ ('"' | '\'') => list.ends_with(quote).then_some(Self::Quoted(quote, list)),
            // With commas or brackets, it is somebody's prose.
            _ => (!list.contains([',', '[', '(', '`'])).then_some(Self::Words(list)),
        }
    }

    /// What it allows for an argument of type `scalar`. That is nothing if it cannot be read whole.
    pub fn allowed(&self, scalar: Scalar) -> Allowed {
        let numbers = |numbers| Allowed { numbers, ..Allowed::default() };
        let allowed = || match (self, scalar) {
            (_, Scalar::String) => Some(Allowed {
                strings: self.values()?.into_iter().collect(),
                ..Allowed::default()
            }),
            (Self::AtLeast(min), _) => Some(numbers(vec![Numbers::AtLeast(number(min)?)])),
            (Self::Between(min, max), _) => {
                Some(numbers(vec![Numbers::Between(number(min)?, number(max)?)]))
            }
            _ => {
                let values = self.values()?;
                let mut all = values.iter().map(|it| number(it)).collect::<Option<Vec<_>>>()?;
                let size = |number: &String| number.parse::<f64>().unwrap_or_default();
                all.sort_by(|a, b| size(a).total_cmp(&size(b)));
                Some(numbers(all.into_iter().map(Numbers::Exactly).collect()))
            }
        };
        allowed().unwrap_or_default()
    }

    fn values(&self) -> Option<Vec<String>> {
        match *self {
            // Go quotes printable text as JSON does.
            Self::Quoted('"', list) => {
                serde_json::Deserializer::from_str(list).into_iter().map(Result::ok).collect()
            }
            Self::Quoted(quote, list) => {
                Some(list.split(quote).skip(1).step_by(2).map(Into::into).collect())
            }
            Self::Words(list) => Some(list.split_whitespace().map(Into::into).collect()),
            Self::AtLeast(_) | Self::Between(..) => None,
        }
    }
}

/// `text` without the zeros that Go prints after a fraction, if it is a number.
fn number(text: &str) -> Option<String> {
    text.parse::<f64>().ok()?;
    let is_padded = text.contains('.') && !text.contains(['e', 'E']);
    Some(if is_padded { text.trim_end_matches('0').trim_end_matches('.') } else { text }.into())
}

/// The words of an unquoted list that may be only part of a value. Names such as `m5.large`,
/// `ReadOnly` or `GET` are not written with spaces, and asking about each would double the time.
pub fn doubtful_words(list: &str) -> BTreeSet<&str> {
    let words = Vec::from_iter(list.split_whitespace());
    let mut distinct = BTreeSet::from_iter(words.iter().copied());
    let is_in_capitals = distinct.len() == words.len() && !list.contains(char::is_lowercase);
    let is_joined = |word: &str| {
        let starts_word =
            |pair: &[u8]| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase();
        word.contains(['_', '-', '.', ':', '/']) || word.as_bytes().windows(2).any(starts_word)
    };
    distinct.retain(|word| !is_in_capitals && !is_joined(word));
    distinct
}

/// The path of the field that the older SDK did not validate, because of which others are set.
pub fn conflicting_field(error: &Diagnostic) -> Option<Vec<String>> {
    let (key, complaint) = error.detail.strip_prefix('"')?.split_once("\": ")?;
    let complaints = ["conflicts with ", "only one of `", "all of `"];
    complaints.iter().any(|it| complaint.starts_with(it)).then(|| path_of(key))
}

/// The path of the field that an error of the older SDK starts by naming.
pub fn named_field(text: &str) -> Option<Vec<String>> {
    let starts = ["invalid value for ", "expected \"", "expected ", "\""];
    let rest = starts.into_iter().find_map(|start| text.strip_prefix(start))?;
    rest.split([' ', '"']).next().map(path_of)
}

/// The names in a key such as `rule.0.action`.
fn path_of(key: &str) -> Vec<String> {
    key.split('.').filter(|step| step.parse::<u64>().is_err()).map(Into::into).collect()
}

/// Whether `error` is about which arguments are set, and not about a value.
pub fn is_about_presence(error: &Diagnostic) -> bool {
    error.summary.starts_with("Missing ") || error.summary == "Invalid Attribute Combination"
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(text: &str, scalar: Scalar) -> Option<serde_json::Value> {
        let Refusal { argument, rule } = Refusal::read(text)?;
        assert_eq!(argument, 7, "{text}");
        Some(rule.allowed(scalar)).filter(|allowed| !allowed.is_empty()).map(|it| json!(it))
    }

    #[test]
    fn lists_of_strings() {
        for (text, values) in [
            (r#"expected a to be one of ["b c" "\"" ""], got zq7qz"#, ["", "\"", "b c"]),
            (
                r#"a[Value("zq1qz")].b value must be one of: ["c" "b" "a"], got: "zq7qz""#,
                ["a", "b", "c"],
            ),
            ("expected a to be one of [x y z], got zq7qz", ["x", "y", "z"]),
            ("Path: a\nGiven Value: zq7qz\nValid Values: [S N B ]", ["B", "N", "S"]),
            ("expected a to be one of '', 'on', or 'off', got 'zq7qz'", ["", "off", "on"]),
        ] {
            assert_eq!(read(text, Scalar::String), Some(json!({ "strings": values })), "{text}");
        }
    }

    #[test]
    fn ranges_and_lists_of_numbers() {
        for (text, numbers) in [
            (
                "a to be in the range (-1 - 100), got -7000007",
                json!([{ "Between": ["-1", "100"] }]),
            ),
            ("a to be at least (0.500000), got -7000007.000000", json!([{ "AtLeast": "0.5" }])),
            ("a value must be at least 10.000000, got: -7000007", json!([{ "AtLeast": "10" }])),
            (
                "a to be one of [30 7], got -7000007",
                json!([{ "Exactly": "7" }, { "Exactly": "30" }]),
            ),
        ] {
            assert_eq!(read(text, Scalar::Number), Some(json!({ "numbers": numbers })), "{text}");
        }
    }

    #[test]
    fn another_rule_is_traced_by_its_text() {
        assert_eq!(last_bogus_value(r#"a[Value("zq1qz")].b is no ARN: "zq7qz""#), Some(7));
        assert_eq!(last_bogus_value("must match [a-z]{1-64}"), None);
        for text in ["invalid value for a.0.b (must be a name)", r#""a.0.b.0" is no ARN"#] {
            assert_eq!(named_field(text).unwrap(), ["a", "b"]);
        }
    }

    #[test]
    fn what_is_not_a_whole_rule_for_the_value_is_not_read() {
        for text in [
            r#"expected the second part to be one of [2, 4, ...], got "zq7qz""#,
            r#"expected a to be one of ["b"], got the default"#,
            r#"expected a to be one of ["b" or so "c"], got zq7qz"#,
            "expected length of a to be in the range (8 - 64), got zq7qz",
        ] {
            assert_eq!(read(text, Scalar::String), None, "{text}");
        }
    }
}
