//! HCL output means what the JSON does, and is formatted as Terraform would.

use std::collections::BTreeMap;

use cdk_core::prelude::*;
use cdk_core::untyped;
use cdk_project::{Manifest, SourceMap};
use e2e::{Project, assert_formatted, assert_mentions};
use serde_json::{Value as Json, json};

/// Plans `program` from both formats in one folder, and returns the plan, which must be the same.
#[track_caller]
fn same_plan(project: Project, program: impl Fn(&Stack)) -> (Project, Json) {
    let plan = |project: &Project| {
        let mut plan = project.synth(&program).terraform().plan();
        ["resource_changes", "output_changes", "checks", "variables"]
            .map(|part| (part, plan[part].take()))
    };
    let from_json = plan(&project);
    let project = project.with_hcl_output();
    assert_eq!(plan(&project), from_json);
    assert_formatted(&project.folder("default"));
    (project, from_json.into_iter().collect())
}

fn every_kind_of_block(stack: &Stack) {
    stack.required_version(">= 1.5");
    local::Provider::builder().add_to(stack);
    tls::Provider::builder().add_to(stack);
    let other = local::Provider::builder().alias("other").add_to(stack);
    let sizes = Variable::<Map<Number>>::builder()
        .description("Sizes, in ${units}")
        .default(map! { "small" => 1, "x.large" => -8 })
        .validation(|sizes| (fns::length(sizes).gt(0), "there must be a size"))
        .add_to(stack, "sizes");
    let files = local::File::builder()
        .provider(&other)
        .create_before_destroy(true)
        .ignore_changes(|file| file.file_permission())
        .provisioner(|_| LocalExec::command("echo second"))
        .provisioner(|file| LocalExec::command(template!("echo {}", file.filename())))
        .for_each(&sizes, |file, each| file.filename(each.key).content(each.value))
        .add_to(&stack.scope("inner"), "files");
    let key =
        tls::PrivateKey::builder().algorithm("ED25519").depends_on(&files).add_to(stack, "key");
    tls::CertRequest::builder()
        .private_key_pem(key.private_key_pem())
        .subject(|subject| {
            subject.for_each(["one"], |subject, each| subject.common_name(each.value))
        })
        .dns_names((0..9).map(|index| format!("host-{index}.example.com")).collect::<Vec<_>>())
        .add_to(stack, "request");
    TerraformData::builder().moved_from("before").add_to(stack, "empty");
    TerraformData::builder().import_from("some-id").add_to(stack, "imported");
    stack.removed("terraform_data.gone", Removal::forget());
    let check = stack.check("project");
    let config =
        check.data(local::data::File::builder().filename(path::project("cdktf.json")), "config");
    check.assert(config.content().ne(""), "it is empty");
    untyped::module("./child").pass_provider("local.second", &other).add_to(stack, "child");

    // JSON takes these as blocks and addresses, although they were given as plain values.
    untyped::resource("tls_cert_request")
        .set_argument("private_key_pem", key.private_key_pem())
        .set_argument(
            "lifecycle",
            object!({ "ignore_changes": ["dns_names"], "prevent_destroy": true }),
        )
        .set_argument(
            "provisioner",
            object!([{ "local-exec": { "command": "true", "when": "destroy" } }]),
        )
        .add_override("depends_on", ["terraform_data.empty"])
        .add_to(stack, "untyped");
    tls::CertRequest::builder()
        .private_key_pem(key.private_key_pem())
        .set_argument("subject", object!({ "common_name": "two" }))
        .add_to(stack, "object");
    stack.add_override("variable.sizes.type", "map(any)");
    stack.output("sizes", sizes);
}

