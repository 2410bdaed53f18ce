//! `gsd --help`, and mistakes on the command line.

use std::fmt::Write;
use std::process::ExitCode;

use clap::error::{ContextKind, ContextValue};
use clap::{Command, CommandFactory};
use gsd_cli::Reply;
use gsd_core::{RefusalKind, Remedy};

use crate::Cli;
use crate::app::{print_json, refused};
use crate::commands::GROUPS;
use crate::screen::{self, Text, red};

const USAGE: u8 = 2;

const NAME_WIDTH: usize = 12;

/// On a small terminal this is all of `--help` that stays in view, so it repeats the first commands.
const EXAMPLES: &str = "Examples:
  gsd auto \"Print receipts for a cart\"    # plan, build, check and merge it
  gsd fix \"The total is a cent short\"     # reproduce a bug, then fix it
  gsd quick \"Fix the typo in the README\"  # one small job, one commit
  gsd status                              # progress, cost and what comes next
  gsd verify change --check \"npm test\"    # check any branch, with no agent
  gsd demo                                # watch a whole run, with no key

`gsd` alone says what to run next, and `gsd help COMMAND` says more of each.";

pub(crate) const EXIT_CODES: &str =
    "0 fine, 1 failed or refused, 2 usage, 10 needs a person, 11 interrupted";

/// Prints help, the version or a usage error.
pub(crate) fn instead_of_running(mut error: clap::Error) -> ExitCode {
    if !error.use_stderr() {
        let length = if was_given("-h") {
            Length::OneScreen
        } else {
            Length::Full
        };
        // The grouped list is only built when it may be shown.
        let _ = grouped(length)
            .try_get_matches()
            .err()
            .unwrap_or(error)
            .print();
        return ExitCode::SUCCESS;
    }
    suggest_auto(&mut error);
    let message = error.to_string();
    let mut text = Text::new();
    match message.strip_prefix("error") {
        Some(rest) => text.verbatim(red("error") + rest),
        None => text.verbatim(&message),
    }
    screen::tell(&text);
    if was_given("--json") {
        let (problem, usage) = message
            .trim_start_matches("error: ")
            .split_once("\n\n")
            .unwrap_or((&message, ""));
        let _ = print_json(&Reply::from(&refused(
            RefusalKind::Usage,
            problem,
            usage.trim(),
        )));
    }
    USAGE.into()
}

fn was_given(flag: &str) -> bool {
    std::env::args_os().skip(1).any(|argument| argument == flag)
}

/// A sentence in place of a command is a goal, and no mistyped name.
fn suggest_auto(error: &mut clap::Error) {
    let Some(ContextValue::String(typed)) = error.get(ContextKind::InvalidSubcommand) else {
        return;
    };
    if !typed.contains(' ') {
        return;
    }
    let tip = format!("to build this, run: gsd auto {}", Remedy::shell_word(typed));
    error.remove(ContextKind::SuggestedSubcommand);
    error.insert(
        ContextKind::Suggested,
        ContextValue::StyledStrs(vec![tip.into()]),
    );
}

/// The visible commands of one group.
pub(crate) fn members<'a>(
    gsd: &'a Command,
    names: &'a [&str],
) -> impl Iterator<Item = &'a Command> {
    names
        .iter()
        .filter_map(|name| gsd.find_subcommand(name.to_lowercase()))
        .filter(|command| !command.is_hide_set())
}

/// How much of the list of commands is shown.
#[derive(Clone, Copy)]
enum Length {
    /// The first group, and only the names of the rest.
    OneScreen,
    Full,
}

fn grouped(length: Length) -> Command {
    let mut gsd = Cli::command();
    // Commands are otherwise put together only when they are used.
    gsd.build();
    let header = *gsd.get_styles().get_header();
    let literal = *gsd.get_styles().get_literal();
    let columns = console::Term::stdout()
        .size_checked()
        .map_or(100, |(_, columns)| usize::from(columns));
    let (described, named) = GROUPS.split_at(match length {
        Length::OneScreen => 1,
        Length::Full => GROUPS.len(),
    });
    let mut template = "{about}\n\n{usage-heading} {usage}\n".to_owned();
    for (heading, names) in described {
        let _ = writeln!(template, "\n{header}{heading}:{header:#}");
        for command in members(&gsd, names) {
            let about = command
                .get_about()
                .map(ToString::to_string)
                .unwrap_or_default();
            let about = wrap(
                &about,
                columns.saturating_sub(NAME_WIDTH + 3),
                NAME_WIDTH + 3,
            );
            let _ = writeln!(
                template,
                "  {literal}{:NAME_WIDTH$}{literal:#} {about}",
                command.get_name()
            );
        }
    }
    template.push('\n');
    for (heading, names) in named {
        let names: Vec<_> = members(&gsd, names).map(Command::get_name).collect();
        let list = wrap(
            &names.join(", "),
            columns.saturating_sub(heading.len() + 2),
            2,
        );
        let _ = writeln!(template, "{header}{heading}:{header:#} {list}");
    }
    let _ = match length {
        Length::OneScreen => write!(
            template,
            "\n`gsd --help` describes them all, with options and examples."
        ),
        Length::Full => write!(
            template,
            "{header}Options:{header:#}\n{{options}}{{after-help}}"
        ),
    };
    Cli::command()
        .help_template(template)
        .after_help(closing_words())
}

pub(crate) fn closing_words() -> String {
    format!("{EXAMPLES}\nExit codes: {EXIT_CODES}.")
}

fn wrap(sentence: &str, room: usize, indent: usize) -> String {
    let mut rows: Vec<String> = Vec::new();
    for word in sentence.split_whitespace() {
        match rows
            .last_mut()
            .filter(|row| row.len() + 1 + word.len() <= room)
        {
            Some(row) => row.extend([" ", word]),
            None => rows.push(word.to_owned()),
        }
    }
    rows.join(&format!("\n{}", " ".repeat(indent)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_are_consistent() {
        Cli::command().debug_assert();
    }

    #[test]
    fn a_goal_with_no_command_is_sent_to_auto() {
        let message = |word: &str| {
            let mut error = Cli::command()
                .try_get_matches_from(["gsd", word])
                .unwrap_err();
            suggest_auto(&mut error);
            error.to_string()
        };
        let goal = message("add a login page");
        assert!(
            goal.contains("gsd auto 'add a login page'") && !goal.contains("similar"),
            "{goal}"
        );
        assert!(message("stauts").contains("'status'"));
    }

    #[test]
    fn every_command_is_in_a_group() {
        let gsd = Cli::command();
        let visible = gsd
            .get_subcommands()
            .filter(|command| !command.is_hide_set())
            .map(Command::get_name);
        let left_out: Vec<_> = visible
            .filter(|name| {
                !GROUPS
                    .iter()
                    .any(|(_, names)| members(&gsd, names).any(|it| it.get_name() == *name))
            })
            .collect();
        assert_eq!(left_out, [""; 0]);
    }
}
