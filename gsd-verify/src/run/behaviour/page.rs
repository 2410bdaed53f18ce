//! Takes the steps of a browser flow. Each waits for the page to be ready for it.

use std::thread;
use std::time::{Duration, Instant};

use gsd_core::BrowserStep;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::tab::Tab;
use super::{Address, Background, POLL};
use crate::run::excerpt::clipped;

const STEP_TIMEOUT: Duration = Duration::from_secs(15);
const QUOTED_BYTES: usize = 600;

const TEXT: &str = "document.body.innerText";
const URL: &str = "location.href";
const STATUS_ONCE_LOADED: &str = "document.readyState === 'complete' ? performance.getEntriesByType('navigation')[0].responseStatus ?? 200 : null";

/// Gives the centre of `element` once a click there would reach it.
const AIM: &str = "
    element.scrollIntoView({ block: 'center', inline: 'center', behavior: 'instant' });
    const box = element.getClientRects()[0];
    const centre = [box.x + box.width / 2, box.y + box.height / 2];
    const hit = document.elementFromPoint(...centre);
    return element.contains(hit) || hit?.closest('label')?.control === element ? centre : null;";

/// Readies `element` for `value`, and says whether that must still be typed.
const FOCUS: &str = "
    element.focus();
    if (document.activeElement !== element || element.readOnly) return null;
    if (!element.matches('select, [type=date], [type^=datetime], [type=time], [type=range], [type=color]')) {
        element.select ? element.select() : getSelection().selectAllChildren(element);
        return true;
    }
    const wanted = [...element.options ?? []].find((option) => option.label === value)?.value ?? value;
    Object.getOwnPropertyDescriptor(Object.getPrototypeOf(element), 'value').set.call(element, wanted);
    if (element.value !== wanted) return null;
    for (const type of ['input', 'change']) element.dispatchEvent(new Event(type, { bubbles: true }));
    return false;";

pub(super) struct Page<'a> {
    pub(super) tab: Tab,
    pub(super) address: &'a Address,
    pub(super) server: &'a Background,
}

impl Page<'_> {
    pub(super) fn take(&self, step: &BrowserStep) -> Result<(), String> {
        if let Some(path) = &step.open {
            let status = self.open(path)?;
            if status >= 400 && step.expect_text.is_none() {
                return Err(format!("{path} has the status {status}"));
            }
        }
        if let Some(selector) = &step.fill {
            self.fill(selector, step.value.as_deref().unwrap_or_default())?;
        }
        if let Some(selector) = &step.click {
            let (x, y) = self.with_element(selector, AIM)?;
            self.tab
                .click(x, y)
                .map_err(|error| format!("clicking `{selector}` failed: {error}"))?;
        }
        if let Some(text) = &step.expect_text {
            let wanted = one_line(text);
            self.wait(|| {
                self.evaluate::<String>(TEXT)
                    .filter(|shown| one_line(shown).contains(&wanted))
            })
            .ok_or_else(|| format!("the page never showed {text:?}"))?;
        }
        if let Some(part) = &step.expect_url {
            self.wait(|| {
                self.evaluate::<String>(URL)
                    .filter(|url| url.contains(part))
            })
            .ok_or_else(|| format!("the address never held {part:?}"))?;
        }
        Ok(())
    }

    /// What the page shows now, as lines to follow a failure.
    pub(super) fn describe(&self) -> String {
        let mut lines = String::new();
        if let Some((url, text)) = self
            .evaluate::<String>(URL)
            .zip(self.evaluate::<String>(TEXT))
        {
            lines += &format!(
                "\n{url} shows {:?}",
                clipped(&one_line(&text), QUOTED_BYTES)
            );
        }
        if let Some(exception) = self.tab.first_exception() {
            lines += &format!("\nA script threw {}", clipped(exception, QUOTED_BYTES));
        }
        lines
    }

    fn open(&self, path: &str) -> Result<u16, String> {
        let url = format!(
            "http://{}{}",
            self.address.authority(),
            self.address.resolve(self.address.path(), path)?
        );
        self.tab
            .navigate(&url)
            .map_err(|error| format!("{path} did not open: {error}"))?;
        self.wait(|| self.evaluate(STATUS_ONCE_LOADED))
            .ok_or_else(|| format!("{path} never finished loading"))
    }

    fn fill(&self, selector: &str, value: &str) -> Result<(), String> {
        if self.with_element(
            selector,
            &format!("const value = {}; {FOCUS}", Value::from(value)),
        )? {
            self.tab
                .replace_selection(value)
                .map_err(|error| format!("typing into `{selector}` failed: {error}"))?;
        }
        Ok(())
    }

    /// Runs `script` on the first visible, enabled match until it gives a value.
    fn with_element<T: DeserializeOwned>(&self, selector: &str, script: &str) -> Result<T, String> {
        let all = format!("[...document.querySelectorAll({})]", Value::from(selector));
        let usable =
            "(element) => element.getClientRects().length > 0 && !element.matches(':disabled')";
        let expression = format!("((element) => {{ {script} }})({all}.find({usable}))");
        self.wait(|| self.evaluate(&expression)).ok_or_else(|| {
            match self.evaluate::<u32>(&format!("{all}.length")) {
                Some(0) => format!("nothing matches `{selector}`"),
                Some(_) => format!(
                    "`{selector}` is hidden, covered or disabled, or does not take that input"
                ),
                None => format!("`{selector}` could not be looked up; it must be a CSS selector"),
            }
        })
    }

    /// `None` for null, for an exception, and while one page gives way to the next.
    fn evaluate<T: DeserializeOwned>(&self, expression: &str) -> Option<T> {
        serde_json::from_value(self.tab.evaluate(expression).ok()?).ok()
    }

    /// The server ends at the time limit and on cancellation, so watching it covers both.
    fn wait<T>(&self, look: impl Fn() -> Option<T>) -> Option<T> {
        let started = Instant::now();
        loop {
            let found = look();
            if found.is_some() || self.server.has_ended() || started.elapsed() >= STEP_TIMEOUT {
                return found;
            }
            thread::sleep(POLL);
        }
    }
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
