//! The names and parents of all categories in contiguous arrays, so that a scan is cache-efficient.

use super::Tree;
use crate::{CategoryId, fold_accents};

#[derive(Debug, Default)]
pub(super) struct NameIndex {
    /// The lowercase names without accents, in id order, each followed by a newline. A deleted
    /// category's name is empty.
    names: String,
    /// The end offset of each name in `names`.
    ends: Vec<usize>,
    parents: Vec<CategoryId>,
    /// Each category's ancestor that is a child of the root.
    top_level_ids: Vec<CategoryId>,
    /// The start of every word in `names`, in the order of their keys.
    word_starts: Vec<WordStart>,
}

#[derive(Debug)]
struct WordStart {
    /// The first bytes from `offset`, from [`to_sort_key`].
    key: u32,
    offset: u32,
    category: CategoryId,
}

/// The first four bytes of `text`, padded with `padding`.
fn to_sort_key(text: &[u8], padding: u8) -> u32 {
    u32::from_be_bytes(std::array::from_fn(|index| text.get(index).copied().unwrap_or(padding)))
}

impl NameIndex {
    pub(super) fn from_tree(tree: &Tree) -> Self {
        let mut index = Self::default();
        for id in tree.ids() {
            index.add_name(id, &fold_accents(&tree.name(id).to_lowercase()));
            index.parents.push(tree.parent(id).unwrap_or(CategoryId::ROOT));
        }
        index.word_starts.sort_unstable_by_key(|start| start.key);
        let find_top_level = |id| index.ancestors(id).last().unwrap_or(id);
        index.top_level_ids = tree.ids().map(find_top_level).collect();
        index
    }

    /// In scripts without spaces a word can start at any character, so only an ASCII alphanumeric
    /// continues a word.
    fn add_name(&mut self, category: CategoryId, name: &str) {
        let mut is_in_word = false;
        for (offset, character) in name.char_indices() {
            if !std::mem::replace(&mut is_in_word, character.is_ascii_alphanumeric()) {
                let key = to_sort_key(&name.as_bytes()[offset..], 0);
                self.word_starts.push(WordStart {
                    key,
                    offset: (self.names.len() + offset) as u32,
                    category,
                });
            }
        }
        self.names += name;
        self.ends.push(self.names.len());
        self.names.push('\n');
    }

    pub(super) fn name(&self, id: CategoryId) -> &str {
        let start = id.index().checked_sub(1).map_or(0, |previous| self.ends[previous] + 1);
        &self.names[start..self.ends[id.index()]]
    }

    /// The category and its ancestors, without the root.
    pub(super) fn ancestors(&self, id: CategoryId) -> impl Iterator<Item = CategoryId> {
        let chain = std::iter::successors(Some(id), |id| self.parents.get(id.index()).copied());
        chain.take_while(|id| !id.is_root())
    }

    /// The categories whose name has a word that starts with `prefix`, once for each such word.
    pub(super) fn find_by_word_prefix<'a>(
        &'a self,
        prefix: &'a str,
    ) -> impl Iterator<Item = CategoryId> + 'a {
        let keys = to_sort_key(prefix.as_bytes(), 0)..=to_sort_key(prefix.as_bytes(), u8::MAX);
        let first = self.word_starts.partition_point(|start| start.key < *keys.start());
        (self.word_starts[first..].iter())
            .take_while(move |start| keys.contains(&start.key))
            .filter(move |start| self.names[start.offset as usize..].starts_with(prefix))
            .map(|start| start.category)
    }
}

impl Tree {
    pub(super) fn name_index(&self) -> &NameIndex {
        self.name_index.get_or_init(|| NameIndex::from_tree(self).into())
    }

    /// The child of `ancestor` whose subtree contains `id`.
    pub fn find_child_containing(
        &self,
        ancestor: CategoryId,
        id: CategoryId,
    ) -> Option<CategoryId> {
        let name_index = self.name_index();
        if ancestor.is_root() {
            return name_index.top_level_ids.get(id.index()).copied().filter(|id| !id.is_root());
        }
        name_index
            .ancestors(id)
            .find(|candidate| name_index.parents.get(candidate.index()) == Some(&ancestor))
    }
}
