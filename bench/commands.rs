//! Times each command as one run of the whole process.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::{Duration, Instant};

use hamcod_tests::{DataDirectory, read_memory_mb};
use serde_json::Value;

const SAMPLE_SIZE: usize = 60_000;

/// Returns a random sample of the listings. `requests_only` runs just the commands that the requests
/// depend on.
pub fn time_commands(
    directory: &DataDirectory,
    train: &str,
    test: &str,
    requests_only: bool,
) -> Vec<Value> {
    println!("| Command | Seconds | Peak memory, MB |\n|---|---|---|");
    let copy = DataDirectory::empty();
    let backup = directory.path("all.backup").display().to_string();
    let commands = [
        ("`import`, until trained and searchable", directory, &["import", train][..]),
        ("`import` again, all duplicates", directory, &["import", train]),
        ("`train`", directory, &["train"]),
        ("`classify` the test file, with reasons", directory, &["classify", test]),
        ("`user list`", directory, &["user", "list"]),
        ("`check`", directory, &["check"]),
        ("`backup`", directory, &["backup", &backup]),
        ("`restore`, until trained and searchable", &copy, &["restore", &backup]),
        (
            "`evaluate`",
            directory,
            &["evaluate", "--no-embeddings", "--train", train, "--test", test],
        ),
        ("`lab report`", directory, &["lab", "report", "--train", train, "--test", test]),
        ("`lab vectorize`", directory, &["lab", "vectorize", train, "-o", "vectors.svm"]),
        (
            "`lab cross-validate`, top level, one C",
            directory,
            &["lab", "cross-validate", train, "--depth", "1", "-c", "1"],
        ),
        (
            "`lab compare`, top level",
            directory,
            &["lab", "compare", "--train", train, "--test", test, "--depth", "1"],
        ),
        ("`export` as bookmarks", directory, &["export", "--format", "bookmarks"]),
        ("`export`", directory, &["export"]),
    ];
    let [import, .., export] = commands;
    let commands = if requests_only { &[import, export][..] } else { &commands };
    for &(name, target_directory, arguments) in commands {
        let output = File::create(directory.path("output")).unwrap();
        let started = Instant::now();
        let mut peak = 0;
        let mut child = target_directory
            .build_command(arguments)
            .stdout(output)
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        while child.try_wait().unwrap().is_none() {
            peak = read_memory_mb(child.id(), "VmHWM").unwrap_or(peak);
            std::thread::sleep(Duration::from_millis(5));
        }
        assert!(child.wait().unwrap().success(), "hamcod {arguments:?}");
        println!("| {name} | {:.2} | {peak} |", started.elapsed().as_secs_f64());
    }
    let exported = BufReader::new(File::open(directory.path("output")).unwrap()).lines();
    let listings = exported.map(Result::unwrap).filter(|line| line.contains("\"placed_by\""));
    let mut rng = fastrand::Rng::with_seed(1);
    let mut sample = rng.choose_multiple(Vec::from_iter(listings), SAMPLE_SIZE);
    rng.shuffle(&mut sample);
    sample.iter().map(|line| serde_json::from_str(line).unwrap()).collect()
}
