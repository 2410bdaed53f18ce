//! Installing into an agent, and uninstalling.

use std::fs;

use gsd_engine::install::{Change, Host, Installer, Program};

use crate::support::World;

const AGENTS: [Host; 4] = [Host::Claude, Host::Codex, Host::Gemini, Host::Opencode];

/// Settings as people keep them: each file with a layout of its own.
const SETTINGS: [(&str, &str); 6] = [
    (
        ".mcp.json",
        "{\"mcpServers\": {\"db\": {\"command\": \"db\"}}}",
    ),
    (
        ".claude/settings.json",
        "{\n\t\"model\": \"opus\",\n\t\"hooks\": {\n\t\t\"Stop\": [\n\t\t\t{ \"hooks\": [{ \"type\": \"command\", \"command\": \"say done\" }] }\n\t\t]\n\t}\n}\n",
    ),
    (
        ".codex/config.toml",
        "# Ours\nmodel = 'large'  # for now\n\n[mcp_servers.db]\ncommand = \"db\"\n",
    ),
    (".codex/hooks.json", "{}\n"),
    (
        ".gemini/settings.json",
        "{\r\n    // The team's\r\n    \"ui\": { \"theme\": \"dark\" }\r\n}\r\n",
    ),
    (
        "opencode.jsonc",
        "{\n  \"theme\": \"dark\", // easy on the eyes\n}\n",
    ),
];

fn installer(host: Host) -> Installer {
    Installer::new(host, Program::on_path())
}

fn dry_run(host: Host) -> Installer {
    let mut installer = installer(host);
    installer.dry_run = true;
    installer
}

fn with_settings() -> World {
    let world = World::new();
    for (path, text) in SETTINGS {
        world.write(path, text);
    }
    world.commit("Settings");
    world
}

fn changes(world: &World) -> String {
    world.git(&["status", "--porcelain", "--untracked-files=all"])
}

#[test]
fn installing_merges_is_repeatable_and_is_undone_to_the_byte() {
    let world = with_settings();
    for agent in AGENTS {
        installer(agent).install(&world.gsd).unwrap();
        let again = installer(agent).install(&world.gsd).unwrap();
        assert!(
            again.iter().all(|file| file.change == Change::Unchanged),
            "{again:?}"
        );
    }
    let commands = [
        ".claude/commands/gsd-quick.md",
        ".codex/skills/gsd-discuss/SKILL.md",
        ".codex/skills/gsd-discuss/agents/openai.yaml",
        ".gemini/commands/gsd-next.toml",
    ];
    let shown = SETTINGS
        .iter()
        .map(|(path, _)| *path)
        .chain(commands)
        .map(|path| format!("=== {path}\n{}\n", world.read(path)));
    insta::assert_snapshot!(format!(
        "{}\n{}",
        changes(&world),
        shown.collect::<String>()
    ));
    assert!(
        !world
            .read(".gemini/settings.json")
            .replace("\r\n", "")
            .contains('\n')
    );

    for agent in AGENTS {
        installer(agent).uninstall(&world.gsd).unwrap();
    }
    assert_eq!(changes(&world), "");
}

#[test]
fn uninstalling_from_a_bare_project_leaves_no_trace() {
    let world = World::new();
    for agent in AGENTS {
        dry_run(agent).install(&world.gsd).unwrap();
        assert_eq!(changes(&world), "");
        installer(agent).install(&world.gsd).unwrap();
        let installed = changes(&world);
        dry_run(agent).uninstall(&world.gsd).unwrap();
        assert_eq!(changes(&world), installed);
        installer(agent).uninstall(&world.gsd).unwrap();
        assert_eq!(
            fs::read_dir(&world.root).unwrap().count(),
            [".git", "README.md"].len(),
            "{agent:?}"
        );
    }
}

