//! Reading a stack's state, for its outputs and for the secrets in it.

use std::collections::BTreeMap;

use cdk_engine::{State, printed};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::Session;
use super::init::Readiness;
use crate::{Outputs, Result, numbers};

/// An output whose value is kept as text, which loses no digit.
#[derive(Deserialize)]
struct RawOutput {
    value: Option<Box<RawValue>>,
}

#[derive(Deserialize)]
struct RawState {
    outputs: BTreeMap<String, RawOutput>,
}

impl Session<'_> {
    /// The outputs. Those that hold a copy of a secret are sensitive, which only the whole state
    /// tells. Pulling it costs no more than `output` does.
    pub fn outputs(&self) -> Result<Outputs> {
        let (marked, raw) = self.initialized(Readiness::Backend, || match self.pull_state() {
            Ok(Some((text, mut document))) => {
                let raw = self.parse_raw::<RawState>("state", &text)?.outputs;
                Ok((document["values"]["outputs"].take(), raw))
            }
            // There is no state, or HCP Terraform lets the user read only the outputs.
            _ => {
                let text = self.capture(self.command(&["output", "-json"]))?;
                let mut document =
                    json!({"values": {"outputs": numbers::parse_first::<Value>(&text)}});
                self.context.learn_document(self.stack, &mut document)?;
                Ok((document["values"]["outputs"].take(), self.parse_raw("output", &text)?))
            }
        })?;
        let texts = raw.into_iter().filter_map(|(name, output)| Some((name, output.value?)));
        let tree = self.config.tree["//"]["outputs"][&self.stack.name].clone();
        Ok(Outputs::new(&self.stack.name, &marked, texts.collect(), tree))
    }

    /// Teaches the gate the secrets in the stack's state. The folder must be initialized.
    pub fn learn_state(&self) -> Result<()> {
        self.pull_state().map(drop)
    }

    /// The state's text and its document with all marks, if there is a state.
    fn pull_state(&self) -> Result<Option<(Vec<u8>, Value)>> {
        let pull = || self.capture(self.command(&["state", "pull"]));
        let text = self.read_local_state().map_or_else(pull, Ok)?;
        Ok(self.context.learn_state_file(self.stack, &text)?.map(|document| (text, document)))
    }

    /// The file that the engine would print, if its backend is local and we can read that state.
    fn read_local_state(&self) -> Option<Vec<u8>> {
        let backend = self.context.initialized_backend(self.stack)?;
        let file = backend.local_file(self.context.root(), &self.context.workspace(self.stack))?;
        std::fs::read(file).ok().filter(|text| matches!(State::parse(text), Ok(Some(_))))
    }

    fn parse_raw<T: for<'de> Deserialize<'de>>(&self, subcommand: &str, text: &[u8]) -> Result<T> {
        let answers = serde_json::Deserializer::from_slice(printed::from_first_object(text));
        answers
            .into_iter()
            .next()
            .and_then(|answer| answer.ok())
            .ok_or_else(|| self.unclear(subcommand))
    }
}
