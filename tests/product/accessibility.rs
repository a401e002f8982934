use hamcod_tests::{Browser, DataDirectory, JavaScript, wait_until};
use serde_json::json;

use crate::{LICHESS_URL, generate_topic_rows};

#[tokio::test]
async fn every_kind_of_page_passes_axe() {
    let directory = DataDirectory::with_starter();
    directory.import_rows(
        &["zorb quux flim dask", "vint olp brax nuu"]
            .map(|words| generate_topic_rows(words, 20, &[]))
            .concat(),
    );
    let server = directory.start_server().await;
    let admin = server.create_api_client(&directory.create_token("admin@example.org", &["admin"]));
    server
        .create_visitor()
        .submit_suggestion(json!({ "kind": "move", "url": LICHESS_URL, "category": "Home" }))
        .await;
    let page = admin.get_page_id(LICHESS_URL).await;
    let category = admin.get_category_id("Arts").await;
    let public_paths = format!(
        "/ /browse/Arts /browse/Arts/Music/Classical /search?q=chess /page/{page} /page/{page}/move \
         /page/{page}/flag /add /try /news /sign-in /nowhere"
    );
    let moderation_paths = format!(
        "? /inbox /organise /organise/inbox /organise/starter /spam /picks /feeds /spider /teach /misfiled /spot-check \
         /links /categories /categories/{category} /categories/{category}/shape /vectors /health /history \
         /duplicates /replace /replace?find=a&replace=A /people /transfer /pages/{page}"
    );

    let mut browser = Browser::open(JavaScript::On).await;
    let mut violations = Vec::new();
    for (paths, prefix) in [(public_paths, ""), (moderation_paths, "/moderate")] {
        if !prefix.is_empty() {
            browser = Browser::sign_in_as_admin(JavaScript::On, &directory).await;
        }
        for path in paths.split(' ').map(|path| format!("{prefix}{path}")) {
            let is_ready =
                async || (!admin.get(&path).await.headers.contains_key("refresh")).then_some(());
            wait_until("the page to be worked out", is_ready).await;
            browser.navigate_to(&format!("{}{path}", server.origin)).await;
            violations.extend(
                browser
                    .find_accessibility_violations()
                    .await
                    .iter()
                    .map(|violation| format!("{path}: {violation}")),
            );
        }
    }
    assert!(violations.is_empty(), "{}", violations.join("\n"));
}
