//! The quick start, and the promise that a Rust loop keeps its addresses.

use e2e::Project;
use serde_json::json;

const FRONT: (&str, u16) = ("front", 8080);
const ADMIN: (&str, u16) = ("admin", 9090);

#[test]
fn a_change_to_one_service_touches_no_other() {
    for engine in testkit::ENGINES {
        let project = Project::default();
        let terraform = project
            .synth(|stack| services::define(stack, &[FRONT, ADMIN]))
            .engine(engine, "default");
        terraform.apply();
        terraform.assert_settled();
        assert_eq!(project.read("cdktf.out/front.conf"), "name=front\nport=8080\n");
        assert_eq!(project.read("cdktf.out/admin.conf"), "name=admin\nport=9090\n");
        assert_eq!(
            terraform.outputs(),
            json!({ "config_files": { "admin": "admin.conf", "front": "front.conf" } })
        );
        #[cfg(unix)]
        {
            use std::os::unix::fs::PermissionsExt;
            let mode = project
                .root()
                .join("cdktf.out/front.conf")
                .metadata()
                .unwrap()
                .permissions()
                .mode();
            assert_eq!(mode & 0o777, 0o600);
        }

        let changes = |services: &[(&str, u16)]| {
            project.synth(|stack| services::define(stack, services));
            terraform.changes()
        };
        assert_eq!(
            changes(&[("front", 8081), ADMIN]),
            ["delete+create local_file.service_front_config_0C03F457"]
        );
        assert_eq!(changes(&[FRONT]), ["delete local_file.service_admin_config_3DA6956E"]);
        assert_eq!(changes(&[ADMIN, FRONT]), [""; 0]);
        let inserted = changes(&[("api", 7070), FRONT, ADMIN]);
        assert!(
            matches!(&inserted[..], [only] if only.starts_with("create local_file.service_api_")),
            "{inserted:?}"
        );
    }
}
