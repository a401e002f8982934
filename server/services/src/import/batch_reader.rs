//! Reads sources in batches, on a dedicated thread.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use hamcod_core::{Document, Entry, IgnoredField};
use hamcod_formats::{Progress, Reader};
use tokio::sync::mpsc;

use super::options::ImportOptions;

const MAX_BATCH_ROWS: usize = 2000;
const MAX_BATCH_BYTES: usize = 8 << 20;

pub struct Batch {
    pub entries: Vec<Entry>,
    /// The location and the error of each invalid row.
    pub skipped: Vec<String>,
    /// The detected format of its source.
    pub format: &'static str,
    pub progress: Progress,
    /// Of its source, so far.
    pub ignored_fields: Vec<IgnoredField>,
}

pub struct BatchReader(mpsc::Receiver<Result<Batch>>);

impl Batch {
    /// The documents of its page rows, without their categories.
    pub fn into_documents(self) -> Vec<Document> {
        let document =
            |entry| if let Entry::Page(page) = entry { Some(page.document) } else { None };
        self.entries.into_iter().filter_map(document).collect()
    }
}

impl BatchReader {
    /// Fails at once, before anything is read, if any source is missing or of the wrong kind.
    pub fn start(sources: Vec<PathBuf>, options: ImportOptions) -> Result<Self> {
        // A pipe can be opened only once, and a long list of files cannot all stay open.
        let fields = options.fields.clone();
        let open_source = move |path: &Path| Reader::open_with_assignments(path, &fields);
        let check = |source: PathBuf| {
            open_source(&source).map(|reader| (!source.is_file()).then_some(reader).ok_or(source))
        };
        let sources = sources.into_iter().map(check).collect::<Result<Vec<_>, _>>()?;
        Ok(Self::spawn_reader(move |sender| {
            for source in sources {
                read_batches(source.or_else(|path| open_source(&path))?, &options, sender)?;
            }
            Ok(())
        }))
    }

    /// A panic in `read_sources` becomes an error, because a closed channel means the end of input.
    fn spawn_reader(
        read_sources: impl FnOnce(&mpsc::Sender<Result<Batch>>) -> Result<()> + Send + 'static,
    ) -> Self {
        let (sender, batches) = mpsc::channel(1);
        std::thread::spawn(move || {
            let result = catch_unwind(AssertUnwindSafe(|| read_sources(&sender)))
                .unwrap_or_else(|_| Err(anyhow!("internal error: the file's parser panicked")));
            if let Err(error) = result {
                let _ = sender.blocking_send(Err(error));
            }
        });
        Self(batches)
    }

    /// A truncated source yields its valid rows first, and then the error.
    pub async fn next_batch(&mut self) -> Result<Option<Batch>> {
        self.0.recv().await.transpose()
    }
}

fn read_batches(
    mut reader: Reader,
    options: &ImportOptions,
    sender: &mpsc::Sender<Result<Batch>>,
) -> Result<()> {
    let mut has_valid_row = false;
    let mut first_error = None;
    loop {
        let mut entries = Vec::new();
        let mut skipped = Vec::new();
        let mut bytes = 0;
        let mut end = None;
        while end.is_none()
            && entries.len() + skipped.len() < MAX_BATCH_ROWS
            && bytes < MAX_BATCH_BYTES
        {
            match reader.next().transpose() {
                Ok(Some(row)) => {
                    has_valid_row |= row.entry.is_ok();
                    let apply_options = |entry| {
                        options
                            .apply_to(entry)
                            .map_err(|error| format!("beneath the category given, {error}"))
                    };
                    match row.entry.map_err(|error| error.to_string()).and_then(apply_options) {
                        Ok(entry) => {
                            if let Some(Entry::Page(page)) = &entry {
                                bytes += page.count_text_bytes();
                            }
                            entries.extend(entry);
                        }
                        Err(error) => skipped.push(format!("{}: {error}", row.location)),
                    }
                }
                result => end = Some(result.map(drop)),
            }
        }
        first_error = first_error.or_else(|| skipped.first().cloned());
        let ignored_fields = reader.list_ignored_fields();
        let batch = Batch {
            entries,
            skipped,
            format: reader.format(),
            progress: reader.progress(),
            ignored_fields,
        };
        let has_receiver = sender.blocking_send(Ok(batch)).is_ok();
        match end {
            Some(Ok(())) if !has_valid_row => match first_error {
                Some(error) => bail!("no row of the file can be read; the first is {error}"),
                None => bail!("the file has no links or categories"),
            },
            Some(result) => return Ok(result?),
            None if !has_receiver => return Ok(()),
            None => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_parser_panic_is_an_error() {
        let mut reader = BatchReader::spawn_reader(|_| panic!("injected panic"));
        assert!(
            reader.next_batch().await.is_err_and(|error| error.to_string().contains("panicked"))
        );
    }
}
