//! Reads files under `.gsd/` once each, within the limits, and never through a link that leaves the project.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::{self, File, FileType};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::STATE_DIR;
use crate::Finding;
use crate::limits::MAX_FILE_BYTES;

/// What is at a path.
#[derive(Clone, Debug)]
pub(super) enum Loaded {
    Missing,
    Text(Arc<str>),
    /// Decoded from something other than UTF-8, so writing it back would change its bytes.
    Converted(Arc<str>),
    Refused(Arc<Finding>),
}

impl Loaded {
    pub(super) fn text(self) -> Option<Arc<str>> {
        match self {
            Self::Text(text) | Self::Converted(text) => Some(text),
            Self::Missing | Self::Refused(_) => None,
        }
    }
}

/// The names in a folder, each with whether it is a folder itself.
pub(super) type Listing = BTreeMap<String, bool>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Node {
    Missing,
    File,
    Folder,
    /// A link that leaves the project, or something behind one.
    Outside,
    /// A pipe, socket or device.
    Special,
}

#[derive(Debug)]
pub(super) struct Disk {
    root: PathBuf,
    nodes: Mutex<HashMap<String, Node>>,
    listings: Mutex<HashMap<String, Arc<Listing>>>,
    /// The symbolic links in the folders that have been listed.
    links: Mutex<HashSet<String>>,
    files: Mutex<HashMap<String, Loaded>>,
}

/// A cache is whole between any two calls, so a panic elsewhere cannot spoil it.
pub(super) fn lock<T>(cache: &Mutex<T>) -> MutexGuard<'_, T> {
    cache.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Whether a path is `.gsd` or plainly under it.
pub(super) fn is_inside(path: &str) -> bool {
    let mut parts = path.split('/');
    parts.next() == Some(STATE_DIR)
        && parts.all(|part| !matches!(part, "" | "." | "..") && !part.contains(['\\', '\0']))
}

pub(super) fn too_large(path: &str) -> Finding {
    let message = format!(
        "the file is over the limit of {} MB",
        MAX_FILE_BYTES / (1024 * 1024)
    );
    Finding::error("file-too-large", path, message)
        .with_remedy("move the bulk of it to a file outside `.gsd/`")
}

impl Disk {
    pub(super) fn new(root: PathBuf) -> Self {
        Self {
            root,
            nodes: Mutex::default(),
            listings: Mutex::default(),
            links: Mutex::default(),
            files: Mutex::default(),
        }
    }

    pub(super) fn is_folder(&self, path: &str) -> bool {
        is_inside(path) && self.node(path) == Node::Folder
    }

    /// Whether anything but a folder is there, readable or not.
    pub(super) fn has(&self, path: &str) -> bool {
        is_inside(path) && !matches!(self.node(path), Node::Missing | Node::Folder)
    }

    pub(super) fn load(&self, path: &str) -> Loaded {
        if let Some(loaded) = lock(&self.files).get(path) {
            return loaded.clone();
        }
        let refuse = |message: &str, remedy: &str| {
            Loaded::Refused(Arc::new(
                Finding::error("unreadable-file", path, message).with_remedy(remedy),
            ))
        };
        let loaded = match if is_inside(path) {
            self.node(path)
        } else {
            Node::Missing
        } {
            Node::Missing => Loaded::Missing,
            Node::Outside => refuse(
                "a symbolic link here leads out of the project",
                "replace the link with a copy",
            ),
            Node::Folder | Node::Special => refuse(
                "this is not a regular file",
                "replace it with one, or remove it",
            ),
            Node::File => match self.bytes(path) {
                Ok(bytes) if bytes.len() > MAX_FILE_BYTES => {
                    Loaded::Refused(Arc::new(too_large(path)))
                }
                Ok(bytes) => decode(&bytes),
                Err(error) if error.kind() == ErrorKind::NotFound => Loaded::Missing,
                Err(error) => refuse(
                    &format!("the file cannot be read: {error}"),
                    "check its permissions",
                ),
            },
        };
        lock(&self.files)
            .entry(path.to_owned())
            .or_insert(loaded)
            .clone()
    }

    pub(super) fn read_outside(&self, path: &str) -> Option<Arc<str>> {
        let is_link = Path::new(path)
            .ancestors()
            .any(|part| !part.as_os_str().is_empty() && self.root.join(part).is_symlink());
        if is_link || !self.root.join(path).is_file() {
            return None;
        }
        decode(&self.bytes(path).ok()?).text()
    }

