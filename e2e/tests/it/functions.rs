//! Every built-in function, against the engines' own lists and results.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use cdk_core::prelude::*;
use e2e::Project;
use serde_json::json;
use testkit::Terraform;

use crate::cases::{Cases, judge, judge_in, results};

/// The names of the Rust functions that were called.
type Calls = RefCell<Vec<&'static str>>;

/// `name(arguments) => result`, or `name(arguments), view => what it makes of the result`.
macro_rules! calls {
    ($cases:ident $calls:ident: $($name:ident $(::<$ty:ty>)? ($($argument:expr),*)
        $(, $view:expr)? => $expected:tt;)*) => {$(
        let result = fns::$name$(::<$ty>)?($($argument),*);
        $calls.borrow_mut().push(stringify!($name));
        $cases.expect(through!(result $(, $view)?), json!($expected));
    )*};
}

macro_rules! through {
    ($result:ident) => {
        $result
    };
    ($result:ident, $view:expr) => {
        $view(&$result)
    };
}

const TIME: &str = "2024-02-28T23:30:00Z";
const MD5: &str = "900150983cd24fb0d6963f7d28e17f72";
const SHA1: &str = "a9993e364706816aba3e25717850c26c9cd0d89d";
const SHA256: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
const SHA256_BASE64: &str = "ungWv48Bz+pBQUDeXa4iI7ADYaOWF3qctBD/YfIAFa0=";

fn start(text: &Expr<String>) -> Expr<String> {
    text.substr(0, 8)
}

fn numbers_and_times(cases: &mut Cases, calls: &Calls) {
    calls! { cases calls:
        abs(-2) => 2;
        ceil(1.2) => 2;
        floor(1.8) => 1;
        log(16, 2) => 4;
        max([1, 3, 2]) => 3;
        min([2, 1, 3]) => 1;
        parseint("ff", 16) => 255;
        pow(2, 3) => 8;
        range(1, 4) => [1, 2, 3];
        range_by(0, 5, 2) => [0, 2, 4];
        signum(-7) => (-1);
        sum([1, 2]) => 3;
        formatdate("YYYY/MM", TIME) => "2024/02";
        plantimestamp(), Expr::<String>::len => 20;
        timeadd(TIME, "1h") => "2024-02-29T00:30:00Z";
        timecmp(TIME, "2025-01-01T00:00:00Z") => (-1);
        cidrhost("10.0.0.0/24", 5) => "10.0.0.5";
        cidrnetmask("10.0.0.0/16") => "255.255.0.0";
        cidrsubnet("10.0.0.0/16", 8, 2) => "10.0.2.0/24";
        cidrsubnets("10.0.0.0/16", [4, 8]) => ["10.0.0.0/20", "10.0.16.0/24"];
    }
}

fn strings(cases: &mut Cases, calls: &Calls) {
    let pattern = cases.stack.local("pattern", "Hello, ${name}");
    calls! { cases calls:
        chomp("a\n") => "a";
        endswith("abc", "bc") => true;
        format("%s-%03d", ("web", 7)) => "web-007";
        formatlist("%s:%d", (["a", "b"], 80)) => ["a:80", "b:80"];
        indent(2, "a\nb") => "a\n  b";
        join("-", [1, 2]) => "1-2";
        lower("AB") => "ab";
        regex("[0-9]+", "a12b3") => "12";
        regexall("([a-z])([0-9])", "a1b2") => [["a", "1"], ["b", "2"]];
        replace("a.b", ".", "-") => "a-b";
        split(",", "a,b") => ["a", "b"];
        startswith("abc", "ab") => true;
        strcontains("abc", "b") => true;
        strrev("abc") => "cba";
        substr("abcde", 1, 2) => "bc";
        templatestring(&pattern, map! { "name" => "you" }) => "Hello, you";
        title("a b") => "A B";
        trim("-a-", "-") => "a";
        trimprefix("aab", "a") => "ab";
        trimspace(" a ") => "a";
        trimsuffix("abb", "b") => "ab";
        upper("ab") => "AB";
    }
}

