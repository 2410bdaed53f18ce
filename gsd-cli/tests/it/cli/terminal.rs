//! A person at a real terminal, which util-linux's `script` provides.

use std::io::Read;
use std::sync::{Arc, Mutex};

use super::*;

struct Terminal {
    script: Child,
    screen: Arc<Mutex<Vec<u8>>>,
    reader: std::thread::JoinHandle<()>,
}

impl Terminal {
    fn open(cli: &Cli, arguments: &str, variables: &[(&str, &str)]) -> Self {
        Self::with_shell(cli, &format!("exec \"$PROGRAM\" {arguments}"), variables)
    }

    /// Runs a line of shell, in which `$PROGRAM` is gsd.
    fn with_shell(cli: &Cli, line: &str, variables: &[(&str, &str)]) -> Self {
        let mut command = cli.program("script");
        command
            .args(["-qec", line, "/dev/null"])
            .env("PROGRAM", GSD);
        command.env("TERM", "xterm").envs(variables.iter().copied());
        let mut script = command.stdin(Stdio::piped()).spawn().unwrap();
        let (output, screen) = (
            script.stdout.take().unwrap(),
            Arc::new(Mutex::new(Vec::new())),
        );
        let shown = Arc::clone(&screen);
        let bytes = std::io::BufReader::new(output).bytes();
        let reader = std::thread::spawn(move || {
            bytes.for_each(|byte| shown.lock().unwrap().push(byte.unwrap()))
        });
        Self {
            script,
            screen,
            reader,
        }
    }

    fn type_after(&mut self, prompt: &str, keys: &str) {
        wait_until(prompt, || {
            String::from_utf8_lossy(&self.screen.lock().unwrap()).contains(prompt)
        });
        self.script
            .stdin
            .as_mut()
            .unwrap()
            .write_all(keys.as_bytes())
            .unwrap();
    }

    /// The exit code, and all that was shown.
    fn close(mut self) -> (Option<i32>, String) {
        let code = exit_code(&mut self.script);
        self.reader.join().unwrap();
        (
            code,
            String::from_utf8_lossy(&self.screen.lock().unwrap()).into_owned(),
        )
    }
}

/// An agent that asks two questions, and then saves a decision in words of its own.
fn with_interviewer() -> Cli {
    let cli = Cli::new();
    cli.gsd.new_milestone(GOAL, None).unwrap();
    let first = manage(
        "ask_user",
        &json!({"question": "How formal?", "options": ["Casual", "Stiff as a collar"]}),
    );
    let second = manage("ask_user", &json!({"question": "What about accents?"}));
    let save = manage(
        "save_context",
        &json!({"decisions": [{"decision": "Be polite", "reason": "They said so"}]}),
    );
    let script = format!(
        "if mkdir \"$HOME/first\"; then\n{first}elif mkdir \"$HOME/second\"; then\n{second}else\n{save}fi 2> /dev/null"
    );
    cli.on("discuss", "M001", &script);
    cli
}

#[test]
fn the_answers_of_a_discussion_reach_a_later_task_word_for_word() {
    const OWN_WORDS: &str = "- Keep them: \"Zoë\" is *never* `Zoe` | even in <CAPS>";
    let cli = with_interviewer();
    let mut terminal = Terminal::open(&cli, "discuss", &[]);
    terminal.type_after("How formal?", "2\n");
    terminal.type_after("What about accents?", &format!("{OWN_WORDS}\n"));
    let (code, screen) = terminal.close();
    assert!(
        code == Some(0) && screen.contains("M001-CONTEXT.md"),
        "{screen}"
    );

    let agent = Script::good();
    cli.auto(&agent).unwrap();
    let prompt = agent.prompts("execute-task", T3).remove(0);
    assert!(
        ["Stiff as a collar", OWN_WORDS, "Be polite"]
            .iter()
            .all(|words| prompt.contains(words)),
        "{prompt}"
    );
}

#[test]
fn a_question_is_left_waiting_by_ctrl_c_or_an_empty_line() {
    let cli = with_interviewer();
    for (keys, expected) in [("\x03", 11), ("\n", 10)] {
        let mut terminal = Terminal::open(&cli, "discuss", &[]);
        terminal.type_after("for later", keys);
        assert_eq!(terminal.close().0, Some(expected));
        assert_eq!(cli.gsd.question().unwrap().question, "How formal?");
    }
}

#[test]
fn a_failure_in_a_uat_walk_becomes_fix_work() {
    let cli = Cli::half_done();
    let mut terminal = Terminal::open(&cli, "uat", &[]);
    terminal.type_after("Did it work?", "n\n");
    terminal.type_after("What happened instead?", "It shouts\n");
    let (code, screen) = terminal.close();
    assert!(
        code == Some(0) && screen.contains("0 passed, 1 failed"),
        "{screen}"
    );
    assert!(cli.run("show M001/S03/T01").contains("It shouts"));
}

#[test]
fn colour_is_for_terminals_that_want_it() {
    let cli = Cli::planned();
    let has_escapes = |variables| {
        Terminal::open(&cli, "status", variables)
            .close()
            .1
            .contains('\x1b')
    };
    assert!(has_escapes(&[]));
    assert!(!has_escapes(&[("NO_COLOR", "1")]) && !has_escapes(&[("TERM", "dumb")]));
}

#[test]
fn manage_does_not_wait_on_a_terminal() {
    let (code, screen) = Terminal::open(&Cli::planned(), "manage status", &[]).close();
    assert!(
        code == Some(0) && screen.contains("\"phase\": \"executing\""),
        "{screen}"
    );
}

#[test]
fn ctrl_c_at_a_secret_ends_the_prompt_and_turns_the_echo_on_again() {
    let cli = Cli::planned();
    let line = "trap : INT; \"$PROGRAM\" secret API_KEY; echo \"exit $?\"; stty -a";
    let mut terminal = Terminal::with_shell(&cli, line, &[]);
    terminal.type_after("for later", "\x03");
    let (_, screen) = terminal.close();
    let is_echoing = screen.split_whitespace().any(|mode| mode == "echo");
    assert!(screen.contains("exit 11") && is_echoing, "{screen}");
}
