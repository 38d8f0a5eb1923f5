use std::process::Command;

use testkit::{ENGINES, Terraform, fail, succeed};

#[test]
fn it_deploys_reads_its_outputs_and_declines_a_loss() {
    for engine in ENGINES {
        let project = tempfile::tempdir().unwrap();
        std::fs::write(project.path().join("cdktf.json"), "{}").unwrap();
        let mut deploy = Command::new(env!("CARGO_BIN_EXE_deploy-from-rust"));
        deploy
            .arg("deploy")
            .env("CARGO_MANIFEST_DIR", project.path())
            .env("TERRAFORM_BINARY_NAME", engine);

        let printed = succeed(&mut deploy);
        let terraform = Terraform::new(engine, project.path().join("cdktf.out/stacks/database"));
        let outputs = terraform.outputs();
        let (name, port) = (outputs["name"].as_str().unwrap(), &outputs["port"]);
        let database = format!("{name} has port {port} and a password of 24 characters\n");
        assert_eq!(printed, format!("database: 3 to create\n{database}"));
        assert_eq!(succeed(&mut deploy), format!("database: no changes to resources\n{database}"));

        terraform.run(&["taint", "random_password.password"]);
        assert!(fail(&mut deploy).contains("the plan was not approved"));
        assert_eq!(terraform.outputs(), outputs);
    }
}
