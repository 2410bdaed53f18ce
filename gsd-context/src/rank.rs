//! BM25 ranking of texts in any script.

use std::collections::HashMap;

use bm25::{Embedder, EmbedderBuilder, Scorer, Tokenizer};
use rust_stemmers::{Algorithm, Stemmer};
use unicode_segmentation::UnicodeSegmentation;

use crate::text::unique;

/// A whole plan may serve as a query, and its opening says what it is about.
const MOST_QUERY_TERMS: usize = 128;
const LONGEST_WORD: usize = 100;
const STOP_WORDS: &[&str] = &[
    "a", "an", "and", "are", "as", "at", "be", "by", "for", "from", "in", "is", "it", "of", "on", "or", "that", "the",
    "this", "to", "was", "with",
];

/// The index and score of each text that shares a term with the query: best first, and the later of two equals.
pub(crate) fn rank(query: &str, texts: &[impl AsRef<str>]) -> Vec<(usize, f32)> {
    if texts.is_empty() {
        return Vec::new();
    }
    let mut analyser = Analyser::new();
    let query = analyser.terms(query);
    let query = unique(query.split_whitespace()).into_iter().take(MOST_QUERY_TERMS).collect::<Vec<_>>().join(" ");
    let texts: Vec<String> = texts.iter().map(|text| analyser.terms(text.as_ref())).collect();

    let terms: usize = texts.iter().map(|text| text.split_whitespace().count()).sum();
    let embedder: Embedder<u64, Spaces> = EmbedderBuilder::with_avgdl(terms as f32 / texts.len() as f32).build();
    let query = embedder.embed(&query);
    let mut scorer = Scorer::<usize, u64>::new();
    for (index, text) in texts.iter().enumerate() {
        let mut embedding = embedder.embed(text);
        // Only the query's terms can score, so the rest need no index.
        embedding.0.retain(|term| query.indices().any(|wanted| *wanted == term.index));
        scorer.upsert(&index, embedding);
    }
    let mut ranked: Vec<_> = scorer.matches(&query).into_iter().map(|found| (found.id, found.score)).collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1).then(b.0.cmp(&a.0)));
    ranked
}

/// Every index: those that match the query, best first, and then the rest, last first.
pub(crate) fn order(query: &str, texts: &[impl AsRef<str>]) -> Vec<usize> {
    unique(rank(query, texts).into_iter().map(|(index, _)| index).chain((0..texts.len()).rev()))
}

/// Reads back what [`Analyser::terms`] wrote.
#[derive(Default)]
struct Spaces;

impl Tokenizer for Spaces {
    fn tokenize(&self, text: &str) -> Vec<String> {
        text.split_whitespace().map(str::to_owned).collect()
    }
}

struct Analyser {
    stemmer: Stemmer,
    known: HashMap<String, String>,
}

impl Analyser {
    fn new() -> Self {
        Self { stemmer: Stemmer::create(Algorithm::English), known: HashMap::new() }
    }

    /// The terms of a text, each followed by a space.
    fn terms(&mut self, text: &str) -> String {
        let mut terms = String::new();
        let mut previous: Option<(usize, &str)> = None;
        for (at, word) in text.unicode_word_indices().filter(|(_, word)| word.len() <= LONGEST_WORD) {
            if let Some(known) = self.known.get(word) {
                terms.push_str(known);
            } else {
                let analysed = self.word_terms(word);
                terms.push_str(&analysed);
                self.known.insert(word.to_owned(), analysed);
            }
            // Scripts without spaces come a character at a time, and neighbouring pairs stand in for their words.
            if let Some((_, before)) = previous.filter(|(start, before)| start + before.len() == at) {
                terms.extend([before, word, " "]);
            }
            previous = (!word.is_ascii()).then_some((at, word));
        }
        terms
    }

    /// The parts of an identifier, and the whole of it, so that `parsePrice` best matches `parse_price`.
    fn word_terms(&self, word: &str) -> String {
        let mut parts = identifier_parts(word);
        if parts.len() > 1 {
            parts.push(parts.concat());
        }
        parts.retain(|part| !STOP_WORDS.contains(&part.as_str()));
        parts.iter().map(|part| format!("{} ", self.stemmer.stem(part))).collect()
    }
}

/// Splits at punctuation and changes of case: `HTTPServer.max_age` gives `http`, `server`, `max` and `age`.
fn identifier_parts(word: &str) -> Vec<String> {
    let mut parts = Vec::new();
    for piece in word.split(|character: char| character.is_ascii_punctuation() || character == '’') {
        let mut part = String::new();
        let mut characters = piece.chars().peekable();
        let mut previous = ' ';
        while let Some(character) = characters.next() {
            let ends_acronym = previous.is_uppercase() && characters.peek().is_some_and(|next| next.is_lowercase());
            let is_plural = characters.clone().eq(['s']);
            if character.is_uppercase() && (previous.is_lowercase() || (ends_acronym && !is_plural)) {
                parts.push(std::mem::take(&mut part));
            }
            part.extend(character.to_lowercase());
            previous = character;
        }
        parts.push(part);
    }
    parts.retain(|part| !part.is_empty());
    parts
}
