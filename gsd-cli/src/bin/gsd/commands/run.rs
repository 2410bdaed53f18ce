//! `auto`, `next`, `quick` and `fix`: the commands that launch agents.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use clap::{Args, ValueEnum};
use gsd_agent::CommandAgent;
use gsd_cli::advice::is_unmigrated;
use gsd_cli::unattended::Kind;
use gsd_cli::{Gsd, Result, RunOptions, Until};
use gsd_core::model::Status;
use gsd_core::{BadId, MilestoneId, QuickId, RefusalKind, STATE_DIR, rules};
use gsd_git::Repo;

use super::remedy::with_options_as_typed;
use super::setup::read_spec;
use super::unattended::UnattendedArgs;
use super::{prompts, values};
use crate::agent::{AgentArgs, user_settings};
use crate::app::{App, program, refused, signals};
use crate::screen::{self, Text, findings, progress};

/// Take a goal to verified, merged code, or go on with the work
#[derive(Args)]
#[command(after_help = "Examples:
  gsd auto \"Print receipts for a cart\"
  gsd auto --spec SPEC.md --until roadmap
  gsd auto --jobs 4 --budget 20
  gsd auto --issue 7 --worktree --pr --keep-going")]
pub(crate) struct Auto {
    /// What to build, as a new milestone
    #[arg(allow_hyphen_values = true, value_parser = values::goal)]
    goal: Option<String>,
    /// A file that specifies the goal, or - for stdin
    #[arg(long, value_name = "FILE")]
    spec: Option<PathBuf>,
    /// Stop once there is a roadmap to review, or once a slice has landed
    #[arg(long, value_name = "POINT")]
    until: Option<Point>,
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    launching: Launching,
    #[command(flatten)]
    unattended: UnattendedArgs,
}

#[derive(Clone, Copy, ValueEnum)]
enum Point {
    Roadmap,
    Slice,
}

impl Auto {
    pub(crate) fn run(self, app: &App) -> Result<ExitCode> {
        Ok(progress::show(
            app,
            app.interruptible()?,
            |gsd, progress| {
                let spec = self.spec.map(|file| read_spec(app, &file)).transpose()?;
                let goal = self.goal.or_else(|| spec.as_ref().map(|_| String::new()));
                let until = match self.until {
                    Some(Point::Roadmap) => Until::Roadmap,
                    Some(Point::Slice) => Until::Slice,
                    None => Until::End,
                };
                let (gsd, mut options) = if self.unattended.has_work_elsewhere(gsd)? {
                    let (gsd, mut options) = self.launching.prepare(gsd, true)?;
                    options.goal = goal;
                    options.milestone = self.scope.milestone_anywhere()?;
                    options.jobs = self.scope.jobs.get();
                    (gsd, options)
                } else {
                    self.scope.prepare(gsd, &self.launching, goal)?
                };
                options.spec = spec;
                options.until = until;
                self.unattended
                    .run(&gsd, Kind::Milestone, options, progress)
            },
        ))
    }
}

/// Run the next unit of work, and show what comes after
#[derive(Args)]
pub(crate) struct Next {
    /// Show the unit's prompt and its size, and launch nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    launching: Launching,
}

impl Next {
    pub(crate) fn run(self, app: &App) -> Result<ExitCode> {
        if self.dry_run {
            return self.show_prompt(app);
        }
        let gsd = app
            .gsd_for(self.scope.milestone.as_deref())?
            .with_cancel(signals()?);
        Ok(progress::show(app, gsd, |gsd, _| {
            let (gsd, mut options) = self.scope.prepare(gsd, &self.launching, None)?;
            options.until = Until::Unit;
            gsd.run(&options).map_err(with_options_as_typed)
        }))
    }

