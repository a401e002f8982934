//! Which embedding model the settings and the admin ask for.

use hamcod_directory::settings::Settings;
use hamcod_directory::{Directory, Result};
use hamcod_store::{Transaction, records};
use serde::{Deserialize, Serialize};

use super::profile::DirectoryProfile;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum ModelChoice {
    #[default]
    Off,
    /// The `embedding_model` setting or, without it, the model for the directory's size and
    /// language.
    Default,
    Named(String),
}

/// The admin's choice, and the input of the last automatic selection.
#[derive(Serialize, Deserialize)]
pub(super) struct EmbeddingConfig {
    /// `None` turns embeddings off, unless `uses_default` is set.
    model: Option<String>,
    #[serde(default)]
    uses_default: bool,
    #[serde(default)]
    pub profile: Option<DirectoryProfile>,
}

records! {
    EmbeddingConfig: "switch" by () = |_| ();
}

impl EmbeddingConfig {
    pub async fn load(directory: &Directory) -> Result<Self> {
        let stored = directory.store().get::<Self>(&()).await?;
        Ok(stored.unwrap_or(Self { model: None, uses_default: true, profile: None }))
    }

    pub async fn update(directory: &Directory, edit: impl FnOnce(&mut Self)) -> Result<()> {
        let prepare = async {
            let mut config = Self::load(directory).await?;
            edit(&mut config);
            let mut transaction = Transaction::default();
            transaction.put(&config);
            Ok((transaction, ()))
        };
        directory.writer.run_write_transaction(prepare).await
    }

    /// The `embeddings` setting overrides the admin's choice.
    pub fn get_choice(&self, settings: &Settings) -> ModelChoice {
        match (settings.embeddings, &self.model) {
            (Some(true), _) => ModelChoice::Default,
            (None, Some(model)) => ModelChoice::Named(model.clone()),
            (None, None) if self.uses_default => ModelChoice::Default,
            (Some(false), _) | (None, None) => ModelChoice::Off,
        }
    }

    pub fn set_choice(&mut self, choice: ModelChoice) {
        self.uses_default = choice == ModelChoice::Default;
        self.model = if let ModelChoice::Named(model) = choice { Some(model) } else { None };
    }
}
