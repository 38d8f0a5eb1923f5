//! Edits to `terraformProviders` that leave the rest of `cdktf.json` as it was typed.

use std::path::{Path, PathBuf};

use cdk_project::{Config, Error, Project, ProviderRequest, files};
use jsonc_parser::cst::{CstArray, CstInputValue, CstRootNode};

use crate::Result;

pub struct ConfigText {
    pub path: PathBuf,
    pub config: Config,
    text: String,
    edited: bool,
}

impl ConfigText {
    pub fn open(root: &Path) -> Result<Self> {
        let path = root.join(Project::FILE_NAME);
        let text = files::read_text(&path, 16)?;
        let config = parse(&path, &text)?;
        Ok(Self { path, config, text, edited: false })
    }

    pub fn append(&mut self, request: &ProviderRequest) -> Result<()> {
        self.edit(|providers| {
            let entry = entry(request);
            if let CstInputValue::Object(_) = entry {
                // It takes several lines, so the entries before it get a line each.
                providers.ensure_multiline();
            }
            providers.append(entry);
        })
    }

    /// Gives the entry that has `request`'s name the constraint and `include` of `request`.
    pub fn update(&mut self, request: &ProviderRequest) -> Result<()> {
        let mut entries = self.config.terraform_providers.iter().enumerate();
        let Some((index, old)) =
            entries.find(|(_, old)| old.name == request.name && *old != request)
        else {
            return Ok(());
        };
        let changes = [
            (
                "version",
                (request.version != old.version)
                    .then(|| text(request.version.as_deref().unwrap_or("*"))),
            ),
            (
                "include",
                request.include.as_deref().filter(|_| request.include != old.include).map(texts),
            ),
        ];
        self.edit(|providers| {
            let node = &providers.elements()[index];
            if let Some(string) = node.as_string_lit() {
                string.replace_with(entry(request));
            } else if let Some(object) = node.as_object() {
                for (key, value) in
                    changes.into_iter().filter_map(|(key, value)| Some((key, value?)))
                {
                    match object.get(key) {
                        Some(property) => property.set_value(value),
                        None => drop(object.append(key, value)),
                    }
                }
            }
        })
    }

    /// The new text, if anything was edited.
    pub fn edited_text(&self) -> Option<String> {
        self.edited.then(|| self.text.clone())
    }

    fn edit(&mut self, change: impl FnOnce(CstArray)) -> Result<()> {
        let root = CstRootNode::parse(&self.text, &Default::default())
            .map_err(|cause| Error::invalid(&self.path, cause))?;
        change(root.object_value_or_set().array_value_or_set("terraformProviders"));
        self.text = root.to_string();
        self.config = parse(&self.path, &self.text)?;
        self.edited = true;
        Ok(())
    }
}

fn parse(path: &Path, text: &str) -> cdk_project::Result<Config> {
    Config::parse(text).map_err(|problem| Error::Invalid { path: path.into(), problem })
}

/// The shortest way to write `request`.
fn entry(request: &ProviderRequest) -> CstInputValue {
    let short = request
        .version
        .as_ref()
        .map_or_else(|| request.source.clone(), |version| format!("{}@{version}", request.source));
    if short.parse().as_ref() == Ok(request) {
        return text(&short);
    }
    let fields = [
        ("name", Some(text(&request.name))),
        ("source", Some(text(&request.source))),
        ("version", request.version.as_deref().map(text)),
        ("include", request.include.as_deref().map(texts)),
        ("docs", (!request.docs).then_some(CstInputValue::Bool(false))),
        ("schema", request.schema.as_deref().map(text)),
    ];
    CstInputValue::Object(
        fields.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect(),
    )
}

fn text(value: &str) -> CstInputValue {
    CstInputValue::String(value.to_owned())
}

fn texts(values: &[String]) -> CstInputValue {
    CstInputValue::Array(values.iter().map(|value| text(value)).collect())
}
