//! `copy_in` leaves credentials out unless the program names them. Terraform could read them in the
//! source folder, so the program names each copy that `cdk-core` might take for one.

use std::path::Path;

use cdk_hcl::tfvars;
use cdk_project::files;

/// How the names of credentials, and of the folders that hold them, start.
const NAME_STARTS: &str = ".aws .azure .boto .cargo .config .docker .env .git-credentials .gnupg \
    .kube .netrc .npmrc .pgpass .pypirc .s3cfg .ssh .terraformrc .vault-token _netrc \
    application_default_credentials credentials.tfrc id_dsa id_ecdsa id_ed25519 id_rsa terraform.rc";

/// Whether the file or folder at `path` may be a credential. Naming one that is not does no harm.
pub fn may_be_credential(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let has_key = || files::read_text(path, 1).is_ok_and(|text| text.contains("PRIVATE KEY"));
    NAME_STARTS.split_whitespace().any(|start| name.starts_with(start))
        || tfvars::is_variable_file(&name)
        || [".json", ".key", ".pem"].iter().any(|end| name.ends_with(end)) && has_key()
}
