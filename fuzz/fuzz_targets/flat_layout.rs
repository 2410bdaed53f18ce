//! Any name and text as a file of the flat layout, and the same text as its list of milestones and as a rules file.
//! Wherever an item's document is said to be, that path belongs to the item.
#![no_main]

use gsd_core::{Document, ItemId, Project, doctor, migrate, rules};

const ROADMAP: (&str, &str) = (
    ".gsd/phases/01-shop/01-ROADMAP.md",
    "# M001: Shop\n\n- [ ] **S01: Cart**\n",
);

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (name, text) = input.split_once('\n').unwrap_or((input, ""));
    let path = format!(".gsd/phases/01-shop/{name}");
    let plan = format!("<tasks>\n- [ ] **T01**: Total\n{text}");
    let project = Project::from_files([
        (path.as_str(), text),
        (".gsd/phases/01-shop/01-01-PLAN.md", &plan),
        (".gsd/ROADMAP.md", text),
        ROADMAP,
    ]);
    rules::position(&project, None);
    doctor::diagnose(&project, None);
    project.role(&path);
    for id in ["M001", "M001/S01", "M001/S01/T01"] {
        let id: ItemId = id.parse().unwrap();
        for document in [Document::Plan, Document::Summary] {
            let found = project.path(&id, document);
            assert!(project.belongs_to(&found, &id), "{found}");
        }
        project.draft().release_hold(&id);
    }
    assert!(migrate::without_generated_rules(text).len() <= text.len());
});
