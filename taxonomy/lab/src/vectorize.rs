//! `lab vectorize`: exports a collection as feature vectors for other tools.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use hamcod_core::CategoryPath;
use hamcod_learn::{LabelledDocument, SparseVector};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::classes::{LabelOptions, format_class, index_classes};
use crate::vectors::{Dictionary, FeatureOptions, InvertedIndex, SelectionOptions, count_terms};
use crate::{CommandOutput, write_file};

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum OutputFormat {
    Svmlight,
    Arff,
}

#[derive(Debug, clap::Args)]
pub struct VectorizeArgs {
    /// Any collection: a file or a folder tree
    #[arg(value_name = "PATH")]
    pub(crate) source: PathBuf,
    /// Where to write the vectors
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,
    /// By default ARFF if the output ends in .arff, and otherwise SVMlight
    #[arg(long)]
    format: Option<OutputFormat>,
    #[command(flatten)]
    labelling: LabelOptions,
    #[command(flatten)]
    features: FeatureOptions,
    #[command(flatten)]
    selection: SelectionOptions,
    /// Use the terms, IDF, values and classes of this saved dictionary
    #[arg(long, value_name = "FILE", conflicts_with_all = ["LabelOptions", "FeatureOptions"])]
    dictionary: Option<PathBuf>,
    /// Append this collection's new terms and classes to that dictionary
    #[arg(long, requires = "dictionary")]
    extend: bool,
    /// Save the dictionary, to vectorize other collections alike
    #[arg(long, value_name = "FILE")]
    save_dictionary: Option<PathBuf>,
    /// Write the inverted index as tab-separated values
    #[arg(long, value_name = "FILE")]
    index: Option<PathBuf>,
}

/// Everything that two vector files must share for one model to read both.
#[derive(Serialize, Deserialize)]
struct SavedDictionary {
    labelling: LabelOptions,
    features: FeatureOptions,
    classes: Vec<CategoryPath>,
    terms: Dictionary,
}

/// A page's vector, and its class index if the dictionary has the class.
type Row = (SparseVector, Option<usize>);

impl VectorizeArgs {
    pub(crate) fn run(&self, pages: &[LabelledDocument]) -> Result<CommandOutput> {
        let load = |path: &Path| {
            SavedDictionary::load(path)
                .with_context(|| format!("{} is not a usable dictionary", path.display()))
        };
        let saved = self.dictionary.as_deref().map(load).transpose()?;
        ensure!(
            saved.is_none() || self.extend || self.selection.keep.is_none(),
            "--keep chooses new terms, so with --dictionary it needs --extend"
        );
        let (labelling, features) = match &saved {
            Some(saved) => (saved.labelling.clone(), saved.features),
            None => (self.labelling.clone(), self.features),
        };
        let labels = labelling.get_labels(pages);
        let term_counts = count_terms(pages, features.pairs);
        let (classes, class_indices) = index_classes(&labels);
        let index = InvertedIndex::new(&term_counts);
        let dictionary = match saved {
            Some(mut dictionary) if self.extend => {
                dictionary.terms.extend(&index, &class_indices, self.selection);
                let existing_classes: BTreeSet<_> = dictionary.classes.iter().cloned().collect();
                dictionary
                    .classes
                    .extend(classes.into_iter().filter(|class| !existing_classes.contains(class)));
                dictionary
            }
            Some(dictionary) => dictionary,
            None => {
                labelling.validate_labels(&labels)?;
                let terms = Dictionary::fit(&index, &class_indices, self.selection)?;
                SavedDictionary { labelling, features, classes, terms }
            }
        };

        let class_index_by_path: BTreeMap<_, _> = dictionary.classes.iter().zip(0..).collect();
        let classes = labels.iter().map(|label| class_index_by_path.get(label).copied());
        let rows: Vec<Row> = dictionary
            .terms
            .vectorize(&term_counts, features.values)
            .into_iter()
            .zip(classes)
            .collect();
        self.write_outputs(&dictionary, &rows, &index)?;
        Ok(dictionary.summarize(&rows, &self.output))
    }

    fn write_outputs(
        &self,
        dictionary: &SavedDictionary,
        rows: &[Row],
        index: &InvertedIndex,
    ) -> Result<()> {
        let is_arff =
            self.output.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("arff"));
        write_file(&self.output, |file| match (self.format, is_arff) {
            (Some(OutputFormat::Arff), _) | (None, true) => dictionary.write_arff(rows, file),
            _ => dictionary.write_svmlight(rows, file),
        })?;
        if let Some(path) = &self.save_dictionary {
            write_file(path, |file| Ok(serde_json::to_writer_pretty(file, dictionary)?))?;
        }
        if let Some(path) = &self.index {
            write_file(path, |file| dictionary.write_index(index, file))?;
        }
        Ok(())
    }
}

