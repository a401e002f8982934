//! Runs each command on synthetic collections, and checks its output files and metrics.

use std::path::Path;

use anyhow::Result;
use clap::Parser;
use hamcod_core::Document;
use hamcod_lab::{CommandOutput, LabCommand, build_report, run_command};
use hamcod_learn::{LabelledDocument, Settings, evaluate};
use serde_json::{Value, json};
use tempfile::TempDir;

#[derive(Parser)]
struct Arguments {
    #[command(subcommand)]
    command: LabCommand,
}

/// Holds the collections named `train` and `test`, and an output directory, for which `@` is
/// substituted in a command line.
struct TestLab {
    train: Vec<LabelledDocument>,
    test: Vec<LabelledDocument>,
    output_directory: TempDir,
}

impl TestLab {
    fn new(train: Vec<LabelledDocument>, test: Vec<LabelledDocument>) -> Self {
        Self { train, test, output_directory: TempDir::new().expect("a temporary directory") }
    }

    fn run_command_line(&self, command_line: &str) -> Result<CommandOutput> {
        let output_directory = format!("{}/", self.output_directory.path().display());
        let words = ["lab"]
            .into_iter()
            .chain(command_line.split(' '))
            .map(|word| word.replace('@', &output_directory));
        let read = |name: &Path| Ok(if name == "train" { &self.train } else { &self.test }.clone());
        run_command(Arguments::try_parse_from(words)?.command, &read)
    }

    fn run_json(&self, command_line: &str) -> Value {
        self.run_command_line(command_line).expect(command_line).json
    }

    fn read_output(&self, name: &str) -> String {
        std::fs::read_to_string(self.output_directory.path().join(name)).expect(name)
    }

    fn measure_accuracy(&self, options: &str) -> f64 {
        to_f64(
            &self.run_json(&format!("cross-validate train -c 1 {options}"))["trials"][0]["accuracy"]
                ["mean"],
        )
    }

    #[track_caller]
    fn assert_fails(&self, command_line: &str, expected: &str) {
        let message = format!("{:#}", self.run_command_line(command_line).expect_err(command_line));
        assert!(message.contains(expected), "{command_line}: {message}");
    }
}

fn to_f64(value: &Value) -> f64 {
    value.as_f64().expect("a number")
}

fn create_page(category: &str, text: &str) -> LabelledDocument {
    let document = Document { text: text.into(), ..Document::default() };
    LabelledDocument { document, category: category.parse().expect("a path") }
}

/// Each page has `signal_word_count` words specific to its category, and 20 noise words.
fn generate_pages(
    categories: &[&str],
    pages: usize,
    signal_word_count: usize,
    seed: u64,
) -> Vec<LabelledDocument> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let generate_page = |index: usize| {
        let class = index % categories.len();
        let word = |index| {
            if index < signal_word_count {
                format!("t{class}x{} ", rng.usize(..4))
            } else {
                format!("n{} ", rng.usize(..400))
            }
        };
        create_page(categories[class], &(0..signal_word_count + 20).map(word).collect::<String>())
    };
    (0..pages).map(generate_page).collect()
}

const NESTED_CATEGORIES: [&str; 4] = ["Arts/Film", "Arts/Music", "Sport/Golf", "Sport/Polo"];

fn create_pets_lab() -> TestLab {
    let train = vec![
        create_page("Cats", "The cats purr, cats nap"),
        create_page(r"Dogs/Rex's\/Fido's", "dogs nap"),
    ];
    TestLab::new(
        train,
        vec![create_page("Birds", "birds sing"), create_page("Cats", "the cats sing")],
    )
}

const VECTORIZE_PETS: &str = "vectorize train --select word-count --min-pages 1";

#[test]
fn svmlight_output_supports_each_term_weighting() {
    let lab = create_pets_lab();
    for (options, expected) in [
        ("--values binary", "1 1:1 2:1 4:1\n2 2:1 3:1\n"),
        ("--values count --class Dogs", "-1 1:2 2:1 4:1\n+1 2:1 3:1\n"),
        ("--values relative-frequency --keep 2", "1 1:0.5 2:0.25\n2 2:0.5\n"),
    ] {
        lab.run_json(&format!("{VECTORIZE_PETS} -o @out {options}"));
        assert_eq!(lab.read_output("out"), expected);
    }
    // "cat" is (1 + ln 2)(1 + ln 1.5) times "nap", which is in every page.
    lab.run_json(&format!("{VECTORIZE_PETS} -o @out --keep 2"));
    let vectors = lab.read_output("out");
    assert!(vectors.starts_with("1 1:0.9219") && vectors.contains(" 2:0.3874"), "{vectors}");
}

