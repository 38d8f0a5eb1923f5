//! The values of the secrets, and finding them in text.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use cdk_project::json::entries;
use cdk_project::state::Backend;
use serde_json::Value;

use super::spellings;

/// What is shown in the place of a secret.
pub const MASK: &str = "(sensitive)";

/// A shorter value is a part of too many words, so it is hidden only where it is a whole word.
pub(super) const SHORTEST_INSIDE_WORDS: usize = 4;

/// A plan must stay readable where a provider calls a value such as `prod` sensitive. So a shorter
/// value is hidden there only by its marks, unless it is a variable's.
pub(super) const SHORTEST_IN_PLANS: usize = 8;

/// Tools wrap Base64, so a message is also searched for pieces of this length.
const BASE64_PIECE: usize = 24;

/// A set of secrets.
#[derive(Clone, Default)]
pub struct Secrets {
    /// Each secret, and whether plans are searched for it.
    values: BTreeMap<String, bool>,
    /// Texts that are no secret, whatever marks them.
    public: BTreeSet<String>,
    searcher: OnceLock<Searcher>,
}

#[derive(Clone)]
struct Searcher {
    /// `None` if there are gigabytes of secrets, which is more than it can take.
    automaton: Option<AhoCorasick>,
    spellings: Vec<Spelling>,
}

/// How to treat one text that is searched for.
#[derive(Clone, Copy, Default)]
struct Spelling {
    is_for_plans: bool,
    /// Whether the letters around it hold bits of the secret too.
    is_base64: bool,
}

impl Secrets {
    /// A set that never takes one of `names` for a secret. Advice has to spell them out.
    pub fn with_public(names: impl IntoIterator<Item = String>) -> Self {
        Self { public: names.into_iter().collect(), ..Self::default() }
    }

    /// Learns a value that is marked as sensitive. A mark on a collection also covers flags and
    /// small numbers that say nothing alone, so its shortest parts are left out.
    pub fn learn(&mut self, value: &Value) {
        let is_alone = !value.is_array() && !value.is_object();
        for_each_leaf(value, &mut |leaf| {
            let text = text_of(leaf);
            if is_alone || !leaf.is_boolean() && text.len() >= SHORTEST_INSIDE_WORDS {
                self.learn_text(&text);
            }
        });
    }

    /// Learns a value that the user, and not merely a provider, calls secret.
    pub fn learn_declared(&mut self, value: &Value) {
        self.learn(value);
        for_each_leaf(value, &mut |leaf| {
            let text = text_of(leaf);
            if !leaf.is_boolean() {
                self.add(&text, text.len() >= SHORTEST_INSIDE_WORDS);
            }
        });
    }

    /// Learns the settings of `backend` that hold a credential.
    pub fn learn_credentials(&mut self, backend: &Backend) {
        let bare = backend.without_credentials().settings;
        let settings = backend.settings.iter();
        for (_, value) in settings.filter(|(name, value)| bare.get(*name) != Some(value)) {
            self.learn(value);
        }
    }

    /// Learns the passphrases with which a configuration has OpenTofu encrypt its states.
    pub fn learn_passphrases(&mut self, config: &Value) {
        let kinds = entries(&config["terraform"]["encryption"]["key_provider"]);
        for (_, body) in kinds.flat_map(|(_, providers)| entries(providers)) {
            self.learn(&body["passphrase"]);
        }
    }

    /// Learns one secret.
    pub fn learn_text(&mut self, text: &str) {
        self.add(text, text.len() >= SHORTEST_IN_PLANS);
    }

    fn add(&mut self, text: &str, is_for_plans: bool) {
        let is_new = self.values.get(text).is_none_or(|known| is_for_plans && !known);
        if is_new && !text.trim().is_empty() && !self.public.contains(text) {
            self.values.insert(text.to_owned(), is_for_plans);
            self.searcher.take();
        }
    }

