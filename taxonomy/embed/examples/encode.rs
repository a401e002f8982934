//! Benchmarks the encoder on a file with one JSON string per line, and optionally writes the tokens,
//! embeddings and throughput to ANSWERS.
//!
//! `cargo run --release -p hamcod-embed --example encode -- MODEL CACHE TEXTS [ANSWERS]`

use std::fs;
use std::path::Path;
use std::time::Instant;

use anyhow::{Result, bail, ensure};
use hamcod_embed::{Encoder, fetch_model};
use serde_json::json;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [model, cache_directory, texts, output_paths @ ..] = &arguments[..] else {
        bail!("usage: encode MODEL CACHE TEXTS [ANSWERS]");
    };
    let lines = fs::read_to_string(texts)?;
    let texts = lines.lines().map(serde_json::from_str).collect::<Result<Vec<String>, _>>()?;
    ensure!(!texts.is_empty(), "TEXTS is empty");
    let model_directory = fetch_model(model, Path::new(cache_directory), |_, _| {})?;

    let (encoder, seconds) = measure_seconds(|| Encoder::open(&model_directory));
    let encoder = encoder?;
    println!("{} opened in {seconds:.2} s", encoder.compute_fingerprint());

    let (tokens, seconds) =
        measure_seconds(|| texts.iter().map(|text| encoder.tokenize(text)).collect::<Vec<_>>());
    let text_count = texts.len() as f64;
    let mean_tokens = tokens.iter().map(Vec::len).sum::<usize>() as f64 / text_count;
    println!("{text_count} texts of {mean_tokens:.1} tokens, tokenized in {seconds:.2} s");

    let (vectors, seconds) = measure_seconds(|| encoder.encode(&texts));
    let vectors = vectors?;
    let texts_per_second = text_count / seconds;
    println!("{texts_per_second:.0} texts a second");

    let (singles, seconds) = measure_seconds(|| {
        texts.chunks(1).take(50).map(|text| encoder.encode(text)).collect::<Result<Vec<_>, _>>()
    });
    println!("{:.1} ms for one alone", 1000.0 * seconds / singles?.len() as f64);

    if let Some(output_path) = output_paths.first() {
        let output =
            json!({ "tokens": tokens, "vectors": vectors, "texts_per_second": texts_per_second });
        fs::write(output_path, output.to_string())?;
    }
    Ok(())
}

fn measure_seconds<T>(operation: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    (operation(), start.elapsed().as_secs_f64())
}
