//! What a search needs to know of each file and commit, in a form that can be stored.

use std::collections::BTreeSet;
use std::fmt;
use std::num::NonZero;

use gsd_core::Codebase;
use rayon::iter::{IntoParallelIterator, ParallelIterator};

use super::declarations::{declared, is_import};
use super::stored::Part;
use super::terms::{FastMap, Term, Vocabulary, hash, words};
use crate::references::may_hold_secrets;
use crate::text::{file_name, folder};

const SOURCE_EXTENSIONS: &[&str] = &[
    "astro", "bash", "c", "cc", "cjs", "clj", "cpp", "cs", "css", "cts", "cxx", "dart", "elm",
    "erb", "erl", "ex", "exs", "fs", "go", "graphql", "groovy", "h", "hpp", "hs", "html", "java",
    "jl", "js", "jsx", "kt", "lua", "m", "mjs", "ml", "mm", "mts", "nim", "php", "pl", "prisma",
    "proto", "ps1", "py", "pyi", "pyx", "r", "rb", "rs", "scala", "scss", "sh", "sol", "sql",
    "svelte", "swift", "tf", "ts", "tsx", "vue", "zig",
];
const VENDORED_FOLDERS: &[&str] = &["node_modules", "third_party", "vendor"];
/// A file with longer lines than this, on average, is minified or is data.
const MAX_MEAN_LINE: usize = 500;
/// A commit that changes more files is a move or a reformat, and says nothing of any one of them.
const MAX_FILES_IN_COMMIT: usize = 50;
/// Fewer files than this are not worth a thread.
const FILES_PER_THREAD: usize = 64;
/// Roughly how much code brings one new word, so that a table of words seldom has to grow.
const BYTES_PER_NEW_WORD: usize = 16;

/// The search terms of a project's source files, and its recent commits.
///
/// It is only a cache: an empty one that is brought up to date gives the same answers as a stored one.
#[derive(Clone, Default)]
pub struct CodeIndex {
    /// Sorted by path.
    pub(super) files: Vec<IndexedFile>,
    pub(super) head: String,
    /// Newest first.
    pub(super) commits: Vec<Commit>,
    /// The parts that differ from what was loaded.
    pub(super) changed: BTreeSet<Part>,
}

/// Two indexes are equal if they hold the same, whichever parts they were loaded from.
impl PartialEq for CodeIndex {
    fn eq(&self, other: &Self) -> bool {
        self.files == other.files && self.head == other.head && self.commits == other.commits
    }
}

impl Eq for CodeIndex {}

impl fmt::Debug for CodeIndex {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CodeIndex")
            .field("files", &self.files.len())
            .field("commits", &self.commits.len())
            .finish_non_exhaustive()
    }
}

/// Why some files changed together.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Commit {
    /// What identifies it.
    pub id: String,
    /// The first line of its message.
    pub subject: String,
    /// The source files that it changed, relative to the project; none if it changed very many.
    pub files: Vec<String>,
}

impl Commit {
    /// A commit that changed these files.
    pub fn new(id: impl Into<String>, subject: impl Into<String>, mut files: Vec<String>) -> Self {
        files.retain(|path| is_source(path));
        if files.len() > MAX_FILES_IN_COMMIT {
            files.clear();
        }
        Self {
            id: id.into(),
            subject: subject.into(),
            files,
        }
    }
}

impl CodeIndex {
    /// Reads every source file, on this thread. It has no history.
    pub fn of(code: &dyn Codebase) -> Self {
        let mut vocabulary = Vocabulary::default();
        let paths = source_files(code).into_iter();
        let files = paths.map(|path| IndexedFile::read(code, path, None, &mut vocabulary));
        let files: Vec<_> = files.collect();
        Self {
            changed: files.iter().map(|file| Part::of(&file.path)).collect(),
            files,
            ..Self::default()
        }
    }

    /// Loads a stored index, and reads the files that are new or have changed, on all cores.
    ///
    /// `stored` gives the bytes that [`changed_parts`](Self::changed_parts) last gave under a name. Any part may be
    /// missing, damaged or older than the others. The history is as it was stored.
    ///
    /// `stamp` gives a value that changes whenever a file does. A file that has none is always read.
    pub fn load(
        code: &(dyn Codebase + Sync),
        stored: impl Fn(&str) -> Option<Vec<u8>> + Send,
        stamp: impl Fn(&str) -> Option<NonZero<u64>> + Sync,
    ) -> Self {
        let list = || -> Vec<StampedFile> {
            let stamped = |path: String| {
                let stamp = stamp(&path);
                (path, stamp)
            };
            source_files(code).into_par_iter().map(stamped).collect()
        };
        let (listed, mut index) = rayon::join(list, || Self::from_parts(stored));
        index.update_files(code, listed);
        index
    }

