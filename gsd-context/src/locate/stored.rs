//! The index as bytes. It is read on every search, so the rows are stored as they lie in memory.
//!
//! It is stored in parts, so that an edit or a commit rewrites little of it. The parts need not be of one moment: each
//! file carries its stamp, and the history its head.

use std::num::NonZero;

use super::index::{CodeIndex, Commit, IndexedFile};
use super::terms::hash;

/// A part from another version is discarded, since that version may split words otherwise.
const VERSION: &str = concat!("gsd code index 2 ", env!("CARGO_PKG_VERSION"));
const FILE_PARTS: u32 = 64;

/// A piece of the index that is stored and replaced whole.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Part {
    /// The files whose paths hash to this number.
    Files(u32),
    History,
}

impl Part {
    /// The part that holds a file.
    pub(super) fn of(path: &str) -> Self {
        Self::Files(hash(path) % FILE_PARTS)
    }

    fn name(self) -> String {
        match self {
            Self::Files(number) => format!("files-{number:02}"),
            Self::History => "history".to_owned(),
        }
    }

    fn header(self) -> String {
        format!("{VERSION} {}\n", self.name())
    }

    /// What this part holds; `None` if it is missing, is damaged or comes from another version.
    fn load<T>(
        self,
        stored: impl Fn(&str) -> Option<Vec<u8>>,
        read: impl FnOnce(&mut Reader<'_>) -> Option<T>,
    ) -> Option<T> {
        let bytes = stored(&self.name())?;
        let (bytes, sum) = bytes.split_last_chunk()?;
        if checksum(bytes) != u64::from_le_bytes(*sum) {
            return None;
        }
        let contents = bytes.strip_prefix(self.header().as_bytes())?;
        read(&mut Reader(contents))
    }
}

impl CodeIndex {
    /// The name and the bytes of each part that has changed since [`load`](Self::load), to be stored for the next one.
    pub fn changed_parts(&self) -> impl Iterator<Item = (String, Vec<u8>)> {
        let parts = self.changed.iter();
        parts.map(move |part| (part.name(), self.bytes_of(*part)))
    }

    fn bytes_of(&self, part: Part) -> Vec<u8> {
        let mut out = Writer(part.header().into_bytes());
        match part {
            Part::Files(_) => {
                let all = self.files.iter();
                let files: Vec<_> = all.filter(|file| Part::of(&file.path) == part).collect();
                out.number(files.len() as u64);
                for file in files {
                    out.file(file);
                }
            }
            Part::History => {
                out.bytes(self.head.as_bytes());
                out.number(self.commits.len() as u64);
                for commit in &self.commits {
                    out.commit(commit);
                }
            }
        }
        let sum = checksum(&out.0);
        out.number(sum);
        out.0
    }

    /// The index that the readable parts make up.
    pub(super) fn from_parts(stored: impl Fn(&str) -> Option<Vec<u8>>) -> Self {
        let mut index = Self::default();
        for number in 0..FILE_PARTS {
            let files = Part::Files(number).load(&stored, |input| input.list(Reader::file));
            index.files.extend(files.unwrap_or_default());
        }
        index.files.sort_by(|a, b| a.path.cmp(&b.path));
        if let Some((head, commits)) = Part::History.load(&stored, |input| input.history()) {
            index.head = head;
            index.commits = commits;
        }
        index
    }
}

/// Eight bytes at a step, since an index can be tens of megabytes.
fn checksum(bytes: &[u8]) -> u64 {
    let (chunks, rest) = bytes.as_chunks();
    let mut sum = bytes.len() as u64;
    for chunk in chunks {
        sum = sum.rotate_left(5) ^ u64::from_le_bytes(*chunk);
    }
    for byte in rest {
        sum = sum.rotate_left(5) ^ u64::from(*byte);
    }
    sum
}

struct Writer(Vec<u8>);

impl Writer {
    fn number(&mut self, number: u64) {
        self.0.extend_from_slice(&number.to_le_bytes());
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.number(bytes.len() as u64);
        self.0.extend_from_slice(bytes);
    }

    fn file(&mut self, file: &IndexedFile) {
        self.bytes(file.path.as_bytes());
        self.number(file.stamp.map_or(0, NonZero::get));
        self.number(file.is_test.into());
        self.number(file.text_length.into());
        self.number(file.declared_length.into());
        self.number(file.name_length.into());
        self.bytes(file.rows.as_flattened());
    }

    fn commit(&mut self, commit: &Commit) {
        self.bytes(commit.id.as_bytes());
        self.bytes(commit.subject.as_bytes());
        self.number(commit.files.len() as u64);
        for path in &commit.files {
            self.bytes(path.as_bytes());
        }
    }
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn number<T: TryFrom<u64>>(&mut self) -> Option<T> {
        let (number, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        u64::from_le_bytes(*number).try_into().ok()
    }

    fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = self.number()?;
        self.0.split_off(..length)
    }

    fn text(&mut self) -> Option<String> {
        String::from_utf8(self.bytes()?.to_vec()).ok()
    }

    fn list<T>(&mut self, read: fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        (0..self.number::<u64>()?).map(|_| read(self)).collect()
    }

    fn file(&mut self) -> Option<IndexedFile> {
        Some(IndexedFile {
            path: self.text()?,
            stamp: NonZero::new(self.number::<u64>()?),
            is_test: self.number::<u8>()? != 0,
            text_length: self.number()?,
            declared_length: self.number()?,
            name_length: self.number()?,
            rows: self.bytes()?.as_chunks().0.to_vec(),
        })
    }

    fn history(&mut self) -> Option<(String, Vec<Commit>)> {
        let head = self.text()?;
        let commits = self.list(Self::commit)?;
        Some((head, commits))
    }

    fn commit(&mut self) -> Option<Commit> {
        Some(Commit {
            id: self.text()?,
            subject: self.text()?,
            files: self.list(Self::text)?,
        })
    }
}
