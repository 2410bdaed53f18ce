use std::fs;

#[track_caller]
fn check(files: &[(&str, &str)], expected: &[&str]) {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    assert_eq!(gsd_verify::propose_commands(folder.path()), expected);
}

#[test]
fn scripts_run_through_the_projects_package_manager() {
    let scripts = (
        "package.json",
        r#"{"scripts": {"test": "vitest", "lint": "eslint .", "typecheck": "tsc"}}"#,
    );
    check(
        &[scripts],
        &["npm run typecheck", "npm run lint", "npm test"],
    );
    check(
        &[scripts, ("pnpm-lock.yaml", "")],
        &["pnpm run typecheck", "pnpm run lint", "pnpm test"],
    );
    check(
        &[(
            "package.json",
            r#"{"packageManager": "bun@1.2.0", "scripts": {"test": "jest"}}"#,
        )],
        &["bun run test"],
    );
}

#[test]
fn placeholders_watchers_and_fixers_are_passed_over() {
    check(
        &[(
            "package.json",
            r#"{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}"#,
        )],
        &[],
    );
    let scripts =
        r#"{"scripts": {"lint": "eslint --fix", "test": "jest --watch", "test:ci": "jest"}}"#;
    check(&[("package.json", scripts)], &["npm run test:ci"]);
    check(&[("package.json", "{broken")], &[]);
}

#[test]
fn each_ecosystem_has_its_command() {
    check(
        &[("Cargo.toml", "[workspace]\r\n"), ("go.mod", "")],
        &["cargo test --workspace", "go test ./..."],
    );
    check(
        &[
            ("pyproject.toml", "[tool.pytest.ini_options]"),
            ("uv.lock", ""),
        ],
        &["uv run pytest"],
    );
    check(&[("pyproject.toml", "[project]")], &[]);
    check(&[("pom.xml", "")], &["mvn -B test"]);
    check(&[("build.gradle.kts", "")], &["gradle test"]);
    check(
        &[("App.csproj", ""), ("App.sln", "")],
        &["dotnet test \"App.sln\""],
    );
}

#[test]
fn a_makefile_is_the_last_resort() {
    let makefile = (
        "Makefile",
        ".PHONY: test\ntest := 1\nall check: build\n\t./run\n",
    );
    check(&[makefile], &["make check"]);
    check(&[makefile, ("Cargo.toml", "[package]")], &["cargo test"]);
}

const WORKFLOW: &str = "\
on:
  pull_request:
jobs:
  backend:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: uv sync --group test
      - name: Test
        run: |
          mkdir -p tests/out
          uv run pytest \\
            -q  # all of them
      - run: uv run pytest --cov
      - run: (cd tests && flake8 && gcc ext.c)
      - run: sh -c 'true && mypy app && true'
      - run: twine check dist/*
      - run: cd other-checkout && pytest
      - run: uv run ruff format --check . && uv run ruff check .
      - run: uv run ruff format .
      - run: uv run mypy ${{ matrix.target }}
      - name: Lint
        run: ./scripts/house-rules
      - name: Prepare the tests
        run: ./scripts/seed
      - run: uv run pylint app
        continue-on-error: true
  frontend:
    defaults: {run: {working-directory: ./web}}
    steps:
      - run: npm ci
      - run: npm run typecheck
      - run: npm run test:e2e
  ship:
    environment: production
    steps:
      - run: make smoke-test
";

#[test]
fn ci_gives_its_checks_and_nothing_else() {
    let expected = [
        "uv run ruff format --check .",
        "cd web && npm run typecheck",
        "uv run ruff check .",
        "./scripts/house-rules",
        "uv run pytest -q",
    ];
    let on_tags = "on: {push: {tags: ['v*']}}\njobs: {a: {steps: [{run: cargo test}]}}";
    for workflow in [
        WORKFLOW.to_owned(),
        format!("\u{feff}{}", WORKFLOW.replace('\n', "\r\n")),
    ] {
        let files = [
            (".github/workflows/a.yml", &*workflow),
            (".github/workflows/b.yaml", on_tags),
            ("pytest.ini", ""),
            ("web/index.ts", ""),
        ];
        check(&files, &expected);
    }
}

#[test]
fn other_services_are_read_and_broken_files_are_passed_over() {
    let gitlab = "unit:\n  script:\n    - cd api\n    - go vet ./...\n    - go test -race ./...\n";
    check(
        &[(".gitlab-ci.yml", gitlab), ("api/main.go", "")],
        &["cd api && go vet ./...", "cd api && go test -race ./..."],
    );
    let circle =
        "jobs:\n  a:\n    steps:\n      - run:\n          command: cargo clippy -- -D warnings\n";
    check(
        &[(".circleci/config.yml", circle), ("Cargo.toml", "")],
        &["cargo clippy -- -D warnings", "cargo test"],
    );
    check(
        &[
            (".gitlab-ci.yml", &"[".repeat(50_000)),
            (".travis.yml", "script: ["),
        ],
        &[],
    );
}

#[test]
fn hooks_and_task_runners_fill_in_what_is_unchecked() {
    let hooks = (".pre-commit-config.yaml", "repos:\n  - repo: local\n");
    let python = ("pyproject.toml", "[tool.ruff]\n[tool.mypy]\n");
    check(&[python], &["mypy .", "ruff check"]);
    check(&[python, hooks], &["mypy .", "pre-commit run --all-files"]);
    check(
        &[
            ("justfile", "@lint:\n  vale docs\n\ntest *args:\n  ./run\n"),
            ("go.mod", ""),
        ],
        &["just lint", "go test ./..."],
    );
    check(&[("Makefile", "lint:\n\teslint --fix .\n")], &[]);
}

#[test]
fn a_workspaces_members_are_checked() {
    let member = (
        "packages/ui/package.json",
        r#"{"scripts": {"test": "vitest run"}}"#,
    );
    check(
        &[
            ("package.json", r#"{"workspaces": ["packages/*"]}"#),
            member,
        ],
        &["npm run test --workspaces --if-present"],
    );
    check(
        &[member, ("api/go.mod", ""), ("examples/one/go.mod", "")],
        &["cd api && go test ./...", "cd packages/ui && npm test"],
    );
    check(
        &[("Cargo.toml", "[workspace]"), ("core/Cargo.toml", "")],
        &["cargo test --workspace"],
    );
}

#[test]
fn merged_keys_and_comments_after_a_tab_are_understood() {
    let pipeline = ".optional: &optional\n  allow_failure: true\n\
                    lint:\n  <<: *optional\n  script: npm run lint\n\
                    test:\n  script: |\n    npm test\t# all\n";
    check(&[(".gitlab-ci.yml", pipeline)], &["npm test"]);
}
