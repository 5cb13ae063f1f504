use std::cell::RefCell;
use std::rc::Rc;

/// A least-recently-used cache of results by key, so that a stage is recomputed only when its inputs
/// change.
pub struct LruCache<K, T> {
    capacity: usize,
    /// Least recently used first.
    entries: RefCell<Vec<(K, Rc<T>)>>,
}

impl<K: Clone + PartialEq, T> LruCache<K, T> {
    pub(crate) fn new(capacity: usize) -> Self {
        Self {
            capacity,
            entries: RefCell::default(),
        }
    }

    /// Creates a cache whose capacity is inversely proportional to `row_count`, the size of each
    /// entry.
    pub(crate) fn from_row_count(row_count: usize) -> Self {
        Self::new((12_000_000 / row_count.max(1)).clamp(3, 64))
    }

    pub(crate) fn get_or_compute(&self, key: &K, compute: impl FnOnce() -> T) -> Rc<T> {
        let index = self
            .entries
            .borrow()
            .iter()
            .position(|(cached_key, _)| cached_key == key);
        let entry = index.map(|index| self.entries.borrow_mut().remove(index));
        let entry = entry.unwrap_or_else(|| (key.clone(), Rc::new(compute())));
        let value = entry.1.clone();
        let mut entries = self.entries.borrow_mut();
        entries.push(entry);
        if entries.len() > self.capacity {
            entries.remove(0);
        }
        value
    }
}

#[cfg(test)]
mod tests {
    use super::LruCache;

    #[test]
    fn evicts_least_recently_used_key() {
        let cache = LruCache::new(2);
        let values = [('a', 1), ('b', 2), ('a', 3), ('c', 4), ('a', 5), ('b', 6)]
            .map(|(key, value)| *cache.get_or_compute(&key, || value));
        assert_eq!(values, [1, 2, 1, 4, 1, 6]);
    }
}
