//! Completing a task, against one plain run of its checks.

use std::path::Path;

use gsd_benches::write;
use gsd_cli::Gsd;
use gsd_core::ExperimentResult;
use serde_json::{Value, json};

use crate::workshop::Workshop;
use crate::{Scale, median, row};

const TESTS: [&str; 4] = ["python3", "-B", "-m", "unittest"];

/// Stands for the tests that a project already has.
const OLD_TEST: &str = "import time
import unittest


class Old(unittest.TestCase):
    def test_takes_a_second(self):
        started = time.monotonic()
        time.sleep(1)
        self.assertGreater(time.monotonic(), started)
";

pub(crate) fn run(program: &Path, scale: &Scale) {
    let shop = Workshop::new(program);
    write(&shop.root.join("test_old.py"), OLD_TEST);
    shop.fill(100);
    shop.plan_milestone(1);
    let tasks: Vec<_> = (1..=scale.runs).map(task).collect();
    let plan = json!({"id": "M001/S01", "goal": "Fees.", "tasks": tasks});
    shop.manage("plan_slice", &plan);

    let mut plain = Vec::new();
    let mut completions = Vec::new();
    for number in 1..=scale.runs {
        let id = format!("M001/S01/T{number:02}");
        shop.manage("start_task", &json!({"id": id}));
        do_task(&shop.root, number);
        plain.push(shop.other(&TESTS).time);
        let report = json!({"id": id, "one_liner": "Add a fee", "narrative": "With a test."});
        completions.push(shop.manage("complete_task", &report).time);
        let summary = Gsd::open(&shop.root)
            .unwrap()
            .project()
            .summary(&id.parse().unwrap());
        let evidence = summary.unwrap().evidence.clone().unwrap();
        let results: Vec<_> = evidence.experiments.iter().map(|it| it.result).collect();
        assert_eq!(results, [ExperimentResult::Held; 2]);
    }
    let (plain, completion) = (median(plain), median(completions));
    println!(
        "\ngate: a new function and its test, medians of {}",
        scale.runs
    );
    row("the checks, once", plain, "");
    let ratio = format!("{:.1}x the checks", completion.div_duration_f64(plain));
    row("complete_task", completion, &ratio);
}

fn task(number: usize) -> Value {
    let source = format!("fee{number}.py");
    json!({
        "id": format!("T{number:02}"), "title": format!("Add fee {number}"), "goal": "It is charged.", "steps": ["Write it"],
        "files": [source, format!("test_{source}")], "artifacts": [{"path": source, "exports": ["fee"]}],
        "verify": [TESTS.join(" ")],
    })
}

fn do_task(root: &Path, number: usize) {
    let source = format!("def fee(days):\n    return days * {number}\n");
    let test = format!(
        "import unittest\n\nfrom fee{number} import fee\n\n\nclass Fee(unittest.TestCase):\n    \
         def test_grows_by_the_day(self):\n        self.assertEqual(fee(3), {})\n",
        3 * number
    );
    write(&root.join(format!("fee{number}.py")), &source);
    write(&root.join(format!("test_fee{number}.py")), &test);
}
