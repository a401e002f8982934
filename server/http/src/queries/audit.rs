//! The audit's next placement, and the precision that it has measured.

use hamcod_app::moderation::{DrawnPlacement, MeasuredPrecision, PrecisionSample, SourcePrecision};
use hamcod_core::{CategoryId, ListingSummary};
use hamcod_directory::{AuditDraw, Result, SourceReport, VerdictCounts};

use super::classification::explain_prediction;
use crate::extract::request_context::RequestContext;

pub async fn draw_placement(context: &RequestContext) -> Result<Option<DrawnPlacement>> {
    let directory = context.directory();
    let draw = directory.audit.draw_placement(&context.actor).await?;
    Ok(draw.map(|AuditDraw { page, category, ticket }| {
        let path = directory.tree().path(category);
        let choices = explain_prediction(context, &page, Some(&path)).choices;
        DrawnPlacement {
            ticket,
            listing: ListingSummary::new(&page, category),
            category: path,
            alternatives: choices.into_iter().map(|choice| choice.path).collect(),
        }
    }))
}

pub fn load_measured_precision(
    context: &RequestContext,
    branch: CategoryId,
) -> Result<MeasuredPrecision> {
    let report = context.directory().audit.build_report(&context.actor, branch)?;
    let is_informative = |report: &SourceReport| {
        report.counts != VerdictCounts::default() || report.logit_offset != 0.0
    };
    let convert_source = |SourceReport { source, counts, logit_offset }| SourcePrecision {
        source,
        sample: convert_counts(counts),
        logit_offset,
    };
    Ok(MeasuredPrecision {
        target: report.target_precision,
        overall: convert_counts(report.counts),
        sources: report.sources.into_iter().filter(is_informative).map(convert_source).collect(),
    })
}

fn convert_counts(counts: VerdictCounts) -> PrecisionSample {
    PrecisionSample {
        right_count: counts.right,
        wrong_count: counts.wrong,
        skipped_count: counts.skipped,
        estimate: counts
            .estimate_precision()
            .map(|estimate| [estimate.lower_bound, estimate.precision, estimate.upper_bound]),
    }
}
