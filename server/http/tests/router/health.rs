//! The figures that the health page reports.

use chrono::{Months, Utc};
use hamcod_app::routes;
use hamcod_core::CategoryId;
use hamcod_services::search_log::SearchLog;
use serde_json::{Value, json};

use crate::test_app::Caller::{self, Editor, Moderator, Visitor};
use crate::test_app::TestApp;

async fn get_health(app: &TestApp, caller: Caller) -> Value {
    app.services.recommendations.wait_for_health_stats().await;
    app.get(caller, "/api/v1/health").await.parse_json()
}

#[tokio::test(flavor = "multi_thread")]
async fn the_figures_count_the_listings_of_the_callers_branch() {
    let app = TestApp::builder().build().await;
    let earlier = Utc::now() - Months::new(3);
    let rows = [
        json!({ "title": "Roses", "category": ["Gardening"], "placed_by": "machine", "confidence": 0.9 }),
        json!({ "title": "Hoes", "category": ["Gardening"], "added": earlier }),
        json!({ "title": "Brie", "category": ["Cheese"], "added": "2001-01-01T00:00:00Z" }),
        json!({ "title": "Feta", "category": ["Cheese"] }),
    ];
    app.upload_rows(&rows, "").await;
    app.upload_rows(&[json!({ "title": "Unlisted" })], "&review=true").await;
    let earlier_month = earlier.format("%Y-%m").to_string();
    for (caller, total, share, recent_count) in [(Editor, 4, 0.25, 2), (Moderator, 2, 0.5, 1)] {
        let figures = get_health(&app, caller).await["listings"].take();
        assert_eq!([&figures["total"], &figures["added_last_30_days"]], [total, recent_count]);
        assert_eq!(figures["filed_by_model_share"], share);
        assert_eq!(figures["added_by_month"][8], json!([earlier_month, 1]));
    }
    let csv = app.get(Moderator, &routes::build_category_health_csv_path(app.branch)).await;
    assert!(csv.get_header("content-disposition").starts_with("attachment; filename=health-"));
    csv.assert_contains(r#""filed_by_model_share","Gardening","","0.5000""#)
        .assert_contains(r#""precision_measured","Gardening","","""#)
        .assert_contains(&format!(r#""added_in_month","Gardening","{earlier_month}","1""#));
    let root_path = routes::build_category_health_csv_path(CategoryId::ROOT);
    app.get(Moderator, &root_path).await.assert_status(403);
}

#[tokio::test(flavor = "multi_thread")]
async fn submitted_searches_without_results_are_counted_for_editors() {
    let app = TestApp::builder().build().await;
    app.upload_rows(&[json!({ "title": "Roses", "category": ["Gardening"] })], "").await;
    for path in [
        "/search?q=Xylophones",
        "/api/v1/search?q=+xylophones",
        "/search?q=xylophones&page=2",
        "/search?q=%3Dquokka&in=Gardening",
        "/search?q=roses",
        "/search?q=",
        "/search?q=someone@quokka.test",
        "/feed?q=zeppelin",
        "/api/v1/categories?q=zeppelin",
    ] {
        app.get(Visitor, path).await.assert_status(200);
    }
    let expected = json!([
        { "query": "xylophones", "category": [], "count": 2 },
        { "query": "=quokka", "category": ["Gardening"], "count": 1 },
    ]);
    assert_eq!(get_health(&app, Editor).await["empty_searches"], expected);
    let csv = app.get(Editor, "/api/v1/health.csv").await;
    csv.assert_contains(r#""empty_search","Gardening","'=quokka","1""#);

    assert_eq!(get_health(&app, Moderator).await["empty_searches"], Value::Null);
    assert!(!app.get(Moderator, "/api/v1/health.csv").await.body.contains("quokka"));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_counts_of_several_servers_add_up_and_the_rarest_searches_are_dropped() {
    let app = TestApp::builder().build().await;
    let create_log = || SearchLog::new(app.services.directory.clone());
    for server in 0..2 {
        let log = create_log();
        log.record_empty_search("kites", CategoryId::ROOT);
        for index in 0..1500 {
            log.record_empty_search(&format!("rare {server} {index}"), CategoryId::ROOT);
        }
        log.record_empty_search("kites", CategoryId::ROOT);
        log.save().await.unwrap();
        log.save().await.unwrap();
    }
    let searches = create_log().list_empty_searches().await.unwrap();
    assert_eq!((searches.len(), searches[0].query.as_str(), searches[0].count), (1000, "kites", 4));
}
