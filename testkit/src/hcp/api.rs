//! The routes of the API, and its JSON:API documents.

use std::collections::HashMap;
use std::fs;

use serde_json::{Value, json};

use super::runner::Run;
use super::{Execution, Hcp, Service, Workspace, lock};

/// An HTTP status and a body.
type Answer = (u16, Vec<u8>);

impl Service {
    pub(super) fn answer(&self, method: &str, url: &str, body: &[u8]) -> Answer {
        let (path, query) = url.split_once('?').unwrap_or((url, ""));
        let query = form_urlencoded::parse(query.as_bytes()).into_owned().collect();
        let path = Vec::from_iter(path.trim_start_matches("/api/v2").split('/').skip(1));
        let data = serde_json::from_slice::<Value>(body).unwrap_or_default()["data"].take();
        let answer = match (method, &path[..]) {
            ("GET", ["ping"]) => Some((204, Vec::new())),
            (_, ["organizations", Hcp::ORGANIZATION, rest @ ..]) => {
                self.organization_route(method, rest, &query, &data)
            }
            (_, ["workspaces", id, rest @ ..]) => {
                self.workspace_route(method, index(id), rest, &data)
            }
            (_, ["states" | "state-versions" | "state-version-outputs" | "json-states", ..]) => {
                self.state_route(method, &path, body)
            }
            _ => self.run_route(method, &path, &query, &data, body),
        };
        answer.unwrap_or_else(|| error(404, "not found"))
    }

    fn organization_route(
        &self,
        method: &str,
        path: &[&str],
        query: &HashMap<String, String>,
        data: &Value,
    ) -> Option<Answer> {
        let mut workspaces = lock(&self.workspaces);
        Some(match (method, path) {
            ("GET", ["entitlement-set"]) => {
                one(resource("entitlement-sets", "org-0", json!({"operations": true})))
            }
            ("GET", ["workspaces"]) => {
                let tags = query.get("search[tags]").into_iter().flat_map(|tags| tags.split(','));
                let matching = workspaces.iter().enumerate().filter(|(_, workspace)| {
                    tags.clone().all(|tag| workspace.tags.iter().any(|has| has == tag))
                });
                list(matching.map(|(index, workspace)| workspace.document(index)))
            }
            ("GET", ["workspaces", name]) => {
                let index = workspaces.iter().position(|workspace| workspace.name == *name)?;
                one(workspaces[index].document(index))
            }
            ("POST", ["workspaces"]) => {
                let tags = data["relationships"]["tags"]["data"].as_array().into_iter().flatten();
                let workspace = Workspace {
                    name: data["attributes"]["name"].as_str()?.into(),
                    execution: self.execution,
                    tags: tags
                        .flat_map(|tag| tag["attributes"]["name"].as_str().map(Into::into))
                        .collect(),
                    ..Workspace::default()
                };
                let answer = one(workspace.document(workspaces.len()));
                workspaces.push(workspace);
                answer
            }
            _ => return None,
        })
    }

    fn workspace_route(
        &self,
        method: &str,
        index: usize,
        path: &[&str],
        data: &Value,
    ) -> Option<Answer> {
        let mut workspaces = lock(&self.workspaces);
        let workspace = workspaces.get_mut(index)?;
        Some(match (method, path) {
            ("GET" | "PATCH", []) => one(workspace.document(index)),
            ("GET", ["vars" | "all-vars"]) => list([]),
            ("POST", ["relationships", "tags"]) => {
                let names =
                    data.as_array()?.iter().flat_map(|tag| tag["attributes"]["name"].as_str());
                workspace.tags.extend(names.map(Into::into));
                (204, Vec::new())
            }
            ("POST", ["actions", action @ ("lock" | "unlock")]) => {
                if workspace.is_locked == (*action == "lock") {
                    return Some(error(409, "the lock is not in that state"));
                }
                workspace.is_locked = !workspace.is_locked;
                one(workspace.document(index))
            }
            ("GET", ["current-state-version"]) => {
                workspace.state.as_ref()?;
                one(self.state_version(index))
            }
            ("GET", ["current-state-version-outputs"]) => {
                workspace.state.as_ref()?;
                // A sensitive value has to be asked for by itself.
                list(workspace.outputs(index).into_iter().map(|mut output| {
                    if output["attributes"]["sensitive"] == true {
                        output["attributes"]["value"] = Value::Null;
                    }
                    output
                }))
            }
            ("POST", ["state-versions"]) => {
                let (old, new) = (workspace.state(), &data["attributes"]);
                let follows = old["lineage"] == new["lineage"]
                    && old["serial"].as_u64() <= new["serial"].as_u64();
                if workspace.is_locked && (old.is_null() || follows || new["force"] == true) {
                    one(self.state_version(index))
                } else {
                    error(409, "the workspace is not locked, or this is not its next state")
                }
            }
            ("POST", ["configuration-versions"]) => {
                let mut uploads = lock(&self.uploads);
                uploads.push((index, data["attributes"]["speculative"] == true));
                one(self.configuration_version(uploads.len() - 1))
            }
            _ => return None,
        })
    }

