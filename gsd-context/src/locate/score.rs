//! Scores every file for a query, as a weighted sum of signals.
//!
//! The weights were fitted to commits of public projects, each subject being a query and the changed files its answer.
//! `docs/benchmarks.md` has the method.

use gsd_core::Codebase;

use super::index::{CodeIndex, IndexedFile, Occurrences, import_key, module_name};
use super::query::{Query, QueryTerm, TermSet, rarity, saturate};

const TEXT: f32 = 2.7;
const JOINED_WORDS: f32 = 1.8;
const DECLARED_NAMES: f32 = 1.2;
const FILE_NAME: f32 = 1.0;
const SHARE_OF_FILE_NAME: f32 = 0.9;
const FOLDER: f32 = 1.8;
const COMMIT_SUBJECTS: f32 = 1.1;
const SIMILAR_COMMITS: f32 = 1.0;
const RECENT_CHANGES: f32 = 0.7;
const CHANGED_TOGETHER: f32 = 0.4;
const IMPORTED: f32 = 0.8;
const TEST_IMPORTS: f32 = 0.4;
const TEST_OF_SAME_NAME: f32 = 1.8;
const SOURCE_OF_SAME_NAME: f32 = 0.4;
const NAMED_AS_TEST: f32 = 1.5;
const BEST_LINE: f32 = 1.9;
const BEST_WINDOW: f32 = 2.4;

/// How many of the best files pass some of their score to the files that they are tied to.
const SEEDS: usize = 5;
/// How many of the best are read, to see whether their matches stand close together.
const SOURCES_READ: usize = 40;
const TESTS_READ: usize = 15;
const WINDOW_LINES: usize = 8;
const MAX_SIMILAR_COMMITS: usize = 30;

/// The position in the index and the score of each file that matches at all, best first.
pub(super) struct Ranking {
    pub(super) sources: Vec<(usize, f32)>,
    pub(super) tests: Vec<(usize, f32)>,
}

/// `known` are files that the job is known to concern.
pub(super) fn rank(
    index: &CodeIndex,
    code: &dyn Codebase,
    query: &Query,
    known: &[usize],
) -> Ranking {
    let mut scores = Scores {
        files: &index.files,
        query,
        values: vec![0.0; index.files.len()],
    };
    let history = history(index, query);
    scores.add_contents();
    scores.add_paths();
    scores.add_subjects(&history);
    scores.add_similar_commits(&history);
    let so_far = scores.ranking();
    let mut seeds = scores.seeds(&so_far.sources);
    seeds.extend(scores.seeds(&so_far.tests));
    seeds.extend(known.iter().map(|at| (*at, 1.0)));
    scores.add_ties(&history, &seeds);
    scores.add_priors(&history);
    scores.add_proximity(code);
    scores.ranking()
}

/// A commit that changed some of today's files.
struct Change {
    terms: TermSet,
    words: usize,
    files: Vec<usize>,
}

impl Change {
    /// A commit says less of each file, the more it changed.
    fn weight(&self) -> f32 {
        1.0 / (self.files.len() as f32).sqrt()
    }
}

fn history(index: &CodeIndex, query: &Query) -> Vec<Change> {
    let changes = index.commits.iter().map(|commit| Change {
        terms: query.terms_in(&commit.subject),
        words: commit.subject.split_whitespace().count(),
        files: commit
            .files
            .iter()
            .filter_map(|path| index.position(path))
            .collect(),
    });
    changes.filter(|change| !change.files.is_empty()).collect()
}

struct Scores<'a> {
    files: &'a [IndexedFile],
    query: &'a Query,
    values: Vec<f32>,
}

