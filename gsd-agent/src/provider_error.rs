//! Sorts a provider's errors by what would help: waiting, a person, or a fresh context. Most agents pass them on only as prose.

use jiff::civil::{Date, DateTime, Time};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ToSpan, ZonedDateTime};

use crate::{Ending, text};

const OVERFLOW: &[&str] = &[
    "prompt is too long",
    "input is too long",
    "context window",
    "context length",
    "context_length",
    "context limit",
    "context size",
    "contextoverflow",
    "too large to compact",
    "maximum number of tokens",
];
/// Words for what a person must buy.
const MONEY: &[&str] = &[
    "credit", "credits", "balance", "funds", "billing", "payment",
];
/// OpenAI's code for an empty account, and Anthropic's name for use bought on top of a subscription.
const PREPAID: &[&str] = &["insufficient_quota", "extra usage"];
/// An allowance that renews by itself, even if the message also offers to sell more.
const RENEWING: &[&str] = &["usage limit", "usage_limit", "hit your", "per day", "daily"];
const QUOTA: &[&str] = &["quota", "spend limit"];
const RATE_LIMIT: &[&str] = &[
    "rate limit",
    "rate_limit",
    "rate-limit",
    "too many requests",
];
const BAD_LOGIN: &[&str] = &[
    "api key",
    "api-key",
    "api_key",
    "unauthorized",
    "unauthenticated",
    "authenticat",
    "log in",
    "login",
    "sign in",
    "forbidden",
    "missing environment variable",
];
const BAD_MODEL: &[&str] = &[
    "model not found",
    "model_not_found",
    "modelnotfound",
    "model is not supported",
];
const OUTAGE: &[&str] = &[
    "exhausted",
    "overloaded",
    "high demand",
    "capacity",
    "internal server error",
    "unavailable",
    "bad gateway",
    "timed out",
    "connection",
    "unable to connect",
    "cannot connect",
    "network",
    "fetch failed",
    "stream disconnected",
    "error sending request",
];

/// The ending for an error with this HTTP status, if known, and message. `login` says how to log in again.
pub(crate) fn classify(
    status: Option<u64>,
    message: &str,
    login: &str,
    now: &ZonedDateTime,
) -> Ending {
    let lower = message.to_lowercase();
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| lower.contains(phrase));
    let broken = |remedy: &str| Ending::broken(message, remedy);
    let until = stated_reset(&lower, now);
    let is_quota = says(QUOTA) || says(RENEWING);
    let later = |quota| Ending::TryLater {
        reason: text::reason(message),
        until,
        quota,
    };
    let is_about_money = says(PREPAID) || words(&lower).any(|word| MONEY.contains(&word));
    let passes_by_itself = until.is_some() || says(RENEWING) || says(RATE_LIMIT);
    match status.or_else(|| stated_status(&lower)) {
        Some(401) => broken(login),
        Some(402) => broken(ADD_CREDIT),
        _ if exceeds_rate_limit(message) => broken(RAISE_RATE_LIMIT),
        None | Some(400..500) if is_about_money && !passes_by_itself => broken(ADD_CREDIT),
        Some(429) => later(is_quota || says(PREPAID)),
        Some(413) => Ending::Overflow,
        _ if says(OVERFLOW) => Ending::Overflow,
        _ if is_quota || (is_about_money && until.is_some()) => later(true),
        Some(408 | 500..=599) => later(false),
        Some(403) => broken(login),
        Some(404) => broken(CHECK_MODEL),
        _ if says(BAD_MODEL) => broken(CHECK_MODEL),
        _ if says(BAD_LOGIN) => broken(login),
        None if says(RATE_LIMIT) || says(OUTAGE) => later(false),
        _ => Ending::failed(message),
    }
}

/// Whether one request alone is more than the account may send in a minute, so that no wait would get it through.
/// Providers put that as "Limit 30000, Requested 41000".
pub(crate) fn exceeds_rate_limit(message: &str) -> bool {
    let lower = message.to_lowercase();
    let words: Vec<&str> = words(&lower).collect();
    let number_after = |name: &str| {
        let mut pairs = words.windows(2).filter(|pair| pair[0] == name);
        pairs.find_map(|pair| pair[1].parse::<u64>().ok())
    };
    match (number_after("limit"), number_after("requested")) {
        (Some(limit), Some(requested)) => requested > limit && !lower.contains("context"),
        _ => false,
    }
}

pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
}

const ADD_CREDIT: &str = "add credit to the provider's account, or choose another agent";
const RAISE_RATE_LIMIT: &str = "one request is larger than the account's rate limit: have the limit raised, choose \
    another model, or lower `context_budget`";
pub(crate) const CHECK_MODEL: &str = "check the model's name and the API address in your settings";

