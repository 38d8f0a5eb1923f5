//! Keeps a backend's credentials out of the stacks that read its state.

use cdk_project::state::{is_credential, text_without_credentials};

use crate::model::term::{Kind, Term};

/// The setting `name` of a backend without the credentials in it, or `None` if it is one. `found`
/// is set if anything was taken out.
pub(super) fn without_credentials(
    kind: &str,
    name: &str,
    value: &Term,
    found: &mut bool,
) -> Option<Term> {
    if is_credential(kind, name, value.as_text()) {
        *found = true;
        return None;
    }
    if let Some(Kind::Object(entries)) = value.kind() {
        let kept = entries.iter().filter_map(|(key, value)| {
            Some((key.clone(), without_credentials(kind, key.as_text()?, value, found)?))
        });
        return Some(Term::object(kept.collect()));
    }
    let Some(text) = value.as_text() else { return Some(value.clone()) };
    let kept = text_without_credentials(name, text);
    *found |= kept != text;
    Some(Term::text(&kept))
}
