//! Operators, loops, templates and literals, and the traps in writing them.

use std::collections::{BTreeMap, BTreeSet};

use cdk_core::prelude::*;
use e2e::{Project, assert_mentions, faults};
use serde::Serialize;
use serde_json::json;

use crate::cases::{judge, judge_in, results};

#[derive(Value)]
struct Server {
    name: &'static str,
    zone: &'static str,
    ports: Vec<u16>,
}

fn servers() -> Vec<Server> {
    let server = |name, zone, ports| Server { name, zone, ports };
    vec![
        server("web", "a", vec![80, 443]),
        server("db", "b", vec![5432]),
        server("cache", "a", vec![]),
    ]
}

#[test]
fn operators_keep_their_precedence_and_their_operands() {
    judge(|cases| {
        let [a, b, c] =
            [("a", 10), ("b", 4), ("c", 3)].map(|(name, value)| cases.variable(name, value));
        let (yes, no) = (cases.variable("yes", true), cases.variable("no", false));
        let (list, map) = (
            cases.variable("list", vec!["x"]),
            cases.variable("map", BTreeMap::from([("k", "v")])),
        );
        let absent = Variable::<String>::builder().default(Null).add_to(&cases.stack, "absent");
        results! { cases,
            [&a - (&b - &c), &a - &b - &c, -(&a + &b), &a / (&b / 2), &a % (&b * 2), 1 - -&a]
                => [9, 3, -14, 5, 2, 11],
            [-Expr::new(-1), &a - -1, 0.5 * &a] => [1, 11, 5],
            [yes.then_else(1, 2) * 10, no.then_else(&no, &yes).then_else(1, 2)] => [10, 1],
            [(&yes | &no) & &no, &yes | &no & &no, !(&yes & &no), no.or(true).and(&yes)]
                => [false, true, true, true],
            [a.lt(10), a.le(10), a.gt(&b), a.ge(11), a.eq(10), a.ne(10)]
                => [false, true, true, false, true, false],
            (0 - &a, &yes & false, yes.then_else("", "x"), no.then_or_null(1))
                => [-10, false, "", null],
            (map.lookup("x", ""), map! { "k" => 1 }.lookup("x", 0), map! { "k" => true }.lookup("x",
                false)) => ["", 0, false],
            [list.eq(["x"]), map.eq(map! { "k"
                => "v" }), list.ne(list![]), list.to_set().eq(["x", "x"])]
                => [true, true, true, true],
            (absent.is_null(), absent.is_not_null(), absent.or_if_null(5)) => [true, false, "5"],
            (yes.then_else(list!["a"], list![]), no.then_else(&map, map! {})) => [["a"], {}],
        }
    });
}

#[test]
fn loops_splats_and_templates_see_typed_items() {
    judge(|cases| {
        let servers = cases.variable("servers", servers());
        let zones = cases.variable("zones", BTreeSet::from(["b", "a"]));
        let by_name = servers.key_by(|server| server.name());
        let listening = || servers.entries().filter(|each| !each.value.ports().is_empty());
        let nothing = Variable::<Dynamic>::builder().default(Null).add_to(&cases.stack, "nothing");
        results! { cases,
            servers.at(1).ports().at(0) => 5432,
            zones.at(0) => "a",
            by_name.at("web").zone() => "a",
            servers.map(|server| server.name().upper()) => ["WEB", "DB", "CACHE"],
            servers.filter(|server| server.zone().eq("a")).splat(|server| server.name())
                => ["web", "cache"],
            servers.splat(|server| server.name()).at(1) => "db",
            servers.splat(|server| server.ports().len()) => [2, 1, 0],
            servers.slice(0, 2).splat(|server| server.ports().at(0)) => [80, 5432],
            (nothing.splat(|item| item), object!({ "a": 1 }).splat(|item| item.attr("a")))
                => [[], [1]],
            zones.filter(|zone| zone.ne("a")) => ["b"],
            by_name.filter(|server| server.zone().eq("b")).map_values(|server| server.ports())
                => { "db": [5432] },
            servers.group_by(|server| server.zone()).map_values(|group| group.len())
                => { "a": 2, "b": 1 },
            servers.entries().to_groups(|each| (each.value.zone(), 1)) => { "a": [1, 1], "b": [1] },
            listening().filter(|each| each.value.ports().at(0).gt(80))
                .to_map(|each| (each.key, true)) => { "1": true },
            servers.map(|server| server.ports().map(|port| template!("{}:{port}", server.name())))
                .flatten()
                => ["web:80", "web:443", "db:5432"],
            by_name.text_for(|each| template!("{}{}\n", each.key,
                each.value.ports().is_empty().text_if("!")))
                => "cache!\ndb\nweb\n",
            (workspace(), path::module(), path::root(), fns::basename(path::cwd()))
                => ["default", ".", ".", "cdktf.out"],
            Expr::raw("1 + 1 # two").cast::<Number>() * 2 => 4,
        }
    });
}