impl Scores<'_> {
    fn ranking(&self) -> Ranking {
        let scored = self.values.iter().copied().enumerate();
        let mut all: Vec<_> = scored
            .filter(|(at, score)| *score > 0.0 && !self.files[*at].rows.is_empty())
            .collect();
        all.sort_by(|a, b| b.1.total_cmp(&a.1));
        let (tests, sources) = all.into_iter().partition(|(at, _)| self.files[*at].is_test);
        Ranking { sources, tests }
    }

    fn mean(&self, length: fn(&IndexedFile) -> u32) -> f32 {
        let total: u64 = self.files.iter().map(|file| u64::from(length(file))).sum();
        (total as f32 / self.files.len().max(1) as f32).max(1.0)
    }

    /// Adds a signal that is scaled so that the best source file and the best test each have 1.
    fn add_scaled(&mut self, weight: f32, signal: &[f32]) {
        let mut best = [f32::EPSILON; 2];
        for (file, value) in self.files.iter().zip(signal) {
            let best = &mut best[usize::from(file.is_test)];
            *best = best.max(*value);
        }
        for (at, file) in self.files.iter().enumerate() {
            self.values[at] += weight * signal[at] / best[usize::from(file.is_test)];
        }
    }

    /// Adds BM25 over one field, as a share of the query's weight. `frequency` is from 0 to 1.
    fn add_field(
        &mut self,
        weight: f32,
        terms: &[QueryTerm],
        frequency: impl Fn(&IndexedFile, Occurrences) -> f32,
    ) {
        for term in terms {
            let all = term
                .files
                .iter()
                .map(|(at, found)| (*at, frequency(&self.files[*at], *found)));
            let holders: Vec<_> = all.filter(|(_, frequency)| *frequency > 0.0).collect();
            let share = rarity(holders.len(), self.files.len()) / self.query.total_weight.max(1.0);
            for (at, frequency) in holders {
                self.values[at] += weight * share * frequency;
            }
        }
    }

    fn add_contents(&mut self) {
        let query = self.query;
        let mean_text = self.mean(|file| file.text_length);
        let length = |file: &IndexedFile| file.text_length as f32 / mean_text;
        let mut text = vec![0.0; self.files.len()];
        for term in &query.terms {
            for (at, found) in &term.files {
                text[*at] += term.weight
                    * saturate(found.in_text.into(), 1.2 + 2.0 * length(&self.files[*at]));
            }
        }
        self.add_scaled(TEXT, &text);
        self.add_field(JOINED_WORDS, &query.joined, |file, found| {
            saturate(found.in_text.into(), 0.3 + 0.9 * length(file))
        });
        let mean_declared = self.mean(|file| file.declared_length);
        self.add_field(DECLARED_NAMES, &query.terms, |file, found| {
            saturate(
                found.in_declared_names.into(),
                0.6 + 0.6 * file.declared_length as f32 / mean_declared,
            )
        });
    }

    fn add_paths(&mut self) {
        let terms = &self.query.terms;
        self.add_field(FILE_NAME, terms, |_, found| found.in_file_name.into());
        self.add_field(FOLDER, terms, |_, found| found.in_folder.into());
        for (at, found) in terms.iter().flat_map(|term| &term.files) {
            if found.in_file_name {
                self.values[*at] += SHARE_OF_FILE_NAME / self.files[*at].name_length.max(1) as f32;
            }
        }
    }

    /// Each file is matched by the subjects of all the commits that changed it.
    fn add_subjects(&mut self, history: &[Change]) {
        let mut signal = vec![0.0; self.files.len()];
        for bit in 0..self.query.terms.len() {
            let matching = || {
                history
                    .iter()
                    .filter(|change| change.terms & (1 << bit) != 0)
            };
            let rarity = rarity(matching().count(), history.len());
            let mut counts = vec![0.0; self.files.len()];
            for change in matching() {
                for at in &change.files {
                    counts[*at] += change.weight();
                }
            }
            for (value, count) in signal.iter_mut().zip(counts) {
                *value += rarity * saturate(count, 1.2);
            }
        }
        self.add_scaled(COMMIT_SUBJECTS, &signal);
    }

    /// The commits that read most like the query vote for their files.
    fn add_similar_commits(&mut self, history: &[Change]) {
        let words: usize = history.iter().map(|change| change.words).sum();
        let mean_words = (words as f32 / history.len().max(1) as f32).max(1.0);
        let mut similar: Vec<(&Change, f32)> = history.iter().map(|change| (change, 0.0)).collect();
        for bit in 0..self.query.terms.len() {
            let matches = |change: &Change| change.terms & (1 << bit) != 0;
            let rarity = rarity(
                history.iter().filter(|change| matches(change)).count(),
                history.len(),
            );
            for (change, score) in similar.iter_mut().filter(|(change, _)| matches(change)) {
                *score += rarity * saturate(1.0, 0.3 + 0.9 * change.words as f32 / mean_words);
            }
        }
        similar.sort_by(|a, b| b.1.total_cmp(&a.1));
        let best = similar
            .first()
            .map_or(0.0, |(_, score)| *score)
            .max(f32::EPSILON);
        let mut votes = vec![0.0_f32; self.files.len()];
        for (change, score) in similar.into_iter().take(MAX_SIMILAR_COMMITS) {
            for at in &change.files {
                votes[*at] += (score / best).powi(3) * change.weight();
            }
        }
        for (value, votes) in self.values.iter_mut().zip(votes) {
            *value += SIMILAR_COMMITS * votes.ln_1p();
        }
    }

    /// The best few of a ranking, each with the chance that it is the right one.
    fn seeds(&self, ranked: &[(usize, f32)]) -> Vec<(usize, f32)> {
        let best = ranked.first().map_or(0.0, |(_, score)| *score);
        let odds = |score: f32| (1.5 * (score - best)).exp();
        let total: f32 = ranked.iter().map(|(_, score)| odds(*score)).sum();
        ranked
            .iter()
            .take(SEEDS)
            .map(|(at, score)| (*at, odds(*score) / total))
            .collect()
    }

    /// A likely file lifts those that change with it, that it imports, and that test it.
    fn add_ties(&mut self, history: &[Change], seeds: &[(usize, f32)]) {
        let files = self.files;
        let import_keys: Vec<_> = files
            .iter()
            .map(|file| import_key(module_name(&file.path)))
            .collect();
        let subjects: Vec<_> = files.iter().map(|file| subject_of(&file.path)).collect();
        for &(seed, chance) in seeds {
            let others = || (0..files.len()).filter(|at| *at != seed);
            let changes: Vec<_> = history
                .iter()
                .filter(|change| change.files.contains(&seed))
                .collect();
            for at in changes
                .iter()
                .flat_map(|change| &change.files)
                .filter(|at| **at != seed)
            {
                self.values[*at] += CHANGED_TOGETHER * chance / (changes.len() + 2) as f32;
            }
            let imported = others().filter(|at| files[seed].has(import_keys[*at]));
            self.share_out(IMPORTED * chance, imported.collect());
            let twins = others().filter(|at| {
                files[*at].is_test != files[seed].is_test && subjects[*at] == subjects[seed]
            });
            if files[seed].is_test {
                self.share_out(SOURCE_OF_SAME_NAME * chance.sqrt(), twins.collect());
            } else {
                self.share_out(TEST_OF_SAME_NAME * chance.sqrt(), twins.collect());
                let importers =
                    others().filter(|at| files[*at].is_test && files[*at].has(import_keys[seed]));
                self.share_out(TEST_IMPORTS * chance, importers.collect());
            }
        }
    }

    fn share_out(&mut self, amount: f32, among: Vec<usize>) {
        for at in &among {
            self.values[*at] += amount / (among.len() as f32).sqrt();
        }
    }

    /// What holds whatever the query. It orders the files that match, and makes no file match.
    fn add_priors(&mut self, history: &[Change]) {
        let mut recent = vec![0.0_f32; self.files.len()];
        for (age, change) in history.iter().take(100).enumerate() {
            for at in &change.files {
                recent[*at] += change.weight() * 0.5_f32.powf(age as f32 / 10.0);
            }
        }
        for (at, value) in self
            .values
            .iter_mut()
            .enumerate()
            .filter(|(_, value)| **value > 0.0)
        {
            *value += RECENT_CHANGES * recent[at].ln_1p();
            // The rest of a test folder is helpers and fixtures.
            if self.files[at].is_test && is_named_as_test(&self.files[at].path) {
                *value += NAMED_AS_TEST;
            }
        }
    }

    fn add_proximity(&mut self, code: &dyn Codebase) {
        let ranking = self.ranking();
        let best = ranking
            .sources
            .iter()
            .take(SOURCES_READ)
            .chain(ranking.tests.iter().take(TESTS_READ));
        for (at, _) in best {
            let text = code.read(&self.files[*at].path).unwrap_or_default();
            let lines = self.query.terms_by_line(&text);
            self.values[*at] += BEST_LINE * self.query.best_window(&lines, 1).0;
            self.values[*at] += BEST_WINDOW * self.query.best_window(&lines, WINDOW_LINES).0;
        }
    }
}

/// What a file and its test have in common: `cart` for `Cart.java`, `CartTest.java` and `test_cart.py`.
fn subject_of(path: &str) -> String {
    let mut name = module_name(path).to_lowercase();
    name.retain(char::is_alphanumeric);
    let ending = ["tests", "test", "spec"]
        .iter()
        .find_map(|word| name.strip_suffix(word));
    ending
        .or(name.strip_prefix("test"))
        .unwrap_or(&name)
        .to_owned()
}

fn is_named_as_test(path: &str) -> bool {
    let name = crate::text::file_name(path).to_lowercase();
    // Rust names a test by its folder alone.
    name.ends_with(".rs")
        || ((name.contains("test") || name.contains("spec")) && name != "conftest.py")
}
