//! A personal note on a page. Only moderators of the whole tree can read it.

use crate::{DocumentError, PageState};

pub const MAX_NOTE_BYTES: usize = 256 << 10;

/// Trims `note`, and converts its line endings to LF.
pub fn validate_note(note: &str) -> Result<String, DocumentError> {
    if note.len() > MAX_NOTE_BYTES {
        return Err(DocumentError::TooLong { field: "note", limit: MAX_NOTE_BYTES });
    }
    Ok(note.trim().replace("\r\n", "\n"))
}

impl PageState {
    /// Appends `note` as a paragraph, unless the page's note contains it or has no room for it.
    pub fn merge_note(&mut self, note: &str) {
        let has_room = self.note.len() + note.len() + 2 <= MAX_NOTE_BYTES;
        if self.note.is_empty() {
            note.clone_into(&mut self.note);
        } else if has_room && !self.note.contains(note) {
            self.note.extend(["\n\n", note]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merging_appends_each_distinct_note_once() {
        let mut state = PageState::default();
        for note in ["", "Sow in autumn", "Ask Ada", "Sow in autumn", ""] {
            state.merge_note(note);
        }
        assert_eq!(state.note, "Sow in autumn\n\nAsk Ada");
    }
}
