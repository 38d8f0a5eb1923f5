//! Removing sensitive values from text.
//!
//! The engine hides a sensitive value in a plan, but not where a provider quotes it in an error, or
//! copies it to an attribute that is not marked. So we collect the values themselves, and search
//! everything that we hand on.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use aho_corasick::{AhoCorasick, Match};
use serde_json::Value;

pub const MASK: &str = "(sensitive)";

/// Shorter values are parts of too many ordinary words.
const SHORTEST_IN_MESSAGES: usize = 4;

/// A plan has its own marks, and must stay readable where a provider calls a value such as `prod`
/// sensitive.
const SHORTEST_IN_PLANS: usize = 8;

/// The sensitive values that one stack is known to have.
#[derive(Default)]
pub struct Secrets {
    values: BTreeSet<String>,
    /// Those that are hidden in plans however short they are.
    emphatic: BTreeSet<String>,
    searcher: OnceCell<Option<AhoCorasick>>,
}

impl Secrets {
    /// Learns every string and number in `value`.
    pub fn learn(&mut self, value: &Value) {
        match value {
            Value::String(text) => self.learn_text(text),
            Value::Number(number) => self.learn_text(&number.to_string()),
            Value::Array(items) => items.iter().for_each(|item| self.learn(item)),
            Value::Object(fields) => fields.values().for_each(|field| self.learn(field)),
            Value::Null | Value::Bool(_) => {}
        }
    }

    /// Learns a text, as it is and as messages quote it.
    pub fn learn_text(&mut self, text: &str) {
        let json = Value::from(text).to_string();
        let quoted = &json[1..json.len() - 1];
        let quoted_by_go =
            quoted.replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026");
        let long_lines =
            text.lines().map(str::trim).filter(|line| line.len() >= 2 * SHORTEST_IN_PLANS);
        for form in [text, quoted, &quoted_by_go].into_iter().chain(long_lines) {
            if form.len() >= SHORTEST_IN_MESSAGES && self.values.insert(form.to_owned()) {
                self.searcher.take();
            }
        }
    }

    /// Takes the values learned so far for ones that the user, and not merely a provider, calls
    /// secret.
    pub fn emphasize(&mut self) {
        self.emphatic.clone_from(&self.values);
    }

    /// Learns what is marked as sensitive anywhere in a plan, a state or a set of outputs, in the
    /// engine's JSON.
    pub fn learn_marked(&mut self, document: &Value) {
        const MARKS: [(&str, &str); 4] = [
            ("values", "sensitive_values"),
            ("before", "before_sensitive"),
            ("after", "after_sensitive"),
            ("value", "sensitive"),
        ];
        match document {
            Value::Array(items) => items.iter().for_each(|item| self.learn_marked(item)),
            Value::Object(fields) => {
                MARKS.iter().for_each(|(value, marks)| {
                    self.learn_where(&document[value], &document[marks])
                });
                fields.values().for_each(|field| self.learn_marked(field));
            }
            _ => {}
        }
    }

    fn learn_where(&mut self, value: &Value, marks: &Value) {
        match marks {
            Value::Bool(true) => self.learn(value),
            Value::Array(items) => {
                (0..).zip(items).for_each(|(index, marks)| self.learn_where(&value[index], marks))
            }
            Value::Object(fields) => {
                fields.iter().for_each(|(key, marks)| self.learn_where(&value[key], marks))
            }
            _ => {}
        }
    }

    /// A message without the secrets in it.
    pub fn hide(&self, text: &str) -> String {
        self.mask(text, SHORTEST_IN_MESSAGES)
    }

    /// A part of a plan without the secrets in it.
    pub fn hide_in_plan(&self, text: &str) -> String {
        self.mask(text, SHORTEST_IN_PLANS)
    }

    fn mask(&self, text: &str, shortest: usize) -> String {
        // Only gigabytes of secrets exceed the searcher's limits. Hiding everything is then the
        // safe answer.
        let Some(searcher) = self.searcher.get_or_init(|| AhoCorasick::new(&self.values).ok())
        else {
            return MASK.into();
        };
        let counts =
            |found: &Match| found.len() >= shortest || self.emphatic.contains(&text[found.range()]);
        let mut found: Vec<_> = searcher.find_overlapping_iter(text).filter(counts).collect();
        found.sort_by_key(|found| found.start());
        let (mut masked, mut copied) = (String::new(), 0);
        for found in found {
            if found.start() >= copied {
                masked.extend([&text[copied..found.start()], MASK]);
            }
            copied = copied.max(found.end());
        }
        masked + &text[copied..]
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn overlapping_and_quoted_secrets_are_hidden_whole() {
        let mut secrets = Secrets::default();
        secrets.learn(&json!(["abcdef", "defghi", "a\"b<c", "no"]));
        let hidden = secrets.hide(r#"no: abcdefghi, "a\"b<c", a\"b\u003cc"#);
        assert_eq!(hidden, r#"no: (sensitive), "(sensitive)", (sensitive)"#);
    }

    #[test]
    fn only_marked_values_are_learned() {
        let mut secrets = Secrets::default();
        let change =
            json!({"after": {"a": ["public", "private"]}, "after_sensitive": {"a": [false, true]}});
        secrets.learn_marked(
            &json!({"changes": [change], "outputs": {"o": {"value": 123456, "sensitive": true}}}),
        );
        assert_eq!(secrets.hide("public private 123456"), "public (sensitive) (sensitive)");
    }
}