    /// `current` is every source file, sorted by path.
    fn update_files(&mut self, code: &(dyn Codebase + Sync), current: Vec<StampedFile>) {
        let old = std::mem::replace(&mut self.files, Vec::with_capacity(current.len()));
        let mut old = old.into_iter().peekable();
        let mut stale = Vec::new();
        for (path, stamp) in current {
            while let Some(dropped) = old.next_if(|file| file.path < path) {
                self.changed.insert(Part::of(&dropped.path));
            }
            match old.next_if(|file| file.path == path && stamp.is_some() && file.stamp == stamp) {
                Some(file) => self.files.push(file),
                None => {
                    self.changed.insert(Part::of(&path));
                    stale.push((path, stamp));
                }
            }
        }
        for dropped in old {
            self.changed.insert(Part::of(&dropped.path));
        }
        self.files.extend(read_in_parallel(code, &stale));
        self.files.sort_by(|a, b| a.path.cmp(&b.path));
    }

    /// The commit at which [`set_history`](Self::set_history) was last called; empty if it never was.
    pub fn head(&self) -> &str {
        &self.head
    }

    /// The commits that it holds, newest first.
    pub fn commits(&self) -> &[Commit] {
        &self.commits
    }

    /// Replaces the history by the commits that lead to `head`, newest first.
    pub fn set_history(&mut self, head: impl Into<String>, commits: Vec<Commit>) {
        let head: String = head.into();
        if head != self.head || commits != self.commits {
            self.changed.insert(Part::History);
        }
        self.head = head;
        self.commits = commits;
    }

    pub(super) fn position(&self, path: &str) -> Option<usize> {
        self.files
            .binary_search_by(|file| file.path.as_str().cmp(path))
            .ok()
    }

    /// Every source file and test, sorted.
    pub(crate) fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|file| file.path.as_str())
    }

    /// The files that seem to declare exactly this name.
    pub(crate) fn files_declaring(&self, name: &str) -> Vec<&str> {
        let key = declaration_key(name);
        let files = self.files.iter().filter(|file| file.has(key));
        files.map(|file| file.path.as_str()).collect()
    }

    /// The files that may hold this identifier.
    pub(crate) fn files_mentioning(&self, name: &str) -> Vec<&str> {
        let terms = Vocabulary::default().terms(name);
        let files = self
            .files
            .iter()
            .filter(|file| terms.iter().rev().all(|term| file.has(*term)));
        files.map(|file| file.path.as_str()).collect()
    }

    /// Whether one file seems to import another, going by the other's name.
    pub(crate) fn imports(&self, from: &str, to: &str) -> bool {
        self.position(from)
            .is_some_and(|at| self.files[at].has(import_key(module_name(to))))
    }
}

type StampedFile = (String, Option<NonZero<u64>>);

/// Each thread takes one share, since it has a vocabulary of its own to fill.
fn read_in_parallel(code: &(dyn Codebase + Sync), stale: &[StampedFile]) -> Vec<IndexedFile> {
    let cores = rayon::current_num_threads();
    let threads = cores.min(stale.len() / FILES_PER_THREAD).max(1);
    let read_share = |share: usize| -> Vec<IndexedFile> {
        let mut vocabulary = Vocabulary::default();
        let files = stale.iter().skip(share).step_by(threads);
        files
            .map(|(path, stamp)| IndexedFile::read(code, path.clone(), *stamp, &mut vocabulary))
            .collect()
    };
    (0..threads)
        .into_par_iter()
        .flat_map_iter(read_share)
        .collect()
}

fn source_files(code: &dyn Codebase) -> Vec<String> {
    let mut paths = code.files();
    paths.retain(|path| is_source(path) && !may_hold_secrets(path));
    paths
}

pub(crate) fn is_source(path: &str) -> bool {
    let Some((_, extension)) = file_name(path).rsplit_once('.') else {
        return false;
    };
    SOURCE_EXTENSIONS.contains(&extension.to_ascii_lowercase().as_str())
        && !path.split('/').any(|part| VENDORED_FOLDERS.contains(&part))
}

/// The name by which other files import this one.
pub(super) fn module_name(path: &str) -> &str {
    let stem = file_name(path).split('.').next().unwrap_or_default();
    if matches!(stem, "index" | "mod" | "__init__") {
        file_name(folder(path))
    } else {
        stem
    }
}

/// No stem holds a space, so these keys share a table with the terms.
fn declaration_key(name: &str) -> Term {
    hash(&format!("declares {name}"))
}

