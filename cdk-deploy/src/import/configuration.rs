//! The drafts as one configuration: with names, with references, and with variables for secrets.

use std::collections::BTreeSet;

use cdk_engine::state::Object;
use serde_json::{Map, Value, json};

use super::draft::Draft;
use super::references::References;
use super::schema::Argument;
use super::{Adoption, literal};
use crate::plan::identity;
use crate::secrets::Secrets;
use crate::session::Session;
use crate::sources::split_block;

/// Providers mark nothing in a map such as a function's environment, so a name has to tell.
const SECRET_ENDINGS: [&str; 8] = [
    "password",
    "passwd",
    "passphrase",
    "secret",
    "token",
    "apikey",
    "privatekey",
    "secretaccesskey",
];

/// The longest name that is made from an object's own.
const LONGEST_NAME: usize = 48;

/// `tracked` is what the stack's state has.
pub fn write(
    drafts: &[Draft<'_>],
    tracked: &[Object],
    session: &Session<'_>,
    secrets: &Secrets,
) -> Adoption {
    let mut taken = BTreeSet::from_iter(session.config.elements().map(|(address, _)| address));
    taken.extend(session.config.variables().map(|(name, _)| format!("var.{name}")));
    // The engine ignores an import to an address that is in the state, and changes that object
    // instead.
    taken.extend(tracked.iter().map(|one| split_block(&one.address).0.to_owned()));
    let mut free_name = |kind: &str, stem: String| {
        let numbered = (2..).map(|number| format!("{stem}_{number}"));
        let mut names = [stem.clone()].into_iter().chain(numbered);
        names.find(|name| taken.insert(format!("{kind}.{name}"))).unwrap_or_default()
    };
    let names = drafts.iter().map(|draft| free_name(&draft.object.kind, stem(draft, secrets)));
    let names = Vec::from_iter(names);
    let address = |index: usize| format!("{}.{}", drafts[index].object.kind, names[index]);

    let (mut references, mut notes) = (References::new(drafts), Vec::new());
    let (mut configuration, mut imports) = (json!({}), Vec::new());
    for (index, draft) in drafts.iter().enumerate() {
        let mut variables = Map::new();
        let mut variable = |field: &str, kind: Option<&str>, is_secret: bool| {
            let name = free_name("var", as_name(&format!("{}_{field}", names[index])));
            let mut body = if is_secret { json!({"sensitive": true}) } else { json!({}) };
            kind.into_iter().for_each(|kind| body["type"] = kind.into());
            let why = if is_secret { "is a secret" } else { "cannot be read" };
            notes.push(format!(
                "`{field}` of {} {why}: give the variable `{name}` its present value",
                address(index)
            ));
            variables.insert(name.clone(), body);
            Value::from(format!("${{var.{name}}}"))
        };
        let body = draft.body(None, &mut |argument: &Argument, value: &Value| {
            if value.is_null() || argument.is_sensitive || has_secret_key(value, secrets) {
                let is_secret = argument.is_sensitive || !value.is_null();
                return variable(argument.name(), argument.primitive.as_deref(), is_secret);
            }
            map_texts(value, argument.name(), &mut |field, text| {
                if let Some((target, attribute)) =
                    references.resolve(index, (&argument.path, field), text)
                {
                    format!("${{{}.{attribute}}}", address(target)).into()
                } else if is_secret(field, text, secrets) {
                    variable(field, Some("string"), true)
                } else {
                    as_encoded_json(text).unwrap_or_else(|| literal(text)).into()
                }
            })
        });
        configuration["resource"][&draft.object.kind][&names[index]] = body;
        variables.into_iter().for_each(|(name, body)| configuration["variable"][name] = body);
        imports.push(json!({"to": address(index), "id": literal(&draft.object.id)}));
        notes.extend(
            draft.trouble.iter().map(|trouble| format!("check {}: {trouble}", address(index))),
        );
    }
    configuration["import"] = imports.into();
    let aliases = drafts.iter().map(|draft| &draft.object.provider).filter(|it| it.contains('.'));
    notes.extend(BTreeSet::from_iter(aliases).into_iter().map(|provider| {
        format!(
            "give the builders the provider {provider} with `.provider(..)`, or through their scope"
        )
    }));
    Adoption { configuration, notes }
}

/// `value` with what `spell` gives for each text in it, and the name of the field that has it.
pub fn map_texts(value: &Value, field: &str, spell: &mut dyn FnMut(&str, &str) -> Value) -> Value {
    match value {
        Value::String(text) => spell(field, text),
        Value::Array(items) => items.iter().map(|item| map_texts(item, field, spell)).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(key, it)| (literal(key), map_texts(it, key, spell))).collect()
        }
        plain => plain.clone(),
    }
}

/// Whether `text`, which is the value of `field`, has any sign of a secret.
pub fn is_secret(field: &str, text: &str, secrets: &Secrets) -> bool {
    let has_secret_field = |json: Value| {
        let mut found = false;
        map_texts(&json, "", &mut |field, text| {
            found |= is_secret(field, text, secrets);
            Value::Null
        });
        found
    };
    let letters = field.to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "");
    let has_password_in_url = text.split_once("://").is_some_and(|(_, rest)| {
        let host = rest.split(['/', '"', ' ']).next().unwrap_or_default();
        host.split_once('@').is_some_and(|(user, _)| user.contains(':'))
    });
    !text.is_empty() && SECRET_ENDINGS.iter().any(|ending| letters.ends_with(ending))
        || has_password_in_url
        || text.contains("PRIVATE KEY-----")
        || secrets.hide_in_plan(text) != text
        || text.starts_with(['{', '[']) && serde_json::from_str(text).is_ok_and(has_secret_field)
}

fn has_secret_key(value: &Value, secrets: &Secrets) -> bool {
    let is_secret_key = |key: &String| secrets.hide_in_plan(key) != *key;
    value.as_object().is_some_and(|fields| fields.keys().any(is_secret_key))
}

/// A call of `jsonencode` that gives exactly `text`, such as a policy, if there is one.
fn as_encoded_json(text: &str) -> Option<String> {
    let mut json: Value = serde_json::from_str(text).ok().filter(Value::is_object)?;
    json.sort_all_objects();
    // Terraform escapes these letters, and its strings have other escapes than those of JSON.
    let is_plain = text.is_ascii() && !text.contains(['<', '>', '&', '\\']);
    let encoded = json.to_string();
    (is_plain && encoded == text).then(|| format!("${{jsonencode({})}}", literal(text)))
}

/// What to call an object: by its own name, or else by its type.
fn stem(draft: &Draft<'_>, secrets: &Secrets) -> String {
    let kind = &draft.object.kind;
    let own = draft.values["tags"]["Name"].as_str().into_iter();
    let own = own.chain(identity::names(&draft.values).map(|(_, name)| name));
    let mut own = own.filter(|name| !is_secret("", name, secrets)).map(as_name);
    own.find(|name| !name.is_empty() && name.len() <= LONGEST_NAME)
        .unwrap_or_else(|| as_name(kind.split_once('_').map_or(kind, |(_, noun)| noun)))
}

/// The letters and digits of `text` as a name for Terraform. It is empty if there is no letter.
fn as_name(text: &str) -> String {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric());
    let name = Vec::from_iter(words.filter(|word| !word.is_empty())).join("_").to_lowercase();
    name.trim_start_matches(|letter: char| !letter.is_ascii_alphabetic()).into()
}
