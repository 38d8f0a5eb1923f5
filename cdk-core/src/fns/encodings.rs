//! Functions that encode, decode and hash.

use crate::binding;
use crate::expr::{Dynamic, Expr, IntoExpr, List, Map, Number, Value};
use crate::schema::BUILT_IN;

functions! {
    /// The UTF-8 text that some Base64 holds.
    base64decode(encoded: String) -> String;
    /// The text's UTF-8, in Base64.
    base64encode(text: String) -> String;
    /// Undoes [`base64gzip`]. OpenTofu only.
    base64gunzip(encoded: String) -> String;
    /// The text, compressed with gzip, in Base64.
    base64gzip(text: String) -> String;
    /// The rows of a CSV table, each under the names in its first line.
    csvdecode(table: String) -> List<Map<String>>;
    /// The value that some JSON holds.
    jsondecode(json: String) -> Dynamic;
    /// The value as JSON.
    jsonencode(value: Dynamic) -> String;
    /// The text that some Base64 holds in an encoding such as `"UTF-16LE"`.
    textdecodebase64(encoded: String, encoding: String) -> String;
    /// The text in an encoding such as `"UTF-16LE"`, in Base64.
    textencodebase64(text: String, encoding: String) -> String;
    /// Undoes [`urlencode`]. OpenTofu only.
    urldecode(encoded: String) -> String;
    /// The text, escaped for the query of a URL.
    urlencode(text: String) -> String;
    /// The value that some YAML holds.
    yamldecode(yaml: String) -> Dynamic;
    /// The value as YAML.
    yamlencode(value: Dynamic) -> String;

    /// The SHA-256 hash, in Base64.
    base64sha256(text: String) -> String;
    /// The SHA-512 hash, in Base64.
    base64sha512(text: String) -> String;
    /// A bcrypt hash, whose salt differs in every run. Terraform's usual cost is 10.
    bcrypt(text: String, cost: Number) -> String;
    /// The MD5 hash, in hexadecimal.
    md5(text: String) -> String;
    /// Decrypts Base64 that was encrypted with RSA and PKCS #1 v1.5 padding.
    rsadecrypt(ciphertext: String, private_key_pem: String) -> String;
    /// The SHA-1 hash, in hexadecimal.
    sha1(text: String) -> String;
    /// The SHA-256 hash, in hexadecimal.
    sha256(text: String) -> String;
    /// The SHA-512 hash, in hexadecimal.
    sha512(text: String) -> String;
    /// A random UUID, which differs in every run.
    uuid() -> String;
    /// The UUID of `name` in a namespace: `"dns"`, `"url"`, `"oid"`, `"x500"` or a UUID.
    uuidv5(namespace: String, name: String) -> String;
}

/// `provider::terraform::decode_tfvars`: the values that the text of a `.tfvars` file sets.
pub fn decode_tfvars(text: impl IntoExpr<String>) -> Expr<Dynamic> {
    binding::call(&BUILT_IN, "decode_tfvars", [text.to_term()])
}

/// `provider::terraform::encode_tfvars`: an object as the text of a `.tfvars` file.
pub fn encode_tfvars(values: impl Value) -> Expr<String> {
    binding::call(&BUILT_IN, "encode_tfvars", [values.to_term()])
}

/// `provider::terraform::encode_expr`: the value in Terraform's syntax.
pub fn encode_expr(value: impl Value) -> Expr<String> {
    binding::call(&BUILT_IN, "encode_expr", [value.to_term()])
}
