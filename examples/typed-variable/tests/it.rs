//! The example, applied with its default and with sites from outside.

use serde_json::json;
use testkit::{ENGINES, Terraform};

#[test]
fn each_site_gets_its_file() {
    for engine in ENGINES {
        let project =
            testkit::run_example(env!("CARGO_BIN_EXE_typed-variable"), env!("CARGO_MANIFEST_DIR"));
        let folder = project.path().join("cdktf.out");
        let read = |name| std::fs::read_to_string(folder.join(name)).unwrap();
        let terraform = Terraform::new(engine, &folder).init();
        terraform.apply();
        assert_eq!(read("docs.urls"), "http://docs:8080/guide\n");

        let with = |sites| terraform.clone().envs([("TF_VAR_sites", sites)]);
        with(r#"[{ name = "shop" }, { name = "blog", scheme = "http", paths = ["/a", "/b"] }]"#)
            .apply();
        assert_eq!(read("shop.urls"), "https://shop:443/\n");
        assert_eq!(read("blog.urls"), "http://blog:80/a\nhttp://blog:80/b\n");
        assert_eq!(
            terraform.outputs(),
            json!({ "files": { "blog": "blog.urls", "shop": "shop.urls" } })
        );

        let refusal = with(r#"[{ name = "shop", scheme = "ftp" }]"#).fail(&["plan", "-no-color"]);
        assert!(refusal.contains("sites[*].scheme must be one of: http, https."), "{refusal}");
    }
}
