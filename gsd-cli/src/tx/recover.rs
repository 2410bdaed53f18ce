//! Clearing up after a process that died.

use gsd_core::ledger::{End, Entry, Outcome};

use super::Tx;
use crate::log::Tail;
use crate::{Event, Result};

impl Tx<'_> {
    pub(super) fn recover(&mut self, is_running: bool) -> Result<()> {
        if !is_running {
            self.end_survivors();
        }
        self.enforce_guard()?;
        self.resolve_intent()?;
        self.deliver_carried()?;
        if is_running { Ok(()) } else { self.bury_launches() }
    }

    /// Ends the launches of a runner that died. Only for when no other runner can be alive.
    pub(crate) fn bury_launches(&mut self) -> Result<()> {
        self.end_survivors();
        if !self.work.launches.is_empty() {
            self.close_ledger()?;
        }
        for live in self.work.launches.clone() {
            self.salvage(&live, "gsd itself was killed")?;
            self.update(|work| work.launches.retain(|other| other.number != live.number))?;
        }
        for folder in self.work.workers.clone() {
            self.dismiss_worker(&folder)?;
        }
        Ok(())
    }

    /// Gives an end to each launch in the ledger that has none, since no runner is there to do it.
    pub(crate) fn close_ledger(&self) -> Result<()> {
        for launch in self.ledger()?.launches().iter().filter(|launch| launch.end.is_none()) {
            let mut end = End::new(Outcome::Crashed, launch.at);
            let usage =
                Tail::new(&self.gsd.store, launch.number).read().into_iter().rev().find_map(|event| match event {
                    Event::Activity { activity: gsd_agent::Event::Usage(usage), .. } => Some(usage),
                    _ => None,
                });
            crate::run::note_usage(&mut end, usage);
            self.append(&Entry::Ended { number: launch.number, end })?;
        }
        Ok(())
    }

    fn end_survivors(&self) {
        self.work.launches.iter().for_each(|live| _ = gsd_process::end_tagged(&live.tag));
    }
}
