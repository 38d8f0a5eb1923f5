//! `import`, on objects that were made through the API of moto.

use serde_json::{Value, json};
use testkit::Moto;

use crate::sandbox::*;

const TYPES: &str = "aws_s3_bucket aws_sqs_queue aws_dynamodb_table aws_iam_role aws_vpc \
                     aws_subnet aws_security_group aws_ssm_parameter aws_iam_role_policy";

const PASSWORD: &str = "correct-horse-battery";

/// A new project whose bindings Cargo cannot take for those of another test.
fn with_own_bindings(engine: &'static str) -> Sandbox {
    let project = Sandbox::rust(engine, "--local");
    let mut config = project.read_json("cdktf.json");
    config["codeMakerOutput"] = format!("imported-on-{engine}").into();
    project.write("cdktf.json", &config.to_string());
    project
}

/// A project with a provider, a resource that is deployed, and a move that is not.
fn project(engine: &'static str, moto: &Moto) -> Sandbox {
    let mut project = with_own_bindings(engine);
    project.env.extend(moto.env());
    project.ok(&format!("provider add hashicorp/aws --include {TYPES}"));
    project.write(
        "src/main.rs",
        r#"use cdk_core::prelude::*;

fn main() -> cdk_core::Result<()> {
    let app = App::new()?;
    let stack = app.stack("web");
    let path_style = stack.variable::<bool>("path_style");
    aws::Provider::builder().s3_use_path_style(&path_style).add_to(&stack);
    TerraformData::builder().add_to(&stack, "first");
    // HERE
    app.synth()
}"#,
    );
    project.write("terraform.tfvars", "path_style = true");
    project
}

/// The text of the first element called `tag`.
fn element(xml: &str, tag: &str) -> String {
    xml.split_once(&format!("<{tag}>")).unwrap().1.split_once('<').unwrap().0.to_owned()
}

/// Makes the objects, and returns the arguments that import them.
fn make_objects(moto: &Moto) -> String {
    let form = |service, fields: &str| {
        let fields = fields.split('&').map(|field| field.split_once('=').unwrap());
        moto.call_form(service, &Vec::from_iter(fields))
    };
    let ec2 = |fields: String| form("ec2", &format!("Version=2016-11-15&Action={fields}"));
    let vpc = element(&ec2("CreateVpc&CidrBlock=10.0.0.0/16".into()), "vpcId");
    ec2(format!("CreateTags&ResourceId.1={vpc}&Tag.1.Key=Name&Tag.1.Value=Core net"));
    ec2(format!("CreateTags&ResourceId.1={vpc}&Tag.1.Key=Note&Tag.1.Value=${{a}} \"b\" %{{c}}"));
    ec2(format!("ModifyVpcAttribute&VpcId={vpc}&EnableDnsSupport.Value=false"));
    let subnets = [(1, "a"), (2, "b")].map(|(number, zone)| {
        let place = format!("CidrBlock=10.0.{number}.0/24&AvailabilityZone=us-east-1{zone}");
        element(&ec2(format!("CreateSubnet&VpcId={vpc}&{place}")), "subnetId")
    });
    let group = format!("CreateSecurityGroup&VpcId={vpc}&GroupName=web&GroupDescription=For web");
    let group = element(&ec2(group), "groupId");
    let rule = "IpProtocol=tcp&FromPort=443&ToPort=443&CidrIp=10.0.0.0/8";
    ec2(format!("AuthorizeSecurityGroupIngress&GroupId={group}&{rule}"));

    let policy = |statement: Value| json!({"Version": "2012-10-17", "Statement": [statement]});
    let principal = json!({"Service": "lambda.amazonaws.com"});
    let trust =
        policy(json!({"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": principal}));
    let read = policy(json!({"Effect": "Allow", "Action": "s3:GetObject", "Resource": "*"}));
    let iam = |fields: String| form("iam", &format!("Version=2010-05-08&RoleName=worker&{fields}"));
    iam(format!("Action=CreateRole&AssumeRolePolicyDocument={trust}"));
    iam(format!("Action=PutRolePolicy&PolicyName=read&PolicyDocument={read}"));

    moto.create_bucket("uploads");
    // Its name is the id of the bucket, to which it must not come to refer.
    let queue = json!({"QueueName": "uploads", "Attributes": {"DelaySeconds": "5"}});
    moto.call_json("sqs", "AmazonSQS.CreateQueue", &queue.to_string());
    // The provider takes only this form as an id. It sends its requests to moto all the same.
    let queue = "https://sqs.us-east-1.amazonaws.com/123456789012/uploads";
    let table = json!({
        "TableName": "orders",
        "BillingMode": "PAY_PER_REQUEST",
        "KeySchema": [{"AttributeName": "id", "KeyType": "HASH"}],
        "AttributeDefinitions": [{"AttributeName": "id", "AttributeType": "S"}],
    });
    moto.call_json("dynamodb", "DynamoDB_20120810.CreateTable", &table.to_string());
    let parameter = json!({"Name": "/db", "Type": "SecureString", "Value": PASSWORD});
    moto.call_json("ssm", "AmazonSSM.PutParameter", &parameter.to_string());

    format!(
        "aws_subnet {} + aws_vpc {vpc} + aws_security_group {group} + aws_s3_bucket uploads + \
         aws_sqs_queue {queue} + aws_dynamodb_table orders + aws_iam_role worker + \
         aws_iam_role_policy worker:read + aws_ssm_parameter /db",
        subnets.join(" "),
    )
}

