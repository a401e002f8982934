//! Two directories that differ only in private data give visitors the same responses.

use std::collections::BTreeSet;

use hamcod_tests::{DataDirectory, MockWebsite, Server, TestClient};
use serde_json::{Value, json};

use super::generator::{
    DUPLICATED_PAGE_COUNT, Generator, PRIVATE_CATEGORIES, PUBLIC_CATEGORIES, get_public_name,
};
use super::requests::{
    PageSample, TestRequest, list_read_requests, list_uncovered_operations, list_write_requests,
};
use super::wait_until_synchronized;
use crate::build_url;

struct TestDirectory {
    // Dropped before its data directory.
    server: Server,
    directory: DataDirectory,
    token: String,
    /// `None` for a directory with no private data.
    private_generator: Option<Generator>,
}

impl TestDirectory {
    async fn start(public_rows: &[Value], private_seed: Option<u64>) -> Self {
        let mut private_generator = private_seed.map(Generator::new);
        let mut rows = public_rows.to_vec();
        if let Some(generator) = &mut private_generator {
            let mut private_rows = generator.generate_private_rows("Secret", 60);
            private_rows.extend(generator.generate_private_duplicates(15));
            rows = generator.interleave_rows(rows, private_rows);
            rows.extend(generator.generate_private_categories());
        }
        let directory =
            DataDirectory::empty().with_setting("PUBLIC_URL", "http://directory.example");
        let directory = directory.with_loopback_allowed();
        directory.import_rows(&rows);
        let token = directory.create_token("admin@example.org", &["admin"]);
        Self { server: directory.start_server().await, directory, token, private_generator }
    }

    async fn restart(self) -> Self {
        self.server.stop_gracefully();
        // When a saved ranking is replaced depends on timing.
        let _ = std::fs::remove_file(self.directory.path("data/shelves"));
        Self { server: self.directory.start_server().await, ..self }
    }

    fn get_admin(&self) -> TestClient {
        self.server.create_api_client(&self.token)
    }

    async fn apply_change(&self, call: &str, body: &Value) {
        let admin = self.get_admin();
        match call {
            "import" => drop(self.directory.import_rows(body.as_array().unwrap())),
            "/suggestions" => admin.suggest_and_approve(body.clone()).await,
            _ => drop(admin.post_json(call, body.clone()).await.assert_status(200)),
        }
        wait_until_synchronized(&self.directory, "Arts");
    }

    /// One of several kinds of private change, by `step`.
    async fn change_private_data(&mut self, step: usize) {
        let Some(generator) = &mut self.private_generator else { return };
        let prefix = format!("Secret {step}");
        let private_category = PRIVATE_CATEGORIES[step % PRIVATE_CATEGORIES.len()];
        let duplicate = build_url(&get_public_name(0, 0));
        let (call, body) = match step {
            // Enough for a refit of the complete model.
            0 => ("import", generator.generate_private_rows(&prefix, 90).into()),
            1 => ("import", generator.generate_private_duplicates(10).into()),
            2 => ("/categories/link", json!({ "category": "Food", "to": private_category })),
            3 => {
                let pages = json!([{ "url": build_url("Secret 0") }]);
                ("/listings/move", json!({ "pages": pages, "to": "Food/Cheese" }))
            }
            4 => {
                let description = generator.generate_any_text();
                let body = json!({ "category": private_category, "description": description });
                ("/categories/describe", body)
            }
            5 => {
                let mut rows = generator.generate_private_duplicates(10);
                rows.iter_mut().for_each(|row| row["category"] = Value::Null);
                ("import", rows.into())
            }
            6 => {
                let row = json!({ "url": duplicate, "category": "Sport", "private": true });
                ("import", json!([row]))
            }
            7 => ("/listings/remove", json!({ "pages": [{ "url": duplicate, "from": "Sport" }] })),
            8 => ("/categories/move", json!({ "category": "Gifts", "to": "Sport" })),
            9 => ("/categories/create", json!({ "category": "Accounts", "name": "Taxes" })),
            _ => ("/categories/rename", json!({ "category": "Accounts", "name": prefix })),
        };
        self.apply_change(call, &body).await;
    }
}

