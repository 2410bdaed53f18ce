//! Times the real binary, as whole processes: `cargo bench -p gsd-benches --bench binary [-- FILTER]`.
//!
//! It builds the release binary, unless `GSD_BENCH_BIN` names one. A filter picks the groups whose name holds it:
//! `queries`, `task`, `gate`, `locate`, `long-run` or `jobs`. With `--test` each runs once, at a small size, to show that it works.

#![allow(clippy::print_stdout, clippy::unwrap_used)]

mod gate;
mod locate;
mod workshop;

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use gsd_benches::{SIZES, SOURCE};
use gsd_cli::Gsd;
use gsd_core::UnitKind;
use serde_json::{Value, json};
use workshop::Workshop;

struct Scale {
    tasks: u32,
    files: usize,
    runs: usize,
    /// How long each agent of `jobs` takes, in seconds.
    sleep: u32,
    /// How many slices `long-run` builds.
    slices: usize,
    /// The sizes of the repositories that `locate` searches.
    sources: &'static [usize],
}

const FULL: Scale = Scale {
    tasks: SIZES[1],
    files: 50_000,
    runs: 9,
    sleep: 5,
    slices: 25,
    sources: &[3000, 30_000],
};
const SMALL: Scale = Scale {
    tasks: 140,
    files: 100,
    runs: 1,
    sleep: 1,
    slices: 2,
    sources: &[100],
};

/// Writes the task's one file, and hands it in.
const AGENT: &str = r#"mkdir -p "${GSD_UNIT_ID%/*}"; echo done > "$GSD_UNIT_ID.txt"
echo '{"one_liner": "Write the file", "narrative": "One line."}' | "$GSD_BIN" manage complete_task"#;

fn main() {
    let (flags, filters): (Vec<_>, Vec<_>) = env::args()
        .skip(1)
        .partition(|argument| argument.starts_with('-'));
    let has = |wanted: &str| flags.iter().any(|flag| flag == wanted);
    // `cargo test --all-targets` starts this too, and should not pay for a release build.
    if has("--list") || !(has("--bench") || has("--test")) {
        return;
    }
    let is_wanted =
        |group: &str| filters.is_empty() || filters.iter().any(|filter| group.contains(filter));
    let groups = [
        ("queries", queries as fn(&Path, &Scale)),
        ("task", one_task),
        ("gate", gate::run),
        ("locate", locate::run),
        ("long-run", long_run),
        ("jobs", jobs),
    ];
    let wanted: Vec<_> = groups
        .into_iter()
        .filter(|(name, _)| is_wanted(name))
        .collect();
    if wanted.is_empty() {
        return println!(
            "No group of `binary` matches. They are queries, task, gate, locate, long-run and jobs."
        );
    }
    let program = program();
    for (_, group) in wanted {
        group(&program, if has("--test") { &SMALL } else { &FULL });
    }
}

fn program() -> PathBuf {
    if let Some(given) = env::var_os("GSD_BENCH_BIN") {
        return Path::new(&given).canonicalize().unwrap();
    }
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args([
        "build",
        "--release",
        "-p",
        "gsd-cli",
        "--bin",
        "gsd",
        "--message-format=json-render-diagnostics",
    ]);
    let output = cargo.stderr(Stdio::inherit()).output().unwrap();
    assert!(output.status.success(), "the binary could not be built");
    let mut messages = serde_json::Deserializer::from_slice(&output.stdout)
        .into_iter::<Value>()
        .flatten();
    messages
        .find_map(|message| message["executable"].as_str().map(PathBuf::from))
        .unwrap()
}

fn queries(program: &Path, scale: &Scale) {
    let shop = Workshop::new(program);
    let next = gsd_benches::generate(&shop.root, scale.tasks).to_string();
    println!(
        "\nqueries: {} tasks, medians of {}",
        scale.tasks, scale.runs
    );
    let uncached = median((0..scale.runs).map(|_| shop.gsd(&["status", "--json"]).time));
    row("gsd status, in a fresh clone", uncached, "");
    shop.git(&["add", "."]);
    shop.git(&["commit", "--quiet", "--message", "Start"]);
    // The caches do not trust the times of files that have only just been written.
    std::thread::sleep(Duration::from_secs(3));
    shop.manage("start_task", &json!({}));

    let exports = format!("verify exports {SOURCE}");
    let asked = [
        ("status", &*next),
        ("list", "step 7"),
        ("digest", "kind 4"),
        ("context", &next),
        (&exports, "total"),
    ];
    for (query, answer) in asked {
        let arguments: Vec<_> = query.split(' ').chain(["--json"]).collect();
        assert!(
            shop.gsd(&arguments).stdout.contains(answer),
            "`gsd {query}` does not mention {answer}"
        );
        let time = median((0..scale.runs).map(|_| shop.gsd(&arguments).time));
        let memory = shop
            .peak_megabytes(&arguments)
            .map(|peak| format!("peak memory {peak:.1} MB"));
        row(
            &format!("gsd {query}"),
            time,
            memory
                .as_deref()
                .unwrap_or("peak memory unknown without GNU time"),
        );
    }
}

