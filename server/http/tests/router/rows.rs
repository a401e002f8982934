//! Builds a directory from rows, and reads and changes it through the API.

use hamcod_core::{
    Actor, CategoryId, Command, Document, Entry, EntryPlacement, PageEntry, Placement, Provenance,
};
use serde_json::{Value, json};

use crate::test_app::{Caller, TestApp, TestResponse};

pub const BY_PERSON: Placement = Placement::Person(Provenance::Imported);
pub const BY_MACHINE: Placement = Placement::Machine { confidence: 0.9 };

/// An empty `path` leaves the page in the inbox.
pub fn create_row(url: &str, title: &str, path: &str, placement: Placement) -> PageEntry {
    let document = Document { url: url.parse().ok(), title: title.into(), ..Document::default() };
    let mut row = PageEntry { document, ..PageEntry::default() };
    if !path.is_empty() {
        let category = path.parse().expect("a valid path");
        row.placement = EntryPlacement::Listed { category, placement };
    }
    row
}

impl TestApp {
    pub async fn with_rows(rows: impl IntoIterator<Item = PageEntry>) -> Self {
        let app = Self::builder().build().await;
        let entries = rows.into_iter().map(|row| Entry::Page(Box::new(row))).collect();
        let import =
            app.services.directory.commands.execute(&Actor::Owner, Command::Import(entries));
        import.await.expect("the import should succeed");
        app.services.search.catch_up().await.expect("the index should catch up");
        app
    }

    pub fn get_category_id(&self, path: &str) -> CategoryId {
        let path = path.parse().expect("a valid path");
        self.services.directory.tree().find_by_path(&path).expect("an existing category")
    }

    /// `endpoint` is relative to `/api/v1`.
    pub async fn post_json(&self, caller: Caller, endpoint: &str, body: Value) -> TestResponse {
        self.send_json(self.build_request(caller, "POST", &format!("/api/v1{endpoint}")), body)
            .await
    }

    pub async fn post_form(&self, caller: Caller, path: &str, body: &str) -> TestResponse {
        self.send_form(self.build_request(caller, "POST", path), body).await
    }

    /// Undoes the change that the API's `response` describes.
    pub async fn undo_change(&self, caller: Caller, response: &Value) {
        let endpoint = format!("/history/{}/undo", response["change"]);
        self.post_json(caller, &endpoint, json!({})).await.assert_status(200);
    }

    /// The value of `field` in each listing of the page at `url`. `null` if `caller` cannot read it.
    pub async fn get_listing_values(&self, caller: Caller, url: &str, field: &str) -> Value {
        let path = format!("/api/v1/pages?url={}", url.replace('#', "%23"));
        let page = self.get(caller, &path).await.parse_json();
        let get_values =
            |listings: &Vec<Value>| listings.iter().map(|listing| listing[field].clone()).collect();
        page["listings"].as_array().map_or(Value::Null, get_values)
    }
}
