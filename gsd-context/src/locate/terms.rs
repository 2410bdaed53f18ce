//! Splits code into search terms. It is on the path of every byte that is indexed, so terms are hashes.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};
use std::ops::Range;

use crate::rank::Analyser;

/// The hash of a stemmed word.
pub(super) type Term = u32;

pub(super) type FastMap<K, V> = HashMap<K, V, BuildHasherDefault<Fnv>>;

/// Longer words are keys and encoded data.
const LONGEST_WORD: usize = 100;

/// FNV-1a. The standard hasher may change between releases of Rust, and terms are stored.
pub(super) struct Fnv(u64);

impl Default for Fnv {
    fn default() -> Self {
        Self(0xcbf2_9ce4_8422_2325)
    }
}

impl Hasher for Fnv {
    fn write(&mut self, bytes: &[u8]) {
        for byte in bytes {
            self.0 = (self.0 ^ *byte as u64).wrapping_mul(0x0100_0000_01b3);
        }
    }

    fn finish(&self) -> u64 {
        self.0 ^ (self.0 >> 32)
    }
}

pub(super) fn hash(text: &str) -> Term {
    let mut hasher = Fnv::default();
    hasher.write(text.as_bytes());
    hasher.finish() as Term
}

/// The identifiers in a text, and its runs of other scripts.
pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> {
    let bytes = text.as_bytes();
    let is_word =
        |byte: u8| matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | 0x80..);
    let mut end = 0;
    std::iter::from_fn(move || {
        while end < bytes.len() {
            let start = end;
            while end < bytes.len() && is_word(bytes[end]) {
                end += 1;
            }
            if end == start {
                end += 1;
            } else if end - start > 1 && !bytes[start].is_ascii_digit() {
                return text.get(start..end);
            }
        }
        None
    })
}

/// The stems of a word's parts, and then of the whole.
pub(super) fn stems(word: &str) -> Vec<String> {
    if !word.is_ascii() {
        let terms = Analyser::default().terms(word);
        terms.split_whitespace().map(str::to_owned).collect()
    } else if word.len() <= LONGEST_WORD {
        crate::words::terms(word)
    } else {
        Vec::new()
    }
}

/// Remembers the terms of each word, since stemming is slow and code repeats its words.
#[derive(Default)]
pub(super) struct Vocabulary {
    /// Where each word's terms lie in `terms`.
    known: FastMap<String, Range<usize>>,
    terms: Vec<Term>,
}

impl Vocabulary {
    pub(super) fn terms_of_word(&mut self, word: &str) -> &[Term] {
        let range = match self.known.get(word) {
            Some(range) => range.clone(),
            None => self.learn(word),
        };
        &self.terms[range]
    }

    fn learn(&mut self, word: &str) -> Range<usize> {
        let start = self.terms.len();
        self.terms.extend(stems(word).iter().map(|stem| hash(stem)));
        let range = start..self.terms.len();
        self.known.insert(word.to_owned(), range.clone());
        range
    }

    pub(super) fn terms(&mut self, text: &str) -> Vec<Term> {
        let mut terms = Vec::new();
        for word in words(text) {
            terms.extend(self.terms_of_word(word));
        }
        terms
    }
}
