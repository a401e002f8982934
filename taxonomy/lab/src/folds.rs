//! Fold assignment and random sampling of pages.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use hamcod_learn::LabelledDocument;

/// Returns a permutation of `0..count` that depends only on `seed`.
fn shuffle_indices(count: usize, seed: u64) -> Vec<usize> {
    let mut order: Vec<_> = (0..count).collect();
    fastrand::Rng::with_seed(seed).shuffle(&mut order);
    order
}

/// Samples at most `limit` pages. For the same `seed`, a larger sample contains a smaller one.
pub fn sample_pages(pages: &[LabelledDocument], limit: usize, seed: u64) -> Vec<LabelledDocument> {
    let mut indices = shuffle_indices(pages.len(), seed);
    indices.truncate(limit);
    indices.sort_unstable();
    indices.into_iter().map(|page| pages[page].clone()).collect()
}

/// Returns each page's fold index, with every class distributed evenly.
pub fn assign_stratified(classes: &[usize], fold_count: usize, seed: u64) -> Result<Vec<usize>> {
    let mut order = shuffle_indices(classes.len(), seed);
    order.sort_by_key(|&page| classes[page]);
    assign_groups(order.into_iter().map(|page| vec![page]).collect(), fold_count, "pages")
}

/// Returns each page's fold index, with a host's pages in one fold. A page without a URL is its own
/// group.
pub fn assign_by_host(
    pages: &[LabelledDocument],
    fold_count: usize,
    seed: u64,
) -> Result<Vec<usize>> {
    let mut hosts = BTreeMap::<_, Vec<usize>>::new();
    for page in shuffle_indices(pages.len(), seed) {
        let host = pages[page].document.url.as_ref().map(|url| url.site_name()).ok_or(page);
        hosts.entry(host).or_default().push(page);
    }
    let mut groups: Vec<_> = hosts.into_values().collect();
    fastrand::Rng::with_seed(seed).shuffle(&mut groups);
    groups.sort_by_key(|group| Reverse(group.len()));
    assign_groups(groups, fold_count, "hosts")
}

/// Assigns each group, in order, to the currently smallest fold.
fn assign_groups(
    groups: Vec<Vec<usize>>,
    fold_count: usize,
    group_noun: &str,
) -> Result<Vec<usize>> {
    ensure!(
        groups.len() >= fold_count,
        "{fold_count} folds need as many {group_noun}, and there are {}",
        groups.len()
    );
    let mut fold_sizes = vec![0; fold_count];
    let mut page_folds = vec![0; groups.iter().map(Vec::len).sum()];
    for group in groups {
        let fold = (0..fold_count).min_by_key(|&fold| fold_sizes[fold]).unwrap_or(0);
        fold_sizes[fold] += group.len();
        group.into_iter().for_each(|page| page_folds[page] = fold);
    }
    Ok(page_folds)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stratified_folds_preserve_class_proportions() {
        let classes: Vec<_> = (0..50).map(|page| usize::from(page % 10 == 0)).collect();
        let folds = assign_stratified(&classes, 5, 1).unwrap();
        for fold in 0..5 {
            let count =
                |class| classes.iter().zip(&folds).filter(|&pair| pair == (&class, &fold)).count();
            assert_eq!([count(0), count(1)], [9, 1]);
        }
        assert_ne!(folds, assign_stratified(&classes, 5, 2).unwrap());
    }
}
