//! Model serialization: one frame for the shared data, and one per node.

use std::io::{self, Read, Write};
use std::sync::Arc;

use hamcod_frames::{Format, Reader, Writer};

use super::Model;
use crate::{Embedder, Error};

/// Increment the version on any change to the layout or to term extraction.
const FORMAT: Format = Format { magic: *b"HAMCODML", version: 10 };

impl Model {
    pub fn write(&self, output: &mut impl Write) -> io::Result<()> {
        let mut frames = Writer::new(output, FORMAT)?;
        let embedder = self.embedder.as_ref().map(|embedder| embedder.name());
        frames.write_frame(&(embedder, self.classifiers.iter().count(), self))?;
        self.classifiers.iter().try_for_each(|node| frames.write_frame(&node))
    }

    /// A model trained with an embedder requires an `embedder` of the same name. Other models
    /// ignore it.
    pub fn read(input: impl Read, embedder: Option<Arc<dyn Embedder>>) -> Result<Self, Error> {
        let mut frames = Reader::open(input, FORMAT)?;
        let (required_name, node_count, mut model): (Option<String>, usize, Self) =
            frames.read_frame()?;
        for _ in 0..node_count {
            let (category, node) = frames.read_frame()?;
            model.classifiers.insert(category, node);
        }
        frames.finish()?;
        let match_embedder =
            |name| embedder.filter(|given| given.name() == name).ok_or(Error::Embedder(name));
        Ok(Self { embedder: required_name.map(match_embedder).transpose()?, ..model })
    }
}