fn collections(cases: &mut Cases, calls: &Calls) {
    let ports = map! { "http" => 80, "dns" => 53 };
    calls! { cases calls:
        alltrue([true, false]) => false;
        anytrue([true, false]) => true;
        chunklist([1, 2, 3], 2) => [[1, 2], [3]];
        coalesce(["", "b"]) => "b";
        coalescelist([vec![], vec![1]]) => [1];
        compact(["a", ""]) => ["a"];
        concat([vec![1], vec![2, 3]]) => [1, 2, 3];
        contains(["1", "2"], 2) => true;
        distinct([1, 2, 1]) => [1, 2];
        element(["a", "b"], 3) => "b";
        flatten([[[1, 2]], [[3, 4]]]), Expr::<List<Number>>::sum => 10;
        index(["a", "b"], "b") => 1;
        keys(&ports) => ["dns", "http"];
        length("abc") => 3;
        lookup(&ports, "ssh", 0) => 0;
        matchkeys([1, 2], ["a", "b"], ["b"]) => [2];
        merge([&ports, &map! { "dns" => 5353 }]) => { "dns": 5353, "http": 80 };
        one(["a"]) => "a";
        reverse([1, 2]) => [2, 1];
        setintersection([[1, 2], [2, 3]]) => [2];
        setproduct((["a", "b"], [1])) => [["a", 1], ["b", 1]];
        setsubtract([1, 2], [2]) => [1];
        setunion([[1, 2], [2, 3]]) => [1, 2, 3];
        slice([1, 2, 3], 1, 2) => [2];
        sort(["b", "a"]) => ["a", "b"];
        transpose(map! { "a" => ["x"], "b" => ["x"] }) => { "x": ["a", "b"] };
        values(&ports) => [53, 80];
        zipmap(["a"], [1]) => { "a": 1 };

        can(ports.at("ssh")) => false;
        ephemeralasnull("kept") => "kept";
        issensitive(fns::sensitive(1)) => true;
        nonsensitive(fns::sensitive(1)) => 1;
        sensitive("hidden") => "hidden";
        tobool("true") => true;
        tolist(BTreeSet::from([2, 1])) => [1, 2];
        tomap(object!({ "a": 1, "b": "x" })) => { "a": "1", "b": "x" };
        tonumber("1.5") => 1.5;
        toset(["b", "a", "b"]) => ["a", "b"];
        tostring(true) => "true";
        try_(list![ports.at("ssh"), 22]) => 22;
    }
}

fn encodings_and_files(cases: &mut Cases, calls: &Calls) {
    calls! { cases calls:
        base64decode("YWJj") => "abc";
        base64encode("abc") => "YWJj";
        base64gzip("abc"), start => "H4sIAAAA";
        csvdecode("a,b\n1,2") => [{ "a": "1", "b": "2" }];
        jsondecode("{\"a\":[1]}") => { "a": [1] };
        jsonencode(object!({ "a": [1] })) => "{\"a\":[1]}";
        textdecodebase64("YQA=", "UTF-16LE") => "a";
        textencodebase64("a", "UTF-16LE") => "YQA=";
        urlencode("a b&") => "a+b%26";
        yamldecode("a: 1") => { "a": 1 };
        yamlencode([1]) => "- 1\n";
        base64sha256("abc") => SHA256_BASE64;
        base64sha512("abc"), start => "3a81oZNh";
        md5("abc") => MD5;
        rsadecrypt("", "no key"), fns::can => false;
        sha1("abc") => SHA1;
        sha256("abc") => SHA256;
        sha512("abc"), start => "ddaf35a1";
        uuidv5("dns", "www.example.com") => "2ed6657d-e927-568b-95e1-2665a8aea6a2";

        abspath("files/abc"), fns::file => "abc";
        basename("a/b.c") => "b.c";
        dirname("a/b.c") => "a";
        pathexpand("a/~") => "a/~";
        file("files/abc") => "abc";
        filebase64("./files/abc") => "YWJj";
        filebase64sha256("files/abc") => SHA256_BASE64;
        filebase64sha512("files/abc"), start => "3a81oZNh";
        fileexists("files/abc") => true;
        filemd5("files/abc") => MD5;
        fileset("files", "*") => ["abc", "greeting"];
        filesha1("files/abc") => SHA1;
        filesha256("files/abc") => SHA256;
        filesha512("files/abc"), start => "ddaf35a1";
        templatefile("files/greeting", object!({ "name": "you" })) => "Hello, you";
    }
}

/// The results that differ in every run, kept as they were in the first.
fn varying(cases: &mut Cases, calls: &Calls) {
    let stack = cases.stack.clone();
    let first_length = |id: &'static str| {
        let stack = &stack;
        move |text: &Expr<String>| {
            TerraformData::builder()
                .input(text.len())
                .ignore_all_changes()
                .add_to(stack, id)
                .output()
        }
    };
    calls! { cases calls:
        bcrypt("abc", 4), first_length("bcrypt") => 60;
        timestamp(), first_length("timestamp") => 20;
        uuid(), first_length("uuid") => 36;
    }
}

fn of_one_engine(cases: &mut Cases, calls: &Calls) {
    if cases.engine == "terraform" {
        calls! { cases calls: convert::<Vec<u16>>(["80"]) => [80]; }
    } else {
        calls! { cases calls:
            base64gunzip(fns::base64gzip("abc")) => "abc";
            cidrcontains("10.0.0.0/8", "10.1.2.3") => true;
            urldecode("a+b%26") => "a b&";
        }
    }
}

