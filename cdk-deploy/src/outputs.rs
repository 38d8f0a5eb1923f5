//! The outputs of a deployed stack.

use std::collections::BTreeMap;
use std::fmt;

use cdk_project::cross_stack::is_export;
use cdk_project::json::entries;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::secrets::{MASK, Secrets};
use crate::{Error, Result};

/// The outputs of a deployed stack.
#[derive(Clone)]
pub struct Outputs {
    stack: String,
    by_name: BTreeMap<String, Output>,
    /// The values as the engine wrote them, with every digit.
    texts: BTreeMap<String, Box<RawValue>>,
    /// The construct tree's branches that lead to outputs, whose names are the leaves.
    tree: Value,
}

/// The value of one output. `Debug` does not show a sensitive one.
#[derive(Clone, Deserialize)]
#[non_exhaustive]
pub struct Output {
    /// The value. A whole number beyond 64 bits is a string of its digits, unless the program has
    /// `serde_json`'s feature `arbitrary_precision`.
    #[serde(default)]
    pub value: Value,
    /// Whether it is marked as a secret, or holds a copy of one.
    pub sensitive: bool,
}

impl Outputs {
    /// `marked` has the `value` of each output, and whether it is `sensitive`.
    pub(crate) fn new(
        stack: &str,
        marked: &Value,
        mut texts: BTreeMap<String, Box<RawValue>>,
        tree: Value,
    ) -> Self {
        let read = |(name, output): (&str, &Value)| {
            let sensitive = output["sensitive"] == true;
            (name.to_owned(), Output { value: output["value"].clone(), sensitive })
        };
        let by_name = entries(marked).filter(|(name, _)| !is_export(name)).map(read).collect();
        texts.retain(|name, _| !is_export(name));
        Self { stack: stack.to_owned(), by_name, texts, tree }
    }

    /// The outputs in order of name, without those that only carry a value to another stack.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Output)> {
        self.by_name.iter().map(|(name, output)| (name.as_str(), output))
    }

    /// Reads the outputs, sensitive ones too, into a struct with a field for each output that is
    /// wanted.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        let json = serde_json::to_string(&self.texts).expect("the values are JSON");
        serde_json::from_str(&json).map_err(|cause| {
            // The message may quote the value that did not fit.
            let mut secrets = Secrets::default();
            self.by_name
                .values()
                .filter(|output| output.sensitive)
                .for_each(|output| secrets.learn_declared(&output.value));
            // It spells a number in its own way if it has to round it.
            let rounded = |text: &RawValue| text.get().parse::<f64>().ok().map(Value::from);
            for (name, text) in &self.texts {
                if self.by_name.get(name).is_some_and(|output| output.sensitive) {
                    rounded(text).iter().for_each(|number| secrets.learn(number));
                }
            }
            let place = format!(" at line {} column {}", cause.line(), cause.column());
            Error::OutputType {
                stack: self.stack.clone(),
                cause: secrets.hide(cause.to_string().trim_end_matches(&place)),
            }
        })
    }

    /// An object of the values by name.
    pub fn by_name(&self, with_sensitive: bool) -> Value {
        self.by_name
            .keys()
            .filter_map(|name| Some((name.clone(), self.value(name, with_sensitive)?)))
            .collect()
    }

    /// An object of the values, nested by construct path below the stack.
    pub fn by_construct_path(&self, with_sensitive: bool) -> Value {
        match &self.tree {
            Value::Null => self.by_name(with_sensitive),
            tree => self.fill(tree, with_sensitive).unwrap_or_else(|| Map::new().into()),
        }
    }

    fn fill(&self, tree: &Value, with_sensitive: bool) -> Option<Value> {
        let Value::Object(branches) = tree else {
            return self.value(tree.as_str()?, with_sensitive);
        };
        let filled: Map<_, _> = branches
            .iter()
            .filter_map(|(id, branch)| Some((id.clone(), self.fill(branch, with_sensitive)?)))
            .collect();
        (!filled.is_empty()).then(|| filled.into())
    }

    fn value(&self, name: &str, with_sensitive: bool) -> Option<Value> {
        self.by_name
            .get(name)
            .filter(|output| with_sensitive || !output.sensitive)
            .map(|output| output.value.clone())
    }
}

impl fmt::Debug for Outputs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

impl fmt::Debug for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.sensitive { f.write_str(MASK) } else { write!(f, "{}", self.value) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numbers;

    #[test]
    fn a_long_number_is_parsed_exactly_and_a_mismatch_does_not_quote_it() {
        let marked = format!(r#"{{"n": {{"value": {}, "sensitive": true}}}}"#, u128::MAX);
        let marked = numbers::parse_first(marked.as_bytes()).unwrap();
        let texts = [("n".to_owned(), RawValue::from_string(u128::MAX.to_string()).unwrap())];
        let outputs = Outputs::new("web", &marked, texts.into(), Value::Null);
        assert_eq!(outputs.parse::<BTreeMap<String, u128>>().unwrap()["n"], u128::MAX);
        let mismatch = outputs.parse::<BTreeMap<String, bool>>().unwrap_err().to_string();
        assert!(
            mismatch.contains("expected a boolean") && !mismatch.contains("4028"),
            "{mismatch}"
        );
    }
}