    /// Learns what is marked as sensitive anywhere in a plan, a state or a set of outputs, as
    /// `show -json` and `output -json` print them.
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
                for (value, marks) in MARKS {
                    for_each_marked(&document[value], &document[marks], &mut |it| self.learn(it));
                }
                fields.values().for_each(|field| self.learn_marked(field));
            }
            _ => {}
        }
    }

    /// A message of the engine, a provider or a provisioner, without the secrets in it.
    pub fn hide(&self, text: &str) -> String {
        self.mask(text, |_| true)
    }

    /// A part of a plan, or a message of our own, without the secrets in it.
    pub fn hide_in_plan(&self, text: &str) -> String {
        self.mask(text, |spelling| spelling.is_for_plans)
    }

    /// An address or a construct path without the secrets in its keys. The rest is the program's.
    pub fn hide_in_keys(&self, address: &str) -> String {
        let (block, keys) = address.split_at(address.find('[').unwrap_or(address.len()));
        format!("{block}{}", self.hide_in_plan(keys))
    }

    fn mask(&self, text: &str, counts: impl Fn(Spelling) -> bool) -> String {
        if self.values.is_empty() || text.is_empty() {
            return text.to_owned();
        }
        let searcher = self.searcher.get_or_init(|| Searcher::new(&self.values));
        let Some(automaton) = &searcher.automaton else { return MASK.into() };
        let mut places = Vec::new();
        for found in automaton.find_overlapping_iter(text) {
            let (spelling, place) = (searcher.spellings[found.pattern()], found.range());
            let stands_out = place.len() >= SHORTEST_INSIDE_WORDS || is_word(text, &place);
            if counts(spelling) && stands_out {
                places.push((place, spelling.is_base64));
            }
        }
        // Text may pass twice, and what was hidden the first time stays as it is.
        places.extend(text.match_indices(MASK).map(|(at, _)| (at..at + MASK.len(), false)));
        places.sort_by_key(|(place, _)| place.start);

        let (mut masked, mut copied) = (String::new(), 0);
        for (place, is_base64) in places {
            if place.start >= copied {
                let mut before = &text[copied..place.start];
                if is_base64 {
                    before = before.trim_end_matches(spellings::is_base64_letter);
                }
                masked.extend([before, MASK]);
            }
            if is_base64 && place.end > copied {
                let rest = text[place.end..].trim_start_matches(spellings::is_base64_letter);
                copied = text.len() - rest.trim_start_matches('=').len();
            }
            copied = copied.max(place.end);
        }
        masked + &text[copied..]
    }
}

impl Searcher {
    fn new(secrets: &BTreeMap<String, bool>) -> Self {
        let mut all = BTreeMap::<String, Spelling>::new();
        let mut add = |text: String, is_for_plans: bool, is_base64: bool| {
            let spelling = all.entry(text).or_default();
            spelling.is_for_plans |= is_for_plans;
            spelling.is_base64 |= is_base64;
        };
        for (secret, &is_for_plans) in secrets {
            for text in spellings::escaped(secret) {
                add(text, is_for_plans, false);
            }
            // A log has one line in each message.
            for line in secret.lines().map(str::trim) {
                if line.len() >= SHORTEST_INSIDE_WORDS {
                    add(line.into(), line.len() >= 2 * SHORTEST_IN_PLANS, false);
                }
            }
            for text in spellings::whole_base64(secret) {
                add(text, is_for_plans, false);
            }
            for text in spellings::inner_base64(secret) {
                if text.len() > 2 * BASE64_PIECE {
                    let last = text.len() - BASE64_PIECE;
                    for start in (0..last).step_by(BASE64_PIECE) {
                        add(text[start..start + BASE64_PIECE].into(), false, true);
                    }
                    add(text[text.len() - SHORTEST_IN_PLANS..].into(), false, true);
                }
                add(text, is_for_plans, true);
            }
        }
        Self { automaton: automaton(all.keys()), spellings: all.into_values().collect() }
    }
}