impl SavedDictionary {
    fn load(path: &Path) -> Result<Self> {
        let dictionary: Self = serde_json::from_slice(&std::fs::read(path)?)?;
        dictionary.terms.validate()?;
        let distinct_count = index_classes(&dictionary.classes).0.len();
        ensure!(distinct_count == dictionary.classes.len(), "it has a duplicate class");
        Ok(dictionary)
    }

    fn format_svmlight_label(&self, class: usize) -> String {
        match &self.labelling.class {
            Some(positive) if *positive == self.classes[class] => "+1".into(),
            Some(_) => "-1".into(),
            None => (class + 1).to_string(),
        }
    }

    fn write_svmlight(&self, rows: &[Row], file: &mut dyn Write) -> io::Result<()> {
        for (vector, class) in rows {
            write!(
                file,
                "{}",
                class.map_or("0".into(), |class| self.format_svmlight_label(class))
            )?;
            vector.iter().try_for_each(|(id, value)| write!(file, " {}:{value}", id + 1))?;
            writeln!(file)?;
        }
        Ok(())
    }

    fn write_arff(&self, rows: &[Row], file: &mut dyn Write) -> io::Result<()> {
        let quote = |name: &str| format!("'{}'", name.replace('\\', r"\\").replace('\'', r"\'"));
        let classes: Vec<_> =
            self.classes.iter().map(|class| quote(&format_class(class))).collect();
        writeln!(file, "@relation pages\n")?;
        for entry in &self.terms.entries {
            writeln!(file, "@attribute {} numeric", quote(&entry.term))?;
        }
        // The `@` avoids a collision with the term "class", as attribute names must be unique.
        writeln!(file, "@attribute '@class' {{{}}}\n\n@data", classes.join(","))?;
        for (vector, class) in rows {
            write!(file, "{{")?;
            vector.iter().try_for_each(|(id, value)| write!(file, "{id} {value},"))?;
            let class = class.map_or("?", |class| &classes[class]);
            writeln!(file, "{} {class}}}", self.terms.entries.len())?;
        }
        Ok(())
    }

    fn write_index(&self, index: &InvertedIndex, file: &mut dyn Write) -> io::Result<()> {
        writeln!(file, "feature\tterm\tscore\tpages\toccurrences\tpostings")?;
        for (entry, feature_id) in self.terms.entries.iter().zip(1..) {
            let term = &entry.term;
            let postings = index.postings(&entry.term);
            let formatted_postings: Vec<_> = postings
                .iter()
                .map(|posting| format!("{}:{}", posting.page + 1, posting.count))
                .collect();
            let score = entry.score;
            let pages = formatted_postings.len();
            let occurrences = index.count_occurrences(term);
            writeln!(
                file,
                "{feature_id}\t{term}\t{score}\t{pages}\t{occurrences}\t{}",
                formatted_postings.join(" ")
            )?;
        }
        Ok(())
    }

    fn summarize(&self, rows: &[Row], output: &Path) -> CommandOutput {
        let pages = rows.len();
        let terms = self.terms.entries.len();
        let first_terms: Vec<_> =
            self.terms.entries.iter().take(12).map(|entry| entry.term.as_str()).collect();
        let empty_count = rows.iter().filter(|(vector, _)| vector.is_empty()).count();
        let unlabelled_count = rows.iter().filter(|(_, class)| class.is_none()).count();
        let mut text = format!(
            "Wrote {pages} pages, {terms} terms and {} classes to {}.\nFirst terms: {}",
            self.classes.len(),
            output.display(),
            first_terms.join(", ")
        );
        for (count, missing_kind) in [(empty_count, "terms"), (unlabelled_count, "classes")] {
            if count > 0 {
                text += &format!("\nPages with none of the dictionary's {missing_kind}: {count}");
            }
        }
        let class = |(index, class)| json!({ "label": self.format_svmlight_label(index), "category": class });
        let classes: Vec<_> = self.classes.iter().enumerate().map(class).collect();
        let json = json!({ "pages": pages, "terms": terms, "classes": classes, "first_terms": first_terms,
            "empty": empty_count, "unlabelled": unlabelled_count });
        CommandOutput { text, json }
    }
}