    fn bytes(&self, path: &str) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(8 * 1024);
        File::open(self.root.join(path))?
            .take(MAX_FILE_BYTES as u64 + 1)
            .read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    pub(super) fn list(&self, folder: &str) -> Arc<Listing> {
        if let Some(listing) = lock(&self.listings).get(folder) {
            return listing.clone();
        }
        let mut listing = Listing::new();
        let entries = self
            .is_folder(folder)
            .then(|| fs::read_dir(self.root.join(folder)).ok())
            .flatten();
        for entry in entries.into_iter().flatten().flatten() {
            let (Ok(name), Ok(kind)) = (entry.file_name().into_string(), entry.file_type()) else {
                continue;
            };
            let path = [folder, "/", &name].concat();
            let node = self.classify(&path, kind);
            // Whatever is behind a link out of the project is refused by name when it is asked for.
            listing.insert(
                name,
                node == Node::Folder || node == Node::Outside && self.root.join(&path).is_dir(),
            );
            if kind.is_symlink() {
                lock(&self.links).insert(path.clone());
            }
            lock(&self.nodes).insert(path, node);
        }
        lock(&self.listings)
            .entry(folder.to_owned())
            .or_insert(Arc::new(listing))
            .clone()
    }

    /// Whether a path that has been listed is a symbolic link, which a walk must not follow round in circles.
    pub(super) fn is_link(&self, path: &str) -> bool {
        lock(&self.links).contains(path)
    }

    /// Looks at each part of the path that has not been looked at, from the top down.
    fn node(&self, path: &str) -> Node {
        if let Some(node) = lock(&self.nodes).get(path) {
            return *node;
        }
        let ends = || {
            path.match_indices('/')
                .map(|(at, _)| at)
                .chain([path.len()])
        };
        let known = ends()
            .rev()
            .find_map(|end| Some((end, *lock(&self.nodes).get(&path[..end])?)));
        let (mut parent_end, mut node) = known.unwrap_or((0, Node::Folder));
        for end in ends().filter(|end| known.is_none_or(|(known, _)| *end > known)) {
            let part = &path[..end];
            node = match node {
                Node::Outside => return Node::Outside,
                Node::Folder if part == STATE_DIR && self.root.join(part).is_dir() => Node::Folder,
                Node::Folder
                    if part == STATE_DIR
                        || lock(&self.listings).contains_key(&path[..parent_end]) =>
                {
                    Node::Missing
                }
                Node::Folder => match fs::symlink_metadata(self.root.join(part)) {
                    Ok(metadata) => self.classify(part, metadata.file_type()),
                    // Opening it will say why.
                    Err(error) if error.kind() == ErrorKind::PermissionDenied => Node::File,
                    Err(_) => Node::Missing,
                },
                _ => return Node::Missing,
            };
            lock(&self.nodes).insert(part.to_owned(), node);
            parent_end = end;
        }
        node
    }

    fn classify(&self, path: &str, mut kind: FileType) -> Node {
        if kind.is_symlink() {
            let homes = [self.root.join("."), self.root.join(STATE_DIR)].map(fs::canonicalize);
            let target = fs::canonicalize(self.root.join(path)).ok();
            let inside =
                target.filter(|target| homes.iter().flatten().any(|home| target.starts_with(home)));
            let Some(metadata) = inside.and_then(|target| target.metadata().ok()) else {
                return Node::Outside;
            };
            kind = metadata.file_type();
        }
        match kind {
            _ if kind.is_dir() => Node::Folder,
            _ if kind.is_file() => Node::File,
            _ => Node::Special,
        }
    }
}

/// Reads UTF-8, and as a courtesy the UTF-16 and Latin-1 that Windows tools save.
fn decode(bytes: &[u8]) -> Loaded {
    let utf16 = |unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(
            &bytes
                .as_chunks()
                .0
                .iter()
                .map(|pair| unit(*pair))
                .collect::<Vec<_>>(),
        )
    };
    let converted = match (bytes, str::from_utf8(bytes)) {
        (_, Ok(text)) => return Loaded::Text(text.into()),
        ([0xff, 0xfe, ..], _) => utf16(u16::from_le_bytes),
        ([0xfe, 0xff, ..], _) => utf16(u16::from_be_bytes),
        _ => bytes.utf8_chunks().fold(String::new(), |mut text, chunk| {
            text.push_str(chunk.valid());
            text.extend(chunk.invalid().iter().map(|byte| windows_1252(*byte)));
            text
        }),
    };
    Loaded::Converted(converted.into())
}

/// Latin-1, with the quotes and dashes that Windows adds.
fn windows_1252(byte: u8) -> char {
    match byte {
        0x91..=0x97 => ['‘', '’', '“', '”', '•', '–', '—'][usize::from(byte - 0x91)],
        0x80..=0x9f => char::REPLACEMENT_CHARACTER,
        _ => char::from(byte),
    }
}