/// The ending for a tool server that the agent could not start.
pub(crate) fn server_failed(agent: &str, detail: &str) -> Ending {
    Ending::Broken {
        reason: text::reason(&format!(
            "{agent} could not attach gsd's tool server: {detail}"
        )),
        remedy: format!(
            "check that `gsd mcp` starts in the project, and that the settings of {agent} allow MCP servers"
        ),
    }
}

/// The status in "unexpected status 401" or "last status: 429".
fn stated_status(message: &str) -> Option<u64> {
    let after = message
        .split_once("status")?
        .1
        .trim_start_matches([':', ' ']);
    let digits = after.split(|c: char| !c.is_ascii_digit()).next()?;
    digits
        .parse()
        .ok()
        .filter(|status| (400..600).contains(status))
}

fn stated_reset(message: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    if let Some((_, rest)) = message.split_once("try again at ") {
        return clock_time(rest, now);
    }
    if let Some((_, rest)) = message.split_once("regain access on ") {
        return utc_time(rest);
    }
    if let Some(reset) = message
        .split_once("resets ")
        .and_then(|(_, rest)| next_occurrence(rest, now))
    {
        return Some(reset);
    }
    let leads = [
        "try again in ",
        "retry in ",
        "retry after ",
        "reset after ",
        "reset in ",
        "resets in ",
    ];
    let rest = leads.iter().find_map(|lead| message.split_once(lead))?.1;
    now.timestamp().checked_add(leading_duration(rest)?).ok()
}

/// When it is next the time in "3:41am" or "feb 4, 8pm (europe/madrid)". Without a zone it is that of `now`.
fn next_occurrence(text: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    let words: Vec<&str> = text
        .split_whitespace()
        .map(|word| word.trim_matches(['(', ')', '.', ',']))
        .take(5)
        .collect();
    let place = words.iter().position(|word| time_of_day(word).is_some())?;
    let time = time_of_day(words[place])?;
    let zone = words
        .get(place + 1)
        .and_then(|name| TimeZone::get(name).ok());
    let zone = zone.unwrap_or_else(|| now.time_zone().clone());
    let here = zone.to_datetime(now.timestamp());
    let date = match words[..place] {
        [month, day, ..] => next_date(month, day, here.date())?,
        _ if time > here.time() => here.date(),
        _ => here.date().tomorrow().ok()?,
    };
    let stated = DateTime::from_parts(date, time).to_zoned_datetime(zone);
    Some(stated.ok()?.timestamp())
}

fn time_of_day(word: &str) -> Option<Time> {
    let time = Time::strptime("%I:%M%p", word).or_else(|_| Time::strptime("%I%p", word));
    time.ok()
}

/// The first such day of such a month, from `today` on.
fn next_date(month: &str, day: &str, today: Date) -> Option<Date> {
    [today.year(), today.year() + 1]
        .into_iter()
        .filter_map(|year| Date::strptime("%b %d %Y", format!("{month} {day} {year}")).ok())
        .find(|date| *date >= today)
}

/// The time in "2027-02-01 at 00:00 utc", with which Anthropic's spend limits end.
fn utc_time(text: &str) -> Option<Timestamp> {
    let (stated, _) = text.split_once(" utc")?;
    let stated = DateTime::strptime("%Y-%m-%d at %H:%M", stated).ok()?;
    Some(stated.to_zoned_datetime(TimeZone::UTC).ok()?.timestamp())
}

/// The duration at the start of "1h2m3.5s. Sorry" or "2 days 3 hours".
fn leading_duration(text: &str) -> Option<SignedDuration> {
    let words: Vec<&str> = text.split_whitespace().take(8).collect();
    (1..=words.len()).rev().find_map(|length| {
        let span: jiff::Span = words[..length]
            .join(" ")
            .trim_end_matches(|c: char| !c.is_alphabetic())
            .parse()
            .ok()?;
        span.to_duration(jiff::SpanRelativeTo::days_are_24_hours())
            .ok()
    })
}