#[test]
fn arff_quotes_names_and_the_index_lists_postings() {
    let lab = create_pets_lab();
    lab.run_json(&format!("{VECTORIZE_PETS} --keep 2 --values count -o @out.arff --index @index"));
    let expected = r"@relation pages

@attribute 'cat' numeric
@attribute 'nap' numeric
@attribute '@class' {'Cats','Dogs/Rex\'s\\/Fido\'s'}

@data
{0 2,1 1,2 'Cats'}
{1 1,2 'Dogs/Rex\'s\\/Fido\'s'}
";
    assert_eq!(lab.read_output("out.arff"), expected);
    assert!(
        lab.read_output("index")
            .ends_with("postings\n1\tcat\t2\t1\t2\t1:2\n2\tnap\t2\t2\t2\t1:1 2:1\n")
    );
}

#[test]
fn bigrams_do_not_cross_stop_words_or_lines() {
    let lab = TestLab::new(
        vec![create_page("A", "red fox and hen\nowl"), create_page("B", "owl")],
        Vec::new(),
    );
    let terms = lab.run_json(&format!("{VECTORIZE_PETS} --pairs -o @out"))["first_terms"].take();
    assert_eq!(terms, json!(["owl", "fox", "hen", "red", "red fox"]));
}

#[test]
fn dictionary_keeps_its_ids_when_reused_and_extended() {
    let lab = create_pets_lab();
    lab.run_json(&format!("{VECTORIZE_PETS} --values count -o @out --save-dictionary @words"));
    let reused = lab.run_json("vectorize test -o @out --dictionary @words");
    assert_eq!(lab.read_output("out"), "0\n1 1:1\n");
    assert_eq!([&reused["empty"], &reused["unlabelled"]], [1, 1]);

    lab.run_json("vectorize test -o @out --dictionary @words --extend --save-dictionary @words");
    assert_eq!(lab.read_output("out"), "3 5:1\n1 1:1 5:1\n");
    lab.run_json("vectorize train -o @out --dictionary @words");
    assert_eq!(lab.read_output("out"), "1 1:2 2:1 4:1\n2 2:1 3:1\n");
}

#[test]
fn shuffled_labels_score_at_chance() {
    let lab = TestLab::new(generate_pages(&["A", "B"], 100, 3, 1), Vec::new());
    assert!(lab.measure_accuracy("--keep 40") > 95.0);
    // Choosing these forty terms before the split would score far above chance.
    let shuffled =
        |seed| lab.measure_accuracy(&format!("--keep 40 --balance --shuffle-labels --seed {seed}"));
    let mean = (1..=8).map(shuffled).sum::<f64>() / 8.0;
    assert!((43.0..57.0).contains(&mean), "{mean}");
}

#[test]
fn grouping_by_host_prevents_host_leakage() {
    let mut pages = generate_pages(&["A", "B"], 200, 0, 1);
    for (index, page) in pages.iter_mut().enumerate() {
        page.document.url = format!("https://h{}.example/", index % 20).parse().ok();
    }
    let lab = TestLab::new(pages, Vec::new());
    assert!(lab.measure_accuracy("--keep 20") > 90.0);
    assert!(lab.measure_accuracy("--keep 20 --by-host") < 65.0);
    lab.assert_fails(
        "cross-validate train --by-host --folds 21",
        "as many hosts, and there are 20",
    );
}

#[test]
fn every_method_learns_separable_topics() {
    let lab = TestLab::new(
        generate_pages(&NESTED_CATEGORIES, 60, 12, 1),
        generate_pages(&NESTED_CATEGORIES, 20, 12, 2),
    );
    let json = lab.run_json("compare --train train --test test --rare Arts/Film");
    assert_eq!(json["selected"]["terms"], 60, "no more terms than pages");
    let methods = [&json["methods"], &json["selected"]["methods"]]
        .map(|list| list.as_array().unwrap().clone())
        .concat();
    assert_eq!(methods.len(), 7);
    assert!(methods.iter().all(|method| to_f64(&method["accuracy"]) >= 85.0), "{methods:?}");
    for method in ["Tree of SVMs", "Flat SVM", "One step", "Two steps"] {
        let metrics = &json["rare"][method];
        assert!(metrics["pages"] == 5 && to_f64(&metrics["f1"]) > 85.0, "{method}: {metrics}");
    }
}

