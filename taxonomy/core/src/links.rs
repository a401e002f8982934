//! Builds the site's URLs.

use url::form_urlencoded::Serializer;

use crate::{CategoryPath, ListingOrder, PageId, SuggestionKind};

/// Builds URLs under a base: a path such as `/guides` for pages, a whole URL for mail.
#[derive(Clone, Debug)]
pub struct Links {
    base: String,
}

impl Links {
    pub fn new(base: &str) -> Self {
        Self { base: base.trim_end_matches('/').to_owned() }
    }

    /// `path` begins with a slash.
    pub fn build_url(&self, path: &str) -> String {
        format!("{}{path}", self.base)
    }

    pub fn build_category_url(&self, path: &CategoryPath) -> String {
        match path.is_root() {
            true => self.build_url("/"),
            false => self.build_url(&format!("/browse/{}", path.to_url_path())),
        }
    }

    pub fn build_sorted_url(&self, path: &CategoryPath, order: ListingOrder) -> String {
        let order = if order == ListingOrder::default() { "" } else { order.as_str() };
        append_query(self.build_category_url(path), &[("order", order)])
    }

    /// One page of a category's listings, scrolled to this one.
    pub fn build_listing_url(&self, path: &CategoryPath, page: usize, listing: PageId) -> String {
        format!("{}#p{listing}", add_page_number(self.build_category_url(path), page))
    }

    pub fn build_page_url(&self, page: PageId) -> String {
        self.build_url(&format!("/page/{page}"))
    }

    /// `from` is a path, because gaps in category ids would reveal private categories.
    pub fn build_suggestion_url(
        &self,
        kind: SuggestionKind,
        page: PageId,
        from: &CategoryPath,
    ) -> String {
        let form = self.build_url(&format!("/page/{page}/{}", kind.as_str()));
        append_query(form, &[("from", &from.to_string())])
    }

    pub fn build_add_site_url(&self, to: &CategoryPath) -> String {
        append_query(self.build_url("/add"), &[("to", &to.to_string())])
    }

    /// Opens "Add a site" for the page being read, described by its selected text or its own description.
    pub fn build_bookmarklet(&self) -> String {
        let description = "(String(getSelection())||document.querySelector('meta[name=description]')?.content||'').slice(0,500)";
        let fields = format!(
            "new URLSearchParams({{url:location.href,title:document.title.slice(0,200),description:{description}}})"
        );
        format!(
            "javascript:void(location.href='{}?'+{fields})",
            self.build_url("/add").replace('%', "%25").replace('\'', "%2527")
        )
    }

    pub fn build_search_url(&self, query: &str, within: &CategoryPath) -> String {
        append_query(self.build_url("/search"), &[("q", query), ("in", &within.to_string())])
    }

    /// The search for `tag`, in which a hyphen stands for a space.
    pub fn build_tag_url(&self, tag: &str) -> String {
        self.build_search_url(&format!("#{}", tag.replace(' ', "-")), &CategoryPath::default())
    }

    /// The Atom feed of a search or, with no words, of a category.
    pub fn build_feed_url(&self, query: &str, within: &CategoryPath) -> String {
        append_query(self.build_url("/feed"), &[("q", query), ("in", &within.to_string())])
    }

    /// The queue of the model's placements, limited to the pages of `import` if that is set.
    pub fn build_filed_queue_url(&self, import: Option<u64>) -> String {
        let import = import.map(|number| number.to_string()).unwrap_or_default();
        append_query(self.build_url("/moderate/filed"), &[("import", &import)])
    }

    pub fn build_confirmation_url(&self, token: &str) -> String {
        self.build_url(&format!("/confirm/{token}"))
    }

    /// The page shown after a suggestion form is submitted.
    pub fn build_receipt_url(&self, kind: &str, category: &CategoryPath) -> String {
        append_query(
            self.build_url(&format!("/thanks/{kind}")),
            &[("category", &category.to_string())],
        )
    }

    pub fn build_sign_in_url(&self, token: &str) -> String {
        self.build_url(&format!("/sign-in/{token}"))
    }
}

/// The URL of one page of a paginated list.
pub fn add_page_number(list_url: String, page: usize) -> String {
    let separator = if list_url.contains('?') { '&' } else { '?' };
    if page > 1 { format!("{list_url}{separator}page={page}") } else { list_url }
}

/// Empty values are left out.
fn append_query(url: String, pairs: &[(&str, &str)]) -> String {
    let pairs = pairs.iter().filter(|(_, value)| !value.is_empty());
    match Serializer::new(String::new()).extend_pairs(pairs).finish() {
        query if query.is_empty() => url,
        query => format!("{url}?{query}"),
    }
}
