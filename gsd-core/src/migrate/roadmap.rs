//! Reads a 1.x roadmap, which can describe one phase in a checklist, a section and a table at once.

use std::collections::BTreeMap;

use super::number::{PHASE, phase_id, phase_ranges, plan_id, plan_name};
use super::release::{Facts, Version};
use super::text::{nested, one_line, regex};
use crate::format::markdown::{Doc, Heading, Kind, Span, after_label, after_marker};
use crate::format::remarks;
use crate::format::status_words::Stated;
use crate::format::{is_filler, table};
use crate::{SliceId, TaskId};

/// All that one roadmap says.
#[derive(Debug, Default)]
pub(super) struct Outline {
    pub(super) releases: Vec<(Version, Facts)>,
    /// In the order written, each with the release that it stands under.
    pub(super) phases: Vec<(Option<Version>, SliceId, Entry)>,
    pub(super) overview: String,
}

/// What roadmaps say of a phase.
#[derive(Clone, Debug, Default)]
pub(super) struct Entry {
    pub(super) title: String,
    pub(super) goal: String,
    /// Ranges of phases; `None` if nothing is said.
    pub(super) depends: Option<Vec<(SliceId, SliceId)>>,
    pub(super) requirements: Vec<String>,
    pub(super) criteria: Vec<String>,
    /// `None` if it has neither a box nor a status.
    pub(super) ticked: Option<bool>,
    /// The words that say it is blocked, superseded or the like.
    pub(super) set_aside: Option<String>,
    /// By plan number; a phase's only plan may have none.
    pub(super) plans: BTreeMap<Option<TaskId>, PlanLine>,
    /// Its section, word for word.
    pub(super) details: String,
}

/// A line such as `- [x] 03-01-PLAN.md — Index`.
#[derive(Clone, Debug)]
pub(super) struct PlanLine {
    pub(super) ticked: bool,
    pub(super) title: String,
}

impl Entry {
    /// Adds what another line or file says. A phase is done if anything says so, and a plan only if nothing denies it.
    pub(super) fn merge(&mut self, other: Self) {
        // A section's goal is fuller than the blurb in a checklist.
        if !other.goal.is_empty()
            && (self.goal.is_empty() || self.details.is_empty() && !other.details.is_empty())
        {
            self.goal = other.goal;
        }
        for (own, text) in [
            (&mut self.title, other.title),
            (&mut self.details, other.details),
        ] {
            if own.is_empty() {
                *own = text;
            }
        }
        for (own, list) in [
            (&mut self.requirements, other.requirements),
            (&mut self.criteria, other.criteria),
        ] {
            if own.is_empty() {
                *own = list;
            }
        }
        self.depends = self.depends.take().or(other.depends);
        self.ticked = self.ticked.max(other.ticked);
        self.set_aside = self.set_aside.take().or(other.set_aside);
        for (number, line) in other.plans {
            self.plans
                .entry(number)
                .and_modify(|own| own.ticked &= line.ticked)
                .or_insert(line);
        }
    }
}

pub(super) fn read(text: &str) -> Outline {
    let doc = Doc::parse(text);
    let overview = doc
        .section(&["Overview"])
        .map(|span| nested(span.until_heading().source()))
        .unwrap_or_default();
    let mut reader = Reader {
        outline: Outline {
            overview,
            ..Outline::default()
        },
        ..Reader::default()
    };
    let mut headings = doc.headings.iter().peekable();
    for (index, line) in doc.all().lines() {
        if let Some(heading) = headings.next_if(|heading| heading.line == index) {
            reader.heading(&doc, heading);
        } else if line.kind == Kind::Bullet {
            reader.bullet(index, after_marker(line.text).unwrap_or_default());
        } else if let Some(header) = table::header_at(&doc, index) {
            reader.header = header;
        } else if line.kind == Kind::Text {
            reader.text(line.text.trim());
        }
    }
    reader.outline
}

