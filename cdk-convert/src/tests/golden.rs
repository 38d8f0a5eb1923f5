//! Each `.tf` file in `tests/golden` gives the `.rs` file beside it. The tests of the command line
//! also compile these configurations, and compare their plans.

use std::fs;

use crate::{Options, Source};

#[test]
fn each_configuration_gives_the_program_beside_it() {
    let folder = testkit::repo_root().join("cdk-convert/tests/golden");
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let inputs = Vec::from_iter(paths.filter(|path| path.extension().unwrap() == "tf"));
    assert!(!inputs.is_empty());
    for input in inputs {
        let options = Options { native_loops: true, ..Options::default() };
        let source = Source::from_text("main.tf", &fs::read_to_string(&input).unwrap(), options);
        let code = String::from_iter(source.unwrap().convert(&[]).unwrap().sources.into_values());
        let golden = input.with_extension("rs");
        if std::env::var_os("UPDATE_GOLDEN").is_some() {
            fs::write(&golden, &code).unwrap();
        }
        assert!(
            fs::read_to_string(&golden).unwrap().lines().eq(code.lines()),
            "{} is out of date; UPDATE_GOLDEN=1 renews it. The program is now:\n{code}",
            golden.display()
        );
    }
}