/// The end of the minute in "3:34 am" or "jan 2nd, 2027 3:34 am", in the zone of `now`.
fn clock_time(text: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    let words: Vec<&str> = text
        .split(['.', ')', '\n'])
        .next()?
        .split_whitespace()
        .collect();
    let stated = match words[..] {
        [time, half] => DateTime::from_parts(
            now.date(),
            Time::strptime("%I:%M %p", format!("{time} {half}")).ok()?,
        ),
        [month, day, year, time, half] => {
            let day = day.trim_end_matches(|c: char| !c.is_ascii_digit());
            DateTime::strptime(
                "%b %d %Y %I:%M %p",
                format!("{month} {day} {year} {time} {half}"),
            )
            .ok()?
        }
        _ => return None,
    };
    stated
        .to_zoned_datetime(now.time_zone().clone())
        .ok()?
        .timestamp()
        .checked_add(1.minute())
        .ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn now() -> ZonedDateTime {
        "2027-01-01T10:00:00+02:00[+02:00]".parse().unwrap()
    }

    #[test]
    fn reads_stated_resets() {
        for (message, expected) in [
            ("Please try again in 2s.", Some("2027-01-01T08:00:02Z")),
            (
                "Please retry in 1.5s. Sorry",
                Some("2027-01-01T08:00:01.5Z"),
            ),
            (
                "Your quota will reset after 1h2m3s.",
                Some("2027-01-01T09:02:03Z"),
            ),
            (
                "Try again in 2 days 3 hours 4 minutes.",
                Some("2027-01-03T11:04:00Z"),
            ),
            (
                "Buy more or try again at 3:34 PM.",
                Some("2027-01-01T13:35:00Z"),
            ),
            (
                "Try again at Jan 2nd, 2027 12:05 AM.",
                Some("2027-01-01T22:06:00Z"),
            ),
            (
                "Out of usage · resets 4pm (UTC)",
                Some("2027-01-01T16:00:00Z"),
            ),
            (
                "Limit reached · resets 9:30am",
                Some("2027-01-02T07:30:00Z"),
            ),
            (
                "Out of usage · resets Feb 4, 8pm (UTC)",
                Some("2027-02-04T20:00:00Z"),
            ),
            (
                "Out of usage · resets Jan 1 at 11:30am",
                Some("2027-01-01T09:30:00Z"),
            ),
            (
                "You will regain access on 2027-02-01 at 00:00 UTC.",
                Some("2027-02-01T00:00:00Z"),
            ),
            ("It resets Feb 31, 8pm", None),
            ("Try again in a moment.", None),
            ("Try again in 99999999999999999999s.", None),
            ("Try again at 25:99 PM.", None),
        ] {
            let reset = stated_reset(&message.to_lowercase(), &now());
            assert_eq!(
                reset.map(|reset| reset.to_string()).as_deref(),
                expected,
                "{message}"
            );
        }
    }

    #[test]
    fn only_what_renews_by_itself_is_waited_for() {
        let sorted = |status, message| match classify(status, message, "log in", &now()) {
            Ending::Broken { remedy, .. } if remedy == ADD_CREDIT => "no credit",
            Ending::Broken { remedy, .. } if remedy == RAISE_RATE_LIMIT => "too large",
            Ending::TryLater { quota: true, .. } => "quota",
            Ending::TryLater { .. } => "passing",
            Ending::Overflow => "overflow",
            _ => "other",
        };
        for (status, message, expected) in [
            (Some(400), "This team is out of credits.", "no credit"),
            (Some(403), "Insufficient balance", "no credit"),
            (
                Some(429),
                "You exceeded your current quota [insufficient_quota]",
                "no credit",
            ),
            (
                None,
                "Quota exceeded. Check your plan and billing details.",
                "no credit",
            ),
            (
                Some(400),
                "You're out of extra usage. Add more to go on.",
                "no credit",
            ),
            (
                None,
                "You're out of extra usage · resets 4pm (UTC)",
                "quota",
            ),
            (
                None,
                "You've hit your usage limit. Buy credits, or try again later.",
                "quota",
            ),
            (
                Some(429),
                "Quota exceeded; check your billing details. See /docs/rate-limits",
                "quota",
            ),
            (
                None,
                "You're out of extra usage · resets Feb 4, 8pm (UTC)",
                "quota",
            ),
            (Some(429), "Limit reached on requests per day", "quota"),
            (
                Some(429),
                "Try again in 2s, or add a payment method.",
                "passing",
            ),
            (Some(503), "The billing service is down", "passing"),
            (
                Some(429),
                "Request too large on tokens per min: Limit 30000, Requested 41000.",
                "too large",
            ),
            (
                Some(413),
                "Request too large on tokens per minute: Limit 6000, Requested 6100",
                "too large",
            ),
            (
                Some(429),
                "Tokens per min: Limit 30000, Used 29000, Requested 4000.",
                "passing",
            ),
            (Some(400), "Context limit 8192, requested 9000", "overflow"),
        ] {
            assert_eq!(sorted(status, message), expected, "{message}");
        }
    }

    #[test]
    fn a_status_outranks_stray_words() {
        let sorted = |status, message| classify(status, message, "log in", &now());
        let limited = sorted(
            Some(429),
            "this API key is past its maximum number of tokens a minute",
        );
        assert!(matches!(limited, Ending::TryLater { quota: false, .. }));
        assert!(matches!(
            sorted(Some(503), "authentication service down"),
            Ending::TryLater { .. }
        ));
        assert!(matches!(
            sorted(Some(400), "unknown field `network`"),
            Ending::Failed { .. }
        ));
        assert!(matches!(
            sorted(Some(400), "API key not valid"),
            Ending::Broken { .. }
        ));
        assert!(matches!(
            sorted(Some(400), "Your credit balance is too low"),
            Ending::Broken { .. }
        ));
    }
}
