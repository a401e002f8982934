//! The precision that spot checks have measured, beside the precision that is set.

use hamcod_core::{PageSource, format_count, format_number};
use leptos::prelude::*;

use super::content::{Statistic, StatisticList};

pub struct MeasuredPrecision {
    pub target: f32,
    pub overall: PrecisionSample,
    /// The sources that have answers or a correction.
    pub sources: Vec<SourcePrecision>,
}

pub struct SourcePrecision {
    pub source: PageSource,
    pub sample: PrecisionSample,
    pub logit_offset: f32,
}

pub struct PrecisionSample {
    pub right_count: u32,
    pub wrong_count: u32,
    pub skipped_count: u32,
    /// The lower bound of the 95% interval, the estimate and the upper bound.
    pub estimate: Option<[f32; 3]>,
}

impl PrecisionSample {
    fn format_precision(&self) -> String {
        self.estimate.map_or("–".into(), |[_, value, _]| format!("{:.0}%", value * 100.0))
    }

    fn format_interval(&self) -> Option<String> {
        self.estimate.map(|[lower, _, upper]| format!("{:.0}–{:.0}%", lower * 100.0, upper * 100.0))
    }

    fn format_answer_count(&self) -> String {
        format_number((self.right_count + self.wrong_count).into())
    }
}

#[component]
pub fn PrecisionSummary<'a>(
    precision: &'a MeasuredPrecision,
    /// Shown after the precision's own.
    #[prop(optional)]
    other_statistics: Vec<Statistic>,
) -> AnyView {
    let MeasuredPrecision { target, overall, .. } = precision;
    let comparison = overall.estimate.map(|[lower, _, upper]| {
        if upper < *target {
            "The measured precision is lower"
        } else if lower > *target {
            "The measured precision is higher"
        } else {
            "Within the interval"
        }
    });
    let interval = overall.format_interval().map(|interval| format!("95% interval: {interval}"));
    let mut answer_note = format!("{} right, {} wrong", overall.right_count, overall.wrong_count);
    if overall.skipped_count > 0 {
        let skips = format_count(overall.skipped_count.into(), "skip widens", "skips widen");
        answer_note += &format!("; {skips} the interval");
    }
    let mut statistics = vec![
        Statistic {
            label: "Measured precision",
            value: overall.format_precision(),
            note: interval.or(Some("No answers yet".into())),
        },
        Statistic {
            label: "Target precision",
            value: format!("{}%", (target * 1000.0).round() / 10.0),
            note: comparison.map(String::from),
        },
        Statistic {
            label: "Pages checked",
            value: overall.format_answer_count(),
            note: Some(answer_note),
        },
    ];
    statistics.extend(other_statistics);
    view! { <StatisticList statistics /> }.into_any()
}

/// Renders nothing if `sources` is empty.
#[component]
pub fn SourceTable(sources: Vec<SourcePrecision>) -> Option<AnyView> {
    let render_row = |SourcePrecision { source, sample, logit_offset }: &SourcePrecision| {
        let label = match source {
            PageSource::Import => "Imports",
            PageSource::Crawl => "Spider",
            PageSource::Feed => "Feeds",
            PageSource::Submission => "Submissions",
        };
        let correction = match *logit_offset {
            ..=-1.0 => "Much stricter",
            ..0.0 => "Stricter",
            0.0 => "Unchanged",
            _ => "Looser",
        };
        view! {
            <tr>
                <th scope="row">{label}</th>
                <td>{sample.format_answer_count()}</td>
                <td>
                    {sample.format_precision()} " "
                    <span class="hint">
                        {sample.format_interval().map(|text| format!("({text})"))}
                    </span>
                </td>
                <td>{correction}</td>
            </tr>
        }
    };
    (!sources.is_empty()).then(|| {
        view! {
            <section class="panel">
                <h2>"Precision by source"</h2>
                <p class="hint">
                    "The answers adjust how sure the model must be to file a page from each source."
                </p>
                <table class="data-table">
                    <thead>
                        <tr>
                            <th scope="col">"Source"</th>
                            <th scope="col">"Checked"</th>
                            <th scope="col">"Precision"</th>
                            <th scope="col">"Filing"</th>
                        </tr>
                    </thead>
                    <tbody>{sources.iter().map(render_row).collect_view()}</tbody>
                </table>
            </section>
        }
        .into_any()
    })
}
