//! The joint vectors of a set of pages, indexed for similarity queries.

use foldhash::HashMap;

use super::joint_vector::{JointVector, JointVectorizer, dequantize, quantize};
use super::page::Page;

pub struct VectorIndex {
    vectors: Vec<JointVector>,
    /// Inverted index from a stem's column to page indices and values.
    postings: Vec<Vec<(usize, f32)>>,
}

impl VectorIndex {
    pub fn new(pages: &[&Page], vectorizer: &JointVectorizer) -> Self {
        let vectors: Vec<_> = pages.iter().map(|page| vectorizer.vectorize(page)).collect();
        let mut postings = vec![Vec::new(); vectorizer.column_count()];
        for (page, vector) in vectors.iter().enumerate() {
            vector.words.iter().for_each(|&(stem, value)| postings[stem].push((page, value)));
        }
        Self { vectors, postings }
    }

    pub fn vectors(&self) -> &[JointVector] {
        &self.vectors
    }

    /// Returns the indices and similarities of the `count` pages most similar to `query`.
    pub fn find_nearest(&self, query: &JointVector, count: usize) -> Vec<(usize, f32)> {
        let similarities = self.compute_similarities(query).into_iter().enumerate();
        let mut nearest: Vec<_> =
            similarities.filter(|&(_, similarity)| similarity > 0.0).collect();
        if nearest.len() > count {
            nearest.select_nth_unstable_by(count, |a, b| b.1.total_cmp(&a.1));
        }
        nearest.iter().take(count).copied().collect()
    }

    /// Returns, for each page, the sum of its similarities to the `members` other than itself.
    pub fn sum_similarities(&self, members: &[usize]) -> Vec<f32> {
        let mut sums = self.compute_similarities(&self.sum_vectors(members));
        members.iter().for_each(|&page| sums[page] -= self.vectors[page].squared_norm());
        sums
    }

    /// Returns the sum of the similarities of all ordered pairs of distinct `members`.
    pub fn sum_pair_similarities(&self, members: &[usize]) -> f32 {
        let diagonal: f32 = members.iter().map(|&page| self.vectors[page].squared_norm()).sum();
        self.sum_vectors(members).squared_norm() - diagonal
    }

    fn compute_similarities(&self, query: &JointVector) -> Vec<f32> {
        let embedding_similarity = |page: &JointVector| match (&query.embedding, &page.embedding) {
            (Some((own, own_scale)), Some((other, scale))) => own.dot(&other.0) * own_scale * scale,
            _ => 0.0,
        };
        let mut similarities: Vec<_> = self.vectors.iter().map(embedding_similarity).collect();
        for &(stem, own) in &query.words {
            self.postings[stem].iter().for_each(|&(page, value)| similarities[page] += own * value);
        }
        similarities
    }

    fn sum_vectors(&self, members: &[usize]) -> JointVector {
        let mut words = HashMap::<usize, f32>::default();
        let mut embedding_sum = Vec::new();
        for vector in members.iter().map(|&page| &self.vectors[page]) {
            vector.words.iter().for_each(|&(stem, value)| *words.entry(stem).or_default() += value);
            if let Some((embedding, scale)) = &vector.embedding {
                embedding_sum.resize(embedding.0.len(), 0.0);
                let values = dequantize(embedding, *scale);
                embedding_sum.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
            }
        }
        let mut words: Vec<_> = words.into_iter().collect();
        // The map's order is random, and floating-point sums depend on the order.
        words.sort_unstable_by_key(|&(stem, _)| stem);
        let embedding = (!embedding_sum.is_empty()).then(|| quantize(&embedding_sum));
        JointVector { words, embedding }
    }
}
