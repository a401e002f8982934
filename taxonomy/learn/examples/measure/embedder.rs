//! An embedder with an in-memory cache, persisted between runs in the file that `VECTORS` names.

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File};
use std::io::Write;
use std::sync::{Mutex, PoisonError};
use std::{env, iter};

use anyhow::{Context, Result};
use hamcod_embed::{ENGLISH_MODEL, Encoder, fetch_model};
use hamcod_learn::{Embedder, Embedding};

/// The encoder's fingerprint, a text and its embedding.
type CacheRecord<'a> = (&'a str, &'a str, &'a [u8]);

pub struct CachingEmbedder {
    encoder: Encoder,
    name: String,
    cache: Mutex<HashMap<String, Embedding>>,
    file: Option<File>,
}

impl CachingEmbedder {
    /// Opens the model or directory that `SENTENCE_MODEL` names, by default the English model.
    pub fn open() -> Result<Self> {
        let model = env::var("SENTENCE_MODEL").unwrap_or(ENGLISH_MODEL.into());
        let encoder = Encoder::open(&fetch_model(
            &model,
            &env::temp_dir().join("hamcod-models"),
            |_, _| {},
        )?)?;
        let name = encoder.compute_fingerprint();
        let mut file = None;
        let mut saved = Vec::new();
        if let Ok(path) = env::var("VECTORS") {
            let opened = File::options().create(true).append(true).open(&path);
            file = Some(opened.with_context(|| format!("cannot open {path}"))?);
            saved = fs::read(path)?;
        }
        let next = |remaining| postcard::take_from_bytes::<CacheRecord>(remaining).ok();
        let cache = iter::successors(next(&saved), |&(_, remaining)| next(remaining))
            .filter(|&((fingerprint, ..), _)| fingerprint == name)
            .map(|((_, text, bytes), _)| {
                (text.to_owned(), Embedding(bytemuck::cast_slice(bytes).into()))
            });
        Ok(Self { encoder, cache: Mutex::new(cache.collect()), name, file })
    }

    fn append_record(&self, text: &str, embedding: &Embedding) -> Result<()> {
        let record: CacheRecord = (&self.name, text, bytemuck::cast_slice(&embedding.0));
        if let Some(mut file) = self.file.as_ref() {
            // A single append, so that concurrent runs can share the file.
            file.write_all(&postcard::to_vec(&record)?)?;
        }
        Ok(())
    }
}

impl Embedder for CachingEmbedder {
    fn name(&self) -> &str {
        &self.name
    }

    fn embed(&self, texts: &[String]) -> Vec<Embedding> {
        let lock = || self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        let missing: BTreeSet<_> =
            texts.iter().filter(|&text| !lock().contains_key(text)).collect();
        let missing: Vec<_> = missing.into_iter().cloned().collect();
        let vectors = self.encoder.encode(&missing).expect("the weights file is readable");
        for (vector, text) in vectors.into_iter().zip(missing) {
            let embedding = Embedding::new(&vector);
            if let Err(error) = self.append_record(&text, &embedding) {
                eprintln!("cannot write to the VECTORS file: {error}");
            }
            lock().insert(text, embedding);
        }
        let cache = lock();
        texts.iter().map(|text| cache[text].clone()).collect()
    }
}
