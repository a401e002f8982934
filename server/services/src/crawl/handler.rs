//! Connects the crawler to the directory: the model scores links and classifies the fetched pages.

use std::collections::HashSet;
use std::num::NonZeroUsize;

use anyhow::{bail, ensure};
use hamcod_core::{
    Actor, Audience, CategoryId, Command, CrawledPage, Document, PageSource, PageUrl, Tree,
};
use hamcod_crawler::{Checkpoint, CrawlHandler, CrawlSettings};
use hamcod_directory::settings::delay_from_seconds;
use hamcod_directory::{DataScope, Error, Result, classify_crawled_page};
use hamcod_learn::CategoryPrediction;
use rayon::prelude::*;
use tokio::task::block_in_place;

use super::recent_pages::RecentPages;
use super::{Crawl, CrawlService, TaskRunner};

const MAX_START_URLS: usize = 1000;
const MAX_PAGES: usize = 1_000_000;
/// The limit when links to other hosts are followed, so that the first host does not use up
/// `max_pages`.
const DEFAULT_PAGES_PER_HOST: usize = 20;
const ALREADY_KNOWN_REASON: &str = "in the directory already, or removed from it";

impl CrawlService {
    pub(super) fn build_crawl_settings(&self, crawl: &Crawl) -> Result<CrawlSettings> {
        let defaults = CrawlSettings::default();
        let stay_on_hosts = !crawl.any_host && crawl.from.is_none();
        let max_pages = crawl.max_pages.map_or(defaults.max_pages, NonZeroUsize::get);
        if crawl.urls.is_empty() && crawl.from.is_none() {
            return Err(Error::Invalid("give addresses or a category to start from".into()));
        }
        if crawl.urls.len() > MAX_START_URLS || max_pages > MAX_PAGES {
            return Err(Error::Invalid(format!(
                "a crawl has at most {MAX_START_URLS} starts and {MAX_PAGES} pages"
            )));
        }
        let delay = crawl
            .delay
            .map(delay_from_seconds)
            .transpose()
            .map_err(|error| Error::Invalid(error.to_string()))?;
        let per_host =
            if stay_on_hosts { defaults.max_pages_per_host } else { DEFAULT_PAGES_PER_HOST };
        Ok(CrawlSettings {
            max_pages,
            max_depth: crawl.max_depth.unwrap_or(defaults.max_depth),
            max_pages_per_host: crawl.max_per_host.map_or(per_host, NonZeroUsize::get),
            stay_on_hosts,
            delay: delay.unwrap_or_else(|| {
                self.fetcher.get_request_delay(crawl.urls.iter().filter(|_| stay_on_hosts))
            }),
            ..defaults
        })
    }
}

struct ClassifyingHandler<'a> {
    runner: &'a mut TaskRunner,
    /// The branch against which relevance is scored.
    focus: CategoryId,
    may_publish: bool,
    recent_pages: RecentPages,
}

impl TaskRunner {
    pub(super) async fn run_crawl(&mut self, crawl: Crawl) -> anyhow::Result<()> {
        let (service, cancel) = (self.service.clone(), self.cancel.clone());
        service.training.catch_up().await?;
        let focus = crawl
            .from
            .as_ref()
            .map(|path| service.directory.queries.find_category(path, Audience::ADMINS))
            .transpose()?;
        // A failed crawl has an empty frontier, so a retry begins at the start addresses.
        let checkpoint = match self.load_checkpoint::<Checkpoint>().await? {
            Some(checkpoint) if !checkpoint.progress().has_failed() => checkpoint,
            _ => {
                self.task.stats = Default::default();
                Checkpoint::new(list_start_urls(&service, &crawl, focus).await?)
            }
        };
        let mut handler = ClassifyingHandler {
            runner: self,
            focus: focus.unwrap_or(CategoryId::ROOT),
            may_publish: crawl.publish,
            recent_pages: RecentPages::default(),
        };
        let fetcher = service.fetcher.get_fetcher().await?;
        let settings = service.build_crawl_settings(&crawl)?;
        let progress =
            hamcod_crawler::crawl(fetcher, &settings, checkpoint, &mut handler, &cancel).await?;
        if progress.has_failed() {
            // Start addresses are fetched first. One with no problem redirected to a start address.
            let first_error = self.task.stats.errors.first();
            bail!(
                "no start address could be read: {}",
                first_error.map_or("the redirects form a loop", String::as_str)
            );
        }
        Ok(())
    }
}