/// Terraform infers a literal's type from its content, so two values of one Rust type may differ in
/// type there.
#[test]
fn literals_of_one_type_mix_whatever_their_content() {
    #[derive(Value)]
    struct Rule {
        ports: Option<Vec<u16>>,
        tags: Option<BTreeMap<&'static str, Vec<bool>>>,
    }
    let bare = || Rule { ports: None, tags: None };
    let empty = || Rule { ports: Some(vec![]), tags: Some(BTreeMap::new()) };
    let full = || Rule {
        ports: Some(vec![1, 2]),
        tags: Some(BTreeMap::from([("a", vec![true]), ("b", vec![])])),
    };
    judge(|cases| {
        let (yes, typed) = (cases.variable("yes", true), cases.variable("typed", vec![full()]));
        let all = Expr::list([bare(), empty(), full()]);
        let ports = |rules: Expr<List<Rule>>| rules.map(|rule| rule.ports());
        results! { cases,
            yes.then_else(bare(), full()).ports() => null,
            yes.then_else(empty(), full()).ports() => [],
            ports(yes.then_else(&all, list![])) => [null, [], [1, 2]],
            ports(yes.then_else(&all, [bare()])) => [null, [], [1, 2]],
            ports(yes.then_else(&all, &typed)) => [null, [], [1, 2]],
            ports(all.concat(&typed)) => [null, [], [1, 2], [1, 2]],
            ports(all.concat(&typed).distinct()) => [null, [], [1, 2]],
            all.to_set().len() => 3,
            ports(yes.then_else([bare(), full()], list![])) => [null, [1, 2]],
            ports(Expr::list([bare(), full(), bare()]).distinct()) => [null, [1, 2]],
            fns::tomap(map! { "a" => bare(), "b" => full() }).at("a").tags() => null,
            typed.key_by(|_| "a").lookup("b", bare()).ports() => null,
            (all.contains(typed.at(0)), typed.at(0).to_expr().eq(full())) => [true, true],
        }
    });
}

#[test]
fn text_numbers_and_keys_arrive_unchanged() {
    const TEXTS: [&str; 8] =
        ["${HOME}", "%{x}", "$${x}", "%%{x}", "open ${", "\u{feff}a", "a\rb", "\n\"\\%{"];
    const KEYS: [&str; 7] = ["fooBar", "x.io/y", "a:b", "for", "${k}", "//", ""];
    judge(|cases| {
        let (five, key) = (cases.variable("five", 5), cases.variable("key", "computed"));
        let keyed = Expr::from_entries(KEYS.map(|key| (key, key)));
        let same_keys = BTreeMap::from(KEYS.map(|key| (key, key)));
        let (texts, keys) =
            (cases.variable("texts", TEXTS), cases.variable("keys", same_keys.clone()));
        let big = [(1_i64 << 53) + 1, i64::MAX, i64::MIN];
        results! { cases,
            TEXTS => TEXTS,
            fns::concat([TEXTS]) => TEXTS,
            &texts => TEXTS,
            TEXTS.map(|text| template!("{text}{five}")) => (TEXTS.map(|text| format!("{text}5"))),
            [template!("cost: ${five}"), template!("a\r{five}"), template!("{five}")]
                => ["cost: $5", "a\r5", "5"],
            fns::concat([[template!("cost: ${five}"), template!("{five}")]]) => ["cost: $5", "5"],
            "e\u{301}" => "\u{e9}",
            (&keyed, fns::merge([&keyed]), &keys) => [same_keys, same_keys, same_keys],
            map! { &key => 1, "for" => 2 } => { "computed": 1, "for": 2 },
            map! { fns::sensitive(&key) => 1 } => { "computed": 1 },
            (big, fns::concat([big]), u64::MAX) => [big, big, u64::MAX],
            (fns::tostring(u128::MAX), 0.1, template!("{}", 1e21))
                => [u128::MAX.to_string(), 0.1, "1000000000000000000000"],
        }
    });
}

