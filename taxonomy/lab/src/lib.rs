//! Classification experiments on any labelled collection, without a data directory. See
//! `docs/lab.md`.

mod classes;
mod compare;
mod cross_validate;
mod folds;
mod metrics;
mod report;
mod table;
mod tree;
mod vectorize;
mod vectors;

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use hamcod_learn::LabelledDocument;
pub use report::{Report, build_report};

#[derive(Debug, clap::Subcommand)]
pub enum LabCommand {
    /// Write a collection as SVMlight or Weka ARFF vectors
    Vectorize(vectorize::VectorizeArgs),
    /// Score a linear SVM on folds of one collection, for each value of C
    CrossValidate(cross_validate::CrossValidateArgs),
    /// Score the tree beside a flat SVM and other classifiers
    Compare(compare::CompareArgs),
    /// Show where the tree is right and wrong, by class and by depth
    Report {
        #[command(flatten)]
        split: SplitArgs,
        /// Also write the report, with charts, to this file
        #[arg(long, value_name = "FILE")]
        html: Option<PathBuf>,
    },
}

#[derive(Debug, clap::Args)]
pub struct SplitArgs {
    /// The pages to learn from
    #[arg(long, value_name = "PATH")]
    train: PathBuf,
    /// The pages to score
    #[arg(long, value_name = "PATH")]
    test: PathBuf,
}

/// A command's result, as terminal text and as JSON.
#[derive(Debug)]
pub struct CommandOutput {
    pub text: String,
    pub json: serde_json::Value,
}

/// Runs `command`. `read_pages` returns the labelled pages of a file or directory.
pub fn run_command(
    command: LabCommand,
    read_pages: &dyn Fn(&Path) -> Result<Vec<LabelledDocument>>,
) -> Result<CommandOutput> {
    let read_pages = |source: &Path| {
        let pages = read_pages(source)?;
        ensure!(!pages.is_empty(), "{}: no page has a category", source.display());
        Ok(pages)
    };
    match command {
        LabCommand::Vectorize(args) => args.run(&read_pages(&args.source)?),
        LabCommand::CrossValidate(args) => args.run(&read_pages(&args.source)?),
        LabCommand::Compare(args) => {
            args.run(read_pages(&args.split.train)?, read_pages(&args.split.test)?)
        }
        LabCommand::Report { split, html } => {
            let report = build_report(&read_pages(&split.train)?, &read_pages(&split.test)?);
            if let Some(path) = html {
                write_file(&path, |file| file.write_all(report.to_html().as_bytes()))?;
            }
            Ok(CommandOutput { text: report.to_text(), json: serde_json::to_value(&report)? })
        }
    }
}

fn write_file(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let result = File::create(path).map(BufWriter::new).and_then(|mut file| {
        write(&mut file)?;
        file.flush()
    });
    result.with_context(|| format!("cannot write {}", path.display()))
}
