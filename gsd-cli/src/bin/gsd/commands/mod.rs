//! The commands, each with its arguments beside its code.
//!
//! To add one, write a struct that derives `clap::Args` and has `fn run(self, app: &App) -> Result<ExitCode>`, and list
//! it in the table below. Its doc comment is its help.

mod attention;
mod controls;
mod delivery;
mod discuss;
mod doctor;
mod doctor_agent;
mod headless;
mod history;
mod install;
mod ledger;
mod locate;
mod look;
mod manage;
mod manual;
mod mcp;
mod overview;
mod prompts;
mod remedy;
mod report;
mod run;
mod secret;
mod setup;
mod shaping;
mod state;
pub(crate) mod status;
mod uat;
mod unattended;
pub(crate) mod values;
mod verify;
mod waves;

use std::process::ExitCode;

use gsd_cli::Result;
pub(crate) use overview::overview;

use crate::app::App;
use crate::{demo, hook};

/// Makes the `Command` enum, its `run` method and the groups of `gsd --help` from one table.
macro_rules! commands {
    ($($heading:literal { $($(#[$attribute:meta])* $name:ident($arguments:ty),)* })*) => {
        #[derive(clap::Subcommand)]
        #[command(defer = true)]
        pub(crate) enum Command {
            $($($(#[$attribute])* $name($arguments),)*)*
        }

        impl Command {
            pub(crate) fn run(self, app: &App) -> Result<ExitCode> {
                match self {
                    $($(Self::$name(command) => command.run(app),)*)*
                }
            }
        }

        /// Each heading of `gsd --help`, with the variants listed under it.
        pub(crate) const GROUPS: &[(&str, &[&str])] = &[$(($heading, &[$(stringify!($name)),*])),*];
    };
}

commands! {
    "Start here" {
        Auto(run::Auto),
        Fix(run::Fix),
        Quick(run::Quick),
        Status(status::Status),
        Verify(verify::Verify),
    }
    "Set up" {
        Demo(demo::Demo),
        Init(setup::Init),
        New(setup::New),
        Migrate(setup::Migrate),
        Install(install::Install),
        Uninstall(install::Uninstall),
    }
    "Guide a run" {
        Discuss(discuss::Discuss),
        Next(run::Next),
        Stop(controls::Stop),
        Answer(controls::Answer),
        Steer(controls::Steer),
        Secret(secret::Secret),
        Retry(controls::Retry),
        Accept(controls::Accept),
        Skip(controls::Skip),
        Undo(controls::Undo),
    }
    "Deliver a branch" {
        Land(delivery::Land),
        Pr(delivery::Pr),
    }
    "Check the work" {
        Attention(attention::Attention),
        Uat(uat::Uat),
        Doctor(doctor::Doctor),
    }
    "Look things up" {
        List(look::List),
        Show(look::Show),
        Waves(waves::Waves),
        Cost(ledger::Cost),
        Log(ledger::Log),
        Report(report::Report),
        Locate(locate::Locate),
        Recall(history::Recall),
        #[command(visible_alias = "history-digest")]
        Digest(history::Digest),
    }
    "Shape the plan" {
        Insert(shaping::Insert),
        Park(shaping::Park),
        Unpark(shaping::Unpark),
        Queue(shaping::Queue),
        State(state::State),
    }
    "Prompts" {
        Context(prompts::Context),
        Compile(prompts::Compile),
        Template(prompts::Template),
        Prune(prompts::Prune),
    }
    "For agents and scripts" {
        Mcp(mcp::Mcp),
        Manage(manage::Manage),
        Hook(hook::Hook),
        Headless(headless::Headless),
        Completions(manual::Completions),
        Man(manual::Man),
    }
}