    /// Only the newest state of a workspace is kept, and it has the workspace's index.
    fn state_route(&self, method: &str, path: &[&str], body: &[u8]) -> Option<Answer> {
        let [kind, id] = path else { return None };
        let (mut workspaces, index) = (lock(&self.workspaces), index(id));
        let workspace = workspaces.get_mut(index)?;
        Some(match (method, *kind) {
            ("GET", "state-versions") => one(self.state_version(index)),
            ("GET", "state-version-outputs") => {
                one(workspace.outputs(index).into_iter().find(|output| output["id"] == *id)?)
            }
            ("GET", "states") => (200, workspace.state.clone()?.into()),
            ("PUT", "states") => {
                workspace.state = Some(String::from_utf8_lossy(body).into());
                (200, Vec::new())
            }
            ("PUT", "json-states") => (200, Vec::new()),
            _ => return None,
        })
    }

    /// A run, its plan and its apply have the same index.
    fn run_route(
        &self,
        method: &str,
        path: &[&str],
        query: &HashMap<String, String>,
        data: &Value,
        body: &[u8],
    ) -> Option<Answer> {
        let index = path.get(1).map_or(0, |id| self::index(id));
        let run = || lock(&self.runs).get(index).cloned();
        Some(match (method, path) {
            ("PUT", ["uploads", _]) => {
                fs::write(self.archive(index), body).expect("the folder is writable");
                (200, Vec::new())
            }
            ("GET", ["configuration-versions", _]) => one(self.configuration_version(index)),
            ("POST", ["runs"]) => {
                let upload =
                    data["relationships"]["configuration-version"]["data"]["id"].as_str()?;
                let run = self.plan(self::index(upload), &data["attributes"]);
                let mut runs = lock(&self.runs);
                runs.push(run.clone());
                let index = runs.len() - 1;
                drop(runs);
                self.run_answer(index, &run)
            }
            ("GET", ["runs", _]) => self.run_answer(index, &run()?),
            ("GET", ["runs", _, "run-events"]) => list([]),
            ("POST", ["runs", _, "actions", "apply"]) => {
                let Some(run) = run().filter(Run::is_confirmable) else {
                    return Some(error(409, "this run cannot be applied"));
                };
                let applied = self.apply(run);
                lock(&self.runs)[index] = applied;
                (202, Vec::new())
            }
            ("GET", [kind @ ("plans" | "applies"), _]) => one(self.phase(kind, index, &run()?)),
            ("GET", ["plans", _, "json-output"]) => (200, run()?.plan_json?.into()),
            ("GET", ["plans", _, "json-output-redacted"]) => {
                (200, self.plan_for_display(&run()?)?.to_string().into())
            }
            ("GET", ["logs", _, kind]) => {
                let log = if *kind == "plans" { run()?.plan_log } else { run()?.apply_log };
                let [offset, limit] =
                    ["offset", "limit"].map(|name| query[name].parse().unwrap_or(0));
                // These two control characters tell the client where a log starts and ends.
                (200, format!("\x02{log}\x03").bytes().skip(offset).take(limit).collect())
            }
            _ => return None,
        })
    }

