//! `waves`: the order in which open work can run.

use std::collections::BTreeSet;
use std::process::ExitCode;

use clap::Args;
use gsd_cli::Result;
use gsd_core::model::Status;
use gsd_core::{ItemId, MilestoneId, Project, SliceRef, rules};
use serde::Serialize;
use serde_json::json;

use crate::app::App;
use crate::screen::{Text, bold, dim, plain};

/// Show the order of a slice's open tasks, or of a milestone's open slices
///
/// The tasks of one wave depend on earlier waves alone and share no file, so `gsd auto --jobs N` runs them side by side.
#[derive(Args)]
pub(crate) struct Waves {
    /// A slice or milestone; left out, the one in hand
    id: Option<String>,
    /// Print a Mermaid flowchart
    #[arg(long)]
    mermaid: bool,
}

#[derive(Serialize)]
struct Step {
    id: String,
    title: String,
    /// The open items that it follows.
    depends: Vec<String>,
}

impl Waves {
    pub(crate) fn run(self, app: &App) -> Result<ExitCode> {
        let gsd = app.gsd()?;
        let blocked_in = if self.id.is_none() { gsd.status()?.position.milestone } else { None };
        let id = gsd.item_or_current(self.id.as_deref()).or_else(|error| blocked_in.map(ItemId::from).ok_or(error))?;
        let (id, waves) = match (id.slice(), id.milestone()) {
            (Some(slice), _) => (slice.into(), of_tasks(&gsd.project(), slice)),
            (None, Some(milestone)) => (id.clone(), of_slices(&gsd.project(), milestone)),
            (None, None) => (id.clone(), Vec::new()),
        };
        let ids: Vec<Vec<_>> = waves.iter().map(|wave| wave.iter().map(|step| &step.id).collect()).collect();
        let mut reply = json!({"id": id, "waves": ids, "items": waves.iter().flatten().collect::<Vec<_>>()});
        if self.mermaid {
            reply["mermaid"] = flowchart(&waves).into();
        }
        app.print(
            &reply,
            |text| if self.mermaid { text.verbatim(flowchart(&waves)) } else { describe(text, &id, &waves) },
        )
    }
}

fn of_tasks(project: &Project, slice: &SliceRef) -> Vec<Vec<Step>> {
    let plan = project.slice_plan(slice).unwrap_or_default();
    let open: Vec<_> = plan.tasks.iter().filter(|entry| entry.status == Status::Open).map(|entry| &entry.id).collect();
    let step = |id: gsd_core::TaskId| {
        let item = ItemId::from(slice.task(&id));
        let task = project.task(&item).unwrap_or_default();
        let previous = || open.iter().copied().take_while(|other| **other != id).last().filter(|_| task.wave.is_none());
        let depends = task.depends.clone().unwrap_or_else(|| previous().into_iter().cloned().collect());
        let depends = depends.iter().filter(|other| open.contains(other)).map(ToString::to_string).collect();
        Step { id: id.to_string(), title: project.title(&item), depends }
    };
    rules::waves(project, slice).into_iter().map(|wave| wave.into_iter().map(step).collect()).collect()
}

fn of_slices(project: &Project, milestone: &MilestoneId) -> Vec<Vec<Step>> {
    let roadmap = project.roadmap(milestone).unwrap_or_default();
    let open = || roadmap.slices.iter().filter(|slice| slice.status == Status::Open);
    let mut unplaced: BTreeSet<_> = open().map(|slice| slice.id.to_string()).collect();
    let steps = open().map(|slice| Step {
        id: slice.id.to_string(),
        title: slice.title.clone(),
        depends: slice.depends.iter().map(ToString::to_string).filter(|id| unplaced.contains(id)).collect(),
    });
    let (mut waiting, mut waves): (Vec<_>, Vec<_>) = (steps.collect(), Vec::new());
    while !waiting.is_empty() {
        let is_free = |step: &mut Step| !step.depends.iter().any(|id| unplaced.contains(id));
        let mut wave: Vec<_> = waiting.extract_if(.., is_free).collect();
        if wave.is_empty() {
            // A cycle, which `gsd doctor` reports.
            wave.push(waiting.remove(0));
        }
        wave.iter().for_each(|step| _ = unplaced.remove(&step.id));
        waves.push(wave);
    }
    waves
}

fn describe(text: &mut Text, id: &ItemId, waves: &[Vec<Step>]) {
    if waves.is_empty() {
        text.line(format!("{id} has no planned work that is open."));
    }
    for (number, wave) in (1..).zip(waves) {
        text.line(bold(format!("Wave {number} of {id}")));
        for step in wave {
            let after =
                if step.depends.is_empty() { String::new() } else { format!("  after {}", step.depends.join(", ")) };
            text.clipped((plain(&step.id) + " " + &step.title + dim(after)).indent(2));
        }
    }
}

fn flowchart(waves: &[Vec<Step>]) -> String {
    let node = |id: &str| id.replace(|character: char| !character.is_ascii_alphanumeric(), "_");
    // Any other punctuation could end the label, or be taken for markup.
    let label = |title: &str| -> String {
        let is_safe = |character: char| character.is_alphanumeric() || " .,-'".contains(character);
        title.chars().map(|it| if is_safe(it) { it.to_string() } else { format!("#{};", u32::from(it)) }).collect()
    };
    let mut lines = vec!["flowchart LR".to_owned()];
    for (number, wave) in (1..).zip(waves) {
        lines.push(format!("  subgraph wave{number}[\"Wave {number}\"]"));
        lines.extend(wave.iter().map(|step| format!("    {}[\"{} {}\"]", node(&step.id), step.id, label(&step.title))));
        lines.push("  end".to_owned());
    }
    for step in waves.iter().flatten() {
        lines.extend(step.depends.iter().map(|earlier| format!("  {} --> {}", node(earlier), node(&step.id))));
    }
    lines.join("\n")
}
