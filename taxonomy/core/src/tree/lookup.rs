//! Category search by word prefixes, for autocompletion.

use std::cmp::Reverse;

use crate::{Audience, CategoryId, Tree, fold_accents};

/// Each query word takes one bit of a `u16` mask.
const MAX_WORDS: usize = 16;

impl Tree {
    /// Up to `limit` categories whose path matches every word of `query` as a word prefix, and
    /// whose own name matches at least one. Exact name matches come first, then the largest
    /// categories.
    pub fn search_categories(
        &self,
        query: &str,
        audience: Audience,
        limit: usize,
    ) -> Vec<CategoryId> {
        let query = fold_accents(&query.to_lowercase()).into_owned();
        let is_separator = |c: char| c.is_whitespace() || matches!(c, '/' | '\\' | '›' | '>');
        let words: Vec<&str> =
            query.split(is_separator).filter(|word| !word.is_empty()).take(MAX_WORDS).collect();
        let full_mask = (0..words.len()).fold(0u16, |mask, index| mask | 1 << index);

        let name_index = self.name_index();
        let mut matches = Vec::new();
        let mut word_masks = vec![0u16; self.next_id().index()];
        for (index, word) in words.iter().enumerate() {
            for id in name_index.find_by_word_prefix(word) {
                matches.extend((word_masks[id.index()] == 0).then_some(id));
                word_masks[id.index()] |= 1 << index;
            }
        }
        matches.retain(|&id| {
            name_index.ancestors(id).fold(0, |mask, ancestor| mask | word_masks[ancestor.index()])
                == full_mask
        });
        let get_rank = |id| {
            let is_exact = query.trim_end().ends_with(name_index.name(id));
            (!is_exact, Reverse(self.count_listings(id, audience)))
        };
        matches.sort_by_cached_key(|&id| get_rank(id));
        // Ties go by path, because private listings affect the order in which ids are assigned.
        let ordered = matches.chunk_by(|&a, &b| get_rank(a) == get_rank(b)).flat_map(|tied| {
            let mut tied = tied.to_vec();
            tied.sort_by_cached_key(|&id| self.path(id));
            tied
        });
        ordered.filter(|&id| self.is_visible(id, audience)).take(limit).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_may_match_anywhere_along_the_path() {
        let mut tree = Tree::default();
        for path in
            ["Arts/Books", "Science/Text Books", "Science/Notebooks", "Science/Book", "日本料理"]
        {
            tree.get_or_create_path(&path.parse().unwrap());
        }
        let lookup = |query| -> Vec<String> {
            let found = tree.search_categories(query, Audience::Visitors, 10);
            found.into_iter().map(|id| tree.path(id).to_string()).collect()
        };
        assert_eq!(lookup("sci book"), ["Science/Book", "Science/Text Books"]);
        assert_eq!(lookup("ARTS/"), ["Arts"]);
        assert_eq!(lookup("n"), ["Science/Notebooks"]);
        assert_eq!(lookup("notebooks"), ["Science/Notebooks"]);
        assert_eq!(lookup("notes"), [""; 0]);
        assert_eq!(lookup("料理"), ["日本料理"]);
        assert_eq!(lookup("  "), [""; 0]);
    }
}
