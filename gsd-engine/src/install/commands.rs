//! The files that are wholly gsd's: commands, skills and the opencode plugin.

use serde_json::json;

use super::Host;

const NEXT: &str = include_str!("assets/next.md");
const PLUGIN: &str = include_str!("assets/plugin.js");

/// Each command's name, description and prompt.
const COMMANDS: [(&str, &str, &str); 4] = [
    (
        "gsd-discuss",
        "Settle what a gsd milestone should be, before it is planned",
        include_str!("assets/discuss.md"),
    ),
    ("gsd-next", "Do the next unit of the gsd plan", NEXT),
    (
        "gsd-quick",
        "Do one small job that gsd checks and commits",
        include_str!("assets/quick.md"),
    ),
    (
        "gsd-status",
        "Say where the gsd project stands",
        include_str!("assets/status.md"),
    ),
];

const STAMP_OPENING: &str =
    "Written by `gsd install`, which leaves it alone once edited. Checksum: ";
const CHECKSUM_DIGITS: usize = 8;

/// The path and text of each command, in the host's format.
pub(super) fn commands(host: Host) -> impl Iterator<Item = (String, String)> {
    COMMANDS
        .into_iter()
        .map(move |(name, description, prompt)| {
            let with = |arguments| prompt.replace("{{arguments}}", arguments);
            let page = |fields: &str, body| {
                format!("---\n# {{{{stamp}}}}\n{fields}description: {description}\n---\n\n{body}")
            };
            let (path, text) = match host {
                Host::Claude => (
                    format!(".claude/commands/{name}.md"),
                    page("disable-model-invocation: true\n", with("$ARGUMENTS")),
                ),
                // Not `.agents/skills`, where other agents would find these beside their own commands.
                Host::Codex => (
                    format!(".codex/skills/{name}/SKILL.md"),
                    page(
                        &format!("name: {name}\n"),
                        with("whatever the person wrote beside this skill's name."),
                    ),
                ),
                Host::Gemini => (
                    format!(".gemini/commands/{name}.toml"),
                    format!(
                        "# {{{{stamp}}}}\ndescription = \"{description}\"\nprompt = '''\n{}'''\n",
                        with("{{args}}")
                    ),
                ),
                Host::Opencode => (
                    format!(".opencode/commands/{name}.md"),
                    page("", with("$ARGUMENTS")),
                ),
            };
            (path, stamped(&text))
        })
}

/// Keeps Codex from starting a skill unasked. It reads this from a file beside the skill, not from its front matter.
pub(super) fn codex_policies() -> [(String, String); 4] {
    let policy = stamped("# {{stamp}}\npolicy:\n  allow_implicit_invocation: false\n");
    names().map(|name| {
        (
            format!(".codex/skills/{name}/agents/openai.yaml"),
            policy.clone(),
        )
    })
}

pub(super) fn names() -> [&'static str; 4] {
    COMMANDS.map(|(name, ..)| name)
}

pub(super) fn plugin(program: &str) -> String {
    stamped(&PLUGIN.replace("\"{{program}}\"", &json!(program).to_string()))
}

/// Whether a person's prompt is the `next` command, as typed or as expanded.
pub fn is_next_command(prompt: &str) -> bool {
    let prompt = prompt.trim();
    prompt == "/gsd-next"
        || NEXT
            .lines()
            .next()
            .is_some_and(|opening| prompt.starts_with(opening))
}

/// Whether a file is as some version of gsd wrote it.
pub(super) fn is_untouched(text: &str) -> bool {
    let Some((before, after)) = text.split_once(STAMP_OPENING) else {
        return false;
    };
    after
        .split_at_checked(CHECKSUM_DIGITS)
        .is_some_and(|(stated, after)| stated == checksum(&format!("{before}{{{{stamp}}}}{after}")))
}

fn stamped(template: &str) -> String {
    template.replacen(
        "{{stamp}}",
        &format!("{STAMP_OPENING}{}", checksum(template)),
        1,
    )
}

/// The same whichever line endings git checks out.
pub(super) fn checksum(text: &str) -> String {
    sha1_smol::Sha1::from(text.replace("\r\n", "\n"))
        .digest()
        .to_string()
        .chars()
        .take(CHECKSUM_DIGITS)
        .collect()
}
