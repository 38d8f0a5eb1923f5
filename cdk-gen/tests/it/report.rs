use cdk_gen::model::Provider;
use cdk_gen::report::Report;
use cdk_gen::schema::Schema;
use serde_json::{Value, json};

use crate::sandbox::schema_of;

fn provider(resources: Value) -> Provider {
    let schema = Schema::parse(&schema_of(resources).to_string(), "acme/acme", "test").unwrap();
    Provider::new(&"acme/acme".parse().unwrap(), &schema).unwrap()
}

#[test]
fn every_kind_of_change_is_reported() {
    let optional = json!({ "type": "string", "optional": true });
    let required = json!({ "type": "string", "required": true });
    let block = |max: u32, attributes| json!({ "nesting_mode": "list", "max_items": max, "block": { "attributes": attributes } });
    let old = provider(json!({
        "acme_gone": {},
        "acme_aging": {},
        "acme_kept": {
            "attributes": { "gone": optional, "frozen": optional, "needed": optional,
                "port": optional, "eased": required },
            "block_types": { "rule": block(0, json!({ "old": optional })),
                "lifted": block(1, json!({})) },
        },
    }));
    let new = provider(json!({
        "acme_new": {},
        "acme_aging": { "deprecated": true },
        "acme_kept": {
            "attributes": {
                "frozen": { "type": "string", "computed": true },
                "needed": required,
                "port": { "type": ["list", "number"], "optional": true },
                "eased": optional,
                "extra": optional,
            },
            "block_types": {
                "rule": block(1, json!({ "old": { "type": "string", "optional": true,
                    "deprecated": true }, "key": required })),
                "lifted": block(0, json!({})),
            },
        },
    }));
    let report = Report::new(&old, &new);
    assert_eq!(
        Vec::from_iter(report.changes.iter().map(ToString::to_string)),
        [
            "removed: acme_gone",
            "removed: acme_kept.gone",
            "now read-only: acme_kept.frozen",
            "now required: acme_kept.needed",
            "now required: acme_kept.rule.key",
            "retyped: acme_kept.rule, from any number of blocks to at most 1",
            "retyped: acme_kept.port, from string to list(number)",
            "deprecated: acme_aging",
            "deprecated: acme_kept.rule.old",
        ]
    );
    assert_eq!((report.added_types, report.added_fields), (1, 1));
    assert_eq!(Report::new(&new, &new), Report::default());
}
