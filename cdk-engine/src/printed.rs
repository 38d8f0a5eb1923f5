//! Reading what the engine prints outside its JSON stream. Warnings for people may come before or
//! after the answer, so an answer that cannot be told from them is an error.

use cdk_project::state::DEFAULT_WORKSPACE;

/// The part of `printed` from the first line that starts a JSON object, or all of it if none does.
pub fn from_first_object(printed: &[u8]) -> &[u8] {
    let mut starts = (0..printed.len()).filter(|index| *index == 0 || printed[index - 1] == b'\n');
    &printed[starts.find(|start| printed[*start] == b'{').unwrap_or(0)..]
}

/// The names in the output of `workspace list`, which has no JSON form. `None` if the list is not
/// there. Every backend but HCP Terraform has the workspace `default`.
pub fn workspace_names(printed: &str, has_default: bool) -> Option<Vec<String>> {
    fn name(line: &str) -> Option<&str> {
        let name = line.strip_prefix("* ").or(line.strip_prefix("  "))?;
        (!name.is_empty() && !name.contains(char::is_whitespace)).then_some(name)
    }
    let plain = anstream::adapter::strip_str(printed).to_string();
    let lines = Vec::from_iter(plain.lines().map(name));
    let mut lists = lines.split(Option::is_none).filter(|list| !list.is_empty());
    let list = match has_default {
        true => lists.find(|list| list.contains(&Some(DEFAULT_WORKSPACE)))?,
        false if plain.trim().is_empty() => &[],
        false => lists.next_back()?,
    };
    Some(list.iter().flatten().map(|name| (*name).to_owned()).collect())
}

/// The message of a command that failed in plain text, without its colours, its frame and its
/// quotations of the configuration, which may hold secrets.
pub fn plain_message(printed: &str) -> String {
    let plain = anstream::adapter::strip_str(printed).to_string();
    let is_quotation =
        |line: &&str| line.split_once(':').is_some_and(|(n, _)| n.trim().parse::<u32>().is_ok());
    let lines = plain.lines().map(|line| line.trim_start_matches(['╷', '│', '╵']));
    let text = lines.filter(|line| !is_quotation(line)).collect::<Vec<_>>().join("\n");
    if text.trim().is_empty() { "it ended without a message".into() } else { text.trim().into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WARNING: &str = "\nWarning: Deprecated Parameter\n\n  on a.tf line 3:\n  here\n\n";

    #[test]
    fn a_warning_is_never_taken_for_the_answer() {
        let listed =
            format!("{WARNING}  default\n\u{1b}[0m* prod\n\nThe workspace is overridden\n");
        assert_eq!(workspace_names(&listed, true).unwrap(), ["default", "prod"]);
        assert_eq!(workspace_names(WARNING, true), None);
        assert_eq!(from_first_object(format!("{WARNING}{{}}").as_bytes()), b"{}");
        assert_eq!(from_first_object(WARNING.as_bytes()), WARNING.as_bytes());
    }
}
