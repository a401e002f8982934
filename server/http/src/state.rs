//! State shared by all requests.

use std::sync::Arc;

use hamcod_app::{LayoutContext, Links};
use hamcod_services::Services;
use prometheus_client::encoding::EncodeLabelSet;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};

use crate::assets;

pub struct AppState {
    pub services: Arc<Services>,
    pub layout: LayoutContext,
    pub request_durations: RequestDurations,
}

impl AppState {
    pub fn new(services: Arc<Services>) -> Self {
        let settings = services.directory.settings();
        let links = Links::new(settings.base_path());
        let layout = LayoutContext {
            site_name: settings.name.clone(),
            tagline: settings.tagline.clone(),
            assets_url: links.build_url(&assets::build_url_prefix()),
            has_islands: assets::has_islands(),
            links,
            attributions: Vec::new(),
            viewer: Default::default(),
        };
        Self { services, layout, request_durations: RequestDurations::default() }
    }
}

pub struct RequestDurations(pub Family<RequestLabels, Histogram>);

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
pub struct RequestLabels {
    /// The route pattern, which unlike the path contains no token or category name.
    pub route: String,
    pub status: u16,
}

impl Default for RequestDurations {
    fn default() -> Self {
        Self(Family::new_with_constructor(|| Histogram::new(exponential_buckets(0.001, 2.5, 10))))
    }
}
