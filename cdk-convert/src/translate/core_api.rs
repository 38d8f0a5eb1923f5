//! What the translation knows of `cdk-core`. The tests in `core_contract` compare the two.

/// The signatures in `cdk_core::fns`: the functions, their parameters, and their result.
///
/// | Word | As a parameter | In a result |
/// |---|---|---|
/// | `string`, `list.string`, `any`, … | That type | That type |
/// | `path` | A string that names a file | |
/// | `sequence` | Any list or set | |
/// | `indexed` | Any list | |
/// | `mapping` | Any map | |
/// | `sized` | Any collection, or a string | |
/// | `same` | Any value | Its type |
/// | `item` | An item of the collection before it | The collection's item |
/// | `inner` | | That item's item |
/// | `leaf` | | What `flatten` leaves of the collection |
/// | `dynamic` | Any value, with its type forgotten | |
/// | `..word` | All remaining arguments, as one list | |
pub const SIGNATURES: &[(&str, &str, &str)] = &[
    ("plantimestamp timestamp uuid", "", "string"),
    (
        "base64decode base64encode base64gunzip base64gzip base64sha256 base64sha512 basename \
         chomp cidrnetmask dirname lower md5 pathexpand sha1 sha256 sha512 strrev title trimspace \
         upper urldecode urlencode",
        "string",
        "string",
    ),
    (
        "formatdate rsadecrypt textdecodebase64 textencodebase64 timeadd trim trimprefix \
         trimsuffix uuidv5",
        "string string",
        "string",
    ),
    ("cidrcontains endswith startswith strcontains", "string string", "bool"),
    (
        "abspath file filebase64 filebase64sha256 filebase64sha512 filemd5 filesha1 \
         filesha256 filesha512",
        "path",
        "string",
    ),
    ("fileexists", "path", "bool"),
    ("fileset", "path string", "set.string"),
    ("templatefile", "path any", "string"),
    ("templatestring", "string any", "string"),
    (
        "jsonencode yamlencode tostring provider::terraform::encode_expr \
         provider::terraform::encode_tfvars",
        "any",
        "string",
    ),
    ("jsondecode yamldecode provider::terraform::decode_tfvars", "string", "any"),
    ("csvdecode", "string", "list.map.string"),
    ("can issensitive tobool", "any", "bool"),
    ("tonumber", "any", "number"),
    ("abs ceil floor signum", "number", "number"),
    ("log pow", "number number", "number"),
    ("max min", "..number", "number"),
    ("sum", "list.number", "number"),
    ("range", "number number", "list.number"),
    ("parseint", "string number", "number"),
    ("timecmp", "string string", "number"),
    ("bcrypt cidrhost", "string number", "string"),
    ("cidrsubnet substr", "string number number", "string"),
    ("cidrsubnets", "string ..number", "list.string"),
    ("indent", "number string", "string"),
    ("replace", "string string string", "string"),
    ("split", "string string", "list.string"),
    ("join", "string list.string", "string"),
    ("regex", "string string", "any"),
    ("regexall", "string string", "list.any"),
    ("format", "string ..same", "string"),
    ("formatlist", "string ..same", "list.string"),
    ("alltrue anytrue", "list.bool", "bool"),
    ("compact sort", "list.string", "list.string"),
    ("transpose", "map.list.string", "map.list.string"),
    ("length", "sized", "number"),
    ("chunklist", "sequence number", "list.list.item"),
    ("contains", "sequence item", "bool"),
    ("index", "indexed item", "number"),
    ("distinct reverse tolist", "sequence", "list.item"),
    ("toset", "sequence", "set.item"),
    ("flatten", "sequence", "list.leaf"),
    ("one", "sequence", "item"),
    ("element", "indexed number", "item"),
    ("slice", "indexed number number", "list.item"),
    ("zipmap", "list.string indexed", "map.item"),
    ("keys", "mapping", "list.string"),
    ("values", "mapping", "list.item"),
    ("tomap", "mapping", "map.item"),
    ("lookup", "mapping string item", "item"),
    ("matchkeys", "sequence dynamic dynamic", "list.item"),
    ("setsubtract", "dynamic dynamic", "set.any"),
    ("setproduct", "..dynamic", "list.any"),
    ("coalesce try", "..same", "item"),
    ("coalescelist concat", "..indexed", "list.inner"),
    ("setintersection setunion", "..sequence", "set.inner"),
    ("merge", "..mapping", "map.inner"),
    ("ephemeralasnull nonsensitive sensitive", "same", "same"),
];

/// Functions that take other numbers of arguments than `cdk_core::fns` has for them.
pub const OTHER_COUNTS: &[(&str, usize)] =
    &[("bcrypt", 1), ("lookup", 2), ("range", 1), ("range", 3)];

/// Functions that are also methods of their first argument, with the name that they have there.
pub const METHODS: &[(&str, &str)] = &[
    ("length", "len"),
    ("keys", "keys"),
    ("values", "values"),
    ("lookup", "lookup"),
    ("lower", "lower"),
    ("upper", "upper"),
    ("replace", "replace"),
];

// The settings of `connection` other than `host`, by their types.
pub const CONNECTION_NUMBERS: &str = "port bastion_port proxy_port";
pub const CONNECTION_FLAGS: &str = "agent https insecure use_ntlm";
pub const CONNECTION_STRINGS: &str = "type user password timeout script_path private_key \
    certificate agent_identity host_key target_platform bastion_host bastion_host_key \
    bastion_user bastion_password bastion_private_key bastion_certificate proxy_scheme proxy_host \
    proxy_user_name proxy_user_password cacert";

/// The backends that `cdk_core::backend` has a builder for, and the most common of their settings,
/// which are all strings. Others are set by name.
pub const BACKENDS: &[(&str, &str)] = &[
    ("local", "path workspace_dir"),
    ("s3", "bucket key region workspace_key_prefix acl kms_key_id dynamodb_table profile"),
    ("gcs", "bucket prefix impersonate_service_account kms_encryption_key"),
    (
        "azurerm",
        "storage_account_name container_name key resource_group_name subscription_id tenant_id",
    ),
    ("pg", "conn_str schema_name"),
    (
        "http",
        "address update_method lock_address lock_method unlock_address unlock_method username",
    ),
    ("consul", "path address scheme datacenter"),
    ("kubernetes", "secret_suffix namespace host config_path config_context"),
    ("remote", "hostname organization"),
    ("cloud", "hostname organization"),
];

/// The events of an `action_trigger`, each of which is a variant of `Event`.
pub const EVENTS: &str = "before_create after_create before_update after_update";

/// The name in `cdk_core::fns` of one of [`SIGNATURES`].
pub fn rust_name(function: &str) -> &str {
    if function == "try" { "try_" } else { function.rsplit("::").next().unwrap_or(function) }
}
