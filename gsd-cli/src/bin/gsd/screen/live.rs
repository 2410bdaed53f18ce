//! The rows at the bottom of a terminal that say what a run is doing now.

use std::collections::BTreeMap;
use std::time::Instant;

use gsd_agent::Usage;
use gsd_cli::Event;
use gsd_core::ledger::Spend;
use jiff::Timestamp;

use super::{Text, bold, cyan, dim, figures, messages, yellow};

const SPINNER: [char; 10] = ['⠋', '⠙', '⠹', '⠸', '⠼', '⠴', '⠦', '⠧', '⠇', '⠏'];
const FRAME_MILLIS: u128 = 100;

/// What is under way.
pub(super) struct Live {
    began: Instant,
    launches: BTreeMap<u32, Running>,
    /// A check that gsd runs between launches.
    check: Option<String>,
    waiting_until: Option<Timestamp>,
    /// Of the launches that have ended.
    spent: Spend,
}

struct Running {
    unit: gsd_core::Unit,
    began: Instant,
    latest: String,
    usage: Usage,
}

impl Live {
    pub(super) fn new() -> Self {
        Self {
            began: Instant::now(),
            launches: BTreeMap::new(),
            check: None,
            waiting_until: None,
            spent: Spend::default(),
        }
    }

    /// What the run has used, with its wall-clock time.
    pub(super) fn spent(&self) -> Spend {
        let mut spent = self.spent.clone();
        spent.seconds = self.began.elapsed().as_secs_f64();
        spent
    }

    pub(super) fn follow(&mut self, event: &Event) {
        match event {
            Event::Launched {
                launch,
                unit,
                agent,
                ..
            } => {
                self.check = None;
                self.waiting_until = None;
                let latest = format!("starting {agent}");
                let running = Running {
                    unit: unit.clone(),
                    began: Instant::now(),
                    latest,
                    usage: Usage::default(),
                };
                self.launches.insert(*launch, running);
            }
            Event::Activity {
                launch, activity, ..
            } => {
                let Some(running) = self.launches.get_mut(launch) else {
                    return;
                };
                if let gsd_agent::Event::Usage(usage) = activity {
                    running.usage = *usage;
                } else if let Some(latest) = messages::activity(activity) {
                    running.latest = latest;
                }
            }
            Event::Checking { id, check, .. } => {
                let doing = messages::checking(check);
                match self
                    .launches
                    .values_mut()
                    .find(|running| running.unit.id == *id)
                {
                    Some(running) => running.latest = doing,
                    None => self.check = Some(doing),
                }
            }
            Event::Ended { launch, end, .. } => {
                self.launches.remove(launch);
                self.spent.launches += 1;
                self.spent.add_use(end);
            }
            Event::Committed { .. } | Event::Landed { .. } => self.check = None,
            Event::Waiting { until, .. } => self.waiting_until = Some(*until),
            _ => {}
        }
    }

    pub(super) fn rows(&self) -> Text {
        let frame = self.began.elapsed().as_millis() / FRAME_MILLIS % SPINNER.len() as u128;
        let spinner = || cyan(SPINNER[frame as usize]) + " ";
        let mut text = Text::new();
        for Running {
            unit,
            began,
            latest,
            ..
        } in self.launches.values()
        {
            text.clipped_before(
                spinner() + bold(unit),
                dim(format!(
                    " {}",
                    figures::duration(began.elapsed().as_secs_f64())
                )),
            );
            text.clipped(dim(latest).indent(2));
        }
        if let Some(until) = self.waiting_until {
            let left = until
                .duration_since(Timestamp::now())
                .as_secs_f64()
                .max(0.0);
            text.clipped(spinner() + yellow(format!("trying again in {}", countdown(left))));
        } else if let Some(check) = &self.check {
            text.clipped(spinner() + check);
        }
        text.clipped(dim(self.totals()));
        text
    }

    /// Time, tokens and cost so far, those of the launches under way included.
    fn totals(&self) -> String {
        let usages = || self.launches.values().map(|running| running.usage);
        let ended = figures::total_tokens(self.spent.input_tokens, self.spent.output_tokens)
            .unwrap_or_default();
        let tokens = usages()
            .flat_map(|usage| [usage.input_tokens, usage.output_tokens])
            .fold(ended, u64::saturating_add);
        let cost = usages()
            .filter_map(|usage| usage.cost_usd)
            .chain(self.spent.cost_usd)
            .reduce(|a, b| a + b);
        let parts = [
            Some(figures::duration(self.began.elapsed().as_secs_f64())),
            (tokens > 0).then(|| format!("{} tokens", figures::tokens(tokens))),
            Some(cost.map_or_else(|| "cost unknown".to_owned(), figures::dollars)),
            Some("Ctrl-C stops safely".to_owned()),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
    }
}

/// To the second however long the wait, so that it is seen to move.
fn countdown(seconds: f64) -> String {
    let seconds = seconds.ceil() as u64;
    format!(
        "{}:{:02}:{:02}",
        seconds / 3600,
        seconds % 3600 / 60,
        seconds % 60
    )
}
