//! The attributes into which a provider copies an argument. No schema tells of them, and Terraform
//! loses a sensitive mark on the way.

use crate::model::element::ElementData;

/// An attribute that holds the value of an argument.
pub(super) struct CopiedAttribute {
    pub from: &'static str,
    pub to: &'static str,
    /// Whether it is the same value, rather than something that the value is a part of.
    pub keeps_shape: bool,
}

/// The copies that are known of the type of `element`.
pub(super) fn copies_of(element: &ElementData) -> Vec<CopiedAttribute> {
    let (arguments, attributes, keeps_shape): (&[_], &[_], _) = match element.type_name() {
        "terraform_data" => (&["input"], &["output"], true),
        "null_data_source" => (&["inputs"], &["outputs"], true),
        "random_id" => (&["prefix"], &["b64_std", "b64_url", "dec", "hex"], false),
        "random_pet" => (&["prefix"], &["id"], false),
        "random_shuffle" => (&["input"], &["result"], false),
        "cloudinit_config" | "template_cloudinit_config" => (&["part"], &["rendered"], false),
        "template_file" => (&["template", "vars"], &["rendered"], false),
        "http" => (&["url"], &["id"], false),
        "aws_iam_policy_document" => (
            &["override_policy_documents", "source_policy_documents", "statement"],
            &["json", "minified_json"],
            false,
        ),
        _ => return Vec::new(),
    };
    let copy = |from| attributes.iter().map(move |to| CopiedAttribute { from, to, keeps_shape });
    arguments.iter().copied().flat_map(copy).collect()
}
