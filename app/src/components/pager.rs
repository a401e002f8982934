//! Pagination of long lists.

use leptos::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pagination {
    /// The current page, starting at 1.
    pub page: usize,
    pub page_count: usize,
    page_size: usize,
}

impl Pagination {
    /// Clamps `requested_page` to the last page, because a list can shrink between requests.
    pub fn new(requested_page: Option<usize>, item_count: u64, page_size: usize) -> Self {
        let item_count = usize::try_from(item_count).unwrap_or(usize::MAX);
        let page_count = item_count.div_ceil(page_size).max(1);
        Self { page: requested_page.unwrap_or(1).clamp(1, page_count), page_count, page_size }
    }

    /// Returns the part of `items` that is on the current page.
    pub fn slice_items<T>(self, items: &[T]) -> &[T] {
        items.chunks(self.page_size).nth(self.page - 1).unwrap_or_default()
    }

    /// Returns the first page, the last page, and the pages within two of the current one.
    fn list_linked_pages(self) -> Vec<usize> {
        let window = self.page.saturating_sub(2).max(1)..=(self.page + 2).min(self.page_count);
        let mut pages: Vec<usize> =
            [1].into_iter().chain(window).chain([self.page_count]).collect();
        pages.dedup();
        pages
    }
}

/// Links to the other pages of a list. Renders nothing if there is only one page.
#[component]
pub fn Pager<F: Fn(usize) -> String>(
    pagination: Pagination,
    /// Returns the URL for a page number.
    build_url: F,
) -> Option<AnyView> {
    let mut previous_page = 0;
    let render_page_link = |page: usize| {
        let ellipsis = (page > previous_page + 1).then(|| view! { <span>"…"</span> });
        previous_page = page;
        let current = (page == pagination.page).then_some("page");
        (
            ellipsis,
            view! {
                <a href=build_url(page) aria-current=current>
                    {page.to_string()}
                </a>
            },
        )
    };
    let render_adjacent_link = |rel: &'static str, page: usize, label: &'static str| {
        (1..=pagination.page_count).contains(&page).then(|| {
            view! {
                <a class="button" rel=rel href=build_url(page)>
                    {label}
                </a>
            }
        })
    };
    (pagination.page_count > 1).then(|| {
        let page_links = pagination.list_linked_pages().into_iter().map(render_page_link);
        view! {
            <nav class="pager" aria-label="Pages">
                {render_adjacent_link("prev", pagination.page - 1, "← Previous")}
                <div>{page_links.collect_view()}</div>
                {render_adjacent_link("next", pagination.page + 1, "Next →")}
            </nav>
        }
        .into_any()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clamps_requested_page_to_valid_range() {
        assert_eq!(Pagination::new(Some(0), 0, 50).slice_items::<u8>(&[]), [0; 0]);
        assert_eq!(Pagination::new(Some(usize::MAX), 3, 2).slice_items(&[1, 2, 3]), [3]);
        assert_eq!(Pagination::new(Some(5), 900, 50).list_linked_pages(), [1, 3, 4, 5, 6, 7, 18]);
        assert_eq!(Pagination::new(None, 51, 50).list_linked_pages(), [1, 2]);
    }
}
