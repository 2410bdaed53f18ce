use super::*;

const SUMMARY: &str = ".gsd/milestones/M000/M000-SUMMARY.md";
const NOTES: &str = ".gsd/milestones/M000/M000-RESEARCH.md";
const SHIPPED: &str = "# M000: Shipped\n";
const WITH_NOTE: &str = "# M000: Shipped\nmine\n";

fn with_finished_milestone() -> World {
    let world = World::short();
    world.write(SUMMARY, SHIPPED);
    world.commit("History");
    world
}

fn commit_note() -> String {
    outside(&format!(
        "echo mine >> {SUMMARY}; git commit -qm Mine {SUMMARY}"
    ))
}

#[test]
fn plans_and_settings_that_a_person_pulls_during_a_launch_stand() {
    let theirs = ".gsd/milestones/M007/M007-CONTEXT.md";
    let world = World::short();
    world.write(".gsd/PREFERENCES.md", "---\nversion: 1\n---\n");
    world.commit("Settings");
    world.as_person(&format!(
        "git clone -q . ../origin; cd ../origin; mkdir -p .gsd/milestones/M007; echo '# Theirs' > {theirs}
        echo theirs >> .gsd/PREFERENCES.md; git add .; git commit -qm Theirs"
    ));
    world.quick_job(&outside("git pull -q --no-rebase --no-edit ../origin main"));
    assert_eq!(world.git(&["show", &format!("main:{theirs}")]), "# Theirs");
    assert!(world.read(".gsd/PREFERENCES.md").ends_with("theirs\n"));
    assert!(!world.said().contains("plan-edited"));
}

#[test]
fn an_agents_edit_over_a_persons_commit_is_put_back_to_that_commit() {
    let world = with_finished_milestone();
    world.quick_job(&format!("{}; echo agent >> {SUMMARY}", commit_note()));
    assert_eq!(world.read(SUMMARY), WITH_NOTE);
    assert_eq!(world.git(&["status", "--porcelain"]), "");
}

#[test]
fn an_agents_commit_to_plans_is_put_back_from_under_a_persons() {
    let world = with_finished_milestone();
    let mine = outside("echo mine > mine.txt; git add mine.txt; git commit -qm Mine");
    world.quick_job(&format!(
        "echo agent >> {SUMMARY}; git commit -qm wip {SUMMARY}; {mine}"
    ));
    assert_eq!(
        world.git(&["show", &format!("main:{SUMMARY}")]),
        SHIPPED.trim_end()
    );
}

#[test]
fn a_plan_that_a_person_stops_tracking_stays_on_disk() {
    let world = with_finished_milestone();
    world.quick_job(&outside(&format!(
        "git rm -q --cached {SUMMARY}; git commit -qm Untrack"
    )));
    assert_eq!(world.read(SUMMARY), SHIPPED);
}

#[cfg(unix)]
#[test]
fn a_finished_file_that_is_replaced_by_an_older_one_is_put_back() {
    let world = with_finished_milestone();
    world.as_person("echo agent > ../draft; touch -t 200101010000 ../draft");
    world.quick_job(&format!("mv ../draft {SUMMARY}"));
    assert_eq!(world.read(SUMMARY), SHIPPED);
}

#[test]
fn uncommitted_notes_on_finished_work_are_put_back_as_they_were() {
    let world = with_finished_milestone();
    world.plan();
    world.one_unit(&Script::good()).unwrap();
    world.write(SUMMARY, WITH_NOTE);
    world.write(NOTES, "mine\n");
    let agent = Script::new(|turn| {
        turn.shell(&format!("echo agent >> {SUMMARY}; echo agent > {NOTES}"));
        turn.behave();
    });
    world.one_unit(&agent).unwrap();
    assert_eq!(
        [world.read(SUMMARY), world.read(NOTES)],
        [WITH_NOTE, "mine\n"]
    );
}
