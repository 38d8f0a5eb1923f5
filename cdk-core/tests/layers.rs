//! The modules of this crate import in one direction only.

use std::fs;
use std::path::{Path, PathBuf};

/// Every module, from the bottom up. Each may import only those before it.
const LAYERS: &str = "error cargo_features address logical_id schema target_folder settings \
    asset_files model render backend_config synth expr builder construct binding fns untyped \
    blocks backend asset app aspect context testing";

fn files_in(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files_in(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.into()],
    }
}

#[test]
fn a_module_imports_only_those_below_it() {
    let layers = Vec::from_iter(LAYERS.split(' '));
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    for file in files_in(&source).into_iter().filter(|file| !file.ends_with("lib.rs")) {
        let module = file.strip_prefix(&source).unwrap().iter().next().unwrap().to_str().unwrap();
        let level = layers.iter().position(|layer| *layer == module.trim_end_matches(".rs"));
        let allowed = &layers[..=level.unwrap_or_else(|| panic!("add {module} to LAYERS"))];
        let text = fs::read_to_string(&file).unwrap();
        let code = text.lines().take_while(|line| *line != "#[cfg(test)]");
        for line in code.filter(|line| !line.trim_start().starts_with("//")) {
            // `$crate` is resolved where a macro is used.
            for path in line.replace("$crate", "").split("crate::").skip(1) {
                let (name, rest) = path.split_at(
                    path.find(|letter: char| !letter.is_alphanumeric() && letter != '_').unwrap(),
                );
                // The exported macros are those of `binding`.
                let name = if rest.starts_with('!') { "binding" } else { name };
                assert!(allowed.contains(&name), "{} looks upwards: {line}", file.display());
            }
        }
    }
}
