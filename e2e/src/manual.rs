//! Makes each Rust sample in the manual a doctest.

macro_rules! pages {
    ($($name:ident $path:literal)*) => {$(
        #[doc = include_str!(concat!("../../", $path))]
        mod $name {}
    )*};
}

pages! {
    readme "README.md"
    getting_started "docs/getting-started.md"
    from_cdktf "docs/from-cdktf.md"
    aspects "docs/aspects.md"
    assets "docs/assets.md"
    aws_constructs "docs/aws.md"
    rust_functions "docs/rust-functions.md"
    from_hcl "docs/from-hcl.md"
    hcl_output "docs/hcl-output.md"
    hcp_terraform "docs/hcp-terraform.md"
    testing "docs/testing.md"
    constructs "docs/constructs.md"
    libraries "docs/libraries.md"
    values "docs/values.md"
    loops "docs/loops.md"
    language "docs/language.md"
    stacks "docs/stacks.md"
    state "docs/state.md"
    command_line "docs/command-line.md"
    secrets "docs/secrets.md"
    modules "docs/modules.md"
    json_schemas "docs/json-schemas.md"
    refactoring "docs/refactoring.md"
    providers "docs/providers.md"
    custom_resources "docs/custom-resources.md"
}