#[test]
fn uninstalling_keeps_what_was_changed_since() {
    let world = with_settings();
    for agent in AGENTS {
        installer(agent).install(&world.gsd).unwrap();
    }
    let edit = |text: &str| {
        text.replace("opus", "haiku")
            .replace("large", "small")
            .replace("dark", "light")
    };
    let edited = [SETTINGS[1], SETTINGS[2], SETTINGS[4]];
    for (path, _) in edited {
        world.write(path, &edit(&world.read(path)));
    }
    let command = ".claude/commands/gsd-next.md";
    let own = world.read(command) + "6. Sing.\n";
    world.write(command, &own);
    world.write("opencode.json", "{}");

    assert!(
        installer(Host::Claude)
            .install(&world.gsd)
            .unwrap()
            .iter()
            .any(|file| file.change == Change::Kept)
    );
    for agent in AGENTS {
        installer(agent).uninstall(&world.gsd).unwrap();
    }
    for (path, text) in edited {
        assert_eq!(world.read(path), edit(text));
    }
    assert_eq!(world.read(command), own);
    assert_eq!(world.read(SETTINGS[5].0), SETTINGS[5].1);
    assert!(!world.has(".claude/commands/gsd-quick.md"));
}

#[test]
fn the_server_fits_into_every_form_of_toml_table() {
    for text in [
        "mcp_servers = { db = { command = 'db' } }\n",
        "mcp_servers.db.command = 'db'\r\n",
        "[mcp_servers]\n# None",
    ] {
        let world = World::new();
        world.write(".codex/config.toml", text);
        installer(Host::Codex).install(&world.gsd).unwrap();
        let settings: toml_edit::DocumentMut = world.read(".codex/config.toml").parse().unwrap();
        assert_eq!(
            settings["mcp_servers"]["gsd"]["command"].as_str(),
            Some("gsd")
        );
        assert_eq!(
            settings["mcp_servers"].get("db").is_some(),
            text.contains("db")
        );
        installer(Host::Codex).uninstall(&world.gsd).unwrap();
        assert_eq!(world.read(".codex/config.toml"), text);
    }
}

#[test]
fn a_file_that_is_not_understood_stops_everything() {
    let deep = "[".repeat(100_000);
    for (agent, path, text) in [
        (Host::Claude, ".claude/settings.json", "{\"hooks\": "),
        (Host::Claude, ".claude/settings.json", "{\"hooks\": []}"),
        (
            Host::Claude,
            ".claude/settings.json",
            "{\"hooks\": {}, \"hooks\": {}}",
        ),
        (Host::Claude, ".claude", "a file"),
        (
            Host::Claude,
            ".mcp.json",
            "{\"mcpServers\": {\"gsd\": {\"command\": \"gsd\", \"args\": [\"--mode\", \"mcp\"]}}}",
        ),
        (Host::Codex, ".codex/config.toml", "model = "),
        (Host::Codex, ".codex/config.toml", "mcp_servers.gsd = 3"),
        (Host::Gemini, ".gemini/settings.json", "[]"),
        (Host::Opencode, "opencode.json", &deep),
    ] {
        let world = World::new();
        world.write(path, text);
        let refusal = installer(agent).install(&world.gsd).unwrap_err();
        assert!(refusal.findings()[0].path.starts_with(path), "{refusal}");
        assert_eq!(
            (changes(&world), world.read(path).as_str()),
            (format!("?? {path}"), text)
        );
    }
}

#[test]
#[cfg(unix)]
fn symlinks_are_followed_only_inside_the_project() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let world = World::new();
    let outside = world.scratch().join("elsewhere");
    fs::create_dir(&outside).unwrap();
    symlink(&outside, world.root.join(".gemini")).unwrap();
    symlink(
        outside.join("absent.json"),
        world.root.join("opencode.json"),
    )
    .unwrap();
    for agent in [Host::Gemini, Host::Opencode] {
        assert!(
            installer(agent).install(&world.gsd).unwrap_err().findings()[0]
                .message
                .contains("symlink")
        );
    }
    assert_eq!(fs::read_dir(&outside).unwrap().count(), 0);

    let real = world.root.join("servers.json");
    world.write("servers.json", "{}");
    fs::set_permissions(&real, fs::Permissions::from_mode(0o600)).unwrap();
    symlink(&real, world.root.join(".mcp.json")).unwrap();
    installer(Host::Claude).install(&world.gsd).unwrap();
    assert!(
        world.root.join(".mcp.json").is_symlink() && world.read("servers.json").contains("gsd")
    );
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o600);
}
