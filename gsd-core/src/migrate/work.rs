//! Pairs a phase's plans with their summaries, and decides what is done.

use std::collections::BTreeSet;

use super::folders::Role;
use super::history::Phase;
use super::number::{plan_id, plan_name, plan_number};
use super::release::Facts;
use super::roadmap::PlanLine;
use super::text::file_name;
use super::{PLANNING_DIR, Source, warning};
use crate::format::frontmatter::Frontmatter;
use crate::format::status_words::{Stated, file_status};
use crate::model::Status;
use crate::{Finding, TaskId};

/// What becomes one task: a plan, a summary, a line of the roadmap, or all three.
#[derive(Debug)]
pub(super) struct Job<'a> {
    pub(super) id: TaskId,
    pub(super) number: Option<TaskId>,
    pub(super) plan: Option<&'a str>,
    pub(super) summary: Option<&'a str>,
    pub(super) line: Option<&'a PlanLine>,
    pub(super) status: Status,
    /// Why it waits for a person, though it is open.
    pub(super) hold: Option<String>,
}

/// A phase, as it stands.
#[derive(Debug)]
pub(super) struct Work<'a> {
    pub(super) status: Status,
    pub(super) jobs: Vec<Job<'a>>,
    /// A summary of the whole phase.
    pub(super) summary: Option<&'a str>,
}

impl<'a> Work<'a> {
    pub(super) fn of(
        phase: &'a Phase,
        release: &Facts,
        source: &Source,
        warnings: &mut Vec<Finding>,
    ) -> Self {
        let shipped = release.is_shipped();
        let (mut jobs, summary) = pair(phase);
        let is_closed = shipped || phase.entry.ticked == Some(true);
        let mut decided = BTreeSet::new();
        for job in &mut jobs {
            let is_done = job.summary.is_some() || job.line.is_some_and(|line| line.ticked);
            job.status = if is_done { Status::Done } else { Status::Open };
            let phase_status = if is_closed {
                Status::Done
            } else {
                Status::Open
            };
            if let Some(warning) = job.apply_stated_status(phase_status, source) {
                warnings.push(warning);
                decided.extend(job.plan);
            }
        }
        let summary = summary.filter(|path| {
            matches!(
                stated(source, path),
                None | Some((_, Stated::Done | Stated::Unknown))
            )
        });
        if !is_closed {
            add_listed(phase, &mut jobs);
        }
        // Of two plans with one number, the one with words in its name came later.
        jobs.sort_by_key(|job| {
            (
                job.number.clone(),
                job.number
                    .as_ref()
                    .map(|_| job.plan.map_or(usize::MAX, str::len)),
            )
        });
        assign_ids(&mut jobs);

        let listed = &phase.entry.plans;
        let all_done = if jobs.is_empty() {
            summary.is_some() || !listed.is_empty() && listed.values().all(|line| line.ticked)
        } else {
            jobs.iter().all(|job| job.status.is_closed())
        };
        let was_started =
            all_done && jobs.is_empty() || jobs.iter().any(|job| job.status == Status::Done);
        let gaps = with_role(phase, Role::Verification)
            .into_iter()
            .find(|path| {
                Frontmatter::read(source.text(path))
                    .0
                    .text("status")
                    .is_some_and(|status| status == "gaps_found")
            });
        let set_aside = phase.entry.set_aside.as_deref().map(Stated::of);
        let status = match gaps {
            _ if set_aside == Some(Stated::Dropped) || is_closed && set_aside.is_some() => {
                Status::Skipped
            }
            _ if all_done && !was_started => Status::Skipped,
            _ if shipped && phase.entry.ticked == Some(false) && !was_started => Status::Skipped,
            _ if is_closed => Status::Done,
            Some(path) if all_done => {
                warnings.push(warning(
                    "gaps-found",
                    path,
                    "every plan is done, but these gaps keep the slice open",
                ));
                Status::Open
            }
            _ if all_done => Status::Done,
            _ => Status::Open,
        };

        for job in jobs.iter_mut().filter(|job| job.summary.is_none()) {
            let Some(plan) = job.plan.filter(|plan| !decided.contains(plan)) else {
                continue;
            };
            if job.status == Status::Done {
                warnings.push(warning(
                    "no-summary",
                    plan,
                    "no summary, but ticked in the roadmap: the task is done",
                ));
            } else if is_closed || status == Status::Skipped {
                job.status = Status::Skipped;
                warnings.push(warning(
                    "no-summary",
                    plan,
                    "no summary, and its phase is over: the task is skipped",
                ));
            }
        }
        Self {
            status,
            jobs,
            summary,
        }
    }
}

