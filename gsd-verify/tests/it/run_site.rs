//! A small web application for behaviour checks to use.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{fs, thread};

use gsd_core::{Checks, Evidence};
use gsd_verify::Verifier;
use serde_json::{Value, json};

const FORM: &str = r#"<input id="name" value="stale"><select><option>Tea<option value="c">Coffee</select>
<button hidden>Decoy</button><button disabled>Order</button>
<script>
  const [name, drink, button] = ['#name', 'select', 'button:disabled'].map((css) => document.querySelector(css));
  setTimeout(() => { button.disabled = false; }, 200);
  button.onclick = () => { if (confirm('Sure?')) location = `/echo?${name.value}-${drink.value}`; };
</script>"#;

pub(crate) const URL: &str = "http://127.0.0.1:${GSD_PORT}";

pub(crate) fn checks(behaviour: &Value) -> Checks {
    serde_json::from_value(json!({"run": [behaviour]})).unwrap()
}

/// Runs a behaviour check against the site, which listens only once the check's `serve` command has started.
pub(crate) fn verify(mut behaviour: Value, configure: impl Fn(Verifier) -> Verifier) -> Evidence {
    let folder = tempfile::tempdir().unwrap();
    behaviour["serve"] = "echo listening; echo $$ $GSD_PORT > started; exec sleep 600".into();
    behaviour["url"] = URL.into();
    let finished = AtomicBool::new(false);
    let evidence = thread::scope(|scope| {
        scope.spawn(|| {
            let mut listener = None;
            while !finished.load(Ordering::SeqCst) {
                if listener.is_none()
                    && let Some((_, port)) = started(folder.path())
                {
                    let bound = listener.insert(TcpListener::bind(("127.0.0.1", port)).unwrap());
                    bound.set_nonblocking(true).unwrap();
                }
                match listener.as_ref().map(TcpListener::accept) {
                    Some(Ok((stream, _))) => drop(thread::spawn(move || answer(&stream))),
                    _ => thread::sleep(Duration::from_millis(5)),
                }
            }
        });
        let evidence = configure(Verifier::new(folder.path())).verify(&checks(&behaviour), &[]);
        finished.store(true, Ordering::SeqCst);
        evidence
    });
    if let Some((pid, _)) = started(folder.path()) {
        let probe = gsd_process::shell(&format!("kill -0 {pid}"))
            .output()
            .unwrap();
        assert!(!probe.status.success(), "the server was left running");
    }
    evidence
}

/// The process id and the port of the `serve` command, once it has written both.
fn started(folder: &Path) -> Option<(u32, u16)> {
    let line = fs::read_to_string(folder.join("started")).ok()?;
    let (pid, port) = line.strip_suffix('\n')?.split_once(' ')?;
    Some((pid.parse().ok()?, port.parse().ok()?))
}

fn answer(mut stream: &TcpStream) -> io::Result<()> {
    stream.set_nonblocking(false)?;
    let mut reader = BufReader::new(stream);
    let head: Vec<_> = reader
        .by_ref()
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty())
        .collect();
    let [method, target, _] = head
        .first()
        .map_or(Vec::new(), |line| line.split(' ').collect())[..]
    else {
        return Ok(());
    };
    let headers: BTreeMap<_, _> = head
        .iter()
        .filter_map(|line| line.split_once(": "))
        .map(|(name, value)| (name.to_lowercase(), value))
        .collect();
    let mut body = String::new();
    reader
        .take(
            headers
                .get("content-length")
                .map_or(0, |length| length.parse().unwrap()),
        )
        .read_to_string(&mut body)?;

    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let (status, extra, text) = match path {
        "/" => (200, String::new(), FORM.to_owned()),
        "/login" => (
            303,
            "set-cookie: session=1; Path=/\r\nlocation: /echo\r\n".to_owned(),
            String::new(),
        ),
        "/logout" => (
            200,
            "set-cookie: session=x; Max-Age=0\r\n".to_owned(),
            String::new(),
        ),
        "/go" => (302, format!("location: {query}\r\n"), String::new()),
        "/echo" => {
            let (cookie, kind) = (headers.get("cookie"), headers.get("content-type"));
            let echo = json!({"method": method, "query": query, "cookie": cookie, "type": kind, "body": body});
            (200, String::new(), echo.to_string())
        }
        _ => (
            404,
            String::new(),
            "No such page<script>missing()</script>".to_owned(),
        ),
    };
    let length = text.len();
    write!(
        stream,
        "HTTP/1.1 {status} -\r\n{extra}content-type: text/html\r\ncontent-length: {length}\r\n"
    )?;
    write!(stream, "connection: close\r\n\r\n{text}")
}
