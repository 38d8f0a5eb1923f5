//! The generated crates of `jsonSchemas`.

use cdk_project::{JsonSchemaRequest, LockFile, files};

use super::Run;
use super::generated::{Code, Generated, stamp};
use crate::emit::documents_code;
use crate::model::documents::Documents;
use crate::model::names;
use crate::schema::json;
use crate::{Result, digest};

/// The largest file that is read.
const LIMIT_MIB: u64 = 64;

/// The crate of each file. Notes them in `lock`, so that the next run knows of one that is dropped.
pub fn plan(run: &Run<'_>, lock: &mut LockFile) -> Result<Vec<Generated>> {
    let mut crates = Vec::new();
    for request @ JsonSchemaRequest { name, source } in &run.config.json_schemas {
        let (package, path) = (names::package(name), run.get.schemas.root.join(source));
        let text = files::read_text(&path, LIMIT_MIB)?.replace("\r\n", "\n");
        let inputs = serde_json::json!([name, source, digest(&text)]).to_string();
        let code = match run.code_if_no_work(&package, Some(inputs.clone())) {
            Some(code) => code,
            None => {
                let _step = (run.get.schemas.progress)("Generating", &package);
                let roots = json::roots(request, &text).map_err(|problem| {
                    cdk_project::Error::Invalid { path: path.clone(), problem }
                })?;
                let documents = Documents::new(roots)
                    .map_err(|cause| cdk_project::Error::invalid(&path, cause))?;
                Code::New(stamp(&inputs, &documents_code(&documents, source, &run.place(&package))))
            }
        };
        crates.push(Generated {
            package,
            origin: source.clone(),
            code,
            upgrade: None,
            warning: None,
        });
        lock.json_schemas.insert(name.clone(), source.clone());
    }
    Ok(crates)
}
