//! Parsers for the values of arguments.

use std::num::NonZeroUsize;
use std::time::Duration;

/// Longer than any launch, and short enough to add to a clock.
const MAX_SECONDS: f64 = 365.0 * 24.0 * 3600.0;

/// A goal may start with `-`, but a mistyped flag must not become one and be paid for.
pub(super) fn goal(text: &str) -> Result<String, String> {
    if text.starts_with('-') && !text.contains(char::is_whitespace) {
        return Err("there is no such option, and it does not read as a goal".to_owned());
    }
    Ok(text.to_owned())
}

/// A goal, or `-` for stdin.
pub(super) fn goal_or_stdin(text: &str) -> Result<String, String> {
    if text == "-" {
        return Ok(text.to_owned());
    }
    goal(text)
}

pub(super) fn dollars(text: &str) -> Result<f64, String> {
    let amount = text.trim_start_matches('$').parse::<f64>().ok();
    amount
        .filter(|amount| amount.is_finite() && *amount >= 0.0)
        .ok_or("give US dollars, such as 5 or 0.50".to_owned())
}

pub(super) fn jobs(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.parse().map_err(|_| "give a whole number above zero")
}

pub(crate) fn seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.parse::<f64>().ok().filter(|seconds| *seconds > 0.0);
    let seconds = seconds.ok_or("give a number of seconds above zero")?;
    Ok(Duration::from_secs_f64(seconds.min(MAX_SECONDS)))
}