/// An engine refuses a call with too few or too many arguments, so applying each checks its arity
/// as well.
#[test]
fn each_function_of_each_engine_has_a_binding_that_gives_its_result() {
    let prepare = |project: &Project| {
        project.write("files/abc", "abc");
        project.write("files/greeting", "Hello, ${name}");
    };
    judge_in(prepare, |cases| {
        let calls = Calls::default();
        for add in
            [numbers_and_times, strings, collections, encodings_and_files, varying, of_one_engine]
        {
            add(cases, &calls);
        }
        let bound =
            calls.take().into_iter().map(|name| name.trim_end_matches("_by").trim_end_matches('_'));
        let metadata = Terraform::new(cases.engine, ".").json(&["metadata", "functions", "-json"]);
        let listed = metadata["function_signatures"].as_object().unwrap().keys();
        let listed = listed.map(|name| name.trim_start_matches("core::"));
        assert_eq!(BTreeSet::from_iter(bound), BTreeSet::from_iter(listed), "{}", cases.engine);
    });
}

#[test]
fn generic_functions_take_lists_sets_and_dynamic_values() {
    judge(|cases| {
        let numbers = cases.variable("numbers", vec![3, 1, 2]);
        let set = cases.variable("set", BTreeSet::from(["b", "a"]));
        let lists = cases.variable("lists", vec![vec![1], vec![2, 3]]);
        let maps =
            cases.variable("maps", vec![BTreeMap::from([("a", 1)]), BTreeMap::from([("b", 2)])]);
        let dynamic = fns::jsondecode(r#"{"list": [1, [2]], "map": {"a": 1}}"#);
        results! { cases,
            fns::max(&numbers) => 3,
            fns::concat(&lists).at(2) + 1 => 4,
            fns::merge(&maps).at("b") => 2,
            fns::format("%d%d%d", &numbers) => "312",
            fns::cidrsubnets("10.0.0.0/16", numbers.slice(0, 1)) => ["10.0.0.0/19"],
            fns::concat([&set, &set]) => ["a", "b", "a", "b"],
            fns::element(&set, 1) => "b",
            fns::index(&set, "b") => 1,
            fns::slice(&set, 0, 1) => ["a"],
            fns::zipmap(&set, &set) => { "a": "a", "b": "b" },
            fns::setproduct((&set, &numbers)).at(0).parts().1 + 1 => 4,
            fns::contains(&lists, [2, 3]) => true,
            fns::index(&lists, [2, 3]) => 1,
            fns::flatten(dynamic.attr("list")) => [1, 2],
            fns::merge(object!([dynamic.attr("map"), { "b": "x" }])) => { "a": 1, "b": "x" },
            fns::lookup(dynamic.attr("map"), "b", false) => false,
            fns::call("format", ("%03d", 7)) => "007",
            fns::call("max", &numbers) => 3,
            fns::encode_expr([1]) => "[1]",
            fns::decode_tfvars(fns::encode_tfvars(map! { "a" => 1 })) => { "a": 1 },
        }
    });
}

#[test]
fn methods_are_their_functions() {
    judge(|cases| {
        let text = cases.variable("text", " a,B ");
        let numbers = cases.variable("numbers", vec![3, 1, 3]);
        let set = cases.variable("set", BTreeSet::from(["b", "a"]));
        let ports = cases.variable("ports", BTreeMap::from([("http", 80)]));
        let word = text.trim();
        results! { cases,
            (text.len(), text.is_empty(), word.upper(), word.lower()) => [5, false, "A,B", "a,b"],
            (word.starts_with("a"), word.ends_with("a"), word.contains(",")) => [true, false, true],
            (word.trim_prefix("a"), word.trim_suffix("B"), word.replace(",", 1))
                => [",B", "a,", "a1B"],
            text.split(" ").compact().concat(["0"]).sort().join("|") => "0|a,B",
            numbers.join("").to_number() => 313,
            (numbers.distinct().reverse(), numbers.sum(), numbers.contains(2))
                => [[1, 3], 7, false],
            (numbers.element(4), numbers.slice(1, 2).one(), numbers.to_json()) => [1, 1, "[3,1,3]"],
            [(-numbers.at(0) / 2).abs().ceil(), (numbers.at(0) / 2).floor()] => [2, 1],
            [numbers.at(0).max(5), numbers.at(0).min(5), numbers.at(9).or_on_error(0)] => [5, 3, 0],
            list![&numbers, [0]].flatten() => [3, 1, 3, 0],
            [set.union(["c"]), set.intersection(["a"]), set.difference(["a"])]
                => [["a", "b", "c"], ["a"], ["b"]],
            (set.contains("a"), set.join("")) => [true, "ab"],
            (ports.keys(), ports.values(), ports.contains_key("x")) => [["http"], [80], false],
            ports.merge(map! { "dns" => 53 }).lookup("dns", 0) => 53,
        }
    });
}
