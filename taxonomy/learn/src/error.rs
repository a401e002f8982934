/// An invalid setting, or a saved model that cannot be loaded and needs retraining.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("precision must be above 0 and below 1, such as 0.9, not {0}")]
    Precision(f32),
    #[error("“{entry}” in {list} is not a single word")]
    NotOneWord { list: &'static str, entry: String },
    #[error(transparent)]
    File(#[from] hamcod_frames::Error),
    #[error("the saved model needs the sentence model {0}")]
    Embedder(String),
}
