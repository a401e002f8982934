//! A mistake in a moderation form is shown beside its field, with the submitted values.

use hamcod_app::routes;
use hamcod_core::PageId;

use crate::rows::{BY_PERSON, create_row};
use crate::test_app::Caller::{Admin, Moderator};
use crate::test_app::{TestApp, TestResponse};

const ROSES: &str = "https://roses.example/";

async fn create_app() -> TestApp {
    TestApp::with_rows([
        create_row(ROSES, "Roses", "Gardening/Flowers", BY_PERSON),
        create_row(ROSES, "Roses", "Arts/flowers", BY_PERSON),
        create_row("https://oaks.example/", "Oaks", "Gardening/Trees", BY_PERSON),
    ])
    .await
}

/// Asserts that `name` is the page's only invalid field, and that it has `value`.
#[track_caller]
fn assert_invalid_field(page: &TestResponse, name: &str, value: &str) {
    let mut tags = page.body.split('<').filter(|tag| tag.contains("aria-invalid"));
    let tag = tags.next().unwrap_or_else(|| panic!("no invalid field in {page:?}"));
    assert!(tag.contains(&format!(r#" name="{name}""#)) && tag.contains(value), "{tag}");
    assert_eq!(tags.next(), None);
    page.assert_contains(r#"id="form-error""#);
}

#[tokio::test(flavor = "multi_thread")]
async fn each_form_marks_its_invalid_field_and_keeps_the_others() {
    let app = create_app().await;
    let flowers = app.get_category_id("Gardening/Flowers");
    let editor = routes::build_category_editor_path(flowers);
    let build_action = |verb| routes::build_category_action_path(flowers, verb);
    let page = PageId::from_url(&ROSES.parse().unwrap());
    let page_editor = routes::build_page_editor_path(page);
    let listing_edit =
        format!("spot={page}.{flowers}&url=javascript:x&title=Kept&description=Kept+too");
    let cases = [
        (&*editor, build_action("rename"), "name=Trees", "name", "Trees", "already"),
        (
            &editor,
            build_action("create"),
            "name=+&description=Kept",
            "name",
            " ",
            r#"value="Kept""#,
        ),
        (&editor, build_action("precision"), "precision=7", "precision", "7", "99.9"),
        (&editor, build_action("link"), "name=..&typed=Arts", "name", "..", r#"value="Arts""#),
        (
            &editor,
            build_action("move"),
            "choice=Gardening/Flowers",
            "typed",
            "Gardening/Flowers",
            "inside itself",
        ),
        (
            &page_editor,
            routes::build_listing_action_path("edit"),
            &listing_edit,
            "url",
            "javascript:x",
            ">Kept too</textarea>",
        ),
        (
            routes::FEEDS,
            routes::build_feed_action_path("add"),
            "url=two+words",
            "url",
            "two words",
            "not a web address",
        ),
        (
            routes::CRAWLER,
            routes::build_crawler_action_path("crawl"),
            "urls=two+words&pages=5",
            "urls",
            ">two words",
            r#"value="5""#,
        ),
        (
            routes::USERS,
            routes::build_user_action_path("add"),
            "email=nobody&role=member",
            "email",
            "nobody",
            r#"checked="" name="role" type="radio" value="member""#,
        ),
        (
            routes::USERS,
            routes::build_user_action_path("add"),
            "email=a@example.org&role=admin&typed=Arts",
            "typed",
            "Arts",
            "a@example.org",
        ),
    ];
    for (origin, action, fields, name, value, expected) in cases {
        let page = app.post_form(Admin, &action, &format!("{fields}&back={origin}")).await;
        assert!(matches!(page.status, 409 | 422), "{action}: {page:?}");
        assert_invalid_field(&page, name, value);
        page.assert_contains(expected);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn submitted_markup_stays_text() {
    let app = create_app().await;
    let markup = "\"></textarea><script>";
    let form = format!("urls={markup}&pages={markup}&back=/moderate/spider");
    let page = app.post_form(Admin, &routes::build_crawler_action_path("crawl"), &form).await;
    assert_invalid_field(&page, "urls", "&lt;/textarea&gt;");
    assert!(!page.body.contains("<script>"), "{page:?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn upload_keeps_its_text_fields() {
    let app = create_app().await;
    let build_part = |(name, value)| {
        format!("--x\r\ncontent-disposition: form-data; name=\"{name}\"\r\n\r\n{value}\r\n")
    };
    let body = [("branch", "A/.."), ("into", "Kept")].map(build_part).concat() + "--x--\r\n";
    let request = app.build_request(Admin, "POST", routes::UPLOAD);
    let page =
        app.send(request.header("content-type", "multipart/form-data; boundary=x"), &body).await;
    assert_invalid_field(&page, "branch", "A/..");
    page.assert_status(422).assert_contains(r#"value="Kept""#);
}

#[tokio::test(flavor = "multi_thread")]
async fn origin_field_can_neither_run_an_action_nor_show_another_branch() {
    let app = create_app().await;
    let trees = app.get_category_id("Gardening/Trees");
    let action = routes::build_category_action_path(trees, "rename");
    let last_change = app.services.directory.state.last_change();
    for origin in [
        routes::build_category_action_path(trees, "create"),
        routes::build_category_editor_path(app.get_category_id("Arts")),
    ] {
        let page =
            app.post_form(Moderator, &action, &format!("name=Flowers&origin={origin}")).await;
        assert!(!page.assert_status(409).assert_contains("Go back").body.contains("Arts"));
    }
    assert_eq!(app.services.directory.state.last_change(), last_change);
}

#[tokio::test(flavor = "multi_thread")]
async fn name_that_differs_only_in_case_needs_confirmation() {
    let page = PageId::from_url(&ROSES.parse().unwrap());
    for (path, verb, fields) in [
        ("Gardening", "create", "name=TREES".to_owned()),
        ("Gardening/Flowers", "rename", "name=trees".to_owned()),
        ("Gardening/Flowers", "move", "typed=Arts".to_owned()),
        ("Gardening", "split", "part=0&name-0=trees&about-0=Tall".to_owned()),
        (
            "Gardening/Flowers",
            "split",
            format!("part=0,1&name-0=Red&pages-0={page}&name-1=red&about-1=Dark"),
        ),
    ] {
        let app = create_app().await;
        let action = routes::build_category_action_path(app.get_category_id(path), verb);
        let page = app.post_form(Admin, &action, &fields).await;
        page.assert_status(409).assert_contains("differs only in case");
        app.post_form(Admin, &action, &format!("{fields}&allow_similar_name=on"))
            .await
            .assert_status(303);
    }
    let app = create_app().await;
    let rename =
        routes::build_category_action_path(app.get_category_id("Gardening/Trees"), "rename");
    app.post_form(Admin, &rename, "name=TREES").await.assert_status(303);
}
