//! `hamcod publish`, `hamcod hide` and `hamcod undo`.

use std::fmt::Write;

use anyhow::Result;
use hamcod_core::{CategoryPath, ListingSummary, VisibilityEdit, format_count};
use hamcod_directory::{DataDirectory, VisibilityPreview, VisibilityReport};
use serde_json::json;

use super::arguments::VisibilityArgs;
use super::connection::{require_existing, send_request};
use super::output::Output;
use crate::control::requests::edits::{PreviewVisibility, SetVisibility, UndoChange};

pub async fn set_visibility(
    data_directory: &DataDirectory,
    VisibilityArgs { branch, dry_run }: VisibilityArgs,
    edit: VisibilityEdit,
    output: Output,
) -> Result<()> {
    let data_directory = require_existing(data_directory)?;
    let branch = branch.unwrap_or_default();
    if dry_run {
        print_preview(
            &send_request(data_directory, PreviewVisibility { branch, edit }).await?,
            edit,
            output,
        )
    } else {
        print_report(
            &send_request(data_directory, SetVisibility { branch, edit }).await?,
            edit,
            output,
        )
    }
}

pub async fn undo_change(
    data_directory: &DataDirectory,
    change: u64,
    output: Output,
) -> Result<()> {
    let (change, summary) =
        send_request(require_existing(data_directory)?, UndoChange(change)).await?;
    output.print(&format!("{summary}."), &json!({ "change": change, "summary": summary }))
}

fn print_preview(preview: &VisibilityPreview, edit: VisibilityEdit, output: Output) -> Result<()> {
    let mut text = String::new();
    for path in &preview.categories {
        writeln!(text, "category\t{path}")?;
    }
    for (path, card) in &preview.listings {
        let kind = match card.proposal {
            _ if path.is_root() => "inbox",
            Some(_) => "machine",
            None => "person",
        };
        let url = card.url.as_ref().map_or("", |url| url.as_str());
        writeln!(text, "{kind}\t{path}\t{}\t{url}", card.title)?;
    }
    if let omitted_count @ 1.. = preview.total - preview.listings.len() as u64 {
        writeln!(text, "… and {}.", format_count(omitted_count, "more page", "more pages"))?;
    }
    write!(
        text,
        "Would {} {} and {}.",
        if edit.is_private() { "hide" } else { "publish" },
        format_count(preview.total, "page", "pages"),
        format_count(preview.categories.len() as u64, "category", "categories"),
    )?;
    if preview.unreviewed > 0 && !edit.is_private() {
        let count = format_count(preview.unreviewed, "page", "pages");
        write!(text, " No person has filed {count}; --reviewed-only keeps those private.")?;
    }

    let describe = |(path, card): &(CategoryPath, ListingSummary)| {
        let placed_by = if card.proposal.is_some() { "machine" } else { "person" };
        json!({ "url": card.url, "title": card.title, "category": path, "placed_by": placed_by })
    };
    let items: Vec<_> = preview.listings.iter().map(describe).collect();
    let VisibilityPreview { total, unreviewed, categories, .. } = preview;
    output.print(
        &text,
        &json!({ "total": total, "unreviewed": unreviewed, "categories": categories, "items": items }),
    )
}

fn print_report(report: &VisibilityReport, edit: VisibilityEdit, output: Output) -> Result<()> {
    let (verb, key) =
        if edit.is_private() { ("Hid", "hidden") } else { ("Published", "published") };
    let mut text = format!("{verb} {}.", format_count(report.listing_count, "page", "pages"));
    if !report.changes.is_empty() {
        let commands: Vec<_> =
            report.changes.iter().rev().map(|change| format!("hamcod undo {change}")).collect();
        write!(text, " To take it back: {}", commands.join("; "))?;
    }
    output.print(&text, &json!({ key: report.listing_count, "changes": report.changes }))
}
