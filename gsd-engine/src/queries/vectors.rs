//! The vectors of passages, cached under the git directory so that each is asked for once.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use gsd_agent::{EmbeddingError, Embeddings};

use super::cache::{cache_path, save};
use super::recall::Server;
use crate::workspace::Workspace;

const CACHE: &str = "vectors";
/// Some servers take no more at once.
const BATCH: usize = 32;

/// By a hash of the server, the model and the text.
type Vectors = BTreeMap<u64, Vec<f32>>;

/// The cosine similarity of each passage to the query.
pub(super) fn similarities(
    workspace: &Workspace,
    server: &Server,
    query: &str,
    passages: &[String],
) -> Result<Vec<f32>, EmbeddingError> {
    let client = Embeddings::new(&server.base_url, &server.model, server.key.clone());
    let query = client.embed(&[query], &workspace.cancel)?.concat();
    let key = |text: &str| {
        let mut hasher = DefaultHasher::new();
        (&server.base_url, &server.model, query.len(), text).hash(&mut hasher);
        hasher.finish()
    };
    let path = cache_path(workspace, CACHE);
    let stored = path.as_ref().and_then(|path| std::fs::read(path).ok());
    let mut vectors = decode(&stored.unwrap_or_default(), query.len());

    let texts = passages.iter().map(String::as_str);
    let missing: BTreeSet<&str> = texts
        .filter(|text| !vectors.contains_key(&key(text)))
        .collect();
    let missing: Vec<&str> = missing.into_iter().collect();
    let mut failure = None;
    for batch in missing.chunks(BATCH) {
        match client.embed(batch, &workspace.cancel) {
            Ok(found) => vectors.extend(batch.iter().map(|text| key(text)).zip(found)),
            Err(error) => {
                failure = Some(error);
                break;
            }
        }
    }
    let keys: Vec<u64> = passages.iter().map(|text| key(text)).collect();
    // What came before a failure is kept too, so that a slow server gets there in the end.
    if let Some(path) = path.filter(|_| !missing.is_empty()) {
        let current: BTreeSet<&u64> = keys.iter().collect();
        vectors.retain(|key, vector| current.contains(key) && vector.len() == query.len());
        let _ = save(&path, &encode(&vectors));
    }
    if let Some(error) = failure {
        return Err(error);
    }
    Ok(keys
        .iter()
        .map(|key| {
            vectors
                .get(key)
                .map_or(0.0, |vector| cosine(&query, vector))
        })
        .collect())
}

fn cosine(a: &[f32], b: &[f32]) -> f32 {
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    let cosine = dot(a, b) / (dot(a, a) * dot(b, b)).sqrt();
    if cosine.is_finite() { cosine } else { 0.0 }
}

fn encode(vectors: &Vectors) -> Vec<u8> {
    let mut bytes = Vec::new();
    for (key, vector) in vectors {
        bytes.extend(key.to_le_bytes());
        bytes.extend(vector.iter().flat_map(|value| value.to_le_bytes()));
    }
    bytes
}

/// A cache of vectors of another length gives keys that match no text.
fn decode(bytes: &[u8], length: usize) -> Vectors {
    let records = bytes
        .chunks_exact(8 + 4 * length)
        .filter_map(<[u8]>::split_first_chunk);
    let vectors = records.map(|(key, values)| {
        let values = values
            .as_chunks()
            .0
            .iter()
            .map(|value| f32::from_le_bytes(*value));
        (u64::from_le_bytes(*key), values.collect())
    });
    vectors.collect()
}
