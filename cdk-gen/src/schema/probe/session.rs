//! A provider's process that is only ever asked to validate.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::rc::Rc;

use cdk_plugin::client::Provider;
use cdk_plugin::grpc::Status;
use cdk_plugin::messages::Diagnostic;
use cdk_plugin::outline::Type;
use cdk_plugin::schema::Schema;
use tempfile::TempDir;

/// How often a provider may panic on bogus values. AWS does so once.
const MOST_PANICS: usize = 20;

pub struct Session {
    provider: Provider,
    program: PathBuf,
    /// Its home, its working folder, and where its socket is.
    folder: Rc<TempDir>,
    needs_schema_call: bool,
    panics: usize,
}

impl Session {
    /// Also returns the provider's types. They come from the provider and not from the engine, so
    /// that probing need not wait for the engine's slow answer.
    pub async fn start(program: &Path) -> Result<(Self, Vec<Type>), Status> {
        let private = Permissions::from_mode(0o700);
        let folder = tempfile::Builder::new().permissions(private).tempdir();
        let folder = Rc::new(folder.map_err(Status::internal)?);
        let program = std::path::absolute(program).map_err(Status::internal)?;
        let provider = launch(&program, folder.path()).await?;
        let schema = ask_schema(&provider).await?;
        let needs_schema_call = schema.must_be_asked();
        Ok((Self { provider, program, folder, needs_schema_call, panics: 0 }, schema.outlines()?))
    }

    /// Starts one more process of the same provider.
    pub fn another(&self) -> impl Future<Output = Result<Self, Status>> + use<> {
        let (program, folder) = (self.program.clone(), self.folder.clone());
        let needs_schema_call = self.needs_schema_call;
        async move {
            let provider = launch(&program, folder.path()).await?;
            if needs_schema_call {
                ask_schema(&provider).await?;
            }
            Ok(Self { provider, program, folder, needs_schema_call, panics: 0 })
        }
    }

    /// The errors in `config`. There are none if the provider cannot validate it, or panics: it
    /// would do so on every machine.
    pub async fn validate(
        &mut self,
        ty: &Type,
        config: Vec<u8>,
    ) -> Result<Vec<Diagnostic>, Status> {
        let lost = match self.provider.validate(ty, config).await {
            Ok(mut diagnostics) => {
                diagnostics.retain(|found| found.severity == Diagnostic::ERROR);
                // Providers go through their arguments in a random order.
                diagnostics.sort_by(|a, b| (&a.summary, &a.detail).cmp(&(&b.summary, &b.detail)));
                return Ok(diagnostics);
            }
            Err(status) if status.code == Status::UNAVAILABLE => status,
            Err(_) => return Ok(Vec::new()),
        };
        let crash = self.provider.explain(lost).await;
        self.panics += 1;
        if !crash.message.contains("\npanic: ") || self.panics > MOST_PANICS {
            return Err(crash);
        }
        self.provider = self.another().await?.provider;
        Ok(Vec::new())
    }

    pub async fn end(self) {
        self.provider.kill().await;
    }
}

/// The user's environment is left out. It holds credentials, and defaults that differ by machine.
async fn launch(program: &Path, folder: &Path) -> Result<Provider, Status> {
    let mut command = Command::new(program);
    command.current_dir(folder).env_clear().envs([("HOME", folder), ("TMPDIR", folder)]);
    command.envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    // A provider otherwise spends most of its time on its log and on collecting garbage.
    command.envs([("TF_LOG_SDK", "off"), ("GOGC", "200")]);
    Provider::start(command, folder).await
}

async fn ask_schema(provider: &Provider) -> Result<Schema, Status> {
    match Schema::ask_types(provider.channel(), provider.protocol()).await {
        Err(status) => Err(provider.explain(status).await),
        schema => schema,
    }
}
