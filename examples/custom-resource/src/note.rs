//! A file with some text, as a resource.

use std::{fs, io::ErrorKind::NotFound};

use cdk_provider::{Lifecycle, PlainValue, Resource, Result};

#[derive(Resource)]
pub struct Note {
    #[resource(replace)]
    pub path: String,
    pub text: String,
}

#[derive(PlainValue)]
pub struct Saved {
    pub bytes: usize,
}

impl Lifecycle for Note {
    type State = Saved;

    fn create(&self) -> Result<Saved> {
        fs::write(&self.path, &self.text)?;
        Ok(Saved { bytes: self.text.len() })
    }
    fn read(self, _: Saved) -> Result<Option<(Self, Saved)>> {
        let text = match fs::read_to_string(&self.path) {
            Err(error) if error.kind() == NotFound => return Ok(None),
            text => text?,
        };
        let saved = Saved { bytes: text.len() };
        Ok(Some((Self { text, ..self }, saved)))
    }
    fn update(&self, _before: &Self, _: Saved) -> Result<Saved> {
        self.create()
    }
    fn delete(&self, _: Saved) -> Result<()> {
        Ok(if fs::exists(&self.path)? { fs::remove_file(&self.path) } else { Ok(()) }?)
    }
}
