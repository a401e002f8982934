//! Runs the lab's commands without the server, which is slow to build.

use std::path::Path;

use anyhow::Result;
use clap::Parser;
use hamcod_core::Entry;
use hamcod_formats::Reader;
use hamcod_lab::LabCommand;
use hamcod_learn::LabelledDocument;

#[derive(Parser)]
struct Arguments {
    #[command(subcommand)]
    command: LabCommand,
    #[arg(long, global = true)]
    json: bool,
}

fn main() -> Result<()> {
    let Arguments { command, json } = Arguments::parse();
    let output = hamcod_lab::run_command(command, &read_labelled_pages)?;
    println!("{}", if json { output.json.to_string() } else { output.text });
    Ok(())
}

fn read_labelled_pages(source: &Path) -> Result<Vec<LabelledDocument>> {
    let mut pages = Vec::new();
    for row in Reader::open(source)? {
        if let Ok(Entry::Page(page)) = row?.entry
            && let Some(category) = page.labelled_category().cloned()
        {
            pages.push(LabelledDocument { document: page.document, category });
        }
    }
    Ok(pages)
}
