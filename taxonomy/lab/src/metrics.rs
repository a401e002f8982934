//! Classification metrics, as percentages from 0 to 100.

use std::collections::BTreeMap;

use serde::Serialize;

/// Precision, recall and F1 of one class or one tree level.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct ClassMetrics {
    /// The support: the number of pages whose true label is in it.
    pub pages: usize,
    /// The number of pages predicted to be in it.
    #[serde(rename = "answered")]
    pub predicted_count: usize,
    pub precision: f64,
    pub recall: f64,
    pub f1: f64,
}

impl ClassMetrics {
    fn new([pages, predicted_count, correct_count]: [usize; 3]) -> Self {
        let precision = to_percent(correct_count, predicted_count);
        let recall = to_percent(correct_count, pages);
        Self {
            pages,
            predicted_count,
            precision,
            recall,
            f1: to_percent(2 * correct_count, pages + predicted_count),
        }
    }

    /// From each page's expected and predicted class, either of which may be absent.
    pub fn from_pairs<T: PartialEq>(pairs: impl Iterator<Item = (Option<T>, Option<T>)>) -> Self {
        Self::new(pairs.fold(
            [0; 3],
            |[pages, predicted_count, correct_count], (expected_class, predicted_class)| {
                [
                    pages + usize::from(expected_class.is_some()),
                    predicted_count + usize::from(predicted_class.is_some()),
                    correct_count
                        + usize::from(
                            expected_class.is_some() && expected_class == predicted_class,
                        ),
                ]
            },
        ))
    }

    pub fn to_cells(self) -> [String; 3] {
        [self.precision, self.recall, self.f1].map(format_percent)
    }
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Scores {
    pub accuracy: f64,
    /// The mean F1 of the classes that have test pages.
    pub macro_f1: f64,
}

impl Scores {
    pub fn from_predictions<T: Ord>(expected: &[T], predicted: &[T]) -> Self {
        let correct_count = expected
            .iter()
            .zip(predicted)
            .filter(|(expected_class, predicted_class)| expected_class == predicted_class)
            .count();
        let tested = compute_class_metrics(expected, predicted)
            .into_values()
            .filter(|metrics| metrics.pages > 0);
        let f1_scores: Vec<_> = tested.map(|metrics| metrics.f1).collect();
        Self {
            accuracy: to_percent(correct_count, expected.len()),
            macro_f1: SampleStats::from_samples(&f1_scores).mean,
        }
    }
}

pub fn compute_class_metrics<'a, T: Ord>(
    expected: &'a [T],
    predicted: &'a [T],
) -> BTreeMap<&'a T, ClassMetrics> {
    let mut counts = BTreeMap::<_, [usize; 3]>::new();
    for (expected_class, predicted_class) in expected.iter().zip(predicted) {
        counts.entry(expected_class).or_default()[0] += 1;
        let [_, predicted_count, correct_count] = counts.entry(predicted_class).or_default();
        *predicted_count += 1;
        *correct_count += usize::from(expected_class == predicted_class);
    }
    counts.into_iter().map(|(class, counts)| (class, ClassMetrics::new(counts))).collect()
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct SampleStats {
    pub mean: f64,
    /// The sample standard deviation.
    pub deviation: f64,
}

impl SampleStats {
    pub fn from_samples(values: &[f64]) -> Self {
        let count = values.len() as f64;
        let mean = values.iter().fold(0.0, |sum, value| sum + value) / count.max(1.0);
        let sum_of_squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
        Self { mean, deviation: (sum_of_squares / (count - 1.0).max(1.0)).sqrt() }
    }
}

pub fn to_percent(part: usize, total: usize) -> f64 {
    100.0 * part as f64 / total.max(1) as f64
}

pub fn format_percent(percent: f64) -> String {
    format!("{percent:.1}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scores_match_a_worked_example() {
        let expected = ['a', 'a', 'a', 'a', 'b'];
        let predicted = ['a', 'a', 'b', 'c', 'b'];
        let classes = compute_class_metrics(&expected, &predicted);
        assert_eq!(classes[&'a'].to_cells(), ["100.0", "50.0", "66.7"]);
        assert_eq!(classes[&'b'].to_cells(), ["50.0", "100.0", "66.7"]);
        let Scores { accuracy, macro_f1 } = Scores::from_predictions(&expected, &predicted);
        assert_eq!([accuracy, macro_f1].map(format_percent), ["60.0", "66.7"]);
        let SampleStats { mean, deviation } = SampleStats::from_samples(&[1.0, 3.0, 5.0]);
        assert_eq!((mean, deviation), (3.0, 2.0));
    }
}
