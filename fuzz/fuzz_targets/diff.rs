//! Any two texts as one file in two commits. Each file gets its own patch, with as many lines as git counted.
#![no_main]

use std::fs::{self, File};
use std::process::Command;

use gsd_engine::gsd_git::Repo;
use gsd_fuzz::before_and_after;

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (before, after) = before_and_after(input);
    let root = std::env::temp_dir().join(format!("gsd-fuzz-diff-{}", std::process::id()));
    Repo::init(&root, "main").unwrap();
    let stream = root.join("stream");
    fs::write(&stream, commit("old", before) + &commit("new", after)).unwrap();
    let imported = Command::new("git")
        .args(["--git-dir=.git", "fast-import", "--quiet", "--force"])
        .current_dir(&root)
        .stdin(File::open(stream).unwrap())
        .status();
    assert!(imported.unwrap().success());

    let repo = Repo::open(&root, ".gsd").unwrap();
    let tip = |branch: &str| repo.branch_tip(branch).unwrap().unwrap();
    let files = repo.diff(&tip("old"), &tip("new")).unwrap();
    assert_eq!(files.len(), 1 + usize::from(before != after));
    for file in &files {
        let count = |mark: char| {
            file.patch
                .split('\n')
                .filter(|line| line.starts_with(mark))
                .count()
        };
        assert_eq!((count('+'), count('-')), (file.added, file.removed));
    }
    let last = files.last().unwrap();
    assert_eq!(last.path, "z");
    assert_eq!(last.patch, "@@ -1 +1 @@\n-old\n+new\n");
    fs::remove_dir_all(&root).unwrap();
});

/// For `git fast-import`: a commit on `branch`, in which the file `a` holds `text` and `z` the branch's name.
fn commit(branch: &str, text: &str) -> String {
    let file =
        |path: &str, text: &str| format!("M 644 inline {path}\ndata {}\n{text}\n", text.len());
    format!(
        "commit refs/heads/{branch}\ncommitter A <a@example.com> 0 +0000\ndata 0\n{}{}\n",
        file("a", text),
        file("z", &format!("{branch}\n"))
    )
}
