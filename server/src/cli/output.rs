//! Prints a command's result as text or as JSON.

use std::io::Write;

use anyhow::Result;

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

impl Output {
    pub fn print(self, text: &str, value: &impl serde::Serialize) -> Result<()> {
        let line = if self.json { &serde_json::to_string(value)? } else { text };
        Ok(writeln!(std::io::stdout(), "{line}")?)
    }
}
