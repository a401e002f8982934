//! Renders the report as terminal text or as one HTML file.

use std::iter::once;

use super::chart::render_line_chart;
use super::{DepthResult, Report};
use crate::classes::format_class;
use crate::metrics::{ClassMetrics, format_percent, to_percent};
use crate::table::Table;

const MAX_TERMINAL_CLASSES: usize = 40;
const DEPTH_NOTE: &str = "Paths are cut at each level. Filing stops where the model is unsure.";
const CONFUSION_NOTE: &str = "A row is the true class, and a column the likeliest answer.";

impl Report {
    pub fn to_text(&self) -> String {
        let classes = match self.classes.len() {
            ..=MAX_TERMINAL_CLASSES => "By class".into(),
            class_count => format!("By class: the largest {MAX_TERMINAL_CLASSES} of {class_count}"),
        };
        let sections = [
            (classes, self.build_class_table(MAX_TERMINAL_CLASSES)),
            (format!("By depth. {DEPTH_NOTE}"), self.build_depth_table()),
            (format!("Confusion. {CONFUSION_NOTE}"), self.build_confusion_table()),
            ("Learning curve".into(), self.build_curve_table()),
        ];
        let accuracy = self.scores.accuracy;
        let macro_f1 = self.scores.macro_f1;
        let summary =
            format!("{} Accuracy {accuracy:.1}, macro F1 {macro_f1:.1}.", self.format_summary());
        sections.iter().fold(summary, |text, (title, table)| {
            format!("{text}\n\n{title}\n\n{}", table.to_text())
        })
    }

    /// A self-contained HTML document, with no scripts or external resources.
    pub fn to_html(&self) -> String {
        let top_level_recall = self.depths.first().map_or(0.0, |depth| depth.most_likely.recall);
        let headline_metrics = [
            ("Accuracy", self.scores.accuracy),
            ("Macro F1", self.scores.macro_f1),
            ("Right at the top level", top_level_recall),
        ]
        .map(|(name, percent)| {
            format!("<div><dt>{name}</dt><dd>{percent:.1}<small>%</small></dd></div>")
        });
        let class_shade = |row: usize, column| {
            if column == 3 { self.classes[row].metrics.f1 / 100.0 } else { 0.0 }
        };
        let confusion_shade = |row: usize, column: usize| {
            let counts = &self.confusion.counts[row];
            (to_percent(counts[column], counts.iter().sum()) / 100.0).sqrt()
        };
        let render_unshaded = |table: Table| table.to_html(|_, _| 0.0);
        let sections = [
            ("half", "Learning curve", "The same test pages, after training on random samples.", self.render_curve_chart()),
            ("half", "Precision against depth", "Of the answers that reach a level, those right down to it.", self.render_depth_chart()),
            ("", "By depth", DEPTH_NOTE, render_unshaded(self.build_depth_table())),
            ("matrix", "Confusion", CONFUSION_NOTE, self.build_confusion_table().to_html(confusion_shade)),
            ("", "By class", "The likeliest answer, with the largest class first.", self.build_class_table(usize::MAX).to_html(class_shade)),
            ("", "By amount of training", "The figures of the learning curve.", render_unshaded(self.build_curve_table())),
        ]
        .map(|(class, title, note, body)| {
            format!("<section class=\"{class}\"><h2>{title}</h2><p>{note}</p><div>{body}</div></section>\n")
        });
        format!(
            "<!doctype html>\n<html lang=en><meta charset=utf-8>\n\
             <meta name=viewport content=\"width=device-width, initial-scale=1\">\n\
             <title>Classifier report</title>\n<style>{}</style>\n\
             <main><header><h1>Classifier report</h1><p>{}</p><dl>{}</dl></header>\n{}</main></html>\n",
            include_str!("report.css"),
            self.format_summary(),
            headline_metrics.concat(),
            sections.concat()
        )
    }

    fn format_summary(&self) -> String {
        format!("Trained on {} pages, and tested on {}.", self.train_pages, self.test_pages)
    }

    fn build_class_table(&self, limit: usize) -> Table {
        let mut table = Table::new(["Class", "Pages", "Precision", "Recall", "F1"]);
        for class in self.classes.iter().take(limit) {
            table.push_row(format_class(&class.category), format_metrics(class.metrics));
        }
        table
    }

    fn build_depth_table(&self) -> Table {
        let mut table = Table::new([
            "Depth",
            "Pages",
            "Precision",
            "Recall",
            "F1",
            "Pages filed",
            "Precision of filed",
        ]);
        for &DepthResult { depth, most_likely, filed } in &self.depths {
            let filed = [
                filed.predicted_count.to_string(),
                get_precision(filed).map_or("–".into(), format_percent),
            ];
            table.push_row(depth, format_metrics(most_likely).chain(filed));
        }
        table
    }

    fn build_confusion_table(&self) -> Table {
        let numbers = (1..=self.confusion.classes.len()).map(|number| number.to_string());
        let mut table = Table::new(once("Class".into()).chain(numbers));
        for ((class, counts), number) in
            self.confusion.classes.iter().zip(&self.confusion.counts).zip(1..)
        {
            let cell = |&count: &usize| if count == 0 { "·".into() } else { count.to_string() };
            table.push_row(format!("{number}. {class}"), counts.iter().map(cell));
        }
        table
    }

    fn build_curve_table(&self) -> Table {
        let mut table = Table::new(["Training pages", "Accuracy", "Macro F1"]);
        for point in &self.learning_curve {
            table.push_row(
                point.train_pages,
                [point.scores.accuracy, point.scores.macro_f1].map(format_percent),
            );
        }
        table
    }

    fn render_curve_chart(&self) -> String {
        let points = (self.learning_curve.iter()).map(|point| {
            (point.train_pages, [point.scores.accuracy, point.scores.macro_f1].map(Some))
        });
        render_line_chart("Training pages", ["Accuracy", "Macro F1"], &points.collect::<Vec<_>>())
    }

    fn render_depth_chart(&self) -> String {
        let points = self
            .depths
            .iter()
            .map(|result| (result.depth, [result.filed, result.most_likely].map(get_precision)));
        render_line_chart("Depth", ["Filed", "Likeliest"], &points.collect::<Vec<_>>())
    }
}

/// Precision is undefined, not zero, when there are no predictions.
fn get_precision(metrics: ClassMetrics) -> Option<f64> {
    (metrics.predicted_count > 0).then_some(metrics.precision)
}

fn format_metrics(metrics: ClassMetrics) -> impl Iterator<Item = String> {
    once(metrics.pages.to_string()).chain(metrics.to_cells())
}
