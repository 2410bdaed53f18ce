use std::collections::BTreeMap;
use std::num::NonZero;

use gsd_context::{CodeIndex, Commit, LocatedFile, locate};
use proptest::prelude::*;

use crate::fixture::{Fixture, seeded, strings};

fn shop() -> Fixture {
    Fixture::default().and(
        "\
=== shop/basket.py
from shop.levy import add_levy

def basket_total(items):
    return add_levy(sum(items))
=== shop/levy.py
def add_levy(cents):
    return cents * 6 // 5
=== shop/parcel.py
class Parcel:
    def weigh(self):
        return self.grams

    def print_label(self):
        return self.address.upper()
=== tests/test_levy.py
def test_it():
    pass
=== tests/test_other.py
def test_it():
    pass
=== vendor/labels.py
def print_label(address):
    pass
=== docs/labels.md
Printing labels with an address",
    )
}

fn paths(files: &[LocatedFile]) -> Vec<&str> {
    files.iter().map(|file| file.path.as_str()).collect()
}

/// The stored parts of an index, by name.
type Parts = BTreeMap<String, Vec<u8>>;

/// Loads an index while no file's stamp changes.
fn load(code: &Fixture, parts: &Parts) -> CodeIndex {
    CodeIndex::load(code, |name| parts.get(name).cloned(), |_| NonZero::new(1))
}

fn changed_parts(index: &CodeIndex) -> Parts {
    index.changed_parts().collect()
}

fn large_shop() -> Fixture {
    (0..300).fold(shop(), |code, n| {
        code.with(format!("p/m{n}.py"), format!("def step_{n}(): pass"))
    })
}

#[test]
fn a_job_finds_its_file_and_definition_in_the_projects_own_code() {
    let found = locate(
        &shop(),
        &CodeIndex::of(&shop()),
        "Printed labels shout the address",
        5,
    );
    assert_eq!(paths(&found.files), ["shop/parcel.py"]);
    let symbol = &found.files[0].symbols[0];
    assert_eq!(
        (symbol.name.as_str(), symbol.line),
        ("Parcel.print_label", 5)
    );
}

#[test]
fn a_match_brings_what_it_imports_and_its_test() {
    let index = CodeIndex::of(&shop());
    assert_eq!(
        paths(&locate(&shop(), &index, "basket", 5).files),
        ["shop/basket.py", "shop/levy.py"]
    );
    assert_eq!(
        paths(&locate(&shop(), &index, "cents", 5).tests),
        ["tests/test_levy.py"]
    );
}

#[test]
fn history_finds_a_file_by_words_that_it_does_not_hold() {
    let mut index = CodeIndex::of(&shop());
    assert!(
        locate(&shop(), &index, "VAT is rounded", 5)
            .files
            .is_empty()
    );
    let commits = vec![
        Commit::new("b", "Weigh in grams", strings(&["shop/parcel.py"])),
        Commit::new(
            "a",
            "Round VAT down",
            strings(&["shop/levy.py", "shop/gone.py"]),
        ),
    ];
    index.set_history("b", commits);
    assert_eq!(
        paths(&locate(&shop(), &index, "VAT is rounded", 5).files),
        ["shop/levy.py"]
    );
}

#[test]
fn only_files_whose_stamps_changed_are_read_again() {
    let parts = changed_parts(&load(&shop(), &Parts::new()));
    let edited = shop()
        .with("shop/levy.py", "def refund(): pass")
        .with("shop/parcel.py", "def refund(): pass");
    assert!(changed_parts(&load(&edited, &parts)).is_empty());

    let edited = edited.without("shop/basket.py");
    let index = CodeIndex::load(
        &edited,
        |name| parts.get(name).cloned(),
        |path| NonZero::new(u64::from(path != "shop/levy.py")),
    );
    assert_eq!(
        paths(&locate(&edited, &index, "refund basket", 5).files),
        ["shop/levy.py"]
    );
}

#[test]
fn a_new_file_a_deleted_file_or_a_commit_changes_one_part() {
    let mut code = large_shop();
    let mut parts = changed_parts(&load(&code, &Parts::new()));
    let edits: [fn(Fixture) -> Fixture; 3] = [
        |code| code.with("shop/refund.py", "def refund(): pass"),
        |code| code.without("shop/levy.py"),
        |code| code.without("tests/test_other.py"),
    ];
    for edit in edits {
        code = edit(code);
        let changed = changed_parts(&load(&code, &parts));
        assert_eq!(changed.len(), 1);
        parts.extend(changed);
        assert_eq!(load(&code, &parts), load(&code, &Parts::new()));
        assert!(changed_parts(&load(&code, &parts)).is_empty());
    }

    let mut index = load(&code, &parts);
    index.set_history("", Vec::new());
    assert!(changed_parts(&index).is_empty());
    index.set_history("a", vec![Commit::new("a", "Open", Vec::new())]);
    assert_eq!(changed_parts(&index).len(), 1);
}

#[test]
fn many_threads_make_the_same_index_as_one() {
    let code = large_shop();
    let index = CodeIndex::load(&code, |_| None, |_| None);
    assert_eq!(index, CodeIndex::of(&code));
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn a_stored_part_reads_back_whole_or_is_made_again(text in "\\PC{0,80}(\n[ a-z(){}]{0,30}){0,9}", at: usize) {
        let code = shop().with("shop/odd.py", &text);
        let commits = vec![Commit::new("a", &text, strings(&["shop/odd.py"]))];
        let mut index = load(&code, &Parts::new());
        index.set_history("a", commits.clone());
        prop_assert!(locate(&code, &index, &text, 3).files.iter().all(|file| file.score.is_finite()));

        let parts = changed_parts(&index);
        prop_assert_eq!(&load(&code, &parts), &index);
        for (name, bytes) in &parts {
            let at = at % bytes.len();
            let mut flipped = bytes.clone();
            flipped[at] ^= 4;
            for damaged in [bytes[..at].to_vec(), flipped] {
                let mut stored = parts.clone();
                stored.insert(name.clone(), damaged);
                let mut again = load(&code, &stored);
                again.set_history("a", commits.clone());
                prop_assert_eq!(&again, &index);
                prop_assert_eq!(changed_parts(&again), Parts::from([(name.clone(), bytes.clone())]));
            }
        }
    }
}
