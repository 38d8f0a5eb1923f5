//! The example, applied, applied again, and grown.

use testkit::{ENGINES, Terraform};

#[test]
fn the_provisioners_run_when_the_nodes_change() {
    for engine in ENGINES {
        let project =
            testkit::run_example(env!("CARGO_BIN_EXE_provisioners"), env!("CARGO_MANIFEST_DIR"));
        let folder = project.path().join("cdktf.out");
        let terraform = Terraform::new(engine, &folder).init();
        terraform.apply();
        terraform.assert_settled();
        terraform.clone().envs([("TF_VAR_size", "3")]).apply();

        let nodes: Vec<String> =
            serde_json::from_value(terraform.outputs()["nodes"].take()).unwrap();
        assert!(nodes[2].starts_with("node2-"), "{nodes:?}");
        let (before, after) = (nodes[..2].join(" "), nodes.join(" "));
        let log = std::fs::read_to_string(folder.join("roster.log")).unwrap();
        assert_eq!(log, format!("joined: {before}\nleft: {before}\njoined: {after}\n"));
    }
}
