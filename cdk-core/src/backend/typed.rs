//! The settings of each backend. Terraform publishes no schema for them.

use super::Backend;
use crate::backend_config::known::Methods;
use crate::builder::{Block, Draft, plain_builder, setters};
use crate::expr::{Dynamic, List, Map, Number};
use crate::model::nested::Mode;

/// Each entry is a builder, the Terraform name if it is a backend's, its settings by type, and its
/// nested parts.
macro_rules! settings {
    (@block $draft:expr, $name:expr, $build:expr) => {
        $draft.block($name, Mode::Single, 0, 1, $build)
    };
    (@object $draft:expr, $name:expr, $build:expr) => {
        $draft.object($name, Mode::Single, "", $build)
    };
    ($(
        $(#[$doc:meta])*
        $name:ident $($kind:literal)? {
            $($ty:ty: $($setting:ident)+;)*
        } $([$($form:ident $nested:ident: $builder:ident),+])?
    )*) => {$(
        $(#[$doc])*
        #[must_use]
        pub struct $name(Draft<()>);

        plain_builder!($name => $name);

        $(
            impl Backend for $name {
                const KIND: &'static str = $kind;
                const METHODS: Option<&'static Methods> = Some(&$name::OWN_METHODS);
            }

            impl $name {
                #[doc = concat!("Starts the settings of `", $kind, "`.")]
                pub fn builder() -> Self {
                    crate::binding::builder()
                }
            }
        )?

        impl $name {
            const OWN_METHODS: Methods = Methods {
                settings: &[$($(stringify!($setting),)+)*],
                nested: &[$($((stringify!($nested), &$builder::OWN_METHODS)),+)?],
            };

            setters! {$($(
                #[doc = concat!("The setting `", stringify!($setting), "`.")]
                $setting: $ty,
            )+)*}

            $($(
                #[doc = concat!("The settings in `", stringify!($nested), "`.")]
                #[track_caller]
                pub fn $nested<R: Block<$builder>>(
                    self,
                    build: impl FnOnce($builder) -> R,
                ) -> Self {
                    Self(settings!(@$form self.0, stringify!($nested), build))
                }
            )+)?
        }
    )*};
}

settings! {
    /// A file. Relative paths are in the project folder, where the defaults are
    /// `terraform.<stack>.tfstate` and, for other workspaces, `terraform.<stack>.tfstate.d`.
    Local "local" {
        String: path workspace_dir;
    }

    /// An object in Amazon S3, or in a store that speaks its protocol.
    S3 "s3" {
        String: bucket key region workspace_key_prefix acl kms_key_id sse_customer_key
            dynamodb_table profile access_key secret_key token custom_ca_bundle http_proxy
            https_proxy no_proxy retry_mode ec2_metadata_service_endpoint
            ec2_metadata_service_endpoint_mode sts_region;
        bool: encrypt use_lockfile use_path_style use_dualstack_endpoint use_fips_endpoint insecure
            skip_credentials_validation skip_metadata_api_check skip_region_validation
            skip_requesting_account_id skip_s3_checksum;
        Number: max_retries;
        List<String>: allowed_account_ids forbidden_account_ids shared_config_files
            shared_credentials_files;
    } [
        object assume_role: S3Role,
        object assume_role_with_web_identity: S3WebIdentity,
        object endpoints: S3Endpoints
    ]

    /// The role with which [`S3`] is reached.
    S3Role {
        String: role_arn duration external_id policy session_name source_identity;
        List<String>: policy_arns transitive_tag_keys;
        Map<String>: tags;
    }

    /// The role with which [`S3`] is reached, and the token that grants it.
    S3WebIdentity {
        String: role_arn duration policy session_name web_identity_token web_identity_token_file;
        List<String>: policy_arns;
    }

    /// Other addresses for the services that [`S3`] uses.
    S3Endpoints {
        String: s3 dynamodb iam sso sts;
    }

    /// An object in Google Cloud Storage.
    Gcs "gcs" {
        String: bucket prefix credentials access_token impersonate_service_account encryption_key
            kms_encryption_key storage_custom_endpoint;
        List<String>: impersonate_service_account_delegates;
    }

    /// A blob in Azure Storage.
    Azurerm "azurerm" {
        String: storage_account_name container_name key resource_group_name subscription_id
            tenant_id environment metadata_host access_key sas_token client_id client_id_file_path
            client_secret client_secret_file_path client_certificate client_certificate_path
            client_certificate_password msi_endpoint oidc_request_token oidc_request_url oidc_token
            oidc_token_file_path ado_pipeline_service_connection_id;
        bool: snapshot lookup_blob_endpoint use_azuread_auth use_cli use_msi use_oidc
            use_aks_workload_identity;
    }

    /// A table in PostgreSQL.
    Pg "pg" {
        String: conn_str schema_name;
        bool: skip_schema_creation skip_table_creation skip_index_creation;
    }

    /// A URL that stores what is sent to it.
    Http "http" {
        String: address update_method lock_address lock_method unlock_address unlock_method username
            password client_ca_certificate_pem client_certificate_pem client_private_key_pem;
        bool: skip_cert_verification;
        Number: retry_max retry_wait_min retry_wait_max;
    }

    /// A key in Consul.
    Consul "consul" {
        String: path address scheme datacenter access_token http_auth ca_file cert_file key_file;
        bool: gzip lock;
    }

    /// A secret in Kubernetes.
    Kubernetes "kubernetes" {
        String: secret_suffix namespace host username password token client_certificate client_key
            cluster_ca_certificate config_path config_context config_context_auth_info
            config_context_cluster;
        bool: in_cluster_config load_config_file insecure;
        List<String>: config_paths;
        Map<String>: labels;
    } [block exec: KubernetesExec]

    /// The program that gives [`Kubernetes`] its credentials.
    KubernetesExec {
        String: api_version command;
        List<String>: args;
        Map<String>: env;
    }

    /// Workspaces in HCP Terraform, through the older `remote` backend.
    Remote "remote" {
        String: hostname organization token;
    } [block workspaces: RemoteWorkspaces]

    /// The workspaces of [`Remote`]: one by name, or several by prefix.
    RemoteWorkspaces {
        String: name prefix;
    }

    /// Workspaces in HCP Terraform: the `cloud` block.
    Cloud "cloud" {
        String: hostname organization token;
    } [block workspaces: CloudWorkspaces]

    /// The workspaces of [`Cloud`]: one by name, or several by a list or a map of tags.
    CloudWorkspaces {
        String: name project;
        Dynamic: tags;
    }
}
