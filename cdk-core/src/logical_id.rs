//! From a construct path to the name in an address. The scheme is CDKTF's, and can never change:
//! every state file depends on it.

const MAX_LENGTH: usize = 255;
const MAX_READABLE_LENGTH: usize = 240;

/// Appends `text` without what Terraform does not allow in a name.
pub(crate) fn push_stripped(out: &mut String, text: &str) {
    // In a debug build, a slice pattern is several times faster than an iterator.
    let mut rest = text.as_bytes();
    while let [b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'-', after @ ..] = rest {
        rest = after;
    }
    let (allowed, others) = text.split_at(text.len() - rest.len());
    out.push_str(allowed);
    if !others.is_empty() {
        out.extend(others.chars().filter(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-')));
    }
}

fn starts_like_a_name(id: &str) -> bool {
    matches!(id.as_bytes(), [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..])
}

/// The logical id for the ids from just below a stack down to an element. There is none if all are
/// `Default`.
pub(crate) fn logical_id(path: &[&str]) -> Option<String> {
    let components: Vec<&str> = path.iter().copied().filter(|id| *id != "Default").collect();
    let mut id = String::new();
    if let [only] = components[..] {
        push_stripped(&mut id, only);
        if id.len() <= MAX_LENGTH && starts_like_a_name(&id) {
            return Some(id);
        }
        id.clear();
    }

    let mut readable = vec![*components.first()?];
    for component in &components[1..] {
        if !readable.last().is_some_and(|last| last.ends_with(component)) {
            readable.push(component);
        }
    }
    readable.retain(|component| *component != "Resource");
    for (index, component) in readable.into_iter().enumerate() {
        id.extend((index > 0).then_some('_'));
        push_stripped(&mut id, component);
    }
    id.truncate(MAX_READABLE_LENGTH);

    let [a, b, c, d, ..] = md5::compute(components.join("/")).0;
    id = format!("{id}_{:08X}", u32::from_be_bytes([a, b, c, d]));
    Some(if starts_like_a_name(&id) { id } else { format!("_{id}") })
}
