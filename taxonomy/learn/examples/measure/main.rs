//! Benchmarks the learner on a training file and a test file in JSON Lines.

mod active_learning;
mod branch_move;
mod category_fit;
mod comparison;
mod corrections;
mod dataset;
mod embedder;
mod few_shot;
mod learner;
mod new_categories;
mod off_topic;
mod open_set;
mod ranking;
mod review;
mod scale;
mod similar;
mod spam;
mod split;
mod tree_extension;
mod tree_proposal;

use std::sync::Arc;

use anyhow::{Result, bail};
use hamcod_core::{CategoryId, Document, TrainingLabel, truncate_text};
use hamcod_learn::{Example, LabelledDocument, Settings, evaluate};
use serde_json::{Value, json};

use crate::embedder::CachingEmbedder;
use crate::learner::Learner;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const USAGE: &str =
    "usage: measure accuracy|corrections|long-pages|move|open-set|review|split|fit|keys TRAIN TEST
       measure teach TRAIN TEST STRATEGY
       measure few TRAIN TEST EXAMPLES
       measure newcomers TRAIN TEST OWN_EXAMPLES OTHERS_EXAMPLES
       measure tree TRAIN TEST PAGES FIRST_HEAP HEAPS
       measure extend TRAIN TEST SEED
       measure similar TRAIN TEST --embeddings
       measure outside TRAIN TEST TOP_CATEGORY
       measure train|serve TRAIN TEST MODEL
       measure spam TRAIN TEST [LISTINGS]
       measure picks PILE...
       measure compare TRAIN TEST [PEERS]
--embeddings adds sentence vectors to accuracy, corrections, extend, few, newcomers, open-set, outside, split, teach and tree.";

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (flags, arguments): (Vec<_>, Vec<_>) =
        arguments.iter().map(String::as_str).partition(|&argument| argument == "--embeddings");
    let learner = Learner {
        embedder: if flags.is_empty() { None } else { Some(Arc::new(CachingEmbedder::open()?)) },
    };
    let results = match arguments[..] {
        ["picks", ref paths @ ..] => ranking::measure_ranking(paths)?,
        ["train", train, test, model] => scale::measure_training(train, test, model)?,
        ["serve", train, test, model] => scale::measure_serving(train, test, model)?,
        ["compare", train, test, ref peers @ ..] if peers.len() < 2 => {
            let peers = peers.first().map(|path| comparison::read_peers(path)).transpose()?;
            let evaluation =
                learner.evaluate(dataset::read_labelled(train)?, dataset::read_labelled(test)?);
            comparison::print_comparison(&evaluation, &peers.unwrap_or_default());
            return Ok(());
        }
        [subcommand, train, test, ref arguments @ ..] => run_measurement(
            &learner,
            subcommand,
            dataset::read_labelled(train)?,
            dataset::read_labelled(test)?,
            arguments,
        )?,
        _ => bail!(USAGE),
    };
    println!("{results}");
    Ok(())
}

fn run_measurement(
    learner: &Learner,
    subcommand: &str,
    train: Vec<LabelledDocument>,
    test: Vec<LabelledDocument>,
    arguments: &[&str],
) -> Result<Value> {
    Ok(match (subcommand, arguments) {
        ("accuracy", []) => json!(learner.evaluate(train, test)),
        ("few", [examples_per_category]) => {
            few_shot::measure_few_shot(learner, train, test, examples_per_category.parse()?)
        }
        ("newcomers", [new_count, established_count]) => new_categories::measure_new_categories(
            learner,
            train,
            test,
            new_count.parse()?,
            established_count.parse()?,
        ),
        ("corrections", []) => corrections::measure_corrections(learner, train, test)?,
        ("long-pages", []) => measure_long_pages(train, test),
        ("move", []) => branch_move::measure_branch_move(train)?,
        ("open-set", []) => open_set::measure_open_set(learner, train),
        ("review", []) => review::measure_review(train),
        ("split", []) => split::measure_splits(learner, train),
        ("tree", [page_count, first_sample, sample_count]) => {
            tree_proposal::measure_tree_proposals(
                learner,
                train,
                page_count.parse()?,
                first_sample.parse()?,
                sample_count.parse()?,
            )
        }
        ("extend", [seed]) => {
            tree_extension::measure_tree_extensions(learner, train, seed.parse()?)
        }
        ("similar", []) if let Some(embedder) = &learner.embedder => {
            similar::measure_similarity(train, test, &**embedder)
        }
        ("spam", [] | [_]) => {
            let listings =
                arguments.first().map(|path| dataset::read_labelled(path)).transpose()?;
            spam::measure_spam_classifier(train, test, listings.unwrap_or_default())?
        }
        ("keys", []) => ranking::measure_latency(train),
        ("fit", []) => category_fit::measure_fit(train, test),
        ("teach", [strategy]) => {
            active_learning::measure_active_learning(learner, train, test, strategy)?
        }
        ("outside", [top_category]) => {
            off_topic::measure_off_topic(learner, train, test, top_category)
        }
        _ => bail!(USAGE),
    })
}

/// Trains on titles and truncated descriptions, then evaluates on truncated and on full test pages.
fn measure_long_pages(train: Vec<LabelledDocument>, test: Vec<LabelledDocument>) -> Value {
    let truncate = |row: &LabelledDocument| {
        let title = row.document.title.clone();
        let description = truncate_text(&row.document.summary(), 200);
        LabelledDocument {
            document: Document { title, description, ..Document::default() },
            category: row.category.clone(),
        }
    };
    let evaluate_on = |test| {
        evaluate(train.iter().map(truncate).collect(), Vec::new(), test, &Settings::default())
    };
    json!({ "short": evaluate_on(test.iter().map(truncate).collect()), "whole": evaluate_on(test) })
}

/// The percentage of `outcomes` that are true, rounded to two decimals.
fn percent_true(outcomes: impl Iterator<Item = bool>) -> f64 {
    let (true_count, total) = outcomes
        .fold((0, 0), |(true_count, total), outcome| (true_count + u32::from(outcome), total + 1));
    (1e4 * f64::from(true_count) / f64::from(total.max(1))).round() / 1e2
}

/// The mean and the range of `samples`, rounded to one decimal.
fn summarize_samples(samples: &[f64]) -> Value {
    let mean = samples.iter().sum::<f64>() / samples.len() as f64;
    let min = samples.iter().copied().fold(f64::INFINITY, f64::min);
    let max = samples.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let [mean, min, max] = [mean, min, max].map(|value| (10.0 * value).round() / 10.0);
    json!({ "mean": mean, "min": min, "max": max })
}

/// Reads the current (`VmRSS`) or peak (`VmHWM`) resident set size. `None` without Linux's procfs.
fn read_memory_mb(field: &str) -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':'))?;
    Some(line.split_whitespace().next()?.parse::<u64>().ok()? * 1024 / 1_000_000)
}

/// Returns the category of an example that was built from a labelled row.
fn get_category(example: &Example) -> CategoryId {
    match &example.label {
        TrainingLabel::Positive(listings) => {
            listings.first().map_or(CategoryId::ROOT, |&(id, _)| id)
        }
        _ => CategoryId::ROOT,
    }
}