async fn list_start_urls(
    service: &CrawlService,
    crawl: &Crawl,
    branch: Option<CategoryId>,
) -> anyhow::Result<Vec<PageUrl>> {
    let directory = &service.directory;
    let mut start_urls = crawl.urls.clone();
    let categories =
        branch.map(|branch| Vec::from_iter(directory.tree().subtree(branch))).unwrap_or_default();
    for category in categories.into_iter().filter(|category| !category.is_root()) {
        let summaries = directory
            .store()
            .get_listing_summaries(category, MAX_START_URLS - start_urls.len())
            .await?;
        let tree = directory.tree();
        let public =
            summaries.into_iter().filter(|summary| Audience::Visitors.can_read(&tree, summary));
        start_urls.extend(public.filter_map(|summary| summary.url));
    }
    ensure!(
        !start_urls.is_empty(),
        "that category has no public listing with an address to start from"
    );
    Ok(start_urls)
}

impl ClassifyingHandler<'_> {
    /// Classifies `documents` in parallel, and maps each prediction with `convert`.
    fn classify_documents<T: Send>(
        &self,
        documents: Vec<Document>,
        convert: impl Fn(Document, &CategoryPrediction, &Tree) -> T + Sync,
    ) -> Vec<T> {
        let directory = &self.runner.service.directory;
        let (generation, tree) = (directory.state.model.load_full(), directory.tree());
        let classify = |document| {
            let prediction = generation.get_model(DataScope::Complete).classify(&document, &[]);
            convert(document, &prediction, &tree)
        };
        block_in_place(|| documents.into_par_iter().map(classify).collect())
    }
}

fn score_relevance(prediction: &CategoryPrediction, focus: CategoryId, tree: &Tree) -> f32 {
    match focus {
        CategoryId::ROOT if prediction.assigned.category.is_root() => {
            prediction.get_top_proposal().confidence / 2.0
        }
        CategoryId::ROOT => (1.0 + prediction.get_top_proposal().confidence) / 2.0,
        branch => prediction.get_branch_confidence(branch, tree),
    }
}

impl CrawlHandler for ClassifyingHandler<'_> {
    type Error = anyhow::Error;

    async fn score_links(&mut self, links: Vec<Document>) -> anyhow::Result<Vec<f32>> {
        let focus = self.focus;
        Ok(self.classify_documents(links, |_, prediction, tree| {
            score_relevance(prediction, focus, tree)
        }))
    }

    async fn store_pages(&mut self, pages: Vec<Document>) -> anyhow::Result<Vec<f32>> {
        let focus = self.focus;
        let may_publish = self.may_publish;
        let directory = self.runner.service.directory.clone();
        let generation = directory.state.model.load_full();
        let logit_offset = directory.state.get_logit_offset(PageSource::Crawl, false);
        let mut recent_pages = std::mem::take(&mut self.recent_pages);
        let model = generation.get_model(DataScope::Public);
        let batch = block_in_place(|| recent_pages.update_profile(model, &pages));
        let results = self.classify_documents(pages, |page, prediction, tree| {
            (
                score_relevance(prediction, focus, tree),
                page.validate().ok().map(|page| {
                    classify_crawled_page(page, &generation, tree, batch, logit_offset)
                }),
            )
        });
        self.recent_pages = recent_pages;
        let (scores, finds): (Vec<f32>, Vec<Option<CrawledPage>>) = results.into_iter().unzip();
        let finds = Vec::from_iter(finds.into_iter().flatten());
        let is_listed = |page: &&CrawledPage| may_publish && !page.safe.category.is_root();
        let listed: HashSet<_> =
            finds.iter().filter(is_listed).map(|page| page.document.id()).collect();
        let created = match directory
            .commands
            .execute(&Actor::Owner, Command::AddCrawledPages { pages: finds, may_publish })
            .await
        {
            Ok(receipt) => directory.change_log.find_change(receipt.change).await?.created_pages,
            Err(Error::Unchanged) => Vec::new(),
            Err(error) => return Err(error.into()),
        };
        let stats = &mut self.runner.task.stats;
        let filed = created.iter().filter(|page| listed.contains(page)).count();
        stats.listed += filed as u64;
        stats.queued += (created.len() - filed) as u64;
        Ok(scores)
    }

    async fn save_checkpoint(&mut self, checkpoint: &Checkpoint) -> anyhow::Result<()> {
        let stats = &mut self.runner.task.stats;
        let progress = checkpoint.progress();
        (stats.fetched, stats.pending) = (progress.fetched as u64, progress.pending as u64);
        let known = (
            ALREADY_KNOWN_REASON.to_owned(),
            (progress.found as u64).saturating_sub(stats.listed + stats.queued),
        );
        let skipped =
            progress.skipped.iter().map(|(reason, &count)| (reason.to_string(), count as u64));
        stats.reasons = skipped.chain([known]).filter(|&(_, count)| count > 0).collect();
        stats.errors = progress
            .errors
            .iter()
            .map(|problem| format!("{}: {}", problem.url, problem.reason))
            .collect();
        self.runner.save_checkpoint(checkpoint).await
    }
}
