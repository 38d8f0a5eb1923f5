//! Users have stored these addresses, and objects under these names. If this test fails and no
//! program was edited, mend the library, not the file.

use std::fs;

use cdk_core::testing;

use crate::programs;

/// The arguments that name an object or place it, so that a change would replace it.
const NAMES: [&str; 10] = [
    "alarm_name",
    "bucket",
    "cidr_block",
    "family",
    "function_name",
    "identifier",
    "input",
    "name",
    "name_prefix",
    "username",
];

#[test]
fn addresses_and_names_are_frozen() {
    let app = testing::app();
    programs::defaults(&app);
    programs::options(&app, "Z1");
    let mut text = String::new();
    for stack in [programs::PLAIN, programs::TUNED] {
        let config = testing::synth(&app.stack(stack));
        let config = config.json();
        text += &format!("{stack}\n");
        for (type_name, resources) in config["resource"].as_object().unwrap() {
            for (id, body) in resources.as_object().unwrap() {
                text += &format!("  {type_name}.{id}\n");
                for (argument, value) in NAMES.map(|name| (name, body[name].as_str())) {
                    text.extend(value.map(|value| format!("    {argument} = {value}\n")));
                }
            }
        }
        for (id, value) in config["locals"].as_object().unwrap() {
            text += &format!("  local.{id} = {value}\n");
        }
    }
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/frozen.txt");
    let Ok(frozen) = fs::read_to_string(file) else {
        fs::write(file, text).unwrap();
        panic!("{file} is new; commit it");
    };
    for (now, then) in text.lines().zip(frozen.lines()) {
        assert_eq!(now, then);
    }
    assert_eq!(text.lines().count(), frozen.lines().count());
}
