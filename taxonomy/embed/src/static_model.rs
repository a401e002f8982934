//! Static embeddings in model2vec's format: a text's vector is the mean of its tokens' vectors.

use std::path::Path;
use std::sync::OnceLock;

use crate::Error;
use crate::tensors::{TensorFile, TensorLocation};

const EMBEDDINGS_TENSOR: &str = "embeddings";
const MAPPING_TENSOR: &str = "mapping";
const WEIGHTS_TENSOR: &str = "weights";
const MAX_CACHE_BYTES: usize = 64 << 20;

pub struct StaticModel {
    pub checksum: u32,
    pub dimension_count: usize,
    pub vocabulary_size: usize,
    tensors: TensorFile,
    /// Read from disk on demand: it is up to 500 MB, and a text needs only a few rows.
    embeddings: TensorLocation,
    /// A direct-mapped cache without eviction, as frequent tokens tend to occur first.
    cached_rows: Vec<OnceLock<CachedRow>>,
    /// Each token's row, if tokens share rows.
    mapping: Option<Vec<usize>>,
    /// Each token's weight, unless the rows are already weighted.
    weights: Option<Vec<f32>>,
}

struct CachedRow {
    index: usize,
    values: Box<[f32]>,
}

impl StaticModel {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let tensors = TensorFile::open(path)?;
        let Some(&[row_count, dimension_count @ (1..)]) = tensors.get_shape(EMBEDDINGS_TENSOR)
        else {
            let reason = format!("tensor {EMBEDDINGS_TENSOR} is missing or is not a matrix");
            return Err(Error::corrupt(path, reason));
        };
        let mapping = tensors.get_shape(MAPPING_TENSOR).map(|shape| {
            tensors.load_indices(MAPPING_TENSOR, shape.first().copied().unwrap_or(0), row_count)
        });
        let mapping = mapping.transpose()?;
        let vocabulary_size = mapping.as_ref().map_or(row_count, Vec::len);
        let weights = tensors
            .get_shape(WEIGHTS_TENSOR)
            .map(|_| tensors.load_tensor(WEIGHTS_TENSOR, &[vocabulary_size]));
        let slot_count =
            (MAX_CACHE_BYTES / size_of::<f32>() / dimension_count).min(row_count).max(1);
        Ok(Self {
            cached_rows: (0..slot_count).map(|_| OnceLock::new()).collect(),
            dimension_count,
            vocabulary_size,
            mapping,
            weights: weights.transpose()?,
            // An 8-bit table has a single scale, which normalization cancels.
            embeddings: tensors
                .find_unscaled_tensor(EMBEDDINGS_TENSOR, &[row_count, dimension_count])?,
            checksum: tensors.compute_checksum()?,
            tensors,
        })
    }

    /// Returns the weighted sum of the tokens' vectors. Each token is below `vocabulary_size`.
    pub fn sum_embeddings(&self, tokens: &[u32]) -> Result<Vec<f32>, Error> {
        let mut sum = vec![0.0; self.dimension_count];
        let mut buffer = vec![0.0; self.dimension_count];
        for token in tokens.iter().map(|&token| token as usize) {
            let row_index = self.mapping.as_ref().map_or(token, |mapping| mapping[token]);
            let weight = self.weights.as_ref().map_or(1.0, |weights| weights[token]);
            let row = self.load_row(row_index, &mut buffer)?;
            sum.iter_mut().zip(row).for_each(|(sum, value)| *sum += weight * value);
        }
        Ok(sum)
    }

    /// Returns the cached row, or else reads it into `buffer`.
    fn load_row<'a>(&'a self, index: usize, buffer: &'a mut [f32]) -> Result<&'a [f32], Error> {
        let slot = &self.cached_rows[index % self.cached_rows.len()];
        if let Some(row) = slot.get().filter(|row| row.index == index) {
            return Ok(&row.values);
        }
        self.tensors.read_values(self.embeddings, index * self.dimension_count, buffer)?;
        slot.get_or_init(|| CachedRow { index, values: (*buffer).into() });
        Ok(buffer)
    }
}
