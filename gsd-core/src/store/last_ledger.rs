//! The ledger as it was last read. A run asks for it many times at each launch, and parses each line only once.

use std::sync::{Arc, Mutex, PoisonError};

use crate::ledger::Ledger;

/// Some whole lines and what they say, shared by all clones.
#[derive(Clone, Debug, Default)]
pub(super) struct LastLedger(Arc<Mutex<(String, Ledger)>>);

impl LastLedger {
    /// What [`Ledger::parse`] gives for `text`.
    pub(super) fn parse(&self, text: &str) -> Ledger {
        let mut last = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let (known, ledger) = &mut *last;
        let new = text.strip_prefix(known.as_str()).unwrap_or_else(|| {
            known.clear();
            *ledger = Ledger::default();
            text
        });
        // A last line with no end may still grow.
        let (whole, unended) = new.split_at(new.rfind('\n').map_or(0, |end| end + 1));
        ledger.add_lines(whole);
        known.push_str(whole);
        let mut ledger = ledger.clone();
        ledger.add_lines(unended);
        ledger
    }
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use super::*;
    use crate::ledger::{Entry, Launch};
    use crate::{ItemId, Unit, UnitKind};

    fn lines(numbers: &[u32]) -> String {
        let unit = Unit::new(UnitKind::QuickTask, "Q001".parse::<ItemId>().unwrap());
        let line = |number: &u32| {
            let launch = Launch::new(*number, unit.clone(), "agent", Timestamp::UNIX_EPOCH);
            serde_json::to_string(&Entry::Launched(launch)).unwrap() + "\n"
        };
        numbers.iter().map(line).collect()
    }

    #[test]
    fn it_follows_a_file_that_grows_is_cut_short_or_is_replaced() {
        let two = lines(&[1, 2]);
        let last = LastLedger::default();
        for (text, expected) in [
            (&*lines(&[1]), &[1][..]),
            (&two[..two.len() - 9], &[1]),
            (two.trim_end(), &[1, 2]),
            (&two, &[1, 2]),
            (&lines(&[3, 4, 5]), &[3, 4, 5]),
            ("", &[]),
        ] {
            let ledger = last.parse(text);
            let numbers: Vec<_> = ledger.launches().iter().map(|it| it.number).collect();
            assert_eq!(numbers, expected, "{text}");
        }
    }
}
