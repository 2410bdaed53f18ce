//! `locate` in a repository with a history: with no index, with a current one, and after one edit.

use std::fmt::Write as _;
use std::fs;
use std::path::Path;
use std::time::Duration;

use crate::workshop::Workshop;
use crate::{Scale, median, row};

/// About 7 kB a file.
const FUNCTIONS: usize = 30;
const VOCABULARY: f64 = 20_000.0;

pub(crate) fn run(program: &Path, scale: &Scale) {
    for &files in scale.sources {
        let shop = Workshop::new(program);
        let commits = (files / 2).min(2000);
        fill(&shop, files, commits);
        let mut words = Words(7);
        let mut search = || {
            let ran = shop.gsd(&["locate", "--json", &words.sentence()]);
            assert!(ran.stdout.contains(".py"));
            ran.time
        };
        let cold = median((0..scale.runs.min(3)).map(|_| {
            let _ = fs::remove_dir_all(shop.root.join(".git/gsd"));
            search()
        }));
        let warm = median((0..scale.runs).map(|_| search()));
        let edited = median((0..scale.runs).map(|_| {
            fs::write(shop.root.join("edited.py"), "def edited(): pass\n").unwrap();
            search()
        }));
        println!("\nlocate: {files} files and {commits} commits");
        row("with no index", cold, "");
        row("with a current one", warm, "");
        row("after one edit", edited, "");
    }
}

/// Seeded words, a few of them common and most of them rare, as in real code.
struct Words(u64);

impl Words {
    fn fraction(&mut self) -> f64 {
        self.0 = self
            .0
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        (self.0 >> 11) as f64 / (1_u64 << 53) as f64
    }

    fn word(&mut self) -> String {
        let mut number = VOCABULARY.powf(self.fraction()) as usize + 50;
        let mut word = String::new();
        while number > 0 {
            word.push(char::from(b"bcdfghklmn"[number % 10]));
            word.push(char::from(b"aeiou"[number / 10 % 5]));
            number /= 50;
        }
        word
    }

    fn sentence(&mut self) -> String {
        (0..8).map(|_| self.word()).collect::<Vec<_>>().join(" ")
    }

    fn source(&mut self) -> String {
        let mut text = format!("import {}\n", self.word());
        for _ in 0..FUNCTIONS {
            writeln!(
                text,
                "\ndef {}_{}({}):",
                self.word(),
                self.word(),
                self.word()
            )
            .unwrap();
            for _ in 0..3 {
                let [a, b, c, d] = [(); 4].map(|()| self.word());
                writeln!(text, "    {a} = {b}.{c}({d})  # {}", self.sentence()).unwrap();
            }
        }
        text
    }
}

/// The first commit adds every file, and each later one rewrites two.
fn fill(shop: &Workshop, files: usize, commits: usize) {
    let mut words = Words(1);
    let paths: Vec<String> = (0..files)
        .map(|n| format!("p{}/m{}/{}_{n}.py", n % 30, n % 17, words.word()))
        .collect();
    let mut stream = String::new();
    for commit in 0..commits {
        let subject = words.sentence();
        let author = format!("Bench <bench@example.com> {} +0000", 1_700_000_000 + commit);
        writeln!(
            stream,
            "commit refs/heads/main\ncommitter {author}\ndata {}\n{subject}",
            subject.len()
        )
        .unwrap();
        let changed = if commit == 0 {
            0..files
        } else {
            commit..commit + 2
        };
        for path in &paths[changed] {
            let text = words.source();
            writeln!(
                stream,
                "M 100644 inline {path}\ndata {}\n{text}",
                text.len()
            )
            .unwrap();
        }
    }
    shop.import(&stream);
    shop.git(&["reset", "-q", "--hard"]);
    // The index does not trust the times of files that have only just been written.
    std::thread::sleep(Duration::from_secs(3));
}
