//! `provisioner` and `connection`

use crate::binding::builder;
use crate::builder::{Builder, Draft, body_of, plain_builder, setters, update};
use crate::error::At;
use crate::expr::path::in_project_if_relative;
use crate::expr::{IntoExpr, List, Map, Number};
use crate::model::body::Body;
use crate::model::nested::{Instance, Nesting};
use crate::model::term::{Kind, Term};

/// What happens when a provisioner fails.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum OnFailure {
    /// The run stops, and a new resource is marked as tainted. This is the default.
    Fail,
    /// The run goes on.
    Continue,
}

/// A [`LocalExec`], a [`RemoteExec`] or a [`FileUpload`].
pub trait Provisioner: Builder {
    #[doc(hidden)]
    const LABEL: &'static str;

    /// `when = destroy`: runs before the resource is destroyed, not after it is created.
    #[must_use]
    #[track_caller]
    fn when_destroying(self) -> Self {
        update(self, |body, at| body.set_keyword("when", "destroy", at))
    }

    /// Says what happens when it fails.
    #[must_use]
    #[track_caller]
    fn on_failure(self, reaction: OnFailure) -> Self {
        let keyword = if reaction == OnFailure::Continue { "continue" } else { "fail" };
        update(self, |body, at| body.set_keyword("on_failure", keyword, at))
    }

    /// Says how this provisioner connects, in place of the resource's `connection`.
    #[must_use]
    #[track_caller]
    fn connection(self, connection: Connection) -> Self {
        update(self, |body, at| Connection::attach(body, Instance::once(body_of(connection), at)))
    }
}

impl Instance {
    pub(crate) fn provisioner<P: Provisioner>(provisioner: P, at: At) -> Self {
        Self { label: Some(P::LABEL.into()), ..Self::once(body_of(provisioner), at) }
    }
}

macro_rules! provisioners {
    ($($(#[$doc:meta])* $name:ident $label:literal,)*) => {$(
        $(#[$doc])*
        #[must_use]
        pub struct $name(Draft<()>);

        plain_builder!($name => $name);

        impl Provisioner for $name {
            const LABEL: &'static str = $label;
        }
    )*};
}

provisioners! {
    /// `local-exec`: runs a command on the machine that runs Terraform.
    LocalExec "local-exec",
    /// `remote-exec`: runs commands on the new machine.
    RemoteExec "remote-exec",
    /// `file`: copies a file or a folder to the new machine.
    FileUpload "file",
}

#[track_caller]
fn start<B: Builder>(name: &'static str, value: Term) -> B {
    update(builder(), |body, at| body.set(name, Some(value), at))
}

impl LocalExec {
    /// Runs `command` in a shell. Pass values in [`environment`](Self::environment), where the
    /// shell cannot mistake them for code.
    #[track_caller]
    pub fn command(command: impl IntoExpr<String>) -> Self {
        start("command", command.to_term())
    }

    setters! {
        /// The folder in which the command runs. The default is the stack's.
        working_dir: String,
        /// The program and arguments that get the command, in place of the shell.
        interpreter: List<String>,
        /// More environment variables.
        environment: Map<String>,
        /// Whether to keep the command itself out of the log.
        quiet: bool,
    }
}

impl RemoteExec {
    /// Runs `commands` as one script.
    #[track_caller]
    pub fn inline(commands: impl IntoExpr<List<String>>) -> Self {
        start("inline", commands.to_term())
    }

    /// Uploads and runs a script. A path that starts with relative text is in the project folder.
    #[track_caller]
    pub fn script(path: impl IntoExpr<String>) -> Self {
        start("script", in_project_if_relative(path.to_term()))
    }

    /// Uploads and runs each script, in order; see [`script`](Self::script).
    #[track_caller]
    pub fn scripts(paths: impl IntoExpr<List<String>>) -> Self {
        let paths = paths.to_term();
        start(
            "scripts",
            match paths.kind() {
                Some(Kind::List(each)) => {
                    Term::list(each.iter().cloned().map(in_project_if_relative).collect())
                }
                _ => paths,
            },
        )
    }
}

impl FileUpload {
    /// Copies `source` to `destination`. A source that starts with relative text is in the project
    /// folder.
    #[track_caller]
    pub fn source(source: impl IntoExpr<String>, destination: impl IntoExpr<String>) -> Self {
        start::<Self>("source", in_project_if_relative(source.to_term()))
            .set_argument("destination", destination)
    }

    /// Writes `content` to `destination`.
    #[track_caller]
    pub fn content(content: impl IntoExpr<String>, destination: impl IntoExpr<String>) -> Self {
        start::<Self>("content", content.to_term()).set_argument("destination", destination)
    }
}

/// How a provisioner reaches a machine.
#[must_use]
pub struct Connection(Draft<()>);

plain_builder!(Connection => Connection);

impl Connection {
    /// Connects to `host`, over SSH unless [`type_`](Self::type_) says otherwise.
    #[track_caller]
    pub fn host(host: impl IntoExpr<String>) -> Self {
        start("host", host.to_term())
    }

    pub(crate) fn attach(body: &mut Body, connection: Instance) {
        let instances = body.nested("connection".into(), Nesting::SINGLE, connection.at);
        *instances = vec![connection];
    }

    setters! {
        /// `ssh` or `winrm`.
        type_ as "type": String,
        /// The account to log in to.
        user: String,
        /// The account's password.
        password: String,
        /// The port, if it is not the protocol's usual one.
        port: Number,
        /// How long to keep trying, such as `"5m"`.
        timeout: String,
        /// Where scripts are put on the machine.
        script_path: String,
        /// SSH: the text of the private key.
        private_key: String,
        /// SSH: the text of the signed certificate.
        certificate: String,
        /// SSH: whether to use the agent.
        agent: bool,
        /// SSH: which of the agent's identities to use.
        agent_identity: String,
        /// SSH: the public key that the machine must have.
        host_key: String,
        /// SSH: `unix` or `windows`.
        target_platform: String,
        /// SSH: a host to connect through.
        bastion_host: String,
        /// SSH: the public key that the bastion must have.
        bastion_host_key: String,
        /// SSH: the bastion's port.
        bastion_port: Number,
        /// SSH: the account on the bastion.
        bastion_user: String,
        /// SSH: the password on the bastion.
        bastion_password: String,
        /// SSH: the private key for the bastion.
        bastion_private_key: String,
        /// SSH: the certificate for the bastion.
        bastion_certificate: String,
        /// SSH: `http`, `https` or `socks5`.
        proxy_scheme: String,
        /// SSH: a proxy to connect through.
        proxy_host: String,
        /// SSH: the proxy's port.
        proxy_port: Number,
        /// SSH: the account on the proxy.
        proxy_user_name: String,
        /// SSH: the password on the proxy.
        proxy_user_password: String,
        /// WinRM: whether to use HTTPS.
        https: bool,
        /// WinRM: whether to accept any certificate.
        insecure: bool,
        /// WinRM: whether to log in with NTLM.
        use_ntlm: bool,
        /// WinRM: the certificate of the authority to trust.
        cacert: String,
    }
}