#[test]
fn large_collection_is_sampled_or_rejected() {
    let generate_uniform_pages = |pages, classes| {
        (0..pages).map(|index| create_page(&format!("c{}", index % classes), "word")).collect()
    };
    let lab = TestLab::new(generate_uniform_pages(1100, 21), generate_uniform_pages(5, 5));
    let selected = lab.run_json("compare --train train --test test")["selected"].take();
    assert_eq!(selected["train_pages"], 1000);
    assert_eq!(
        selected["skipped"],
        json!(["Kernel SVC was left out: it takes 20 classes at most, and there are 21."])
    );
    TestLab::new(generate_uniform_pages(10_001, 10_001), Vec::new())
        .assert_fails("cross-validate train", "too many for a flat SVM");
}

#[test]
fn tiny_collections_cause_no_panic() {
    for texts in [["owl", "owl"], ["owl", "the"], ["owl hen fox", "elk ant bee"]] {
        let lab = TestLab::new(
            vec![create_page("A", texts[0]), create_page("B/C", texts[1])],
            vec![create_page("", "zzz")],
        );
        let json = lab.run_json("compare --train train --test test --min-pages 0");
        assert_eq!(json["selected"]["skipped"], json!([]));
        assert_eq!(lab.run_json("report --train train --test test --html @out")["test_pages"], 1);
    }
    assert!(!build_report(&[], &[]).to_html().contains("NaN"));
}

#[test]
fn errors_name_the_invalid_input() {
    let lab = create_pets_lab();
    lab.assert_fails("vectorize train -o @out --class Fish", "no training page is in “Fish”");
    lab.assert_fails("vectorize train -o @out --min-pages 3", "lower --min-pages");
    lab.assert_fails("vectorize train -o @missing/out", "cannot write");
    lab.run_json("vectorize train -o @out --save-dictionary @words");
    lab.assert_fails("vectorize test -o @x --dictionary @out", "out is not a usable dictionary");
    lab.assert_fails(
        "vectorize test -o @x --dictionary @words --values count",
        "cannot be used with",
    );
    lab.assert_fails("vectorize test -o @x --dictionary @words --keep 5", "needs --extend");
    lab.assert_fails("cross-validate train", "5 folds need as many pages");
    lab.assert_fails("cross-validate train -c NaN", "C must be from 0.01 to 100");
    lab.assert_fails("compare --train train --test test --rare Cats", "--via");
    lab.assert_fails("compare --train train --test test --keep 501", "500 at most");
    let lab = TestLab::new(vec![create_page("A", "owl")], Vec::new());
    lab.assert_fails("cross-validate train", "one class");
    lab.assert_fails("cross-validate test", "test: no page has a category");
}

#[test]
fn report_attributes_errors_to_their_class_and_depth() {
    let train = generate_pages(&NESTED_CATEGORIES, 64, 12, 1);
    let mut test = generate_pages(&NESTED_CATEGORIES, 20, 12, 2);
    test[0].category = test[1].category.clone();
    let json = json!(build_report(&train, &test));
    assert_eq!(
        json["confusion"]["classes"],
        json!(["Arts/Music", "Sport/Golf", "Sport/Polo", "Arts/Film"])
    );
    assert_eq!(json["confusion"]["counts"][0], json!([5, 0, 0, 1]));
    assert_eq!([&json["classes"][3]["precision"], &json["classes"][3]["recall"]], [80.0, 100.0]);
    assert_eq!(
        [0, 1].map(|index| to_f64(&json["depths"][index]["likeliest"]["f1"])),
        [100.0, 95.0]
    );
    let curve = &json["learning_curve"];
    assert_eq!([&curve[0]["train_pages"], &curve[5]["train_pages"]], [2, 64]);
    assert!(to_f64(&curve[0]["accuracy"]) < 60.0);
    assert_eq!(json["accuracy"], evaluate(train, Vec::new(), test, &Settings::default()).exact);
}

#[test]
fn names_are_escaped_and_small_classes_share_a_row() {
    let names: Vec<_> = (0..22).map(|class| format!("<script>{class}")).collect();
    let pages = generate_pages(&names.iter().map(String::as_str).collect::<Vec<_>>(), 22, 12, 1);
    let report = build_report(&pages, &pages);
    assert!(report.to_html().contains("&lt;script&gt;21") && !report.to_html().contains("<script"));
    assert!(report.to_text().contains("21. (all smaller classes)"));
}