    fn show_prompt(&self, app: &App) -> Result<ExitCode> {
        let gsd = app.gsd_for(self.scope.milestone.as_deref())?;
        let milestone = self.scope.milestone(&gsd)?;
        let unit = milestone.and_then(|id| rules::position(&gsd.project(), Some(&id)).next);
        let prepared = self.launching.agent.chooser(user_settings()?).prepare(&gsd);
        let gsd = if prepared.is_ok_and(|(_, options)| options.agent.abilities().has_tools) {
            gsd.for_tools()
        } else {
            gsd
        };
        let prompt = unit.map_or_else(
            || gsd.context(None, None),
            |unit| gsd.prompt_for(&unit, None),
        )?;
        app.print(&prompt, |text| {
            text.verbatim(&prompt.prompt);
            text.gap();
            text.line(prompts::size(&prompt) + ". Nothing was launched.");
        })
    }
}

/// Do one small job with no planning, check it, and commit it
#[derive(Args)]
#[command(after_help = "Examples:
  gsd quick \"Fix the typo in the README\"")]
pub(crate) struct Quick {
    /// The job, or the id of one to go on with; left out, the last unfinished one
    #[arg(allow_hyphen_values = true, value_parser = values::goal)]
    goal: Option<String>,
    /// A file that specifies the job, or - for stdin
    #[arg(long, value_name = "FILE")]
    spec: Option<PathBuf>,
    #[command(flatten)]
    launching: Launching,
    #[command(flatten)]
    unattended: UnattendedArgs,
}

impl Quick {
    pub(crate) fn run(self, app: &App) -> Result<ExitCode> {
        self.run_as(app, Kind::Quick)
    }

    fn run_as(self, app: &App, kind: Kind) -> Result<ExitCode> {
        Ok(progress::show(
            app,
            app.interruptible()?,
            |gsd, progress| {
                let project = gsd.project();
                let spec = self.spec.map(|file| read_spec(app, &file)).transpose()?;
                let is_open = |id: &QuickId| project.status(&id.into()) == Some(Status::Open);
                let has_goal = self
                    .goal
                    .as_ref()
                    .is_some_and(|goal| !goal.trim().is_empty());
                let has_work = has_goal
                    || spec.is_some()
                    || project.quick_tasks().iter().any(is_open)
                    || self.unattended.has_work_elsewhere(gsd)?;
                let (gsd, mut options) = self.launching.prepare(gsd, has_work)?;
                options.spec = spec;
                options.goal = self.goal;
                self.unattended.run(&gsd, kind, options, progress)
            },
        ))
    }
}

/// Reproduce a bug, fix its cause, and commit the fix with a test
///
/// gsd runs the agent's reproduction on the old code, where it must fail, and on the fix, where it must pass.
#[derive(Args)]
#[command(after_help = "Examples:
  gsd fix \"An empty cart crashes the checkout\"
  python -m shop 2>&1 | gsd fix -")]
pub(crate) struct Fix {
    /// A bug report or stack trace, or - for stdin; left out, the last unfinished fix
    #[arg(allow_hyphen_values = true, value_parser = values::goal_or_stdin, id = "goal", value_name = "BUG")]
    bug: Option<String>,
    /// A file with the report or more detail, or - for stdin
    #[arg(long, value_name = "FILE")]
    spec: Option<PathBuf>,
    #[command(flatten)]
    launching: Launching,
    #[command(flatten)]
    unattended: UnattendedArgs,
}

impl Fix {
    pub(crate) fn run(self, app: &App) -> Result<ExitCode> {
        let goal = match self.bug {
            Some(dash) if dash == "-" => Some(read_spec(app, Path::new("-"))?),
            bug => bug,
        };
        let job = Quick {
            goal,
            spec: self.spec,
            launching: self.launching,
            unattended: self.unattended,
        };
        job.run_as(app, Kind::Fix)
    }
}

/// Which milestones to work on, and how widely.
#[derive(Args)]
pub(super) struct Scope {
    /// Work on this milestone alone
    #[arg(long, value_name = "ID")]
    milestone: Option<String>,
    /// How many independent tasks may run side by side
    #[arg(long, value_name = "N", default_value = "1", value_parser = values::jobs)]
    jobs: NonZeroUsize,
}

