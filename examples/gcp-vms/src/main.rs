//! A network, a subnetwork and three virtual machines on Google Cloud, from a list of Rust structs.

use cdk_core::prelude::*;
use google::{ComputeInstance, ComputeNetwork, ComputeSubnetwork};

struct Machine {
    name: &'static str,
    zone: char,
    machine_type: &'static str,
    disk_gb: u32,
    is_public: bool,
}

const MACHINES: [Machine; 3] = [
    Machine { name: "alpha", zone: 'a', machine_type: "e2-small", disk_gb: 10, is_public: true },
    Machine { name: "bravo", zone: 'b', machine_type: "e2-medium", disk_gb: 20, is_public: false },
    Machine { name: "charlie", zone: 'c', machine_type: "e2-micro", disk_gb: 10, is_public: false },
];

fn main() -> cdk_core::Result<()> {
    let app = App::new()?;
    let stack = app.default_stack();

    let project = stack.variable::<String>("project");
    let region = stack.local("region", "asia-northeast1");
    google::Provider::builder().project(&project).region(&region).add_to(&stack);

    let network = ComputeNetwork::builder()
        .name("demo")
        .auto_create_subnetworks(false)
        .add_to(&stack, "network");
    let subnetwork = ComputeSubnetwork::builder()
        .name("demo")
        .network(network.id())
        .ip_cidr_range("10.0.0.0/24")
        .add_to(&stack, "subnetwork");

    for Machine { name, zone, machine_type, disk_gb, is_public } in MACHINES {
        let instance = ComputeInstance::builder()
            .name(name)
            .zone(template!("{region}-{zone}"))
            .machine_type(machine_type)
            .boot_disk(|disk| {
                disk.initialize_params(|params| {
                    params.image("debian-cloud/debian-12").size(disk_gb)
                })
            })
            .network_interface(|interface| {
                // An empty `access_config` block asks for a public address.
                interface
                    .subnetwork(subnetwork.id())
                    .when(is_public, |interface| interface.access_config(|any| any))
            })
            .tags(["iap"])
            .add_to(&stack, format!("instance-{name}"));
        stack.output(format!("{name}_ip"), instance.network_interface().at(0).network_ip());
    }

    app.synth()
}
