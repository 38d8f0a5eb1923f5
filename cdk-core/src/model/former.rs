//! Earlier names, from which synthesis writes `moved` blocks.

/// What a scope, a resource or a module call was called before.
///
/// Plain text is an earlier id in the same scope, such as `"old"`; a path of ids from there,
/// `"old/config"`; or a path from the stack, `"/services/old"`. On a resource or a module call it
/// may also be a Terraform address that starts with the resource's own type or with `module.`, such
/// as `local_file.main["front"]`. For an address of another type, or an id that looks like an
/// address, say which it is.
#[derive(Debug, Clone)]
pub struct Former(pub(crate) FormerName);

#[derive(Debug, Clone)]
pub(crate) enum FormerName {
    Path(String),
    Address(String),
    PathOrAddress(String),
    InStack { stack: String, name: String },
}

impl Former {
    /// An id, or a path of ids.
    pub fn path(path: impl Into<String>) -> Self {
        Self(FormerName::Path(path.into()))
    }

    /// A path in another stack, from the top of that stack. On a resource or a module call it may
    /// also be an address there. `cargo cdktf deploy` carries the objects over from that stack's
    /// state.
    pub fn stack(stack: impl Into<String>, path: impl Into<String>) -> Self {
        Self(FormerName::InStack { stack: stack.into(), name: path.into() })
    }

    /// A Terraform address.
    pub fn address(address: impl Into<String>) -> Self {
        Self(FormerName::Address(address.into()))
    }
}

impl<S: AsRef<str>> From<S> for Former {
    fn from(text: S) -> Self {
        Self(FormerName::PathOrAddress(text.as_ref().into()))
    }
}