fn one_task(program: &Path, scale: &Scale) {
    let shop = Workshop::new(program);
    shop.fill(scale.files);
    println!("\ntask: {} files, medians of {}", scale.files, scale.runs);
    // A slice's first task also pays for what is done once, so it is not counted.
    let count = scale.runs + 1;
    shop.plan(count);
    let by_hand = (1..=count).map(|number| {
        let id = format!("M001/S01/T{number:02}");
        let status = shop.git(&["status"]).time;
        let start = shop.manage("start_task", &json!({"id": id})).time;
        gsd_benches::write(&shop.root.join(format!("{id}.txt")), "done\n");
        let report = json!({"id": id, "one_liner": "Write the file", "narrative": "One line."});
        (status, start + shop.manage("complete_task", &report).time)
    });
    let (statuses, tasks): (Vec<_>, Vec<_>) =
        by_hand.collect::<Vec<_>>().into_iter().skip(1).unzip();
    let status = median(statuses);
    let compared = |time: Duration, status| {
        format!(
            "{:.1}x git status (target: within 10x)",
            time.div_duration_f64(status)
        )
    };
    row("git status", status, "");
    let task = median(tasks);
    row(
        "start_task, then complete_task",
        task,
        &compared(task, status),
    );

    let shop = Workshop::new(program);
    shop.fill(scale.files);
    shop.plan(count + 1);
    // A machine's speed drifts, so this too is compared with statuses from just before and after it.
    let statuses = || {
        (0..scale.runs)
            .map(|_| shop.git(&["status"]).time)
            .collect::<Vec<_>>()
    };
    let before = statuses();
    shop.gsd(&["auto", "--until", "slice", "--agent-cmd", AGENT]);
    let status = median([before, statuses()].concat());
    row("git status", status, "");
    let launches = Gsd::open(&shop.root).unwrap().launches().unwrap();
    assert!(
        launches.len() == count + 1
            && launches
                .iter()
                .all(|launch| launch.unit.kind == UnitKind::ExecuteTask)
    );
    let cycle = median(
        launches
            .windows(2)
            .skip(1)
            .map(|pair| pair[1].at.duration_since(pair[0].at).unsigned_abs()),
    );
    row(
        "gsd auto, from launch to launch",
        cycle,
        &compared(cycle, status),
    );
}

/// Compares the first tasks of a long milestone with its last.
fn long_run(program: &Path, scale: &Scale) {
    const TASKS: usize = 10;
    let shop = Workshop::new(program);
    shop.fill(SMALL.files);
    shop.plan_milestone(scale.slices);
    for slice in 1..=scale.slices {
        shop.plan_slice(slice, TASKS);
        shop.gsd(&["auto", "--until", "slice", "--agent-cmd", AGENT]);
    }
    let launches = Gsd::open(&shop.root).unwrap().launches().unwrap();
    let total = scale.slices * TASKS;
    assert_eq!(launches.len(), total);
    let cycle = |from: usize| {
        let pairs = launches[from..from + TASKS].windows(2);
        median(pairs.map(|pair| pair[1].at.duration_since(pair[0].at).unsigned_abs()))
    };
    let first = cycle(0);
    let last = cycle(total - TASKS);
    println!("\nlong-run: {total} tasks in one milestone, medians from launch to launch");
    row(&format!("tasks 1 to {TASKS}"), first, "");
    let growth = format!("{:.2}x the first", last.div_duration_f64(first));
    row(
        &format!("tasks {} to {total}", total - TASKS + 1),
        last,
        &growth,
    );
}

fn jobs(program: &Path, scale: &Scale) {
    let runs = scale.runs.min(3);
    println!(
        "\njobs: a slice of four independent tasks of {} s each, medians of {runs}",
        scale.sleep
    );
    let agent = format!("sleep {}\n{AGENT}", scale.sleep);
    let time_with = |jobs: &str| {
        median((0..runs).map(|_| {
            let shop = Workshop::new(program);
            shop.fill(SMALL.files);
            shop.plan(4);
            let time = shop
                .gsd(&[
                    "auto",
                    "--until",
                    "slice",
                    "--jobs",
                    jobs,
                    "--agent-cmd",
                    &agent,
                ])
                .time;
            assert_eq!(
                shop.git(&["ls-tree", "-r", "--name-only", "main"])
                    .stdout
                    .matches(".txt")
                    .count(),
                4
            );
            time
        }))
    };
    let (in_turn, side_by_side) = (time_with("1"), time_with("4"));
    row("gsd auto --jobs 1", in_turn, "");
    let gain = in_turn.div_duration_f64(side_by_side);
    row(
        "gsd auto --jobs 4",
        side_by_side,
        &format!("{gain:.1}x sooner (target: at least 3x)"),
    );
}

fn median(times: impl IntoIterator<Item = Duration>) -> Duration {
    let mut times: Vec<_> = times.into_iter().collect();
    times.sort();
    times[times.len() / 2]
}

fn row(name: &str, time: Duration, note: &str) {
    println!(
        "{}",
        format!("  {name:34}{:9.1} ms   {note}", time.as_secs_f64() * 1000.0).trim_end()
    );
}
