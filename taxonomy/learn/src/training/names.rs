//! Each category's path and description, used as one more training example.

use std::collections::BTreeMap;

use hamcod_core::{CategoryId, Document, Tree};
use rayon::prelude::*;

use super::vector::{DocumentVector, Vectorizer};
use crate::embedding::Embeddings;
use crate::features::{Lexicon, Vocabulary};
use crate::model::compute_name_digests;
use crate::{Embedder, embedding_text};

#[derive(Clone, Default)]
pub struct CategoryNames(pub BTreeMap<CategoryId, DocumentVector>);

impl CategoryNames {
    /// Omits names with out-of-vocabulary terms: those are new, and `sync_with_tree` adds them.
    pub fn from_known_terms(
        tree: &Tree,
        lexicon: &Lexicon,
        vocabulary: &Vocabulary,
        embedder: Option<&dyn Embedder>,
    ) -> Self {
        let ids: Vec<_> = tree.categories().map(|category| category.id).collect();
        let digests = compute_name_digests(tree);
        let vectors = ids.into_par_iter().map_init(
            || Vectorizer::new(lexicon),
            |vectorizer, id| {
                let vector =
                    vectorizer.vectorize_if_known(&build_name_document(tree, id), vocabulary)?;
                Some((id, DocumentVector { digest: digests[id.index()], ..vector }))
            },
        );
        let mut names = Self(vectors.flatten().collect::<Vec<_>>().into_iter().collect());
        names.embed(tree, embedder);
        names
    }

    /// Vectorizes the categories that are new or have a changed name, description or parent.
    pub fn sync_with_tree(
        &mut self,
        tree: &Tree,
        vectorizer: &mut Vectorizer,
        vocabulary: &mut Vocabulary,
    ) {
        self.0.retain(|&id, _| tree.get(id).is_some());
        let digests = compute_name_digests(tree);
        for id in tree.categories().map(|category| category.id) {
            let digest = digests[id.index()];
            if self.0.get(&id).is_none_or(|known| known.digest != digest) {
                let name = build_name_document(tree, id);
                vectorizer.extend_vocabulary(&name, vocabulary);
                self.0.insert(
                    id,
                    DocumentVector { digest, ..vectorizer.vectorize(&name, vocabulary) },
                );
            }
        }
    }

    /// Computes the missing embeddings.
    pub fn embed(&mut self, tree: &Tree, embedder: Option<&dyn Embedder>) {
        let mut unembedded: Vec<_> =
            self.0.iter_mut().filter(|(_, name)| name.embedding.is_none()).collect();
        let embeddings =
            Embeddings::compute(embedder, &unembedded, |(id, _)| build_name_text(tree, **id));
        for (index, (_, name)) in unembedded.iter_mut().enumerate() {
            name.embedding = embeddings.get(index).cloned();
        }
    }
}

pub fn build_name_document(tree: &Tree, id: CategoryId) -> Document {
    let mut description = get_description(tree, id);
    for category in tree.ancestors(id) {
        description.push(' ');
        description.push_str(tree.name(category));
    }
    Document { description, ..Document::default() }
}

/// Returns the category texts that training passes to the embedder.
pub fn list_category_texts(tree: &Tree) -> Vec<String> {
    tree.categories().map(|category| build_name_text(tree, category.id)).collect()
}

/// Phrases the path like a description, which brings its embedding closer to those of pages.
fn build_name_text(tree: &Tree, id: CategoryId) -> String {
    let ancestor_names: Vec<_> =
        tree.ancestors(id).filter(|id| !id.is_root()).map(|id| tree.name(id)).collect();
    let title = format!("Information about {}", ancestor_names.join(" in ").replace('_', " "));
    embedding_text(&Document {
        title,
        description: get_description(tree, id),
        ..Document::default()
    })
}

fn get_description(tree: &Tree, id: CategoryId) -> String {
    tree.get(id).map(|category| category.description.clone()).unwrap_or_default()
}
