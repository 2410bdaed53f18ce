//! Any bytes as what a failing command prints. It never passes, and a waiver of its own failures covers it.
#![no_main]

use std::fs;

use gsd_core::{Check, Checks, Verdict, WaivedTest};
use gsd_verify::{AttemptResult, Verifier};

const COMMAND: &str = "cat output; exit 1";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let root = std::env::temp_dir().join(format!("gsd-fuzz-output-{}", std::process::id()));
    fs::create_dir_all(&root).unwrap();
    fs::write(root.join("output"), bytes).unwrap();
    let verifier = Verifier::new(&root);
    let check = Check::Command(COMMAND.to_owned());

    let attempt = verifier.attempt(&check);
    assert!(attempt.is_failure() || attempt.result == AttemptResult::NoTests);
    let is_code = |letter: char| letter.is_control() && !matches!(letter, '\n' | '\t');
    assert!(!attempt.output.contains(is_code));
    let failed = attempt.failed_tests();
    assert!(failed.is_sorted_by(|a, b| a < b));

    let mut checks = Checks::default();
    checks.run.push(check);
    assert_eq!(verifier.verify(&checks, &[]).verdict(), Verdict::Fail);
    checks.waived.push(COMMAND.to_owned());
    for name in failed {
        assert!(!name.is_empty() && !name.contains('\n'));
        checks.waived_tests.push(WaivedTest::new(COMMAND, name));
    }
    assert_ne!(verifier.verify(&checks, &[]).verdict(), Verdict::Fail);
    fs::remove_dir_all(&root).unwrap();
});
