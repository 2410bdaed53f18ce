//! A job in words, and how well lines and definitions match it.

use std::cell::RefCell;

use gsd_core::Definition;

use super::index::{CodeIndex, Occurrences};
use super::terms::{FastMap, Term, hash, stems, words};
use crate::text::unique;

/// Some of a query's terms, one bit for each. A whole plan may be the query, and its opening says what it is about.
pub(crate) type TermSet = u64;

/// Neighbouring words may be one identifier in the code, as `commit message` is in `commitMessage`.
const MAX_JOINED: usize = 16;

pub(crate) struct Query {
    pub(super) terms: Vec<QueryTerm>,
    /// The terms that are made of two neighbouring words.
    pub(super) joined: Vec<QueryTerm>,
    /// The weight of all the terms that any file holds.
    pub(super) total_weight: f32,
    known: RefCell<FastMap<String, TermSet>>,
}

pub(super) struct QueryTerm {
    term: Term,
    /// Any word with this stem holds these letters, so most words need no stemming.
    opening: String,
    /// How rare it is in the code; 0 if it is nowhere.
    pub(super) weight: f32,
    /// By the position of the file in the index.
    pub(super) files: Vec<(usize, Occurrences)>,
}

impl QueryTerm {
    /// Looks up every stem in one file before the next, while that file's rows are in the processor's cache.
    fn find_all<'a>(index: &CodeIndex, stems: impl Iterator<Item = &'a String>) -> Vec<Self> {
        let mut terms: Vec<Self> = stems.map(|stem| Self::new(stem)).collect();
        for (at, file) in index.files.iter().enumerate() {
            for term in &mut terms {
                if let Some(found) = file.get(term.term) {
                    term.files.push((at, found));
                }
            }
        }
        for term in &mut terms {
            if !term.files.is_empty() {
                term.weight = rarity(term.files.len(), index.files.len());
            }
        }
        terms
    }

    /// A term that no file holds.
    fn new(stem: &str) -> Self {
        let opening = stem.chars().take(stem.len().saturating_sub(1).clamp(1, 3));
        Self {
            term: hash(stem),
            opening: opening.collect(),
            weight: 0.0,
            files: Vec::new(),
        }
    }
}

/// BM25's inverse document frequency.
pub(super) fn rarity(holders: usize, all: usize) -> f32 {
    let others = all.saturating_sub(holders) as f32;
    (1.0 + (others + 0.5) / (holders as f32 + 0.5)).ln()
}

/// BM25's term frequency: from 0 towards 1, and a half when `count` is `half_at`.
pub(super) fn saturate(count: f32, half_at: f32) -> f32 {
    count / (count + half_at)
}

impl Query {
    pub(super) fn new(index: &CodeIndex, text: &str) -> Self {
        let words: Vec<&str> = words(text).take(1000).collect();
        let mut single = unique(words.iter().flat_map(|word| stems(word)));
        single.truncate(TermSet::BITS as usize);
        let pairs = words.windows(2).take(MAX_JOINED);
        let joined = unique(pairs.filter_map(|pair| stems(&pair.concat().to_lowercase()).pop()));
        let joined = joined.iter().filter(|stem| !single.contains(stem));
        let mut terms = QueryTerm::find_all(index, single.iter().chain(joined));
        let joined = terms.split_off(single.len());
        Self {
            joined,
            total_weight: terms
                .iter()
                .map(|term| term.weight)
                .sum::<f32>()
                .max(f32::EPSILON),
            terms,
            known: RefCell::default(),
        }
    }

    /// The terms that a text holds.
    pub(crate) fn terms_in(&self, text: &str) -> TermSet {
        let mut known = self.known.borrow_mut();
        let mut found = 0;
        for word in words(text) {
            found |= match known.get(word) {
                Some(terms) => *terms,
                None => *known
                    .entry(word.to_owned())
                    .or_insert(self.terms_in_word(word)),
            };
        }
        found
    }

    fn terms_in_word(&self, word: &str) -> TermSet {
        let lower = word.to_ascii_lowercase();
        if word.is_ascii() && !self.terms.iter().any(|term| lower.contains(&term.opening)) {
            return 0;
        }
        let mut found = 0;
        for stem in stems(word) {
            let hash = hash(&stem);
            if let Some(bit) = self.terms.iter().position(|term| term.term == hash) {
                found |= 1 << bit;
            }
        }
        found
    }

    /// The terms on each line of a text.
    pub(crate) fn terms_by_line(&self, text: &str) -> Vec<TermSet> {
        text.lines().map(|line| self.terms_in(line)).collect()
    }

    /// The share of the query that these terms make up, from 0 to 1, rare terms counting for more.
    pub(crate) fn share(&self, mut terms: TermSet) -> f32 {
        let mut weight = 0.0;
        while terms != 0 {
            weight += self.terms[terms.trailing_zeros() as usize].weight;
            terms &= terms - 1;
        }
        weight / self.total_weight
    }

    /// The run of `height` lines that holds the most of the query: its share, and where it starts.
    pub(crate) fn best_window(&self, lines: &[TermSet], height: usize) -> (f32, usize) {
        let mut best = (0.0, 0);
        for start in (0..lines.len()).filter(|start| lines[*start] != 0) {
            let window = lines[start..].iter().take(height);
            let share = self.share(window.fold(0, |all, terms| all | terms));
            if share > best.0 {
                best = (share, start);
            }
        }
        best
    }

    /// How well a definition matches, by its name and its best lines. `lines` is for its whole file.
    pub(crate) fn relevance(&self, definition: &Definition, lines: &[TermSet]) -> f32 {
        let start = (definition.first_line as usize).saturating_sub(1);
        let own = lines
            .get(start..lines.len().min(definition.last_line as usize))
            .unwrap_or_default();
        self.share(self.terms_in(&definition.name))
            + self.best_window(own, 1).0
            + self.best_window(own, 12).0
    }
}