impl Scope {
    fn milestone(&self, gsd: &Gsd) -> Result<Option<MilestoneId>> {
        self.milestone
            .as_ref()
            .map(|id| Ok(rules::find_milestone(&gsd.project(), id)?.0))
            .transpose()
    }

    /// The milestone that was named, whose plan may be on another branch.
    fn milestone_anywhere(&self) -> Result<Option<MilestoneId>> {
        let parsed = self
            .milestone
            .as_ref()
            .map(|id| id.trim().parse())
            .transpose();
        parsed.map_err(|error: BadId| {
            refused(
                RefusalKind::BadId,
                error.to_string(),
                "Give an id such as M001.",
            )
        })
    }

    pub(super) fn prepare(
        &self,
        gsd: &Gsd,
        launching: &Launching,
        goal: Option<String>,
    ) -> Result<(Gsd, RunOptions)> {
        if goal.is_none() && is_unmigrated(gsd) {
            let message = "this project's plans are in GSD 1's .planning/ folder";
            return Err(refused(
                RefusalKind::NoGoal,
                message,
                "Bring them over with: gsd migrate",
            ));
        }
        let milestone = self.milestone(gsd)?;
        let has_work = goal.is_some()
            || rules::position(&gsd.project(), milestone.as_ref())
                .next
                .is_some();
        let (gsd, mut options) = launching.prepare(gsd, has_work)?;
        options.goal = goal;
        options.milestone = milestone;
        options.jobs = self.jobs.get();
        Ok((gsd, options))
    }
}

/// What every command that launches an agent takes.
#[derive(Args)]
pub(super) struct Launching {
    /// Stop before the next launch once this run has spent this many US dollars
    #[arg(long, value_name = "USD", value_parser = values::dollars)]
    budget: Option<f64>,
    /// Stop once this run has used this many tokens, such as 500000 or 2M; it needs no prices
    #[arg(long, value_name = "N", value_parser = crate::agent::token_count)]
    token_budget: Option<u64>,
    /// The longest that a launch may take [default: 3600]
    #[arg(long, value_name = "SECONDS", value_parser = values::seconds)]
    timeout: Option<Duration>,
    /// The longest that an agent may stay silent [default: 900]
    #[arg(long, value_name = "SECONDS", value_parser = values::seconds)]
    idle_timeout: Option<Duration>,
    /// Run although tracked files have uncommitted changes, which stay out of gsd's commits
    #[arg(long)]
    allow_dirty: bool,
    #[command(flatten)]
    agent: AgentArgs,
}

impl Launching {
    pub(super) fn with_usual_timeouts(
        agent: AgentArgs,
        budget: Option<f64>,
        allow_dirty: bool,
    ) -> Self {
        Self {
            budget,
            token_budget: None,
            timeout: None,
            idle_timeout: None,
            allow_dirty,
            agent,
        }
    }

    /// The project and options to run with. Without `has_work` no agent is needed, and the run says why there is none.
    pub(super) fn prepare(&self, gsd: &Gsd, has_work: bool) -> Result<(Gsd, RunOptions)> {
        let settings = user_settings()?;
        let mut warnings = Text::new();
        findings::list(&mut warnings, 0, &settings.problems);
        screen::tell(&warnings);

        let (gsd, mut options) = match self.agent.chooser(settings).prepare(gsd) {
            Ok(prepared) => prepared,
            Err(_) if !has_work => {
                let nobody = Arc::new(CommandAgent::new("exit 127"));
                (gsd.clone(), RunOptions::new(nobody))
            }
            Err(missing) => {
                Repo::open(gsd.root(), STATE_DIR)?;
                return Err(missing);
            }
        };
        options.program = Some(program()?);
        options.timeout = self.timeout.unwrap_or(options.timeout);
        options.idle_timeout = self.idle_timeout.unwrap_or(options.idle_timeout);
        options.budget_usd = self.budget;
        options.budget_tokens = self.token_budget;
        options.allow_dirty = self.allow_dirty;
        Ok((gsd, options))
    }
}
