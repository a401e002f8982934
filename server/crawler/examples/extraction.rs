//! Measures main-text extraction against the expected content of Mozilla Readability's test pages.
//!
//! `cargo run --release -p hamcod-crawler --example extraction -- DIRECTORY`, where each subdirectory
//! contains a `source.html` and an `expected.html`.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use hamcod_formats::{decode_text, read_html};
use scraper::Html;

/// Scripts from this code point on have no spaces, so each character counts as a word.
const FIRST_IDEOGRAPHIC: char = '\u{2e80}';

fn main() -> Result<()> {
    let input_directory =
        env::args_os().nth(1).context("missing argument: the directory of test pages")?;
    let cases = fs::read_dir(input_directory)?.map(|entry| Ok(entry?.path()));
    let mut cases = cases.collect::<Result<Vec<PathBuf>>>()?;
    ensure!(!cases.is_empty(), "the input directory is empty");
    cases.sort();
    let mut all_scores = Vec::new();
    let mut total_time = Duration::ZERO;
    println!("precision recall    F1");
    for case in &cases {
        let source = fs::read(case.join("source.html"))?;
        let started = Instant::now();
        let actual = read_html(&decode_text(&source)).text;
        total_time += started.elapsed();
        let expected = Html::parse_fragment(&fs::read_to_string(case.join("expected.html"))?);
        let expected = expected.root_element().text().collect::<Vec<_>>().join(" ");
        let scores = compute_scores(&count_words(&actual), &count_words(&expected));
        print_scores(scores, &case.file_name().unwrap_or_default().to_string_lossy());
        all_scores.push(scores);
    }
    let mean = |column: usize| {
        all_scores.iter().map(|scores| scores[column]).sum::<f64>() / all_scores.len() as f64
    };
    print_scores([0, 1, 2].map(mean), &format!("mean of {}", all_scores.len()));
    println!("{:.1?} a page", total_time / cases.len() as u32);
    Ok(())
}

fn print_scores([precision, recall, f1]: [f64; 3], name: &str) {
    println!("{precision:9.1} {recall:6.1} {f1:5.1}  {name}");
}

fn count_words(text: &str) -> HashMap<String, usize> {
    let mut counts = HashMap::new();
    let text = text.to_lowercase();
    let runs = text.split(|c: char| !c.is_alphanumeric());
    for word in runs.flat_map(|run| run.split_inclusive(|c| c >= FIRST_IDEOGRAPHIC)) {
        *counts.entry(word.to_owned()).or_default() += 1;
    }
    counts
}

/// Precision, recall and F1 in percent, with each word counted as often as it occurs.
fn compute_scores(actual: &HashMap<String, usize>, expected: &HashMap<String, usize>) -> [f64; 3] {
    let shared = actual.iter().map(|(word, count)| expected.get(word).unwrap_or(&0).min(count));
    let shared: usize = shared.sum();
    let [actual, expected] = [actual, expected].map(|words| words.values().sum::<usize>());
    let percent = |part: usize, whole: usize| 100.0 * part as f64 / whole.max(1) as f64;
    [percent(shared, actual), percent(shared, expected), percent(2 * shared, actual + expected)]
}