impl Job<'_> {
    /// Lets a `status` in the plan or its summary overrule the mere presence of a summary, and says what came of it.
    /// Such a summary is no record of finished work, so it is only copied.
    fn apply_stated_status(&mut self, phase: Status, source: &Source) -> Option<Finding> {
        let with_path = |path: Option<&'_ str>| Some((path?.to_owned(), stated(source, path?)?));
        let is_ticked = phase.is_closed() || self.line.is_some_and(|line| line.ticked);
        // A plan's status is seldom updated once it has been carried out.
        let of_plan = with_path(self.plan).filter(|(_, (_, stated))| {
            *stated == Stated::Dropped || *stated == Stated::Stopped && self.summary.is_none()
        });
        let (path, (word, stated)) = of_plan.or_else(|| with_path(self.summary))?;
        self.status = match stated {
            Stated::Done => return None,
            Stated::Due | Stated::Unknown if is_ticked => return None,
            Stated::Dropped => Status::Skipped,
            Stated::Failed | Stated::Stopped if phase.is_closed() => Status::Skipped,
            Stated::Due => Status::Open,
            Stated::Failed | Stated::Stopped | Stated::Unknown => {
                self.hold = Some(format!("{word}, says {PLANNING_DIR}/{path}"));
                Status::Open
            }
        };
        self.summary = None;
        let message = match self.hold {
            Some(_) => {
                format!("its status is `{word}`: the task is on hold until you retry or skip it")
            }
            None => format!("its status is `{word}`: the task is {}", self.status),
        };
        Some(warning("not-done", &path, message))
    }
}

/// The status that a file states, and what it says.
pub(super) fn stated<'a>(source: &'a Source, path: &str) -> Option<(&'a str, Stated)> {
    let word = file_status(source.text(path))?;
    Some((word, Stated::of(word)))
}

pub(super) fn with_role<'a>(phase: &Phase<'a>, role: Role) -> Vec<&'a str> {
    phase
        .folder
        .as_ref()
        .map(|folder| folder.with_role(role))
        .unwrap_or_default()
}

/// A job for each plan and for each numbered summary that has none, and the summary of the phase itself.
fn pair<'a>(phase: &'a Phase) -> (Vec<Job<'a>>, Option<&'a str>) {
    let mut summaries: BTreeSet<&str> = with_role(phase, Role::Summary).into_iter().collect();
    let plans = with_role(phase, Role::Plan);
    // `02-PLAN.md` is the only plan of phase 2, or the second plan of another.
    let bare = |path: &str| match plan_name(file_name(path)) {
        (phase, None) => phase,
        _ => None,
    };
    let own = phase.folder.as_ref().and_then(|folder| folder.id.as_ref());
    let counts_plans = plans
        .iter()
        .filter_map(|path| bare(path))
        .any(|id| own.is_some_and(|own| own.number() != id.number()));
    let number_of = |path: &str| match bare(path) {
        Some(id) if counts_plans => plan_id(&id.to_string()[1..]),
        _ => plan_number(file_name(path)),
    };
    let job = |path: &str, plan, summary| {
        let number = number_of(path);
        let lines = &phase.entry.plans;
        let line = lines.get(&number).or_else(|| {
            lines
                .get(&None)
                .filter(|_| bare(path).is_some_and(|id| Some(&id) == own))
        });
        Job {
            id: TaskId::new(0),
            number,
            plan,
            summary,
            line,
            status: Status::Open,
            hold: None,
        }
    };
    let mut jobs: Vec<Job> = Vec::new();
    for plan in &plans {
        let namesake = plan
            .rsplit_once("PLAN")
            .map(|(start, end)| format!("{start}SUMMARY{end}"));
        jobs.push(job(
            plan,
            Some(*plan),
            namesake.and_then(|name| summaries.take(name.as_str())),
        ));
    }
    // A summary under another name counts, unless the roadmap says that the plan is still open.
    for job in jobs
        .iter_mut()
        .filter(|job| job.summary.is_none() && job.line.is_none_or(|line| line.ticked))
    {
        let same_number = summaries
            .iter()
            .find(|path| job.number.is_some() && number_of(path) == job.number);
        let only = summaries
            .first()
            .filter(|path| plans.len() == 1 && (job.number.is_none() || number_of(path).is_none()));
        job.summary = same_number
            .or(only)
            .copied()
            .and_then(|path| summaries.take(path));
    }
    let (numbered, whole): (Vec<_>, Vec<_>) = summaries
        .into_iter()
        .partition(|path| number_of(path).is_some());
    jobs.extend(numbered.into_iter().map(|path| job(path, None, Some(path))));
    (jobs, whole.first().copied())
}

/// Plans that only the roadmap lists keep a half-planned phase from closing early. One with no plans is planned afresh.
fn add_listed<'a>(phase: &'a Phase, jobs: &mut Vec<Job<'a>>) {
    let written: BTreeSet<_> = jobs.iter().map(|job| job.number.clone()).collect();
    if written.is_empty() || written.contains(&None) {
        return;
    }
    for (number, line) in phase
        .entry
        .plans
        .iter()
        .filter(|(number, _)| number.is_some() && !written.contains(number))
    {
        let status = if line.ticked {
            Status::Done
        } else {
            Status::Open
        };
        jobs.push(Job {
            id: TaskId::new(0),
            number: number.clone(),
            plan: None,
            summary: None,
            line: Some(line),
            status,
            hold: None,
        });
    }
}

/// A plan keeps its number where it has one to itself.
fn assign_ids(jobs: &mut [Job]) {
    let mut unclaimed: BTreeSet<TaskId> =
        jobs.iter().filter_map(|job| job.number.clone()).collect();
    let mut last = unclaimed.last().map_or(0, TaskId::number);
    for job in jobs {
        job.id = job
            .number
            .clone()
            .filter(|number| unclaimed.remove(number))
            .unwrap_or_else(|| {
                last += 1;
                TaskId::new(last)
            });
    }
}