/// As the API call, or `import`, and its body.
fn list_public_changes(generator: &mut Generator) -> Vec<(&'static str, Value)> {
    let select_page = |topic: usize, index| json!({ "url": build_url(&get_public_name(topic, index)), "from": PUBLIC_CATEGORIES[topic] });
    // The model files a flagged page again only if a person has not listed it elsewhere.
    let mut flag = select_page(1, DUPLICATED_PAGE_COUNT);
    flag["kind"] = "flag".into();
    let description = generator.generate_public_text();
    let removed: Vec<_> = (1..4).map(|index| select_page(3, index)).collect();
    vec![
        ("/listings/move", json!({ "pages": [select_page(2, 1)], "to": "Arts/Music" })),
        ("import", generator.generate_unfiled_rows("Later").into()),
        ("/listings/edit", json!({ "pages": [select_page(4, 2)], "description": description })),
        ("/suggestions", flag),
        ("/listings/remove", json!({ "pages": removed })),
        ("/listings/off_topic", json!({ "pages": [select_page(5, DUPLICATED_PAGE_COUNT)] })),
        ("/categories/create", json!({ "category": "Food", "name": "Jam" })),
        ("/categories/rename", json!({ "category": "Sport/Cycling", "name": "Bikes" })),
        ("/categories/precision", json!({ "category": "Food", "precision": 60 })),
        ("/listings/hide", json!({ "pages": [select_page(6, DUPLICATED_PAGE_COUNT)] })),
        ("/categories/move", json!({ "category": "Food/Fruit", "to": "Arts" })),
    ]
}

/// Public pages with and without private duplicates, and private pages.
async fn sample_pages(admin: &TestClient) -> Vec<PageSample> {
    let public = [(0, 0), (1, 1), (3, 1), (4, 2), (6, DUPLICATED_PAGE_COUNT)]
        .map(|(topic, index)| (get_public_name(topic, index), PUBLIC_CATEGORIES[topic]));
    let private = [("Secret 0".into(), "Accounts"), ("Secret 1".into(), "Food/Bread")];
    let mut pages = Vec::new();
    for (name, category) in public.into_iter().chain(private) {
        pages.push(PageSample {
            id: admin.get_page_id(&build_url(&name)).await,
            url: build_url(&name),
            category,
        });
    }
    pages
}

/// Fetches the same feed in both directories, and keeps its items as news.
async fn publish_news(directories: &[TestDirectory; 2], generator: &mut Generator) {
    let website = MockWebsite::start();
    let make_item = |index| {
        let link = build_url(&format!("News {index}"));
        let text = generator.generate_public_text();
        format!("<item><link>{link}</link><title>{text}</title></item>")
    };
    let items: String = (0..4).map(make_item).collect();
    let feed = format!("<rss version='2.0'><channel><title>Feed</title>{items}</channel></rss>");
    website.set_response("/feed", 200, &[("content-type", "application/rss+xml")], feed);
    for directory in directories {
        directory.directory.run_command(&["feeds", "add", &website.get_url("/feed")]);
        let picks = directory.get_admin().get_json("/picks").await;
        let ids: Vec<_> =
            picks["items"].as_array().unwrap().iter().map(|item| &item["id"]).collect();
        directory.apply_change("/picks/keep", &json!({ "items": ids })).await;
    }
}