/// Finds all of `patterns` at once. A private key has long ones, so this is the kind that is the
/// quickest to build.
pub(super) fn automaton(patterns: impl IntoIterator<Item: AsRef<[u8]>>) -> Option<AhoCorasick> {
    AhoCorasick::builder().kind(Some(AhoCorasickKind::NoncontiguousNFA)).build(patterns).ok()
}

/// Whether the part of `text` at `place` is not inside a longer word or a longer number.
pub(super) fn is_word(text: &str, place: &Range<usize>) -> bool {
    let goes_on_at = |index: usize| {
        let (before, after) = text.split_at(index);
        let is_between =
            |is_kind: fn(char) -> bool| before.ends_with(is_kind) && after.starts_with(is_kind);
        is_between(char::is_alphabetic) || is_between(char::is_numeric)
    };
    !goes_on_at(place.start) && !goes_on_at(place.end)
}

/// A string without its quotes, or any other value as JSON.
pub(super) fn text_of(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), Into::into)
}

/// Visits each string, number and bool in `value`.
pub(super) fn for_each_leaf<'a>(value: &'a Value, visit: &mut impl FnMut(&'a Value)) {
    match value {
        Value::Null => {}
        Value::Array(items) => items.iter().for_each(|item| for_each_leaf(item, visit)),
        Value::Object(fields) => fields.values().for_each(|field| for_each_leaf(field, visit)),
        leaf => visit(leaf),
    }
}

/// Visits each part of `value` that `marks`, a tree of the same shape, says is sensitive.
pub(super) fn for_each_marked<'a>(
    value: &'a Value,
    marks: &Value,
    visit: &mut impl FnMut(&'a Value),
) {
    match marks {
        Value::Bool(true) => visit(value),
        Value::Array(items) => {
            for (index, marks) in items.iter().enumerate() {
                for_each_marked(&value[index], marks, visit);
            }
        }
        Value::Object(fields) => {
            fields.iter().for_each(|(key, marks)| for_each_marked(&value[key], marks, visit));
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use base64::Engine;
    use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE};
    use serde_json::json;

    use super::*;

    fn knowing(secret: &str) -> Secrets {
        let mut secrets = Secrets::default();
        secrets.learn_text(secret);
        secrets
    }

    #[test]
    fn overlapping_and_quoted_secrets_are_hidden_whole() {
        let mut secrets = Secrets::default();
        secrets.learn(&json!(["abcdef", "defghi", "a\"b<c d", "no"]));
        let hidden = secrets.hide(r#"no: abcdefghi, "a\"b<c d", a\"b\u003cc d, ?a%22b%3Cc+d"#);
        assert_eq!(hidden, r#"no: (sensitive), "(sensitive)", (sensitive), ?(sensitive)"#);
    }

    #[test]
    fn a_short_secret_is_hidden_as_a_word_and_hiding_twice_changes_nothing() {
        assert_eq!(knowing("42").hide("42, 1042 and NDI="), "(sensitive), 1042 and (sensitive)");
        assert_eq!(knowing("sens").hide("a (sensitive) sens"), "a (sensitive) (sensitive)");
    }

    #[test]
    fn base64_is_hidden_wherever_the_secret_starts_and_however_it_is_wrapped() {
        let secret = "pä55>>>word???";
        for engine in [BASE64_STANDARD, BASE64_URL_SAFE] {
            for user in ["", "a:", "ab:", "abc:"] {
                let header = format!("Basic {}.", engine.encode(format!("{user}{secret}!")));
                assert_eq!(knowing(secret).hide_in_plan(&header), "Basic (sensitive).");
            }
        }
        let long = String::from_iter((0..60).map(|number| number.to_string()));
        let encoded = BASE64_STANDARD.encode(&long);
        for line in [&encoded[..64], &encoded[64..128], &encoded[128..]] {
            assert_eq!(knowing(&long).hide(line), MASK);
        }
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
