//! The services that run on top of a directory. Each takes its dependencies in its constructor;
//! [`Services`] wires them together and runs their background workers.

mod background;
pub mod crawl;
pub mod embeddings;
pub mod fetcher;
#[cfg(test)]
#[path = "../../../tests/formats/golden.rs"]
mod golden;
pub mod import;
pub mod link_check;
mod link_issue_cache;
pub mod mail;
pub mod maintenance;
pub mod news;
pub mod recommendations;
pub mod saving;
pub mod search_log;
pub mod synchronizer;
pub mod training;
pub mod workers;

use std::sync::Arc;

use anyhow::Result;
use hamcod_directory::{DataDirectory, Directory};
use hamcod_search::Search;

use self::background::RETRY_DELAY;
pub use self::background::WorkerSet;
use self::crawl::CrawlService;
use self::embeddings::Embeddings;
use self::fetcher::FetchService;
use self::import::UploadService;
use self::link_check::LinkCheckService;
use self::link_issue_cache::LinkIssueCache;
use self::maintenance::Maintenance;
use self::news::News;
use self::recommendations::Recommendations;
use self::saving::SaveService;
use self::search_log::SearchLog;
use self::synchronizer::Synchronizer;
use self::training::Training;
use self::workers::Supervisor;

pub struct Services {
    pub directory: Arc<Directory>,
    pub search: Arc<Search>,
    pub search_log: SearchLog,
    pub embeddings: Arc<Embeddings>,
    pub training: Arc<Training>,
    pub synchronizer: Arc<Synchronizer>,
    pub fetcher: Arc<FetchService>,
    pub link_checks: Arc<LinkCheckService>,
    pub crawl: Arc<CrawlService>,
    pub news: Arc<News>,
    pub recommendations: Arc<Recommendations>,
    pub saving: SaveService,
    pub uploads: Arc<UploadService>,
    pub maintenance: Maintenance,
    pub supervisor: Supervisor,
}

impl Services {
    /// Opens neither the classifier nor the embedding model; see [`Training::load`].
    pub fn open(directory: Arc<Directory>, data_directory: &DataDirectory) -> Result<Arc<Self>> {
        let link_checks = Arc::new(LinkCheckService::new(directory.clone()));
        let link_issues = Arc::new(LinkIssueCache::new(directory.clone(), link_checks.clone()));
        let index_path = data_directory.search_index_path();
        let search = Arc::new(Search::open(&index_path, directory.clone(), link_issues)?);
        let model_cache = directory.settings().embedding_cache(data_directory);
        let embeddings = Arc::new(Embeddings::new(directory.clone(), model_cache));
        let training = Arc::new(Training::new(
            data_directory.model_path(),
            directory.clone(),
            embeddings.clone(),
        ));
        let synchronizer = Arc::new(Synchronizer::new(
            directory.clone(),
            search.clone(),
            embeddings.clone(),
            training.clone(),
        ));
        let fetcher = Arc::new(FetchService::new(directory.clone()));
        let crawl = Arc::new(CrawlService::new(
            directory.clone(),
            training.clone(),
            fetcher.clone(),
            link_checks.clone(),
        ));
        let news = Arc::new(News::new(directory.clone(), fetcher.clone()));
        let recommendations = Arc::new(Recommendations::new(
            directory.clone(),
            training.clone(),
            embeddings.clone(),
            link_checks.clone(),
        ));
        let uploads = Arc::new(UploadService::new(
            directory.clone(),
            synchronizer.clone(),
            data_directory.uploads_path(),
        )?);
        let maintenance = Maintenance::new(
            directory.clone(),
            search.clone(),
            training.clone(),
            synchronizer.clone(),
        );
        let supervisor = Supervisor::new(RETRY_DELAY);
        Ok(Arc::new(Self {
            saving: SaveService::new(directory.clone(), fetcher.clone()),
            search_log: SearchLog::new(directory.clone()),
            directory,
            search,
            embeddings,
            training,
            synchronizer,
            fetcher,
            link_checks,
            crawl,
            news,
            recommendations,
            uploads,
            maintenance,
            supervisor,
        }))
    }
}