#[test]
fn a_description_is_not_a_template() {
    const TEXT: &str = "${x} and %{y}";
    for engine in testkit::ENGINES {
        let project = Project::default();
        project.synth(|stack| {
            let variable =
                Variable::<String>::builder().description(TEXT).default(TEXT).add_to(stack, "text");
            Output::builder(variable).description(TEXT).add_to(stack, "text");
        });
        let module = &project.engine(engine, "default").plan()["configuration"]["root_module"];
        assert_eq!(module["variables"]["text"]["description"], TEXT);
        assert_eq!(module["variables"]["text"]["default"], TEXT);
        assert_eq!(module["outputs"]["text"]["description"], TEXT);
    }
}

#[test]
fn a_file_of_the_project_is_found_without_an_absolute_path() {
    let prepare = |project: &Project| project.write("files/a.txt", "text");
    judge_in(prepare, |cases| {
        let (name, nothing) = (cases.variable("name", "a.txt"), "");
        results! { cases,
            fns::file(template!("files/{name}")) => "text",
            fns::file(path::project(template!("files/{name}"))) => "text",
            fns::file(template!("{nothing}{}/../files/a.txt", path::module())) => "text",
            fns::fileset("files", "*").map(|name| fns::file(template!("files/{name}"))) => ["text"],
        }
    });
    let project = Project::default();
    project.synth_app(|app| app.stack("web").output("text", fns::file("files/a.txt")));
    assert_eq!(
        project.config("web")["output"]["text"]["value"],
        "${file(\"../../../files/a.txt\")}"
    );
}

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
struct Statement {
    effect: Effect,
    resource: Expr<List<String>>,
    names: Vec<Expr<String>>,
    #[serde(flatten)]
    more: BTreeMap<u8, Option<Expr<Number>>>,
}

