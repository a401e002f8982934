//! Compares the learner with other classifiers, as a Markdown table.

use std::fs;

use anyhow::{Context, Result};
use hamcod_learn::Evaluation;
use serde::Deserialize;

/// A peer's speed counts only if its accuracy is within this many points of the best peer's.
const ACCURACY_TOLERANCE: f64 = 5.0;

/// The fields common to all lines of the peers' file. A line with `skipped` has no metrics.
#[derive(Deserialize)]
struct PeerHeader {
    peer: String,
    skipped: Option<String>,
}

#[derive(Deserialize)]
struct Metrics {
    exact: f64,
    top_level: f64,
    hierarchical_f1: f64,
    train_s: f64,
    predict_s: f64,
}

pub struct PeerResult {
    name: String,
    metrics: Metrics,
}

pub fn read_peers(path: &str) -> Result<Vec<PeerResult>> {
    let text = fs::read_to_string(path).with_context(|| format!("cannot read {path}"))?;
    let mut peers = Vec::new();
    for (line, line_number) in text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty()) {
        let location = || format!("{path}, line {line_number}");
        if let PeerHeader { peer: name, skipped: None } =
            serde_json::from_str(line).with_context(location)?
        {
            peers.push(PeerResult {
                name,
                metrics: serde_json::from_str(line).with_context(location)?,
            });
        }
    }
    Ok(peers)
}

pub fn print_comparison(evaluation: &Evaluation, peers: &[PeerResult]) {
    let &Evaluation {
        exact,
        top_level,
        hierarchical_f1,
        train_s,
        predict_s,
        filed,
        precision,
        useful_depth,
        ..
    } = evaluation;
    println!("| | exact | top level | hierarchical F1 | train, s | predict, s |");
    println!("|---|---|---|---|---|---|");
    print_row("HAMCOD", &Metrics { exact, top_level, hierarchical_f1, train_s, predict_s });
    peers.iter().for_each(|peer| print_row(&peer.name, &peer.metrics));
    println!("\nFiled {filed:.1}% at precision {precision:.1}%, useful depth {useful_depth:.1}%.");

    let best_accuracy = peers.iter().map(|peer| peer.metrics.exact).fold(0.0, f64::max);
    let print_speedup = |task: &str, seconds: f64, get_seconds: fn(&Metrics) -> f64| {
        let comparable_peers =
            peers.iter().filter(|peer| peer.metrics.exact >= best_accuracy - ACCURACY_TOLERANCE);
        let times = comparable_peers.map(|peer| (get_seconds(&peer.metrics), &peer.name));
        if let Some((peer_seconds, name)) = times.min_by(|a, b| a.0.total_cmp(&b.0)) {
            println!("{task} {:.1} times as fast as {name}.", peer_seconds / seconds);
        }
    };
    print_speedup("Trains", train_s, |metrics| metrics.train_s);
    print_speedup("Predicts", predict_s, |metrics| metrics.predict_s);
}

fn print_row(name: &str, metrics: &Metrics) {
    let Metrics { exact, top_level, hierarchical_f1, train_s, predict_s } = metrics;
    println!(
        "| {name} | {exact:.1} | {top_level:.1} | {hierarchical_f1:.1} | {train_s:.2} | {predict_s:.4} |"
    );
}