    fn state_version(&self, index: usize) -> Value {
        let url = |kind: &str| format!("http://{}/{kind}/sv-{index}", self.hostname);
        let attributes = json!({
            "hosted-state-download-url": url("states"),
            "hosted-state-upload-url": url("states"),
            "hosted-json-state-upload-url": url("json-states"),
        });
        resource("state-versions", &format!("sv-{index}"), attributes)
    }

    fn configuration_version(&self, index: usize) -> Value {
        let attributes = json!({
            "status": if self.archive(index).exists() { "uploaded" } else { "pending" },
            "upload-url": format!("http://{}/uploads/cv-{index}", self.hostname),
        });
        resource("configuration-versions", &format!("cv-{index}"), attributes)
    }

    /// The plan or the apply of a run, as `kind` says.
    fn phase(&self, kind: &str, index: usize, run: &Run) -> Value {
        let has_failed =
            if kind == "plans" { run.plan_json.is_none() } else { run.status == "errored" };
        let attributes = json!({
            "status": if has_failed { "errored" } else { "finished" },
            "has-changes": run.has_changes,
            "log-read-url": format!("http://{}/logs/run-{index}/{kind}", self.hostname),
        });
        resource(kind, &format!("{kind}-{index}"), attributes)
    }

    fn run_answer(&self, index: usize, run: &Run) -> Answer {
        let attributes = json!({
            "status": run.status,
            "has-changes": run.has_changes,
            "is-destroy": run.is_destroy,
            "actions": {"is-confirmable": run.is_confirmable()},
            "permissions": {"can-apply": true},
        });
        let mut data = resource("runs", &format!("run-{index}"), attributes);
        let included = [
            ("workspace", lock(&self.workspaces)[run.workspace].document(run.workspace)),
            ("plan", self.phase("plans", index, run)),
            ("apply", self.phase("applies", index, run)),
        ];
        for (name, related) in &included {
            data["relationships"][name] =
                json!({"data": {"type": related["type"], "id": related["id"]}});
        }
        let included = included.map(|(_, related)| related);
        (200, json!({"data": data, "included": included}).to_string().into())
    }
}

impl Workspace {
    fn document(&self, index: usize) -> Value {
        let is_remote = self.execution == Execution::Remote;
        let attributes = json!({
            "name": self.name,
            "execution-mode": if is_remote { "remote" } else { "local" },
            "operations": is_remote,
            "terraform-version": "latest",
            "structured-run-output-enabled": true,
            "working-directory": self.working_directory,
            "vcs-repo": self.has_vcs.then(|| json!({"identifier": "acme/infra"})),
            "tag-names": self.tags,
            "locked": self.is_locked,
            "permissions": {"can-queue-run": true, "can-queue-apply": true, "can-update": true},
        });
        let mut document = resource("workspaces", &format!("ws-{index}"), attributes);
        document["relationships"]["organization"]["data"] =
            json!({"type": "organizations", "id": Hcp::ORGANIZATION});
        document
    }

    fn outputs(&self, index: usize) -> Vec<Value> {
        let state = self.state();
        let outputs = state["outputs"].as_object().into_iter().flatten().enumerate();
        let document = |(position, (name, output)): (usize, (&String, &Value))| {
            let attributes = json!({
                "name": name,
                "sensitive": output["sensitive"] == true,
                "value": output["value"],
                "detailed-type": output["type"],
            });
            resource("state-version-outputs", &format!("output{position}-{index}"), attributes)
        };
        outputs.map(document).collect()
    }
}

/// The number at the end of an id such as `ws-3`. Any other id gets one that nothing has.
fn index(id: &str) -> usize {
    id.rsplit('-').next().and_then(|number| number.parse().ok()).unwrap_or(usize::MAX)
}

fn resource(kind: &str, id: &str, attributes: Value) -> Value {
    json!({"type": kind, "id": id, "attributes": attributes})
}

fn one(resource: Value) -> Answer {
    (200, json!({"data": resource}).to_string().into())
}

fn list(resources: impl IntoIterator<Item = Value>) -> Answer {
    let meta = json!({"pagination": {"current-page": 1, "total-pages": 1}});
    (200, json!({"data": Value::from_iter(resources), "meta": meta}).to_string().into())
}

fn error(status: u16, title: &str) -> Answer {
    (status, json!({"errors": [{"status": status.to_string(), "title": title}]}).to_string().into())
}
