use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::Report;
use crate::plan::{self, Plan};
use crate::{Action, AttributeChange, Change, Diagnostic, Shown, Summary};

const LIMIT: usize = Report::GITHUB_COMMENT_BYTES;

fn change(action: Action, address: &str, name: &str, value: &str) -> Change {
    let attribute = AttributeChange {
        undoes_drift: false,
        path: name.into(),
        before: Some(Shown::Known("old".into())),
        after: Some(Shown::Known(value.into())),
        forces_replacement: action == Action::Replace,
    };
    Change {
        triggered_by: None,
        undoes_drift: false,
        address: address.into(),
        name: name.into(),
        action,
        reason: None,
        previous_address: None,
        is_imported: false,
        attributes: vec![attribute],
        used_by: Vec::new(),
    }
}

fn plan_of(stack: &str, changes: Vec<Change>) -> Plan {
    let empty = plan::Plan::empty(stack, "default".into());
    Plan { has_changes: true, summary: Summary::of(&changes), changes, ..empty }
}

/// What a reader of CommonMark finds outside code: the prose, and the HTML tags.
fn outside_code(markdown: &str) -> String {
    let (mut found, mut is_in_block) = (String::new(), false);
    for event in Parser::new_ext(markdown, Options::ENABLE_TABLES) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => is_in_block = true,
            Event::End(TagEnd::CodeBlock) => is_in_block = false,
            Event::Start(tag @ (Tag::Link { .. } | Tag::Image { .. } | Tag::Table(_))) => {
                panic!("{tag:?} in:\n{markdown}")
            }
            Event::Text(text) if !is_in_block => found += &text.replace('<', "&lt;"),
            Event::Html(tag) | Event::InlineHtml(tag) => found += &tag,
            _ => {}
        }
    }
    let after_code = |part: &str| part.split_once("</code>").expect("code ends").1.to_owned();
    let (start, rest) = found.split_once("<code>").unwrap_or((&found, "</code>"));
    start.to_owned() + &rest.split("<code>").map(after_code).collect::<String>()
}

#[test]
fn users_text_stays_text() {
    let many_backticks = format!("{0}\n{0}\nUSER", "`".repeat(300));
    for text in [
        "`USER` ``USER",
        "USER\n```\n# USER\n\n  ```\nUSER",
        "USER\r```\rUSER\r\n\r\nUSER",
        "</code></summary></details><img src=USER><!-- USER",
        "`</code><img src=USER> [USER](http://USER) ![USER](USER) **USER**",
        "| USER | USER |\n|---|---|\n| USER | USER |",
        "@USER #1 :USER: \\",
        &many_backticks,
    ] {
        let mut plan =
            plan_of(text, vec![change(Action::Replace, text, &format!("a{text}"), text)]);
        plan.changes[0].used_by.push(text.into());
        plan.workspace = text.into();
        plan.state_moves.push(text.into());
        let report = Report {
            failure: Some(text.into()),
            unplanned: vec![(text.into(), text.into())],
            plans: vec![plan, Plan::empty(text, text.into())],
            warnings: vec![(text.into(), Diagnostic::warning(text.into(), text.into()))],
        };
        let markdown = report.to_markdown(LIMIT);
        let prose = outside_code(&markdown);
        assert!(markdown.contains("USER") && !prose.contains("USER"), "{prose}\n{markdown}");
        assert!(prose.ends_with("</details>\nNo changes in:"), "{prose}\n{markdown}");
    }
}

#[test]
fn a_plan_of_any_size_fits_and_what_is_destructive_is_cut_last() {
    let many = |action, count| {
        let one = move |index| {
            let name = format!("web/dns/record[{index}]");
            change(action, &format!("dns_record.a[{index}]"), &name, &"é\n".repeat(index % 4))
        };
        (0..count).map(one)
    };
    let database = || change(Action::Delete, "module.a[\"x.y\"].db.main", "web/database", "");
    for (stacks, creates, deletes) in [(1, 3, 3), (1, 1500, 700), (1, 10, 2000), (300, 2, 0)] {
        let stack =
            |index| plan_of(&format!("stack{index}"), many(Action::Create, creates).collect());
        let mut plans = Vec::from_iter((0..stacks).map(stack));
        plans.push(plan_of("web", many(Action::Delete, deletes).chain([database()]).collect()));
        let unplanned = vec![("late".into(), "a long error\n".repeat(9000))];
        let report = Report { plans, unplanned, ..Report::default() };
        for limit in [2000, 9000, LIMIT] {
            let markdown = report.to_markdown(limit);
            assert!(markdown.len() <= limit, "{} bytes", markdown.len());
            assert!(markdown.contains("- `late`\n"), "{markdown}");
            assert!(markdown.contains("- **DELETE** `web/database`"), "{markdown}");
            let (all, listed) = (deletes + 1, markdown.matches("- **DELETE**").count());
            let notice = format!("**{} of these {all} do not fit here.**", all - listed);
            assert!(listed == all || markdown.contains(&notice), "{markdown}");
            assert!(listed == all || !markdown.contains("+ create"), "{markdown}");
            assert!(listed == all || limit < LIMIT || deletes > 700);
            assert_eq!(
                markdown.matches("<details>").count(),
                markdown.matches("</details>").count()
            );
        }
    }
}

#[test]
fn actions_and_state_moves_stand_above_the_folds_and_drift_is_labelled() {
    let mut action = change(Action::Invoke, "action.local_command.notify", "web/notify", "new");
    action.triggered_by = Some("AfterUpdate of local_file.a".into());
    let mut file = change(Action::Update, "local_file.a", "web/file", "new");
    (file.undoes_drift, file.attributes[0].undoes_drift) = (true, true);
    let mut plan = plan_of("web", vec![action, file]);
    plan.drift.push(change(Action::Update, "local_file.a", "web/file", "edited"));
    plan.state_moves.push("db.a comes from db.b in stack old".into());
    let markdown = Report { plans: vec![plan], ..Report::default() }.to_markdown(LIMIT);
    let (open, folded) = markdown.split_once("<details>").unwrap();
    assert!(open.contains("- `web/notify` in `web`, on `AfterUpdate of local_file.a`"), "{open}");
    assert!(open.contains("- `web`: `db.a comes from db.b in stack old`"), "{open}");
    assert!(
        folded.contains("# drifted  web/file") && folded.contains("# undoes drift"),
        "{folded}"
    );
}
