//! One immutable state of the public and the complete model, and their file.

use std::fs::File;
use std::io::{BufReader, ErrorKind, Read, Seek, Write};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use hamcod_core::CategoryId;
use hamcod_learn::{Embedder, Model};
use hamcod_store::TrainingRun;

use super::scope::DataScope;
use crate::data_directory::replace_private_file;

/// The first header word. An older file has a single model, which may contain private terms.
const FILE_MAGIC: u64 = u64::from_le_bytes(*b"HAMCODG2");
const HEADER_WORD_COUNT: usize = 9;

pub struct Generation {
    /// The complete model.
    pub model: Arc<Model>,
    /// The same allocation as `model` while the directory has no private training data.
    pub public_model: Arc<Model>,
    /// The number of pages with private training data, as of change `run.seen`.
    pub private_example_count: u64,
    pub run: TrainingRun,
}

impl Default for Generation {
    fn default() -> Self {
        let model = Arc::<Model>::default();
        Self {
            public_model: model.clone(),
            model,
            private_example_count: 0,
            run: TrainingRun::default(),
        }
    }
}

impl Generation {
    pub fn get_model(&self, scope: DataScope) -> &Arc<Model> {
        match scope {
            DataScope::Public => &self.public_model,
            DataScope::Complete => &self.model,
        }
    }

    /// The public number counts only the trainings that changed the public model.
    pub fn get_number(&self, scope: DataScope) -> u64 {
        let TrainingRun { generation, private_generation_count, .. } = self.run;
        match scope {
            DataScope::Public => generation.saturating_sub(private_generation_count),
            DataScope::Complete => generation,
        }
    }

    pub fn get_retrained_nodes(&self, scope: DataScope) -> &[CategoryId] {
        match scope {
            DataScope::Public => &self.run.public_retrained_nodes,
            DataScope::Complete => &self.run.retrained_nodes,
        }
    }

    /// `Public` for both scopes while they share one model.
    pub fn resolve_scope(&self, scope: DataScope) -> DataScope {
        if self.is_shared() { DataScope::Public } else { scope }
    }

    pub fn is_shared(&self) -> bool {
        Arc::ptr_eq(&self.model, &self.public_model)
    }
}

/// The file is a header of little-endian words whose XOR is 0, the public model, and the complete
/// model unless it is shared. Each model has its own version and checksums.
impl Generation {
    /// After a crash the file may be older than `last_run`. A missing file gives an empty model,
    /// which has consumed none of the change log.
    pub fn read(
        path: &Path,
        store_id: u64,
        last_run: TrainingRun,
        embedder: Option<Arc<dyn Embedder>>,
    ) -> Result<Self> {
        let mut reader = match File::open(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self::default()),
            result => BufReader::new(result?),
        };
        let mut header = [[0; 8]; HEADER_WORD_COUNT];
        reader.read_exact(header.as_flattened_mut()).context("the header is truncated")?;
        let header = header.map(u64::from_le_bytes);
        let [
            magic,
            saved_store_id,
            generation,
            private_generation_count,
            trained_at,
            private_example_count,
            public_byte_count,
            complete_byte_count,
            _checksum,
        ] = header;
        ensure!(magic == FILE_MAGIC, "the file has an unsupported format version");
        ensure!(compute_checksum(&header) == 0, "the file is damaged: header checksum mismatch");
        ensure!(
            saved_store_id == store_id,
            "the file belongs to store {saved_store_id}, not {store_id}"
        );
        ensure!(
            trained_at <= last_run.trained_at_change,
            "the file is newer than the store: trained at change {trained_at}, expected at most {}",
            last_run.trained_at_change
        );
        let run = if generation == last_run.generation {
            last_run
        } else {
            TrainingRun {
                generation,
                private_generation_count,
                trained_at_change: trained_at,
                last_seen_change: trained_at,
                ..TrainingRun::default()
            }
        };
        let mut read_model = |byte_count| {
            Model::read(reader.by_ref().take(byte_count), embedder.clone()).map(Arc::new)
        };
        let public_model = read_model(public_byte_count)?;
        let model = match complete_byte_count {
            0 => public_model.clone(),
            byte_count => read_model(byte_count)?,
        };
        ensure!(
            reader.read(&mut [0])? == 0,
            "the file is damaged: trailing bytes after the models"
        );
        Ok(Self { model, public_model, private_example_count, run })
    }

    /// Replaces the file atomically.
    pub fn save(&self, path: &Path, store_id: u64) -> Result<()> {
        // The complete model contains terms of private pages.
        let result = replace_private_file(path, |writer| {
            writer.write_all([[0; 8]; HEADER_WORD_COUNT].as_flattened())?;
            let public_start = writer.stream_position()?;
            self.public_model.write(writer)?;
            let public_end = writer.stream_position()?;
            if !self.is_shared() {
                self.model.write(writer)?;
            }
            let mut header: [u64; HEADER_WORD_COUNT] = [
                FILE_MAGIC,
                store_id,
                self.run.generation,
                self.run.private_generation_count,
                self.run.trained_at_change,
                self.private_example_count,
                public_end - public_start,
                writer.stream_position()? - public_end,
                0,
            ];
            header[HEADER_WORD_COUNT - 1] = compute_checksum(&header);
            writer.rewind()?;
            writer.write_all(header.map(u64::to_le_bytes).as_flattened())
        });
        result.with_context(|| format!("cannot save the model as {}", path.display()))
    }
}

fn compute_checksum(words: &[u64]) -> u64 {
    words.iter().fold(0, |checksum, word| checksum ^ word)
}
