//! The stack of open categories while a nested file is parsed.

use hamcod_core::CategoryPath;

use crate::ParseError;

/// Levels without a category count too, so this is well above the maximum category depth.
pub(crate) const MAX_NESTING: usize = 256;

/// Each open level with its category, or with the error that applies to all of its contents.
#[derive(Default)]
pub(crate) struct CategoryStack(Vec<(usize, Result<CategoryPath, ParseError>)>);

impl CategoryStack {
    pub fn get_path(&self) -> Result<CategoryPath, ParseError> {
        self.0.last().map_or_else(|| Ok(CategoryPath::default()), |(_, path)| path.clone())
    }

    fn depth(&self) -> usize {
        self.0.len()
    }

    /// An empty `name` gives the current category.
    pub fn get_child_path(&self, name: &str) -> Result<CategoryPath, ParseError> {
        Ok(self.get_path()?.join(&CategoryPath::new([name])?)?)
    }

    pub fn push(
        &mut self,
        level: usize,
        path: Result<CategoryPath, ParseError>,
    ) -> Result<(), ParseError> {
        self.0.push((level, path));
        if self.depth() > MAX_NESTING { Err(ParseError::TooDeep(MAX_NESTING)) } else { Ok(()) }
    }

    /// Pops `level` and all deeper levels.
    pub fn pop_to_level(&mut self, level: usize) {
        self.0.truncate(self.0.partition_point(|(open_level, _)| *open_level < level));
    }

    pub fn pop(&mut self) {
        self.0.pop();
    }
}
