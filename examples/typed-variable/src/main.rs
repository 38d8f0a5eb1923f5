//! One file for each site in a variable. Whoever runs Terraform chooses the sites, so the loop is
//! Terraform's.

use cdk_core::prelude::*;

#[derive(Value)]
enum Scheme {
    Http,
    Https,
}

#[derive(Value)]
struct Site {
    name: String,
    #[value(default = Scheme::Https)]
    scheme: Scheme,
    port: Option<u16>,
    #[value(default = ["/"])]
    paths: Vec<String>,
}

fn main() -> cdk_core::Result<()> {
    let app = App::new()?;
    let stack = app.default_stack();
    local::Provider::builder().add_to(&stack);

    let sites = Variable::<Vec<Site>>::builder()
        .description("The sites to serve.")
        .default([Site {
            name: "docs".into(),
            scheme: Scheme::Http,
            port: Some(8080),
            paths: vec!["/guide".into()],
        }])
        .validation(|sites| {
            (sites.map(|site| site.name()).distinct().len().eq(sites.len()), "Names must differ.")
        })
        .add_to(&stack, "sites");

    let files = local::File::builder()
        .for_each(sites.key_by(|site| site.name()), |file, each| {
            file.filename(template!("{}.urls", each.key)).content(urls(&each.value))
        })
        .add_to(&stack, "urls");

    stack.output("files", files.map_values(|file| file.filename()));
    app.synth()
}

/// One line for each path of `site`.
fn urls(site: &SiteRef) -> Expr<String> {
    let port = site.port().or_if_null(site.scheme().eq(Scheme::Https).then_else(443, 80));
    site.paths()
        .text_for(|path| template!("{}://{}:{port}{}\n", site.scheme(), site.name(), path.value))
}
