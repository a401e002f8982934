//! The cohesion of a category's subcategories, and a proposal for splitting it.

use std::cmp::Reverse;

use hamcod_core::{Audience, CategoryId, Document, Page, PageId};
use hamcod_directory::{DataScope, Directory, spawn_low_priority};
use hamcod_learn::{Model, ProposedSubcategory};

use super::{MAX_PAGES, Recommendations};

/// The number of pages sampled for cohesion, divided among the subcategories.
const TOTAL_SAMPLE_SIZE: usize = 6000;
const MIN_SAMPLE_SIZE: usize = 10;

pub struct SplitAnalysis {
    /// The pages listed directly in the category. The parts' members are indices into this list.
    pub pages: Vec<PageId>,
    pub parts: Vec<ProposedSubcategory>,
    /// The cohesion of each subcategory, followed by that of the category's direct listings.
    pub cohesions: Vec<(CategoryId, Option<f32>)>,
}

impl SplitAnalysis {
    /// It reads only what a moderator of `category` may, with the model of `scope`.
    pub(super) async fn compute(
        service: &Recommendations,
        category: CategoryId,
        scope: DataScope,
    ) -> anyhow::Result<Self> {
        service.training.catch_up().await?;
        let directory = &service.directory;
        let audience = Audience::ModeratorsOf(category);
        let mut categories = directory.tree().children(category).to_vec();
        let sample_size = (TOTAL_SAMPLE_SIZE / (categories.len() + 1)).max(MIN_SAMPLE_SIZE);
        let mut groups: Vec<Vec<Document>> = Vec::new();
        for &child in &categories {
            let branch = Vec::from_iter(directory.tree().subtree(child));
            let pages = sample_pages(directory, branch, sample_size, audience).await?;
            groups.push(pages.into_iter().map(|page| page.document).collect());
        }
        // The root's listings are the inbox.
        let own = Vec::from_iter(Some(category).filter(|category| !category.is_root()));
        let pages = sample_pages(directory, own, MAX_PAGES, audience).await?;
        groups.push(pages.iter().take(sample_size).map(|page| page.document.clone()).collect());
        categories.push(category);

        let tree = directory.tree();
        let is_public = |page: &Page| {
            page.state
                .listing(category)
                .is_some_and(|listing| Audience::Visitors.can_read(&tree, listing))
        };
        let (public, private): (Vec<_>, Vec<_>) = pages.into_iter().partition(is_public);
        drop(tree);
        let public_model = directory.state.get_model(DataScope::Public);
        let model = directory.state.get_model(scope);
        let analyse = move || Self {
            pages: public.iter().chain(&private).map(|page| page.id).collect(),
            parts: propose_parts(public, &public_model, private, &model),
            cohesions: categories.into_iter().zip(model.compute_cohesions(&groups)).collect(),
        };
        spawn_low_priority(analyse).await
    }
}

/// The largest part first. Members index `public` followed by `private`. The two are clustered and
/// named separately, because the name of a part with a public listing becomes public.
fn propose_parts(
    public: Vec<Page>,
    public_model: &Model,
    private: Vec<Page>,
    private_model: &Model,
) -> Vec<ProposedSubcategory> {
    let split_pages = |model: &Model, pages: Vec<Page>| {
        model
            .propose_subcategories(&pages.into_iter().map(|page| page.document).collect::<Vec<_>>())
    };
    let public_count = public.len();
    let mut parts = split_pages(public_model, public);
    for mut part in split_pages(private_model, private) {
        part.members.iter_mut().for_each(|index| *index += public_count);
        match parts.iter_mut().find(|other| other.name == part.name) {
            Some(same_name) => same_name.members.extend(part.members),
            None => parts.push(part),
        }
    }
    parts.sort_by_key(|part| Reverse(part.members.len()));
    parts
}

/// Samples about `limit` pages from `categories`, in proportion to their sizes.
async fn sample_pages(
    directory: &Directory,
    categories: Vec<CategoryId>,
    limit: usize,
    audience: Audience,
) -> anyhow::Result<Vec<Page>> {
    let tree = directory.tree();
    let sizes: Vec<_> = categories
        .iter()
        .map(|&id| tree.get(id).map_or(0, |category| category.direct_counts.sum(true) as usize))
        .collect();
    drop(tree);
    let total = sizes.iter().sum::<usize>().max(limit);
    let mut ids = Vec::new();
    let mut offset = 0;
    for (category, size) in categories.into_iter().zip(sizes) {
        let count = (offset + size) * limit / total - offset * limit / total;
        offset += size;
        ids.extend(
            directory
                .store()
                .get_listing_summaries(category, count)
                .await?
                .iter()
                .map(|summary| summary.page),
        );
    }
    let pages = directory.store().get_many::<Page>(&ids).await?;
    let tree = directory.tree();
    Ok(pages.into_iter().filter_map(|page| page.filter_for_audience(audience, &tree)).collect())
}
