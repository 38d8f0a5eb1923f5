//! Physical names. Users have stored them, so their form never changes.
//!
//! A name is the construct's path and a random ending, such as `prod-data-jobs-3f9c01ab`. The path
//! alone would not do: two projects or workspaces can have the same one, and SQS, SNS, ECS and
//! CloudWatch hand over the existing object when they are asked to create a name that is taken.

use cdk_core::prelude::*;

/// The longest name of most constructs. It leaves room for endings such as `-dead.fifo` within the
/// 63 characters of a bucket or a database, which have the lowest limit.
pub(crate) const LONGEST: usize = 52;

const RANDOM_DIGITS: usize = 8;

/// What some service refuses at the start of a name.
const RESERVED: [&str; 6] = ["amzn-", "aws", "internal-", "sg-", "sthree-", "xn-"];

/// The name that the program has `chosen`, or else one that is [`unique`].
#[track_caller]
pub(crate) fn chosen_or_unique(chosen: Option<Expr<String>>, scope: &Scope) -> Expr<String> {
    match chosen {
        Some(name) => name,
        None => unique(scope, LONGEST),
    }
}

/// A name of at most `longest` characters that no other construct has.
///
/// Both parts are kept in the state, so a construct that is moved keeps its name, and with it its
/// data.
#[track_caller]
pub(crate) fn unique(scope: &Scope, longest: usize) -> Expr<String> {
    let kept = TerraformData::builder()
        .input(readable(&scope.path(), longest - RANDOM_DIGITS - 1))
        .ignore_changes(|kept| kept.input())
        .add_to(scope, "name");
    template!("{}-{}", kept.output().cast::<String>(), kept.id().substr(0, RANDOM_DIGITS))
}

/// The `name_prefix` of a resource whose replacement is made before it goes, and so needs a name
/// of its own. The resource must ignore changes to it.
pub(crate) fn prefix(scope: &Scope) -> String {
    // The provider adds 26 digits, and the name of an EventBridge rule has at most 64 characters.
    readable(&scope.path(), 37) + "-"
}

/// `path` as up to `longest` small letters, digits and single inner hyphens, with a letter first.
fn readable(path: &str, longest: usize) -> String {
    let path = path.strip_prefix("default/").unwrap_or(path).to_ascii_lowercase();
    let words = path.split(|letter: char| !letter.is_ascii_alphanumeric());
    let mut name = Vec::from_iter(words.filter(|word| !word.is_empty())).join("-");
    let is_reserved = RESERVED.iter().any(|start| format!("{name}-").starts_with(start));
    if is_reserved || !name.starts_with(|first: char| first.is_ascii_alphabetic()) {
        name.insert(0, 'x');
    }
    if name.len() <= longest {
        return name;
    }
    // The start names the stack and the end names the construct.
    let half = (longest - 1) / 2;
    let (start, end) = (&name[..half], &name[name.len() - half..]);
    format!("{}-{}", start.trim_end_matches('-'), end.trim_start_matches('-'))
}

#[cfg(test)]
mod tests {
    use super::readable;

    #[test]
    fn any_path_gives_a_name_that_every_service_takes() {
        for (path, name) in [
            ("prod-data/jobs", "prod-data-jobs"),
            ("default/Jobs", "jobs"),
            ("a.b/_c__d-/é", "a-b-c-d"),
            ("default/é", "x"),
            ("2024/logs", "x2024-logs"),
            ("default/internal", "xinternal"),
            ("sg/web", "xsg-web"),
            ("production-europe/payments/checkout/api", "production-heckout-api"),
        ] {
            assert_eq!(readable(path, 23), name);
        }
    }
}