#[derive(Default)]
struct Reader {
    outline: Outline,
    /// The release of the enclosing heading, with that heading's level.
    section: Option<(Version, usize)>,
    /// The release of the enclosing `<details>`.
    fold: Option<Version>,
    /// The line after the section of the latest phase.
    phase_end: usize,
    phase: Option<SliceId>,
    in_release_list: bool,
    header: Vec<String>,
}

impl Reader {
    fn add_phase(&mut self, release: Option<Version>, id: SliceId, entry: Entry) {
        let release = release
            .or_else(|| self.fold.clone())
            .or_else(|| Some(self.section.clone()?.0));
        self.outline.phases.push((release, id, entry));
    }

    fn heading(&mut self, doc: &Doc, heading: &Heading) {
        if let Some((id, mut entry)) = phase_line(heading.text) {
            let body = doc.under(heading);
            let is_other = |inner: &&Heading| phase_line(inner.text).is_some();
            let end = body
                .headings()
                .iter()
                .find(is_other)
                .map_or(body.end, |inner| inner.line);
            let is_fold =
                |text: &str| text.starts_with("<details") || text.starts_with("</details");
            let fold = doc
                .span(body.start..end)
                .lines()
                .find(|(_, line)| is_fold(line.text));
            self.phase_end = fold.map_or(end, |(index, _)| index);
            read_section(doc.span(body.start..self.phase_end), &mut entry);
            self.phase = Some(id.clone());
            self.add_phase(None, id, entry);
        } else if heading.line >= self.phase_end {
            self.section.take_if(|(_, level)| heading.level <= *level);
            self.in_release_list = regex!("(?i)milestones|releases|里程碑").is_match(heading.text);
            if let Some((version, mut facts)) = Facts::read(heading.text) {
                let intro = doc.under(heading).until_heading();
                let list = intro
                    .lines()
                    .find(|(_, line)| after_marker(line.text).and_then(phase_line).is_some());
                facts.intro = nested(
                    doc.span(intro.start..list.map_or(intro.end, |(index, _)| index))
                        .source(),
                );
                self.section = Some((version.clone(), heading.level));
                self.outline.releases.push((version, facts));
            }
        }
    }

    fn bullet(&mut self, index: usize, text: &str) {
        let in_phase = index < self.phase_end;
        let is_marked = !text.starts_with(char::is_alphanumeric);
        if let Some((id, number, line)) = plan_line(text, self.phase.as_ref().filter(|_| in_phase))
        {
            self.add_phase(
                None,
                id,
                Entry {
                    plans: [(number, line)].into(),
                    ..Entry::default()
                },
            );
        } else if let Some((id, entry)) = phase_line(text) {
            if entry.ticked.is_some() && !in_phase || text.starts_with('[') {
                self.add_phase(None, id, entry);
            }
        } else if let Some((version, facts)) = Facts::read(text)
            && !in_phase
            && (self.in_release_list
                || is_marked && (facts.said_shipped || facts.said_active || facts.range.is_some()))
        {
            self.outline.releases.push((
                version,
                Facts {
                    listed: true,
                    ..facts
                },
            ));
        }
    }

    fn text(&mut self, text: &str) {
        if let Some((_, summary)) = text.split_once("<summary>") {
            let release = Facts::read(summary);
            self.fold = release.as_ref().map(|(version, _)| version.clone());
            self.outline.releases.extend(release);
        } else if text.starts_with("</details") {
            self.fold = None;
        } else if text.starts_with('|') {
            self.row(text);
        } else if let Some(active) = ["Active milestone", "Current milestone"]
            .iter()
            .find_map(|label| after_label(text, label))
        {
            self.outline
                .releases
                .extend(Facts::read(&format!("Active {active}")));
        }
    }

