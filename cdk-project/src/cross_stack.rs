//! The names of the blocks through which one stack reads another. States store them, so they are
//! frozen.

use crate::manifest::Arrival;
use crate::ordered;

/// The start of the name of a `terraform_remote_state` through which a stack reads another.
pub const IMPORT_PREFIX: &str = "cross-stack-reference-input-";

/// The start of the name of an output that exists for another stack to read.
pub const EXPORT_PREFIX: &str = "cross-stack-output-";

/// The start of the name of an output that exists only while the exported value is null.
pub const NULL_EXPORT_PREFIX: &str = "cross-stack-null-";

/// The start of the name of a local in which a consumer keeps a value of another stack.
pub const INPUT_PREFIX: &str = "cross-stack-input-";

/// The name of the `terraform_remote_state` through which the stack `producer` is read.
///
/// It has only the characters that Terraform allows, so the stack's name cannot be read back from
/// it.
pub fn import_name(producer: &str) -> String {
    let is_allowed = |letter: &char| letter.is_ascii_alphanumeric() || "_-".contains(*letter);
    IMPORT_PREFIX.chars().chain(producer.chars().filter(is_allowed)).collect()
}

/// Whether synthesis added the output `name` to carry a value to another stack.
pub fn is_export(name: &str) -> bool {
    name.starts_with(EXPORT_PREFIX) || name.starts_with(NULL_EXPORT_PREFIX)
}

/// The start of the name of a `terraform_data` that shows that a move between stacks is done.
pub const RECEIPT_PREFIX: &str = "cross-stack-move-";

/// The name of the receipt for `arrivals`, which all come from one stack to the stack `to_stack`.
///
/// The deployer puts it into both states along with the move. Both configurations fail to plan
/// without it, so that plain Terraform neither destroys the objects nor creates them again.
pub fn receipt_name<'a>(to_stack: &str, arrivals: impl Iterator<Item = &'a Arrival>) -> String {
    let describe = |one: &Arrival| format!("{} {} {to_stack}\n", one.from_stack, one.from);
    let mut lines = Vec::from_iter(arrivals.map(describe));
    ordered::sort_unique(&mut lines);
    let hash = format!("{:x}", md5::compute(lines.concat()));
    format!("{RECEIPT_PREFIX}{}", &hash[..8])
}
