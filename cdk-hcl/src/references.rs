//! What a string of the JSON syntax refers to.
//!
//! Each reference is its names up to the first computed index or splat, such as
//! `["aws_vpc", "main", "id"]`. The variables of a `for` are left out. Text that cannot be parsed
//! refers to nothing; the engine reports it.

use crate::syntax::{Expr, Step, native};
use crate::{Checked, Location};

/// The references in a template, such as `https://${aws_lb.web.dns_name}/`.
pub fn in_template(text: &str) -> Vec<Vec<String>> {
    collect(native::parse_template(text, Location::default()))
}

/// The references in an expression with no `${}` around it, such as an entry of `depends_on`.
pub fn in_expression(text: &str) -> Vec<Vec<String>> {
    collect(native::parse_bare(text, Location::default()))
}

fn collect(parsed: Checked<Expr>) -> Vec<Vec<String>> {
    let mut found = Vec::new();
    if let Ok(expr) = &parsed {
        expr.free_references(&mut Vec::new(), &mut |root, steps| {
            let names = [root].into_iter().chain(steps.iter().map_while(Step::name));
            found.push(names.map(Into::into).collect());
        });
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_references_from_outside_are_found() {
        let template = "$${no.t} ${[for it in a.b[c.d].e : it.f + 99999999999999999999999 + g.h]}";
        assert_eq!(in_template(template), [["a", "b"], ["c", "d"], ["g", "h"]]);
        assert_eq!(in_expression("module.vpc"), [["module", "vpc"]]);
        assert!(in_template("plain.text").is_empty());
    }
}
