//! User-configurable settings. The trainer selects all data-dependent parameters.

use serde::{Deserialize, Serialize};

use crate::{Error, text};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// Target precision of classified pages, unless a branch overrides it.
    pub precision: f32,
    /// Words to ignore in every language, besides each language's own.
    pub stop_words: Vec<String>,
    /// Words left unstemmed.
    pub stem_exceptions: Vec<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { precision: 0.9, stop_words: Vec::new(), stem_exceptions: Vec::new() }
    }
}

impl Settings {
    pub fn validate(&self) -> Result<(), Error> {
        if !(self.precision > 0.0 && self.precision < 1.0) {
            return Err(Error::Precision(self.precision));
        }
        let lists = [("stop_words", &self.stop_words), ("stem_exceptions", &self.stem_exceptions)];
        for (list, entries) in lists {
            for entry in entries {
                let mut count = 0;
                text::tokenize(entry, |_, _| count += 1);
                if count != 1 {
                    return Err(Error::NotOneWord { list, entry: entry.clone() });
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn validation_error_names_invalid_value() {
        let get_error = |settings: Settings| settings.validate().expect_err("invalid").to_string();
        assert_eq!(Settings::default().validate(), Ok(()));
        assert!(get_error(Settings { precision: 90.0, ..Settings::default() }).ends_with("not 90"));
        assert!(get_error(Settings { precision: f32::NAN, ..Settings::default() }).contains("NaN"));
        assert_eq!(
            get_error(Settings { stop_words: vec!["home page".into()], ..Settings::default() }),
            "“home page” in stop_words is not a single word"
        );
    }
}