pub(super) fn import_key(module: &str) -> Term {
    hash(&format!("imports {}", module.to_lowercase()))
}

/// Where and how often a file has one term.
#[derive(Clone, Copy, Default)]
pub(super) struct Occurrences {
    pub(super) in_text: u16,
    pub(super) in_declared_names: u8,
    pub(super) in_file_name: bool,
    pub(super) in_folder: bool,
}

/// A term, big-endian so that rows sort by it, and its [`Occurrences`].
pub(super) type Row = [u8; 8];

#[derive(Clone, PartialEq, Eq)]
pub(super) struct IndexedFile {
    pub(super) path: String,
    pub(super) stamp: Option<NonZero<u64>>,
    pub(super) is_test: bool,
    /// The numbers of terms in its text, in the names that it declares, and in its own name.
    pub(super) text_length: u32,
    pub(super) declared_length: u32,
    pub(super) name_length: u32,
    /// Sorted; empty if the file is not readable code.
    pub(super) rows: Vec<Row>,
}

impl IndexedFile {
    fn read(
        code: &dyn Codebase,
        path: String,
        stamp: Option<NonZero<u64>>,
        vocabulary: &mut Vocabulary,
    ) -> Self {
        let mut file = Self {
            is_test: code.is_test(&path),
            path,
            stamp,
            text_length: 0,
            declared_length: 0,
            name_length: 0,
            rows: Vec::new(),
        };
        if let Some(text) = code.read(&file.path).filter(|text| !is_minified(text)) {
            file.fill(text.trim_start_matches('\u{feff}'), vocabulary);
        }
        file
    }

    fn fill(&mut self, text: &str, vocabulary: &mut Vocabulary) {
        let mut counts: FastMap<&str, u16> = FastMap::default();
        counts.reserve(text.len() / BYTES_PER_NEW_WORD);
        for word in words(text) {
            let count = counts.entry(word).or_default();
            *count = count.saturating_add(1);
        }
        let mut table: FastMap<Term, Occurrences> = FastMap::default();
        // An identifier gives a term for each of its parts, and one for the whole.
        table.reserve(2 * counts.len());
        for (word, count) in counts {
            for term in vocabulary.terms_of_word(word) {
                let found = table.entry(*term).or_default();
                found.in_text = found.in_text.saturating_add(count);
                self.text_length = self.text_length.saturating_add(count.into());
            }
        }
        for line in text.lines() {
            if is_import(line) {
                let parts =
                    line.split(|next: char| !next.is_alphanumeric() && !"_-".contains(next));
                for part in parts.filter(|part| !part.is_empty()) {
                    table.entry(import_key(part)).or_default();
                }
            } else if let Some((_, name)) = declared(line) {
                table.entry(declaration_key(name)).or_default();
                for term in vocabulary.terms_of_word(name) {
                    let found = table.entry(*term).or_default();
                    found.in_declared_names = found.in_declared_names.saturating_add(1);
                    self.declared_length += 1;
                }
            }
        }
        for term in vocabulary.terms(module_name(&self.path)) {
            table.entry(term).or_default().in_file_name = true;
            self.name_length += 1;
        }
        for term in vocabulary.terms(folder(&self.path)) {
            table.entry(term).or_default().in_folder = true;
        }
        self.rows = table
            .into_iter()
            .map(|(term, found)| row(term, found))
            .collect();
        self.rows
            .sort_unstable_by_key(|row| u64::from_be_bytes(*row));
    }

    pub(super) fn get(&self, term: Term) -> Option<Occurrences> {
        let term_of = |&[a, b, c, d, ..]: &Row| Term::from_be_bytes([a, b, c, d]);
        let at = self.rows.binary_search_by_key(&term, term_of).ok()?;
        let [.., high, low, in_declared_names, places] = self.rows[at];
        Some(Occurrences {
            in_text: u16::from_be_bytes([high, low]),
            in_declared_names,
            in_file_name: places & 1 != 0,
            in_folder: places & 2 != 0,
        })
    }

    pub(super) fn has(&self, term: Term) -> bool {
        self.get(term).is_some()
    }
}

fn row(term: Term, found: Occurrences) -> Row {
    let [a, b, c, d] = term.to_be_bytes();
    let [high, low] = found.in_text.to_be_bytes();
    let places = u8::from(found.in_file_name) | (u8::from(found.in_folder) << 1);
    [a, b, c, d, high, low, found.in_declared_names, places]
}

fn is_minified(text: &str) -> bool {
    text.len() > 4 * MAX_MEAN_LINE && text.len() / text.lines().count().max(1) > MAX_MEAN_LINE
}