    fn row(&mut self, text: &str) {
        let cells = table::cells(text);
        let cell = |names: &[&str]| cells.get(table::column(&self.header, names)?).copied();
        let Some(status) = cell(&["status", "state", "estado", "statut", "stato", "状态"]) else {
            return;
        };
        let release = cell(&["milestone", "version"]).and_then(Facts::read);
        let pattern = regex!(
            r"^[*\[]*(?i:phase |fase )?([0-9]+[A-Za-z]?(?:\.[0-9]+)*)\**(?:$|[.:]? +(?:[-—–] )?([^*\]]*))"
        );
        let is_of_releases = self.header.iter().any(|name| name == "phases");
        match cell(&["phase", "fase", "阶段"])
            .filter(|_| !is_of_releases)
            .and_then(|cell| pattern.captures(cell))
        {
            Some(found) => {
                let title = found
                    .get(2)
                    .map(|title| title.as_str())
                    .or(cell(&["name", "title"]))
                    .unwrap_or_default();
                let entry = Entry {
                    title: clean_title(title),
                    ticked: Some(says_done(status)),
                    set_aside: sets_aside(status),
                    ..Entry::default()
                };
                if let Some(id) = phase_id(&found[1]) {
                    self.add_phase(release.map(|(version, _)| version), id, entry);
                }
            }
            None if release.is_some() => self.outline.releases.extend(Facts::read(text)),
            None => {}
        }
    }
}

/// Reads `[x] **Phase 3: Search** - blurb`, or a heading such as `Phase 2.1: Hotfix (INSERTED) ✅`.
fn phase_line(text: &str) -> Option<(SliceId, Entry)> {
    let pattern = regex!(&format!(
        r"^(?<lead>(?:\[[xX]\]|[^\p{{L}}\p{{N}}])*){PHASE}(?<number>[0-9]+[A-Za-z]?(?:\.[0-9]+)*){}",
        r"\**(?: \([^)]*\))?(?:$| ?[:：]|\. | [-—–] )[* ]*(?<rest>.*)",
    ));
    let found = pattern.captures(text)?;
    let rest = &found["rest"];
    let (title, blurb) = rest.split_once("**").unwrap_or((rest, ""));
    let is_ticked = found["lead"].contains(['x', 'X', '✅', '✓', '✔'])
        || title.contains(['✅', '✓', '✔'])
        || done_remark(title).is_some();
    let ticked = if found["lead"].contains("[ ]") {
        Some(false)
    } else {
        is_ticked.then_some(true)
    };
    let is_goal = |blurb: &&str| {
        done_remark(&format!("({}", blurb.trim())) != Some(0)
            && !blurb.trim().starts_with(['✅', '✓', '✔'])
    };
    let goal = blurb
        .trim()
        .strip_prefix(['-', '—', '–', ':'])
        .filter(is_goal)
        .map(one_line);
    let entry = Entry {
        title: clean_title(title),
        goal: goal.unwrap_or_default(),
        ticked,
        set_aside: line_sets_aside(text, &found["lead"]),
        ..Entry::default()
    };
    Some((phase_id(&found["number"])?, entry))
}

/// Where a remark such as `(completed 2026-03-01)` starts. `- Complete checkout flow` is none.
fn done_remark(text: &str) -> Option<usize> {
    let remark = regex!(concat!(
        r"(?i)(?:\(|\[| [—–-] )(?:completed?|done|shipped)",
        r"(?: *$| *[^ \p{L}]| (?:on|in|with|via|as|by|v[0-9]+|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\b)",
    ));
    remark.find(text).map(|found| found.start())
}

