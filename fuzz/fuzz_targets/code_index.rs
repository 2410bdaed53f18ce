//! Any bytes as a stored index, and any text as a source file, a query and a plan that names it.
#![no_main]

use std::collections::HashMap;
use std::num::NonZero;

use gsd_context::{CodeIndex, Request, assemble, locate};
use gsd_core::{Codebase, ItemId, Outline, Project, Unit, UnitKind};

struct OneFile<'a>(&'a str);

impl Codebase for OneFile<'_> {
    fn files(&self) -> Vec<String> {
        vec!["a.rb".to_owned()]
    }

    fn read(&self, path: &str) -> Option<String> {
        (path == "a.rb").then(|| self.0.to_owned())
    }

    fn outline(&self, _: &str) -> Option<Outline> {
        None
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let code = OneFile(&text);
    let stamp = |_: &str| NonZero::new(1);
    let _ = CodeIndex::load(&code, |_| Some(bytes.to_vec()), stamp);
    let index = CodeIndex::load(&code, |_| None, stamp);
    let parts: HashMap<String, Vec<u8>> = index.changed_parts().collect();
    let again = CodeIndex::load(&code, |name| parts.get(name).cloned(), stamp);
    assert_eq!(again, index);
    assert_eq!(again.changed_parts().count(), 0);
    for file in locate(&code, &index, &text, 3).files {
        assert!(file.score.is_finite());
        assert!(
            file.symbols
                .iter()
                .all(|symbol| symbol.line as usize <= text.lines().count())
        );
    }

    let plan = format!("# Q001: Job\n\n## Description\n\n{text}\n");
    let project = Project::from_files([(".gsd/quick/Q001/Q001-PLAN.md", plan)]);
    let id: ItemId = "Q001".parse().unwrap();
    if let Ok(prompt) = assemble(
        &project,
        &code,
        &Request::new(Unit::new(UnitKind::QuickTask, id)),
    ) {
        assert!(prompt.tokens <= 12_000);
    }
});
