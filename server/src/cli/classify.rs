//! `hamcod classify`

use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::{Result, anyhow};
use hamcod_core::{Document, PageUrl};
use hamcod_directory::{Classification, ClassifyParams, DataDirectory};
use serde::Serialize;

use super::arguments::ClassifyArgs;
use super::connection::{require_existing, with_client};
use super::source_reader::SourceReader;
use crate::control::ControlClient;
use crate::control::requests::crawl::FetchPage;
use crate::control::requests::data::Classify;

#[derive(Serialize)]
struct OutputLine {
    #[serde(skip_serializing_if = "Option::is_none")]
    url: Option<PageUrl>,
    #[serde(flatten)]
    classification: Classification,
}

pub async fn classify_source(data_directory: &DataDirectory, args: ClassifyArgs) -> Result<()> {
    let ClassifyArgs { source, within, limit, precision } = args;
    let params = ClassifyParams { within, limit, precision };
    let data_directory = require_existing(data_directory)?;
    if let Some(url) = source.to_str().filter(|text| text.contains("://") && !source.exists()) {
        let request = FetchPage(url.parse()?);
        return with_client(data_directory, async |client| {
            let document = client.send_request(request).await?;
            print_classifications(client, vec![document], &params).await
        })
        .await;
    }
    let mut reader = SourceReader::start(vec![source.clone()]).map_err(|error| {
        if source.exists() || source == Path::new("-") {
            error
        } else {
            anyhow!("{error:#}; if it is an address, begin it with https://")
        }
    })?;
    // A progress bar would be interleaved with the output.
    reader.progress.bar.set_draw_target(indicatif::ProgressDrawTarget::hidden());
    with_client(data_directory, async |client| {
        while let Some(batch) = reader.next_batch().await? {
            print_classifications(client, batch.into_documents(), &params).await?;
        }
        Ok(())
    })
    .await
}

async fn print_classifications(
    client: &mut ControlClient,
    documents: Vec<Document>,
    params: &ClassifyParams,
) -> Result<()> {
    let urls: Vec<_> = documents.iter().map(|document| document.url.clone()).collect();
    let classifications =
        client.send_request(Classify { documents, params: params.clone() }).await?;
    let mut out = BufWriter::new(std::io::stdout().lock());
    for (url, classification) in urls.into_iter().zip(classifications) {
        writeln!(out, "{}", serde_json::to_string(&OutputLine { url, classification })?)?;
    }
    Ok(out.flush()?)
}