/// Reads `[x] 03-01-PLAN.md — Index`. In the section of phase 3, `01-PLAN.md` is the same plan.
fn plan_line(text: &str, within: Option<&SliceId>) -> Option<(SliceId, Option<TaskId>, PlanLine)> {
    let found =
        regex!(r"^\[([ xX])\] [*`\[]*(?i:plan )?([\w.-]+)[*`\]]*(?:\([^)]*\))?[ :：*—–-]*(.*)")
            .captures(text)?;
    let (id, number) = match (plan_name(&found[2]), within) {
        ((Some(named), None), Some(phase))
            if named.number() != phase.number() && found[2].ends_with("PLAN.md") =>
        {
            (phase.clone(), plan_id(&named.to_string()[1..]))
        }
        ((None, Some(number)), Some(phase)) => (phase.clone(), Some(number)),
        ((named, number), _) => (named?, number),
    };
    let title = &found[3][..done_remark(&found[3]).unwrap_or(found[3].len())];
    let line = PlanLine {
        ticked: &found[1] != " ",
        title: one_line(&title.replace("**", "")),
    };
    (number.is_some() || found[2].ends_with("PLAN.md")).then_some((id, number, line))
}

fn read_section(span: Span, entry: &mut Entry) {
    let lines = || {
        span.lines()
            .filter(|(_, line)| matches!(line.kind, Kind::Text | Kind::Bullet))
    };
    let field = |label| {
        lines()
            .find_map(|(_, line)| after_label(after_marker(line.text).unwrap_or(line.text), label))
    };
    let goal = span
        .field("Goal")
        .and_then(|(goal, _)| Some(one_line(goal.split("\n\n").next()?)));
    entry.goal = goal
        .or(field("Goal").map(one_line))
        .filter(|goal| !is_filler(goal))
        .unwrap_or_default();
    entry.depends = [
        "Depends on",
        "Depends",
        "Dependencies",
        "Depende de",
        "依赖",
    ]
    .into_iter()
    .find_map(field)
    .filter(|text| !text.is_empty())
    .map(phase_ranges);
    let requirements =
        regex!(r"\b[A-Z][A-Z0-9-]*-[0-9]+\b").find_iter(field("Requirements").unwrap_or_default());
    entry.requirements = requirements.map(|id| id.as_str().to_owned()).collect();
    entry.ticked = entry.ticked.max(field("Status").map(says_done));
    entry.set_aside = entry
        .set_aside
        .take()
        .or(field("Status").and_then(sets_aside));

    if let Some((start, _)) = span
        .lines()
        .find(|(_, line)| regex!(r"^[*# ]*(?i:success criteria)").is_match(line.text))
    {
        let rest = span.doc.span(start + 1..span.end).until_heading();
        let next_field = rest
            .lines()
            .find(|(_, line)| line.kind == Kind::Text && line.indent() == 0);
        entry.criteria = span
            .doc
            .span(rest.start..next_field.map_or(rest.end, |(index, _)| index))
            .list();
    }
    entry.details = nested(span.source());
}

fn sets_aside(status: &str) -> Option<String> {
    Stated::of(status)
        .is_set_aside()
        .then(|| one_line(status.trim_matches('*')))
}

/// 1.x retires a phase by striking it out. Some people strike out a finished one too, and then say that it is.
fn line_sets_aside(text: &str, lead: &str) -> Option<String> {
    if let Some(remark) = remarks::in_line(text) {
        return sets_aside(remark.trim_matches(|c: char| !c.is_alphanumeric()));
    }
    let is_finished = text.contains(['✅', '✓', '✔']) || done_remark(text).is_some();
    (lead.contains("~~") && !is_finished).then(|| "retired".to_owned())
}

fn says_done(status: &str) -> bool {
    regex!(r"^[* ]*(?:[✅✓✔☑]|\[[xX]\]|已完成|(?i:completed?|done|shipped|verified|completad?[ao]|conclu[ií]d[ao]|terminée?)\b)").is_match(status)
}

fn clean_title(title: &str) -> String {
    let noise = regex!(r"[✅✓✔🚧📋]|~~|\]\(.*|(?i)[(\[](?:inserted|backlog|[0-9/]+ plans?)\b.*");
    one_line(&noise.replace_all(&title[..done_remark(title).unwrap_or(title.len())], ""))
}
