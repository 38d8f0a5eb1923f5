//! Context: JSON that `cdktf.json` and the environment hand to the program.

use std::panic::Location;

use cdk_project::Problem;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::app::App;
use crate::construct::Scope;
use crate::error::{Error, Locate, Result};
use crate::model::tree::SharedTree;

impl App {
    /// The entry `key` of `context` in `cdktf.json`, or of `CDKTF_CONTEXT_JSON`, as a `T`. An
    /// `Option` makes it optional.
    #[track_caller]
    pub fn context<T: DeserializeOwned>(&self, key: &str) -> Result<T> {
        read(&self.tree, key)
    }

    /// Sets an entry of the context, as a test does.
    pub fn set_context(&self, key: impl Into<String>, value: impl Into<Value>) -> &Self {
        self.tree.borrow_mut().context.insert(key.into(), value.into());
        self
    }
}

impl Scope {
    /// An entry of the app's context; see [`App::context`].
    #[track_caller]
    pub fn context<T: DeserializeOwned>(&self, key: &str) -> Result<T> {
        read(&self.tree, key)
    }
}

#[track_caller]
fn read<T: DeserializeOwned>(tree: &SharedTree, key: &str) -> Result<T> {
    let (context, at) = (&tree.borrow().context, Location::caller());
    let entry = context.get(key).unwrap_or(&Value::Null);
    if has_rounded_number(entry) {
        let problem = Problem::new(
            format!(
                "the context entry `{key}` has a number beyond 64 bits, which would be rounded"
            ),
            "write the number as a string, and pass that to `fns::tonumber` or `str::parse`",
        );
        return Err(Error::Faults(vec![problem.at("the app", at)]));
    }
    T::deserialize(entry).map_err(|cause| {
        let problem = if context.contains_key(key) {
            let wanted = std::any::type_name::<T>();
            Problem::new(
                format!("the context entry `{key}` does not fit `{wanted}`: {cause}"),
                "correct it under `context` in cdktf.json, or in CDKTF_CONTEXT_JSON if that \
                 sets it",
            )
        } else {
            let fix = match cdk_project::closest(key, context.keys().map(String::as_str)) {
                Some(meant) => format!("did you mean `{meant}`?"),
                None => "add it under `context` in cdktf.json, or ask for an `Option`".into(),
            };
            Problem::new(format!("the context has no entry `{key}`"), fix)
        };
        Error::Faults(vec![problem.at("the app", at)])
    })
}

/// `serde_json` reads an integer that does not fit 64 bits as a float.
fn has_rounded_number(value: &Value) -> bool {
    match value {
        Value::Number(number) => {
            let is_whole = number.as_i128().is_some() || number.as_u128().is_some();
            !is_whole && number.as_f64().is_none_or(|float| float.abs() >= 2_f64.powi(63))
        }
        Value::Array(items) => items.iter().any(has_rounded_number),
        Value::Object(entries) => entries.values().any(has_rounded_number),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_str};

    #[test]
    fn a_large_number_is_exact_or_refused() {
        let app = crate::testing::app();
        for digits in ["18446744073709551615", "18446744073709551617", "-9223372036854775809"] {
            app.set_context("limits", from_str::<Value>(&format!("[{digits}]")).unwrap());
            match app.context::<Value>("limits") {
                Ok(read) => assert_eq!(read[0].to_string(), digits),
                Err(error) => {
                    assert!(digits.parse::<u64>().is_err(), "{error}");
                    assert!(error.to_string().contains("would be rounded"), "{error}");
                }
            }
        }
    }
}
