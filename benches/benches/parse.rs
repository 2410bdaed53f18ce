//! Reading a project of 50 milestones, 500 slices and 3,500 tasks from disk, with nothing cached by gsd.
#![allow(missing_docs, clippy::unwrap_used)]

use std::fs;
use std::path::Path;

use criterion::{Criterion, criterion_group, criterion_main};
use gsd_core::model::Status;
use gsd_core::{MilestoneId, Project};

const MILESTONES: u32 = 50;
const SLICES: u32 = 10;
const TASKS: u32 = 7;

fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

fn summary(id: &str) -> String {
    let narrative = "Orders now keep their lines in the order they were added. ".repeat(8);
    format!(
        "---\nid: {id}\nprovides:\n  - Ordered lines\n---\n\n# {id}: Orders\n\n**Lines keep their order**\n\n{narrative}\n"
    )
}

/// All is done but the second half of the last milestone.
fn generate(root: &Path) {
    for number in 1..=MILESTONES {
        let id = format!("M{number:03}");
        let folder = root.join(".gsd/milestones").join(&id);
        let mut roadmap = format!("# {id}: Orders\n\n## Slices\n\n");
        for slice in 1..=SLICES {
            let is_done = number < MILESTONES || slice <= SLICES / 2;
            let (slice, mark) = (format!("S{slice:02}"), if is_done { 'x' } else { ' ' });
            roadmap += &format!("- [{mark}] **{slice}: Lines** `risk:low` `depends:[]`\n  > After this: lines show\n");
            let task =
                |task| format!("- [{mark}] **T{task:02}: Sort**\n  - Files: `src/order.rs`\n  - Verify: cargo test\n");
            let plan = format!("# {slice}: Lines\n\n## Tasks\n\n{}", (1..=TASKS).map(task).collect::<String>());
            write(&folder.join(format!("slices/{slice}/{slice}-PLAN.md")), &plan);
            if is_done {
                write(&folder.join(format!("slices/{slice}/{slice}-SUMMARY.md")), &summary(&slice));
            }
        }
        write(&folder.join(format!("{id}-ROADMAP.md")), &roadmap);
        if number < MILESTONES {
            write(&folder.join(format!("{id}-SUMMARY.md")), &summary(&id));
        }
    }
}

fn active(project: &Project) -> Option<MilestoneId> {
    project.milestones().iter().find(|milestone| milestone.status == Status::Open).map(|milestone| milestone.id.clone())
}

fn count_summaries(project: &Project) -> usize {
    let mut count = 0;
    for milestone in project.milestones().iter() {
        count += usize::from(project.summary(&(&milestone.id).into()).is_some());
        for slice in &project.roadmap(&milestone.id).unwrap().slices {
            count += usize::from(project.summary(&milestone.id.slice(&slice.id).into()).is_some());
        }
    }
    count
}

fn reading(criterion: &mut Criterion) {
    let root = tempfile::tempdir().unwrap();
    generate(root.path());
    let mut bench = |name: &str, read: fn(&Project) -> usize| {
        criterion.bench_function(name, |bencher| bencher.iter(|| read(&Project::open(root.path()))));
    };
    bench("parse/active milestone", |project| project.problems_for(active(project).as_ref()).len());
    bench("parse/every plan", |project| project.problems(active(project).as_ref()).len());
    bench("parse/every summary", count_summaries);
}

criterion_group!(benches, reading);
criterion_main!(benches);
