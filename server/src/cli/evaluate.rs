//! `hamcod evaluate` and `hamcod lab`, which need no data directory.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use hamcod_core::{Document, EmbeddingStatus, Entry, EntryPlacement};
use hamcod_directory::DataDirectory;
use hamcod_learn::{Embedder, Evaluation, LabelledDocument, Settings};
use hamcod_services::embeddings::{EmbeddingCache, HubPolicy, fetch_model, select_model_for};
use hamcod_services::import::Reader;
use indicatif::ProgressBar;
use serde::Serialize;

use super::arguments::EvaluateArgs;
use super::output::Output;

#[derive(Default)]
struct Collection {
    labelled: Vec<LabelledDocument>,
    outside: Vec<Document>,
    unlabelled: Vec<Document>,
}

#[derive(Serialize)]
struct EvaluationOutput {
    #[serde(flatten)]
    scores: Evaluation,
    embedding_model: Option<String>,
}

pub async fn evaluate_model(
    data_directory: &DataDirectory,
    args: EvaluateArgs,
    output: Output,
) -> Result<()> {
    let mut train = read_labelled(&args.train)?;
    let test = read_labelled(&args.test)?;
    if let Some(Collection { labelled, outside, unlabelled }) =
        args.outside.as_deref().map(read_collection).transpose()?
    {
        train.outside.extend(
            labelled.into_iter().map(|page| page.document).chain(outside).chain(unlabelled),
        );
    }
    let (embedding_model, embedder) =
        load_embedder(data_directory, &args, &train.labelled).await?.unzip();
    let report = args.report.map(|file| (file, train.labelled.clone(), test.labelled.clone()));
    let settings = Settings::default();
    let scores = hamcod_learn::evaluate_with_embedder(
        train.labelled,
        train.outside,
        test.labelled,
        &settings,
        embedder,
    );
    if let Some((file, train, test)) = report {
        let html = hamcod_lab::build_report(&train, &test).to_html();
        std::fs::write(&file, html).with_context(|| format!("cannot write {}", file.display()))?;
    }
    let text = format!(
        "Trained on {} pages in {:.2} s, and classified {} in {:.3} s, with {}.\n\n\
         The likeliest category\n  exact            {:5.1}%\n  top level        {:5.1}%\n  hierarchical F1  {:5.1}%\n\n\
         What would be filed\n  filed            {:5.1}%\n  precision        {:5.1}%\n  useful depth     {:5.1}%",
        scores.train_pages,
        scores.train_s,
        scores.test_pages,
        scores.predict_s,
        embedding_model.as_deref().unwrap_or("words alone"),
        scores.exact,
        scores.top_level,
        scores.hierarchical_f1,
        scores.filed,
        scores.precision,
        scores.useful_depth,
    );
    output.print(&text, &EvaluationOutput { scores, embedding_model })
}

/// The embedding model that `args` and the settings ask for, with its name.
async fn load_embedder(
    data_directory: &DataDirectory,
    args: &EvaluateArgs,
    train: &[LabelledDocument],
) -> Result<Option<(String, Arc<dyn Embedder>)>> {
    if args.no_embeddings || args.report.is_some() {
        return Ok(None);
    }
    let settings = hamcod_directory::settings::Settings::load(data_directory)?;
    let (default_model, policy) = if args.embeddings {
        (hamcod_embed::ENGLISH_MODEL, HubPolicy::Wait)
    } else if settings.embeddings == Some(false) {
        return Ok(None);
    } else {
        (select_model_for(train.iter().map(|row| &row.document)), HubPolicy::FailFast)
    };
    let model = settings.embedding_model.as_deref().unwrap_or(default_model);
    match open_embedder(model, &settings.embedding_cache(data_directory), policy).await {
        Ok(embedder) => Ok(Some((model.to_owned(), embedder))),
        Err(error) if args.embeddings => Err(error),
        Err(error) => {
            eprintln!(
                "embedding model {model} is unavailable, so this uses words alone: {error:#}"
            );
            Ok(None)
        }
    }
}

/// Its cache starts empty, so that the reported times include computing the embeddings.
async fn open_embedder(
    model: &str,
    cache_directory: &Path,
    policy: HubPolicy,
) -> Result<Arc<dyn Embedder>> {
    let bar = ProgressBar::new_spinner();
    let report_progress = |status: EmbeddingStatus| bar.set_message(status.describe());
    let model_directory = fetch_model(model, cache_directory, policy, report_progress).await?;
    Ok(Arc::new(EmbeddingCache::open(&model_directory, usize::MAX)?))
}

pub fn run_lab_command(command: hamcod_lab::LabCommand, output: Output) -> Result<()> {
    let result = hamcod_lab::run_command(command, &|source| Ok(read_labelled(source)?.labelled))?;
    output.print(result.text.trim_end(), &result.json)
}

fn read_labelled(source: &Path) -> Result<Collection> {
    let collection = read_collection(source)?;
    let name = source.display();
    ensure!(
        !collection.labelled.is_empty(),
        "{name}: no page has a category, so there is nothing to learn from or score against"
    );
    if !collection.unlabelled.is_empty() {
        eprintln!(
            "{name}: left out {} that no person has filed",
            hamcod_core::format_count(collection.unlabelled.len() as u64, "page", "pages")
        );
    }
    Ok(collection)
}

fn read_collection(source: &Path) -> Result<Collection> {
    let mut collection = Collection::default();
    for row in Reader::open(source)? {
        let row = row?;
        match row.entry {
            Ok(Entry::Page(page)) => match page.labelled_category().cloned() {
                Some(category) => {
                    collection.labelled.push(LabelledDocument { document: page.document, category })
                }
                None if matches!(page.placement, EntryPlacement::OffTopic(_)) => {
                    collection.outside.push(page.document)
                }
                None => collection.unlabelled.push(page.document),
            },
            Ok(Entry::Category { .. } | Entry::Removed(_)) => {}
            Err(error) => eprintln!("skipped {}: {error}", row.location),
        }
    }
    Ok(collection)
}