#[derive(Serialize)]
enum Effect {
    Allow,
    Limit { to: (u8, Expr<String>) },
    Only(&'static str),
}

#[test]
fn a_document_with_references_is_encoded_by_terraform() {
    judge(|cases| {
        let bucket = TerraformData::builder().input("arn:\"a\"").add_to(&cases.stack, "bucket");
        let arn = bucket.output().cast::<String>();
        let arns = arn.split(":");
        let policy = object!({ "Resource": [template!("{arn}/*"), "${aws:username}"], "All": arns,
            "No": None::<u8> });
        let statement = |name: Expr<String>| Statement {
            effect: Effect::Allow,
            resource: arns.clone(),
            names: vec![Expr::new("${text}"), name],
            more: BTreeMap::from([(1, None), (2, Some(arns.len()))]),
        };
        let effects = [Effect::Limit { to: (1, arn.clone()) }, Effect::Only("a")];
        results! { cases,
            fns::jsonencode(policy)
            => r#"{"All":["arn","\"a\""],"No":null,"Resource":["arn:\"a\"/*","${aws:username}"]}"#,
            list!["item"].map(|name| Expr::from_serialize(&statement(name))) => [{
                "Effect": "Allow", "Resource": ["arn", "\"a\""], "Names": ["${text}", "item"],
                    "1": null, "2": 2,
            }],
            Expr::from_serialize(&effects)
                => [{ "Limit": { "to": [1, "arn:\"a\""] } }, { "Only": "a" }],
        }
    });
}

/// Each way to wrap a number in one more level, or two, that keep its value.
const WRAPPERS: [fn(Expr<Number>) -> Expr<Number>; 8] = [
    |inner| inner + 0,
    |inner| 1 * inner,
    |inner| inner.abs(),
    |inner| Expr::new(true).then_else(inner, 0),
    |inner| list![inner].at(0),
    |inner| map! { "a" => inner }.at("a"),
    |inner| list![0].map(|_| inner).at(0),
    |inner| template!("0{inner}").to_number(),
];

/// Runs `test` with as little stack as a main thread has on Windows.
fn on_a_small_stack(test: fn()) {
    std::thread::Builder::new().stack_size(1 << 20).spawn(test).unwrap().join().unwrap();
}

#[test]
fn a_fold_of_any_length_is_refused_with_the_limit() {
    on_a_small_stack(|| {
        for wrap in WRAPPERS {
            let message = faults(|stack| {
                stack.output("deep", (0..100_000).fold(Expr::new(1), |inner, _| wrap(inner)))
            });
            assert_mentions(&message, &["deeper than the limit of 300 levels", "expressions.rs:"]);
        }
        let message = faults(|stack| {
            stack.output("text", (0..100_000).fold(workspace(), |inner, _| template!("({inner})")));
            stack.output(
                "object",
                (0..100_000).fold(object!(1), |inner, _| object!({ "a": [inner] })),
            );
        });
        assert_mentions(&message, &["2 faults", "limit of 300 levels"]);
    });
}

#[test]
fn a_fold_up_to_the_limit_works() {
    on_a_small_stack(|| {
        judge(|cases| {
            let one = cases.variable("one", 1);
            cases.expect((0..297).fold(one.clone(), |sum, _| sum + &one), json!(298));
            cases.expect((0..297).fold(fns::sensitive(&one), |inner, _| inner.abs()), json!(1));
            for wrap in WRAPPERS {
                cases.expect((0..90).fold(one.clone(), |inner, _| wrap(inner)), json!(1));
            }
            // Text that only grows at its end does not nest.
            let lines = (0..2000).fold(workspace(), |text, line| template!("{text}{line}:{one}\n"));
            cases.expect(
                lines,
                json!(
                    (0..2000)
                        .fold("default".to_owned(), |text, line| text + &format!("{line}:1\n"))
                ),
            );
            // Written out, this would have 2^40 operands.
            cases.expect((0..40).fold(one, |inner, _| &inner + &inner), json!(1_u64 << 40));
        });
        let deepest: [fn(Expr<Dynamic>) -> Expr<Dynamic>; 6] = [
            |inner| object!({ "a": inner }),
            |inner| object!({ workspace(): inner }),
            |inner| object!([inner]),
            |inner| list![0].map(|_| inner).dynamic(),
            |inner| fns::reverse(inner).dynamic(),
            |inner| template!("({})", inner.cast::<String>()).dynamic(),
        ];
        Project::default().synth(|stack| {
            for (number, wrap) in deepest.into_iter().enumerate() {
                let deep = (0..297).fold(fns::sensitive(object!(1)), |inner, _| wrap(inner));
                stack.output(format!("as_json{number}"), &deep);
                stack.output(format!("as_code{number}"), fns::can(deep));
            }
            stack.output("text", (0..100_000).fold(workspace(), |text, _| template!("{text}.")));
            stack.output(
                "locals",
                (0..20_000).fold(Expr::new(0), |last, n| stack.local(format!("n{n}"), last + 1)),
            );
        });
    });
}

#[test]
fn numbers_beyond_64_bits_keep_every_digit() {
    judge(|cases| {
        let (most, least) = (u128::MAX, i128::MIN);
        let variable = cases.variable("large", most);
        let kept = TerraformData::builder().input([most]).add_to(&cases.stack, "kept");
        let serialized = Expr::from_serialize(&(most, least));
        for (value, digits) in [
            (fns::tostring(variable), most.to_string()),
            (fns::tostring(kept.output().at(0)), most.to_string()),
            (fns::tostring(cases.stack.local("least", least) + 1), (least + 1).to_string()),
            (template!("{most}"), most.to_string()),
            (fns::jsonencode(serialized), format!("[{most},{least}]")),
            (fns::jsonencode(object!({ "n": most })), format!(r#"{{"n":{most}}}"#)),
        ] {
            cases.expect(value, digits.into());
        }
    });
}
