//! A small HTTP API with rows.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};
use tiny_http::{Request, Response, Server};

pub const TOKEN: &str = "token-of-the-api";

/// How the key of each row starts.
pub const KEY: &str = "key-from-the-api";

type Rows = BTreeMap<String, Value>;

pub struct Api {
    server: Arc<Server>,
    rows: Arc<Mutex<Rows>>,
}

impl Api {
    pub fn start() -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let api = Self { server: server.clone(), rows: Arc::default() };
        let rows = api.rows.clone();
        std::thread::spawn(move || {
            for (number, mut request) in server.incoming_requests().enumerate() {
                let (status, body) = answer(&mut rows.lock().unwrap(), &mut request, number);
                let _ = request
                    .respond(Response::from_string(body.to_string()).with_status_code(status));
            }
        });
        api
    }

    pub fn endpoint(&self) -> String {
        self.server.server_addr().to_string()
    }

    pub fn rows(&self) -> MutexGuard<'_, Rows> {
        self.rows.lock().unwrap()
    }

    #[track_caller]
    pub fn only_row(&self) -> Value {
        let rows = self.rows().clone();
        assert_eq!(rows.len(), 1, "{rows:?}");
        rows.into_values().next().unwrap()
    }
}

impl Drop for Api {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn answer(rows: &mut Rows, request: &mut Request, number: usize) -> (u16, Value) {
    let header = request.headers().iter().find(|header| header.field.equiv("Authorization"));
    let token = header.unwrap().value.to_string();
    if token != TOKEN {
        return (401, json!(format!("{token} is no valid token")));
    }
    let mut body: Value = serde_json::from_reader(request.as_reader()).unwrap();
    let (method, id) = (request.method().as_str(), request.url().trim_start_matches("/rows/"));
    let found = match method {
        "GET" if id == "/quota/east" => Some(json!(20)),
        "GET" => rows.get(id).cloned(),
        "DELETE" => rows.remove(id),
        _ => {
            let id = if method == "POST" { format!("row-{number}") } else { id.to_owned() };
            let revision = rows.get(&id).map_or(0, |row| row["revision"].as_u64().unwrap()) + 1;
            (body["id"], body["key"]) = (json!(id), json!(format!("{KEY}-{id}")));
            body["revision"] = json!(revision);
            rows.insert(id, body.clone());
            Some(body)
        }
    };
    found.map_or((404, Value::Null), |found| (200, found))
}
