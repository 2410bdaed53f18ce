//! What texts were last read as. A run looks at its files many times between two changes, and parses each only once.

use std::any::{Any, TypeId};
use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex};

use super::disk::lock;
use crate::ItemId;

/// All that a value was made from.
type Sources = Vec<Arc<str>>;

type Latest = HashMap<(TypeId, Option<ItemId>), (Sources, Arc<dyn Any + Send + Sync>)>;

/// The latest value of each type for each item, shared by all clones. Files are still read from the disk each time.
#[derive(Clone, Default)]
pub(crate) struct Readings(Arc<Mutex<Latest>>);

impl Readings {
    /// The value that `read` gives, which must depend on nothing but `id` and `sources`.
    pub(super) fn of<T: Any + Clone + Send + Sync>(
        &self,
        id: Option<&ItemId>,
        sources: &[&Arc<str>],
        read: impl FnOnce() -> T,
    ) -> T {
        let key = (TypeId::of::<T>(), id.cloned());
        let known = lock(&self.0)
            .get(&key)
            .filter(|(known, _)| known.iter().eq(sources.iter().copied()))
            .and_then(|(_, value)| value.downcast_ref().cloned());
        known.unwrap_or_else(|| {
            let value = read();
            let sources = sources.iter().copied().cloned().collect();
            lock(&self.0).insert(key, (sources, Arc::new(value.clone())));
            value
        })
    }
}

impl fmt::Debug for Readings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Readings").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_is_read_again_only_when_it_or_its_item_differs() {
        let readings = Readings::default();
        let mut reads = 0;
        let mut read = |id: &str, text: &str| {
            readings.of(id.parse().ok().as_ref(), &[&text.into()], || {
                reads += 1;
                reads
            })
        };
        let asked = [("M001", "a"), ("M001", "a"), ("M002", "a"), ("M001", "b")];
        assert_eq!(asked.map(|(id, text)| read(id, text)), [1, 1, 2, 3]);
    }
}