#[test]
fn every_kind_of_block_plans_the_same_and_maps_back_to_rust() {
    let project = Project::default();
    let requirement =
        r#"local = { source = "hashicorp/local", configuration_aliases = [local.second] }"#;
    project.write(
        "child/main.tf",
        format!("terraform {{\n required_providers {{\n {requirement}\n }}\n}}"),
    );
    let (project, plan) = same_plan(project, every_kind_of_block);
    assert_eq!(plan["resource_changes"].as_array().unwrap().len(), 9, "{plan:#}");

    let text = project.read("cdktf.out/cdk.tf");
    let expected = r#"
# default/key
resource "tls_private_key" "key" {
  algorithm = "ED25519"

  depends_on = [local_file.inner_files_"#;
    assert_mentions(&text, &[expected, "resource \"terraform_data\" \"empty\" {}\n"]);
    assert!(text.find("echo second") < text.find("echo ${self.filename}"));

    let map = SourceMap::read(&project.folder("default")).unwrap();
    let written: Vec<_> = map
        .elements
        .iter()
        .flat_map(|element| &element.3)
        .map(|span| &text[span.0 as usize..span.1 as usize])
        .collect();
    assert!(written.contains(&"algorithm = \"ED25519\""), "{written:#?}");
    let origin = map.at_byte(text.find("host-8").unwrap() as u32).unwrap();
    assert_eq!(origin.construct_path, "default/request");
    assert_mentions(
        include_str!("hcl.rs").lines().nth(origin.line as usize - 1).unwrap(),
        &[".dns_names("],
    );
    assert_eq!(map.at_byte(text.rfind('}').unwrap() as u32).unwrap().address, "removed");
}

#[test]
fn expressions_and_raw_code_are_spaced_as_terraform_does() {
    let raw = [
        "1+2*-3",
        "[ for x in[1,2]:-x if(x>1)&&!false ]",
        "{for k,v in {a=1}:k=>-v...}",
        "max([1,2.5e+1]...)",
        r#""a${ -1 }b%{ if true ~} c %{~ endif }${ {x=1}.x }$${no}${"}"}""#,
        r#"[{a="x"}][*].a"#,
        "<<EOT\n  a  =  \"${1}\n    }\nEOT",
        "merge({\na=1 # one\nlonger={\n      b=[\n1,2]\n}\n},{\n/* two */ c=3\n})",
        "1 // done",
    ];
    let (_, plan) = same_plan(Project::default(), |stack| {
        let (five, yes) = (stack.local("five", 5), stack.local("a_much_longer_name", true));
        let numbers = yes.then_else([1, 2], [3]);
        let keys = ["e\u{301}e\u{301}", "日本語", "🇩🇪", "👩‍👩‍👧", "plain", "in", "if", "a=b", "a #b"];
        stack.output("keys", BTreeMap::from(keys.map(|key| (key, 1))));
        stack.output("negative", template!("{}x{}", -&five, &five - -1));
        stack.output("filtered", numbers.filter(|item| (&item + 1).gt(1).or(&yes).and(&yes)));
        stack.output("by_key", numbers.entries().to_map(|each| (each.value.clone(), -each.value)));
        stack.output(
            "nested",
            object!([[], {}, [[1], { "a": [{ "b": null }] }],
                [yes.then_or_null(map! { "a" => 1 })]]),
        );
        stack.output("exact", (i64::MAX, u128::MAX, -0.5));
        stack.output("raw", Expr::list(raw.map(Expr::raw)));
        for (index, code) in raw.into_iter().enumerate() {
            stack.output(
                format!("raw{index}"),
                object!({ "a": 1, "code": Expr::raw(code), "z": 2 }),
            );
        }
    });
    assert_eq!(plan["output_changes"]["raw"]["after"][6], "  a  =  \"1\n    }\n");
}

#[test]
fn an_expression_may_be_as_deep_as_in_json() {
    let project = Project::default().with_hcl_output();
    project.synth(|stack| {
        let one = stack.local("one", 1);
        stack.output("calls", (0..290).fold(one.clone(), |value, _| fns::abs(value)));
        stack.output("sums", (0..290).fold(one.clone(), |value, _| &one + value));
        let lists = (0..290).fold(one.dynamic(), |value, _| object!([value]));
        stack.output("lists", fns::length(fns::jsonencode(lists)));
        stack.local("maps", (0..290).fold(one.dynamic(), |value, _| object!({ "a": value })));
    });
    assert_formatted(&project.folder("default"));
    let terraform = project.terraform();
    terraform.apply();
    assert_eq!(terraform.outputs(), json!({ "calls": 1, "sums": 291, "lists": 581 }));
}

#[test]
fn switching_format_leaves_no_stale_file_and_spares_one_that_was_taken_over() {
    let program = |app: &App| {
        [app.default_stack(), app.stack("web")].iter().for_each(|stack| stack.output("one", 1))
    };
    let files = |project: &Project| {
        let found = std::fs::read_dir(project.folder("web")).unwrap();
        let mut names: Vec<_> =
            found.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    };
    let project = Project::default();
    let as_json = files(project.synth_app(program));
    let project = project.with_hcl_output();
    assert_eq!(files(project.synth_app(program)), ["cdk.tf", "metadata.json", "source-map.json"]);
    assert!(!project.folder("default").join("cdk.tf.json").exists());
    let manifest = Manifest::read(&project.folder("default")).unwrap();
    assert_eq!(manifest.stacks["web"].synthesized_stack_path, "stacks/web/cdk.tf");
    assert_mentions(&project.read("cdktf.out/stacks/web/metadata.json"), &["\"one\": \"one\""]);

    let by_hand = project.read("cdktf.out/cdk.tf").split_once('\n').unwrap().1.to_owned();
    project.write("cdktf.out/cdk.tf", &by_hand);
    assert_mentions(
        &project.try_synth(program).unwrap_err().to_string(),
        &["cdk.tf", "will not replace it"],
    );
    let app = App::in_project(project.root()).unwrap();
    program(&app);
    app.synth().unwrap();
    assert_eq!(files(&project), as_json);
    assert_eq!(project.read("cdktf.out/cdk.tf"), by_hand);
}

#[test]
fn a_name_or_an_address_from_an_override_never_becomes_other_code() {
    let project = Project::default().with_hcl_output();
    let error = project.try_synth(|app| {
        TerraformData::builder().add_override("a = 1\nb", 2).add_to(&app.default_stack(), "data");
    });
    assert_mentions(
        &error.unwrap_err().to_string(),
        &["cannot name an argument", "(default/data)"],
    );

    project.synth(|stack| {
        let builder = TerraformData::builder()
            .add_override("depends_on", ["a]\ninput = [1", "b] # c", "\"d"]);
        builder.add_to(stack, "line\rbreak");
    });
    let expected =
        ["# default/line break\n", r#"depends_on = ["a]\ninput = [1", "b] # c", "\"d"]"#];
    assert_mentions(&project.read("cdktf.out/cdk.tf"), &expected);
}

#[test]
fn text_of_several_lines_is_a_heredoc_with_the_same_value() {
    let texts = [
        "#!/bin/sh\n  echo \"${HOME}\" \\\n\t%{ not a directive }\n",
        "EOT\n  EOT_\n\n\n",
        "costs 5$\nEOT\n100%\n",
        "$${a}\n$$${b}\n",
        "windows\r\nlines\r\n",
        "no break\nat the end",
        "\u{feff}marked\n\u{0}\n",
        "a = b\n}\n# c\n",
    ];
    let (project, plan) = same_plan(Project::default(), |stack| {
        let name = Variable::<String>::builder()
            .description("Two\nlines\n")
            .default("a\nb\n")
            .add_to(stack, "name");
        for (index, text) in texts.iter().enumerate() {
            stack.output(format!("plain{index}"), text);
            let nested = object!({ "a": template!("{name}\n{text}"), "long_key": 1, "c": [text] });
            stack.output(format!("nested{index}"), nested);
        }
    });
    for (index, text) in texts.iter().enumerate() {
        assert_eq!(plan["output_changes"][format!("plain{index}")]["after"], *text);
    }
    let script = "<<EOT\n#!/bin/sh\n  echo \"$${HOME}\" \\\n";
    assert_mentions(&project.read("cdktf.out/cdk.tf"), &[script, "<<EOT\n${var.name}\n"]);
}
