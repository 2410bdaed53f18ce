//! One tab of a browser, over the Chrome DevTools Protocol.
//!
//! A flow needs only a few of its commands. Typed bindings to all of them take longer to compile than the rest of gsd.

use std::cell::{Cell, OnceCell, RefCell};
use std::error::Error;
use std::net::{Ipv4Addr, TcpStream};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tungstenite::{Message, WebSocket};

/// A page whose script never yields answers nothing.
const REPLY_TIMEOUT: Duration = Duration::from_secs(60);

const DELETE_KEY_CODE: u8 = 46;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Where a browser listens for a debugger, on loopback.
pub(super) struct Endpoint {
    pub(super) port: u16,
    pub(super) path: String,
}

pub(super) struct Tab {
    socket: RefCell<WebSocket<TcpStream>>,
    /// Until there is one, commands go to the browser itself.
    session: Option<Value>,
    last_id: Cell<u64>,
    first_exception: OnceCell<String>,
}

impl Tab {
    pub(super) fn open(endpoint: &Endpoint) -> Result<Self> {
        let Endpoint { port, path } = endpoint;
        let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, *port))?;
        stream.set_read_timeout(Some(REPLY_TIMEOUT))?;
        stream.set_nodelay(true)?;
        let (socket, _) = tungstenite::client(format!("ws://127.0.0.1:{port}{path}"), stream)?;
        let mut tab = Self {
            socket: RefCell::new(socket),
            session: None,
            last_id: Cell::new(0),
            first_exception: OnceCell::new(),
        };
        let created = tab.call("Target.createTarget", json!({"url": "about:blank"}))?;
        let target = json!({"targetId": created["targetId"], "flatten": true});
        let attached = tab.call("Target.attachToTarget", target)?;
        tab.session = Some(attached["sessionId"].clone());
        tab.call("Page.enable", json!({}))?;
        tab.call("Runtime.enable", json!({}))?;
        Ok(tab)
    }

    /// The first exception that a page's script did not catch.
    pub(super) fn first_exception(&self) -> Option<&str> {
        self.first_exception.get().map(String::as_str)
    }

    pub(super) fn navigate(&self, url: &str) -> Result<()> {
        let result = self.call("Page.navigate", json!({"url": url}))?;
        match result["errorText"].as_str() {
            Some(error) => Err(error.into()),
            None => Ok(()),
        }
    }

    /// The value of an expression, or null if it throws.
    pub(super) fn evaluate(&self, expression: &str) -> Result<Value> {
        let request = json!({"expression": expression, "returnByValue": true});
        let reply = self.call("Runtime.evaluate", request)?;
        Ok(match reply.get("exceptionDetails") {
            Some(_) => Value::Null,
            None => reply["result"]["value"].clone(),
        })
    }

    pub(super) fn click(&self, x: f64, y: f64) -> Result<()> {
        let hover = json!({"type": "mouseMoved", "x": x, "y": y});
        self.call("Input.dispatchMouseEvent", hover)?;
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1});
            self.call("Input.dispatchMouseEvent", event)?;
        }
        Ok(())
    }

    /// Types over what is selected.
    pub(super) fn replace_selection(&self, text: &str) -> Result<()> {
        if !text.is_empty() {
            return self
                .call("Input.insertText", json!({"text": text}))
                .map(drop);
        }
        for kind in ["rawKeyDown", "keyUp"] {
            let event = json!({
                "type": kind,
                "key": "Delete",
                "code": "Delete",
                "windowsVirtualKeyCode": DELETE_KEY_CODE,
            });
            self.call("Input.dispatchKeyEvent", event)?;
        }
        Ok(())
    }

    /// Sends a command and waits for its result, attending to the events that come first.
    fn call(&self, method: &str, params: Value) -> Result<Value> {
        let id = self.send(method, params)?;
        let started = Instant::now();
        while started.elapsed() < REPLY_TIMEOUT {
            let message = self.receive()?;
            if message["id"] != id {
                self.attend_to(&message)?;
                continue;
            }
            return match message["error"]["message"].as_str() {
                Some(error) => Err(error.into()),
                None => Ok(message["result"].clone()),
            };
        }
        Err("the browser did not answer".into())
    }

    fn send(&self, method: &str, params: Value) -> Result<u64> {
        let id = self.last_id.get() + 1;
        self.last_id.set(id);
        let mut command = json!({"id": id, "method": method, "params": params});
        if let Some(session) = &self.session {
            command["sessionId"] = session.clone();
        }
        let message = Message::text(command.to_string());
        self.socket.borrow_mut().send(message)?;
        Ok(id)
    }

    /// Null for a frame that is not JSON, such as a ping.
    fn receive(&self) -> Result<Value> {
        let frame = self.socket.borrow_mut().read();
        let frame = frame.map_err(|error| format!("the browser did not answer: {error}"))?;
        Ok(serde_json::from_slice(&frame.into_data()).unwrap_or_default())
    }

    fn attend_to(&self, event: &Value) -> Result<()> {
        match event["method"].as_str() {
            // An open dialog would freeze the page.
            Some("Page.javascriptDialogOpening") => {
                self.send("Page.handleJavaScriptDialog", json!({"accept": true}))?;
            }
            Some("Runtime.exceptionThrown") => {
                let details = &event["params"]["exceptionDetails"];
                let description = details["exception"]["description"].as_str();
                let text = description.or(details["text"].as_str()).unwrap_or_default();
                self.first_exception.get_or_init(|| text.to_owned());
            }
            _ => {}
        }
        Ok(())
    }
}
