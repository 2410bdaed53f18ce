//! What is generated from the commands and settings.

use std::path::Path;

use super::*;

#[test]
fn generated_docs_are_up_to_date() {
    let (cli, docs) = (Cli::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs"));
    for page in ["commands", "settings"] {
        let output = cli.gsd(&format!("man --markdown {page}")).output().unwrap();
        let (generated, path) = (String::from_utf8(output.stdout).unwrap(), docs.join(format!("{page}.md")));
        assert!(generated.starts_with("# "), "{page}: {generated}");
        // A published crate has no docs folder.
        if !docs.join("switching.md").exists() {
            continue;
        }
        if env::var_os("GSD_UPDATE_DOCS").is_some_and(|value| value == "1") {
            fs::write(&path, &generated).unwrap();
        }
        let is_fresh = fs::read_to_string(&path).is_ok_and(|kept| kept == generated);
        assert!(is_fresh, "docs/{page}.md is stale: run `GSD_UPDATE_DOCS=1 cargo test -p gsd-cli docs`");
    }
}

#[test]
fn completions_and_man_pages_cover_the_commands() {
    let cli = Cli::new();
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        assert!(cli.run(&format!("completions {shell}")).contains("allow-dirty"), "{shell}");
    }
    assert!(cli.run("man").contains("gsd\\-discuss(1)") && cli.run("man auto").contains("allow\\-dirty"));
    cli.run("man --out pages");
    assert!(cli.has("pages/gsd.1") && cli.read("pages/gsd-verify-stubs.1").contains("sarif"));
}