/// The requests whose responses differ, each with the first difference.
async fn find_differences(
    callers: [TestClient; 2],
    requests: &[TestRequest],
) -> Vec<(&TestRequest, String)> {
    let mut differences = Vec::new();
    for request in requests {
        let (first, second) = tokio::join!(request.send(&callers[0]), request.send(&callers[1]));
        if first != second {
            let common = first.chars().zip(second.chars()).take_while(|(a, b)| a == b).count();
            let excerpts = [first, second].map(|response| {
                response.chars().skip(common.saturating_sub(100)).take(200).collect::<String>()
            });
            differences.push((request, excerpts.join("\n")));
        }
    }
    differences
}

async fn assert_same_responses(
    directories: &[TestDirectory; 2],
    requests: &[TestRequest],
    stage: &str,
) {
    let visitors = directories.each_ref().map(|directory| directory.server.create_visitor());
    let differences = find_differences(visitors, requests).await;
    let report = differences.iter().map(|(request, excerpts)| format!("{request:?}\n{excerpts}\n"));
    assert!(
        differences.is_empty(),
        "{} responses differ after {stage}:\n{}",
        differences.len(),
        report.take(8).collect::<String>()
    );
}

/// The first directory has private data; the second has other private data, or none.
async fn check_noninterference(seed: u64, has_second_private_data: bool) {
    let mut generator = Generator::new(seed);
    let mut rows = generator.generate_public_listings();
    rows.extend(generator.generate_unfiled_rows("Unfiled"));
    let mut directories = [
        TestDirectory::start(&rows, Some(seed + 100)).await,
        TestDirectory::start(&rows, has_second_private_data.then_some(seed + 200)).await,
    ];
    let pages = sample_pages(&directories[0].get_admin()).await;
    let reads = list_read_requests(seed, &pages);
    assert_same_responses(&directories, &reads, "the import").await;

    // Positive controls: the requests reach the model and the index, and depend on the private data.
    let visitor = directories[0].server.create_visitor();
    visitor.get("/search?q=unfiled").await.assert_status(200).assert_contains("Filed by machine");
    let admins = directories.each_ref().map(TestDirectory::get_admin);
    let differences = find_differences(admins, &reads).await;
    let paths: BTreeSet<_> = differences.iter().map(|(request, _)| request.path()).collect();
    for path in ["/", "/try", "/add", "/search", "/api/v1/classify", "/api/v1/similar"] {
        assert!(paths.contains(path), "an admin's responses from {path} are the same");
    }

    publish_news(&directories, &mut generator).await;
    assert_eq!(visitor.get_json("/news").await["items"].as_array().unwrap().len(), 4);
    assert_same_responses(&directories, &reads, "publishing news").await;
    for (step, (call, body)) in list_public_changes(&mut generator).into_iter().enumerate() {
        for directory in &mut directories {
            directory.change_private_data(step).await;
            directory.apply_change(call, &body).await;
        }
        assert_same_responses(&directories, &reads, &format!("step {step}, {call}")).await;
        if step == 4 {
            let [first, second] = directories;
            directories = [first.restart().await, second.restart().await];
            assert_same_responses(&directories, &reads, "a restart").await;
        }
    }
    let writes = list_write_requests(&pages);
    assert_same_responses(&directories, &writes, "all changes").await;

    let visitor = directories[0].server.create_visitor();
    let covered: Vec<_> = reads.iter().chain(&writes).collect();
    let others = list_uncovered_operations(&visitor.get_json("/openapi.json").await, &covered);
    assert!(others.len() > 30);
    for request in &others {
        let response = request.send(&visitor).await;
        assert!(response.starts_with("401"), "no anonymous request covers {request:?}: {response}");
    }
    assert_same_responses(&directories, &others, "all changes").await;
    for directory in &directories {
        assert_eq!(directory.directory.run_json(&["check"])["rebuilt"], json!([]));
    }
}

#[tokio::test]
async fn visitors_cannot_tell_whether_a_directory_has_private_data() {
    check_noninterference(1, false).await;
}

#[tokio::test]
async fn visitors_cannot_tell_two_sets_of_private_data_apart() {
    for seed in [2, 3] {
        check_noninterference(seed, true).await;
    }
}
