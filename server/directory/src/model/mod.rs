//! The trained models as this crate uses them. Training itself is in `hamcod-services`.

mod generation;
mod scope;

pub use self::generation::Generation;
pub use self::scope::{DataScope, has_private_category, has_private_example};
