//! An imitation of HCP Terraform on loopback, with as much of its API as the engines call.

mod api;
mod runner;

use std::fs;
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::Value;
use tempfile::TempDir;
use tiny_http::{Header, Request, Response, Server};

use self::runner::Run;

/// The token that the server asks for.
const TOKEN: &str = "mock-token";

/// A server of its own with one organization, which stops when this is dropped.
///
/// Give the engine [`Hcp::env`], and each `cloud` block [`Hcp::hostname`].
pub struct Hcp {
    server: Arc<Server>,
    service: Arc<Service>,
}

/// Where a workspace's plans and applies run.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Execution {
    /// On the user's machine. The server only keeps the state.
    Local,
    /// On the server, which has only what was uploaded.
    #[default]
    Remote,
}

/// A workspace and its settings.
#[derive(Debug, Clone, Default)]
pub struct Workspace {
    /// Its name.
    pub name: String,
    /// Where it runs.
    pub execution: Execution,
    /// Whether it is connected to version control, and so takes no saved plan or apply.
    pub has_vcs: bool,
    /// The folder of the upload in which the engine runs.
    pub working_directory: String,
    /// Its tags.
    pub tags: Vec<String>,
    /// Whether someone holds its lock.
    pub is_locked: bool,
    /// The text of its state.
    pub state: Option<String>,
}

/// What the threads that answer requests share.
struct Service {
    hostname: String,
    /// The program that does remote runs.
    engine: String,
    /// How the workspaces that an engine creates will run.
    execution: Execution,
    folder: TempDir,
    /// The id of a workspace or a run holds its index.
    workspaces: Mutex<Vec<Workspace>>,
    runs: Mutex<Vec<Run>>,
    /// For each upload, the index of its workspace and whether it is only for a plan.
    uploads: Mutex<Vec<(usize, bool)>>,
}

impl Hcp {
    /// The one organization.
    pub const ORGANIZATION: &str = "acme";

    /// Starts a server on a free port. New workspaces get `execution`, and `engine` does their
    /// remote runs.
    #[track_caller]
    pub fn start(engine: &str, execution: Execution) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").expect("a free port"));
        let service = Arc::new(Service {
            hostname: server.server_addr().to_string(),
            engine: engine.into(),
            execution,
            folder: tempfile::tempdir().expect("a temporary folder"),
            workspaces: Mutex::default(),
            runs: Mutex::default(),
            uploads: Mutex::default(),
        });
        service.write_cli_config();
        let (listener, shared) = (server.clone(), service.clone());
        std::thread::spawn(move || {
            for request in listener.incoming_requests() {
                // A remote run holds its request open, and may call the server itself.
                let service = shared.clone();
                std::thread::spawn(move || service.serve(request));
            }
        });
        Self { server, service }
    }

    /// The server's address, such as `127.0.0.1:41234`.
    pub fn hostname(&self) -> &str {
        &self.service.hostname
    }

    /// The variables that let an engine find the server and log in.
    pub fn env(&self) -> Vec<(String, String)> {
        vec![("TF_CLI_CONFIG_FILE".into(), self.service.cli_config())]
    }

    /// Adds a workspace, as an administrator would.
    pub fn add(&self, workspace: Workspace) {
        lock(&self.service.workspaces).push(workspace);
    }

    /// The names of all workspaces, oldest first.
    pub fn workspace_names(&self) -> Vec<String> {
        lock(&self.service.workspaces).iter().map(|workspace| workspace.name.clone()).collect()
    }

    /// The state of the workspace `name`, or null if it has none.
    pub fn state(&self, name: &str) -> Value {
        let workspaces = lock(&self.service.workspaces);
        workspaces.iter().find(|found| found.name == name).map_or(Value::Null, Workspace::state)
    }

    /// The status of each remote run, oldest first, such as `applied` or `planned_and_saved`.
    pub fn run_statuses(&self) -> Vec<&'static str> {
        lock(&self.service.runs).iter().map(|run| run.status).collect()
    }

    /// How many configurations were uploaded.
    pub fn upload_count(&self) -> usize {
        lock(&self.service.uploads).len()
    }
}

impl Drop for Hcp {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

impl Workspace {
    fn state(&self) -> Value {
        let parse = |text| serde_json::from_str(text).expect("a state is JSON");
        self.state.as_deref().map_or(Value::Null, parse)
    }
}

impl Service {
    fn cli_config(&self) -> String {
        self.folder.path().join("terraformrc").to_string_lossy().into()
    }

    /// Adds to the tests' usual settings. A `host` block replaces discovery, which would need TLS.
    fn write_cli_config(&self) {
        let usual = std::env::var_os("TF_CLI_CONFIG_FILE").map(fs::read_to_string);
        let usual = usual.transpose().expect("the settings can be read").unwrap_or_default();
        let host = &self.hostname;
        let services = ["tfe.v2", "tfe.v2.1", "state.v2"]
            .map(|id| format!("\"{id}\" = \"http://{host}/api/v2/\""))
            .join(", ");
        let text = format!(
            "{usual}\nhost \"{host}\" {{ services = {{ {services} }} }}\n\
             credentials \"{host}\" {{ token = \"{TOKEN}\" }}\n"
        );
        fs::write(self.cli_config(), text).expect("the folder is writable");
    }

    fn serve(&self, mut request: Request) {
        let mut body = Vec::new();
        request.as_reader().read_to_end(&mut body).expect("the request is whole");
        let is_logged_in = request.headers().iter().any(|header| {
            header.field.equiv("Authorization") && header.value == *format!("Bearer {TOKEN}")
        });
        // Uploads and logs have addresses that are secret in place of a login.
        let (status, answer) = if is_logged_in || !request.url().starts_with("/api/") {
            self.answer(request.method().as_str(), request.url(), &body)
        } else {
            (401, Vec::new())
        };
        let mut response = Response::from_data(answer).with_status_code(status);
        for (name, value) in [
            ("Content-Type", "application/vnd.api+json"),
            ("TFP-API-Version", "2.6"),
            ("TFP-AppName", "HCP Terraform"),
        ] {
            response.add_header(Header::from_bytes(name, value).expect("a valid header"));
        }
        // The client may have been interrupted.
        let _ = request.respond(response);
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no request has panicked")
}