fn the_printed_rust_compiles_and_plans_only_imports(engine: &'static str) {
    let moto = Moto::start();
    let (mut project, objects) = (project(engine, &moto), make_objects(&moto));
    project.ok("deploy --auto-approve");
    project.edit(
        "src/main.rs",
        r#"add_to(&stack, "first")"#,
        r#"moved_from("first").add_to(&stack, "second")"#,
    );
    let state = project.read("terraform.web.tfstate");

    let output = testkit::run(&mut project.command(&format!("import {objects}")));
    let (printed, rust) = (testkit::printed(&output), String::from_utf8_lossy(&output.stdout));
    assert!(output.status.success(), "{printed}");
    println!("{printed}");
    assert_eq!(project.read("terraform.web.tfstate"), state);
    assert_eq!(rust.matches(".import_from(").count(), 10);
    assert_eq!(rust.matches(".vpc_id(core_net_vpc.id())").count(), 3);
    for part in [
        r#".cidr_block("10.0.0.0/16")"#,
        ".enable_dns_support(false)",
        r#".availability_zone("us-east-1b")"#,
        r#".bucket("uploads")"#,
        r#".name("uploads")"#,
        ".delay_seconds(5)",
        r#".billing_mode("PAY_PER_REQUEST")"#,
        ".role(worker_iam_role.id())",
        "443",
    ] {
        assert_has(&rust, &[part]);
    }
    let defaults =
        ["instance_tenancy", "max_session_duration", "visibility_timeout", "table_class"];
    assert_lacks(&rust, &defaults);
    assert_lacks(&rust, &["tags_all", ".region(", "availability_zone_id", "arn:", "Null", "raw("]);
    assert_has(&printed, &["give the variable `db_value` its present value"]);
    assert_lacks(&printed, &[PASSWORD, "warning: check"]);

    project.edit("src/main.rs", "// HERE", &rust);
    project.env.push(("TF_VAR_db_value".into(), PASSWORD.into()));
    let events = project.events("diff");
    let plan = events.iter().find(|event| event["type"] == "planned").unwrap();
    let mut counts = plan["summary"].as_object().unwrap().clone();
    counts.retain(|_, count| count != 0);
    assert_eq!(Value::from(counts), json!({"import": 10, "move": 1}), "{plan:#}");

    project.ok("deploy --auto-approve");
    let again = project.fails("import aws_s3_bucket uploads");
    assert_has(&again, &["web/uploads manages one of these objects already"]);
    let missing = project.fails("import aws_iam_role nobody");
    assert_has(&missing, &["cannot read aws_iam_role number 1", "non-existent"]);
}

#[test]
fn the_printed_rust_compiles_and_plans_only_imports_on_terraform() {
    the_printed_rust_compiles_and_plans_only_imports("terraform");
}

#[test]
fn the_printed_rust_compiles_and_plans_only_imports_on_opentofu() {
    the_printed_rust_compiles_and_plans_only_imports("tofu");
}

#[test]
fn a_missing_type_or_provider_names_its_fix_and_a_secret_id_is_not_printed() {
    let project = with_own_bindings("terraform");
    let follow = |refusal: String| {
        project.ok(refusal.split_once("`cargo cdktf ").unwrap().1.split_once('`').unwrap().0);
    };
    let program = |line: &str| {
        let main = format!(
            "use cdk_core::prelude::*;
            fn main() -> cdk_core::Result<()> {{
                let app = App::new()?;
                let stack = app.stack(\"web\");
                TerraformData::builder().add_to(&stack, \"it\");
                {line}
                app.synth()
            }}"
        );
        project.write("src/main.rs", &main);
    };
    program("");
    let (integer, password) =
        ("import random_integer 4,1,6", format!("import random_password {PASSWORD}"));
    follow(project.fails(integer));
    assert_has(&project.fails(integer), &["add `random::Provider::builder().add_to(&stack);`"]);
    assert_has(&project.fails("import random_intger 4"), &["`random_intger`", "spelling"]);
    assert_has(&project.fails("import random_integer 4 + random_id"), &["a type has no id"]);

    program("random::Provider::builder().alias(\"other\").add_to(&stack);");
    assert_has(&project.fails(integer), &["`--provider` with one of random.other"]);
    let printed = project.ok(&format!("{integer} --provider random.other"));
    assert_has(&printed, &[".max(6)", ".min(1)", r#".import_from("4,1,6")"#]);
    assert_has(&printed, &["give the builders the provider random.other"]);

    program("random::Provider::builder().add_to(&stack);");
    follow(project.fails(&password));
    let refusal = project.fails(&password);
    assert_has(&refusal, &["the import id of this random_password is a secret"]);
    assert_lacks(&refusal, &[PASSWORD]);
    let refusal = project.fails(&format!("{integer},pg://user:{PASSWORD}@host"));
    assert_has(&refusal, &["the import id of this random_integer is a secret"]);

    assert_has(&project.fails(&format!("{integer} 4,1,6,seed")), &["imported twice"]);
    program(
        r#"random::Provider::builder().add_to(&stack);
        random::Integer::builder().min(1).max(6).import_from("4,1,6").add_to(&stack, "integer");"#,
    );
    assert_has(&project.fails(integer), &["imported twice"]);

    // An address that only the state still has is not free.
    project.ok("deploy --auto-approve");
    program("random::Provider::builder().add_to(&stack);");
    assert_has(&project.ok("import random_integer 5,1,6"), &[r#""integer_2""#]);
}
