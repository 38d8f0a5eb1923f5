//! The settings that the engines' backends have, and since when. `validate` checks none of them, so
//! synthesis does.

use cdk_project::Problem;

use crate::error::At;
use crate::model::body::Body;

/// The settings that a typed builder has methods for.
#[doc(hidden)]
pub struct Methods {
    pub(crate) settings: &'static [&'static str],
    pub(crate) nested: &'static [(&'static str, &'static Methods)],
}

/// A setting that Terraform 1.6 or OpenTofu 1.8 lacks.
pub(crate) struct RecentSetting {
    pub name: &'static str,
    /// The first release 1.x of Terraform, and of OpenTofu, that has it.
    pub since: [Option<u8>; 2],
}

const RECENT: [(&str, [Option<u8>; 2], &str); 11] = [
    ("azurerm", [Some(11), None], "ado_pipeline_service_connection_id lookup_blob_endpoint"),
    ("azurerm", [Some(11), Some(11)], "client_certificate use_aks_workload_identity use_cli"),
    ("azurerm", [Some(11), Some(11)], "client_id_file_path client_secret_file_path"),
    ("azurerm", [None, Some(9)], "timeout_seconds"),
    ("azurerm", [None, Some(12)], "ado_service_connection_id"),
    ("azurerm", [None, Some(12)], "customer_provided_key encryption_scope"),
    ("gcs", [None, Some(11)], "universe_domain"),
    ("http", [None, Some(8)], "headers"),
    ("pg", [None, Some(10)], "index_name table_name"),
    ("s3", [Some(10), Some(10)], "use_lockfile"),
    ("s3", [None, Some(11)], "lock_tags state_tags"),
];

/// Older settings that have no method, mostly because they are deprecated.
const WITHOUT_METHOD: [(&str, &str); 3] = [
    ("azurerm", "endpoint"),
    ("kubernetes", "proxy_url"),
    (
        "s3",
        "assume_role_duration_seconds assume_role_policy assume_role_policy_arns assume_role_tags \
         assume_role_transitive_tag_keys dynamodb_endpoint endpoint external_id force_path_style \
         iam_endpoint role_arn session_name shared_credentials_file sts_endpoint \
         use_legacy_workflow",
    ),
];

/// The recent settings of the backend `kind`.
pub(crate) fn recent_settings(kind: &str) -> impl Iterator<Item = RecentSetting> {
    let rows = RECENT.into_iter().filter(move |row| row.0 == kind);
    rows.flat_map(|(_, since, names)| {
        names.split(' ').map(move |name| RecentSetting { name, since })
    })
}

/// A problem for each setting in `body` that the backend `kind` has on no engine.
pub(crate) fn unknown_settings(kind: &str, methods: &Methods, body: &Body) -> Vec<(Problem, At)> {
    let older = WITHOUT_METHOD.iter().filter(|row| row.0 == kind).flat_map(|row| row.1.split(' '));
    let others = Vec::from_iter(older.chain(recent_settings(kind).map(|setting| setting.name)));
    let mut problems = Vec::new();
    body.for_each_argument(&mut Vec::new(), &mut |mut path, _, at| {
        let (whole, mut methods, mut others) = (path.join("."), methods, &others[..]);
        while let [outer, rest @ ..] = path
            && !rest.is_empty()
            && let Some((_, inner)) = methods.nested.iter().find(|(name, _)| name == outer)
        {
            (path, methods, others) = (rest, inner, &[]);
        }
        let nested = methods.nested.iter().map(|(name, _)| name);
        let mut names = methods.settings.iter().chain(nested).chain(others).copied();
        let fix = match cdk_project::closest(path[0], names.clone()) {
            _ if names.any(|name| name == path[0]) => return,
            Some(meant) => format!("did you mean `{meant}`?"),
            None => {
                format!("remove it; if a newer engine has it, use `backend::untyped({kind:?})`")
            }
        };
        let cause = format!("the `{kind}` backend has no setting `{whole}`");
        problems.push((Problem::new(cause, fix), at));
    });
    problems
}

#[cfg(test)]
mod tests {
    use crate::backend::{self, Backend, S3};
    use crate::{Builder, testing};

    fn faults(backend: impl Backend) -> Vec<String> {
        let error = testing::try_synth(testing::stack().backend(backend)).err();
        let faults = error.iter().flat_map(|error| error.faults());
        faults.map(|fault| format!("{}: {}", fault.cause, fault.fix)).collect()
    }

    #[test]
    fn a_made_up_setting_is_a_fault_unless_the_backend_is_untyped() {
        assert_eq!(
            faults(S3::builder().set_argument("bukcet", "b")),
            ["the `s3` backend has no setting `bukcet`: did you mean `bucket`?"]
        );
        let nested = faults(S3::builder().assume_role(|role| role.set_argument("bucket", "b")));
        assert!(nested[0].contains("no setting `assume_role.bucket`"), "{nested:?}");

        let real = S3::builder()
            .set_argument("key", "k")
            .set_argument("force_path_style", true)
            .set_argument("state_tags", crate::map! { "a" => "b" })
            .set_argument("endpoints", crate::map! { "s3" => "http://127.0.0.1" })
            .assume_role(|role| role.set_argument("role_arn", "r"));
        assert_eq!(faults(real), [""; 0]);
        assert_eq!(faults(backend::untyped("s3").set_argument("made_up", 1)), [""; 0]);
    }
}
