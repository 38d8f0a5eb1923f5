//! The interface of a Terraform module, as the files in its folder declare it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use cdk_project::{Error, files};
use hcl::eval::{Context, Evaluate};
use hcl::{Block, Body, Expression};
use serde_json::Value as Json;

/// The largest file that is read.
const LIMIT_MIB: u64 = 16;

/// The `variable` and `output` blocks of a module, with its override files applied.
#[derive(Default)]
pub struct Interface {
    pub variables: BTreeMap<String, Declaration>,
    pub outputs: BTreeMap<String, Declaration>,
    /// The provider configurations that a caller must pass, such as `aws.replica`.
    pub provider_aliases: BTreeSet<String>,
}

/// One `variable` or `output` block.
pub struct Declaration {
    /// The last file that has a say in it.
    pub file: PathBuf,
    pub arguments: BTreeMap<String, Expression>,
}

impl Declaration {
    /// A constant argument as text, to which Terraform converts any primitive.
    pub fn text(&self, name: &str) -> Option<String> {
        match self.arguments.get(name)?.evaluate(&Context::new()).ok()? {
            hcl::Value::String(text) => Some(text),
            hcl::Value::Null => None,
            other => Some(other.to_string()),
        }
    }

    pub fn flag(&self, name: &str) -> bool {
        matches!(self.text(name).as_deref(), Some("true" | "1"))
    }
}

impl Interface {
    pub fn read(folder: &Path) -> Result<Self, Error> {
        let (mut interface, mut aliases) = (Self::default(), BTreeMap::new());
        for (is_override, file) in configuration_files(folder)? {
            for block in parse(&file)?.into_blocks() {
                let declared = match block.identifier() {
                    "variable" => &mut interface.variables,
                    "output" => &mut interface.outputs,
                    "terraform" => {
                        aliases.extend(provider_aliases(&block));
                        continue;
                    }
                    _ => continue,
                };
                declare(declared, block, &file, is_override)
                    .map_err(|cause| Error::invalid(&file, cause))?;
            }
        }
        interface.provider_aliases = aliases.into_values().flatten().collect();
        Ok(interface)
    }
}

/// The files in the order in which Terraform reads them, each with whether it is an override file.
fn configuration_files(folder: &Path) -> Result<BTreeSet<(bool, PathBuf)>, Error> {
    let mut found = BTreeSet::new();
    for entry in fs::read_dir(folder).map_err(Error::io("read the module in", folder))? {
        let path = entry.map_err(Error::io("read the module in", folder))?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let native_name = name.strip_suffix(".json").unwrap_or(&name);
        let Some((stem, language @ ("tf" | "tofu"))) = native_name.rsplit_once('.') else {
            continue;
        };
        // Both engines must be able to run the call, and only one reads the `.tofu` twin of a `.tf`
        // file.
        let is_twin = language == "tofu"
            && folder.join(format!("{stem}.tf{}", &name[native_name.len()..])).exists();
        if !name.starts_with('.') && !is_twin && !path.is_dir() {
            found.insert((stem == "override" || stem.ends_with("_override"), path.clone()));
        }
    }
    if found.is_empty() {
        let cause = "this folder has no `.tf` or `.tf.json` file\n  \
                     fix: name the module's own folder; in a repository or a package, put it after `//`";
        return Err(Error::invalid(folder, cause));
    }
    Ok(found)
}

fn declare(
    declared: &mut BTreeMap<String, Declaration>,
    Block { identifier: kind, labels, body }: Block,
    file: &Path,
    is_override: bool,
) -> Result<(), String> {
    let [name] = &labels[..] else {
        return Err(format!("each `{kind}` block needs exactly one name"));
    };
    let name = name.as_str();
    if hcl::Identifier::new(name).is_err() {
        return Err(format!("{name:?} is not a name that Terraform takes for a `{kind}` block"));
    }
    let arguments =
        body.into_attributes().map(|attribute| (attribute.key.to_string(), attribute.expr));
    match (declared.get_mut(name), is_override) {
        (None, false) => {
            declared.insert(
                name.into(),
                Declaration { file: file.into(), arguments: arguments.collect() },
            );
        }
        (Some(base), true) => {
            base.arguments.extend(arguments);
            base.file = file.into();
        }
        (Some(first), false) => {
            return Err(format!("the {kind} `{name}` is also in {}", first.file.display()));
        }
        (None, true) => {
            return Err(format!("there is no {kind} `{name}` for this file to override"));
        }
    }
    Ok(())
}

/// The `configuration_aliases` of each provider in a `terraform` block.
fn provider_aliases(settings: &Block) -> impl Iterator<Item = (String, Vec<String>)> {
    let lists = settings.body.blocks().filter(|block| block.identifier() == "required_providers");
    lists.flat_map(|block| block.body.attributes()).map(|provider| {
        let aliases = match &provider.expr {
            Expression::Object(fields) => {
                fields.iter().find(|(key, _)| key.to_string() == "configuration_aliases")
            }
            _ => None,
        };
        let spell = |alias: &Expression| alias.to_string().trim_matches('"').to_owned();
        let aliases = match aliases {
            Some((_, Expression::Array(aliases))) => aliases.iter().map(spell).collect(),
            _ => Vec::new(),
        };
        (provider.key.to_string(), aliases)
    })
}

fn parse(file: &Path) -> Result<Body, Error> {
    // Terraform takes spaces after the end of a heredoc, and the parser does not.
    let text = String::from_iter(
        files::read_text(file, LIMIT_MIB)?.lines().flat_map(|line| [line.trim_end(), "\n"]),
    );
    let body = if file.extension().is_some_and(|extension| extension == "json") {
        serde_json::from_str(&text)
            .map_err(|cause| cause.to_string())
            .and_then(|json| from_json(&json))
    } else {
        hcl::parse(&super::outline::interface_only(&text)).map_err(|cause| cause.to_string())
    };
    body.map_err(|cause| Error::invalid(file, cause))
}

/// The blocks of a file in the JSON syntax that make up an interface.
fn from_json(file: &Json) -> Result<Body, String> {
    let mut blocks = Vec::new();
    for (kind, content) in entries(file) {
        match kind {
            "variable" | "output" => {
                for (name, body) in entries(content) {
                    let mut block = json_block(kind, body);
                    for attribute in
                        block.body.attributes_mut().filter(|attribute| attribute.key() == "type")
                    {
                        let Expression::String(code) = &attribute.expr else { continue };
                        let in_type =
                            |cause| format!("in the type of the {kind} `{name}`: {cause}");
                        attribute.expr = code.trim().parse().map_err(in_type)?;
                    }
                    blocks.push(Block { labels: vec![name.into()], ..block });
                }
            }
            "terraform" => {
                let lists = entries(content).filter(|(name, _)| *name == "required_providers");
                blocks.push(
                    Block::builder(kind)
                        .add_blocks(lists.map(|(name, list)| json_block(name, list)))
                        .build(),
                );
            }
            _ => {}
        }
    }
    Ok(blocks.into_iter().collect())
}

fn json_block(kind: &str, body: &Json) -> Block {
    let argument =
        |(name, value)| Some((hcl::Identifier::new(name).ok()?, hcl::to_value(value).ok()?));
    Block::builder(kind).add_attributes(entries(body).filter_map(argument)).build()
}

/// The entries of an object, or of the list of objects that the JSON syntax allows in its place.
fn entries(json: &Json) -> impl Iterator<Item = (&str, &Json)> {
    let objects = json.as_array().map_or(std::slice::from_ref(json), Vec::as_slice);
    objects.iter().filter_map(Json::as_object).flatten().map(|(key, value)| (key.as_str(), value))
}
