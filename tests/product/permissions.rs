//! Every command is sent by unauthorized clients, and then by an admin.

use hamcod_tests::{DataDirectory, Server, TestClient, TestResponse};
use serde_json::{Value, json};

use crate::{build_move_suggestion, build_row, build_url, sample_rows};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Interface {
    Form,
    Api,
}

struct PermissionCheck<'a> {
    interface: Interface,
    admin: &'a TestClient,
    /// Each client with its expected status.
    unauthorized_clients: [(TestClient, u16); 3],
}

impl PermissionCheck<'_> {
    /// `path` is the form's path. The API endpoint is the same without the category id.
    async fn check_command(&self, path: &str, fields: &[(&str, &str)], body: Value) {
        let endpoint = match path.split('/').collect::<Vec<_>>()[..] {
            ["categories", _, verb] => format!("/categories/{verb}"),
            _ => format!("/{path}"),
        };
        let send = async |client: &TestClient| -> TestResponse {
            match self.interface {
                Interface::Form => client.post_form(&format!("/moderate/{path}"), fields).await,
                Interface::Api => client.post_json(&endpoint, body.clone()).await,
            }
        };
        let before = self.get_state().await;
        for (unauthorized_client, status) in &self.unauthorized_clients {
            let response = send(unauthorized_client).await;
            // A private resource gives 404 instead of 403.
            let is_hidden = *status == 403
                && response.status == 404
                && (path.ends_with("publish") || path.ends_with("revoke"));
            assert!(
                response.status == *status || is_hidden,
                "{path} by {:?}: {} {}",
                self.interface,
                response.status,
                response.text
            );
        }
        assert_eq!(self.get_state().await, before, "{path} was refused, yet changed something");
        send(self.admin).await.assert_status(200);
        assert_ne!(self.get_state().await, before, "{path} changed nothing");
    }

    /// The last change made by a user, and the users with their tokens.
    async fn get_state(&self) -> [Value; 2] {
        let history = self.admin.get_json("/history").await;
        let last_user_entry =
            history["items"].as_array().unwrap().iter().find(|entry| !entry["by"].is_null());
        [
            last_user_entry.map_or(Value::Null, |entry| entry["change"].clone()),
            self.admin.get_json("/people").await,
        ]
    }

    async fn check_suggestion_commands(&self, server: &Server) {
        let site =
            json!({ "kind": "add", "url": build_url("New"), "title": "New", "category": "Food" });
        for decision in ["postpone", "rescue", "reject", "spam", "off_topic", "approve"] {
            let suggestion = if decision == "off_topic" {
                site.clone()
            } else {
                build_move_suggestion("Loaves", &["Food"])
            };
            let id = server.create_visitor().submit_suggestion(suggestion).await;
            self.check_command(
                &format!("suggestions/{decision}"),
                &[("suggestion", &id.to_string())],
                json!({ "suggestions": [id] }),
            )
            .await;
        }
    }

    async fn check_listing_commands(&self) {
        let edits = [
            ("edit", "Crumb", "Food/Bread", ("title", "Crumbs")),
            ("feature", "Crumb", "Food/Bread", ("to", "")),
            ("unfeature", "Crumb", "Food/Bread", ("to", "")),
            ("copy", "Crumb", "Food/Bread", ("to", "Food")),
            ("move", "Crumb", "Food", ("to", "Food/Cheese")),
            ("remove", "Crumb", "Food/Cheese", ("to", "")),
            ("off_topic", "Rinds", "Food/Cheese", ("to", "")),
            ("publish", "Secret", "Food/Cheese", ("to", "")),
        ];
        for (verb, name, from, (field, value)) in edits {
            let listing_key = format!(
                "{}.{}",
                self.admin.get_page_id(&build_url(name)).await,
                self.admin.get_category_id(from).await
            );
            let body = json!({ "pages": [{ "url": build_url(name), "from": from }], field: value });
            self.check_command(
                &format!("listings/{verb}"),
                &[("spot", &listing_key), (get_form_field_name(field), value)],
                body,
            )
            .await;
        }
    }

    async fn check_category_commands(&self) {
        let edits = [
            ("create", "Food", ("name", "Jam")),
            ("describe", "Food/Jam", ("description", "Preserves.")),
            ("rename", "Food/Jam", ("name", "Jams")),
            ("link", "Food/Jams", ("to", "Sport")),
            ("unlink", "Food/Jams", ("to", "Sport")),
            ("move", "Food/Jams", ("to", "Food/Bread")),
            ("delete", "Food/Bread/Jams", ("to", "")),
            ("merge", "Food/Cheese", ("to", "Food/Bread")),
        ];
        for (verb, category, (field, value)) in edits {
            let path = format!("categories/{}/{verb}", self.admin.get_category_id(category).await);
            self.check_command(
                &path,
                &[(get_form_field_name(field), value)],
                json!({ "category": category, field: value }),
            )
            .await;
        }
        let bread = self.admin.get_category_id("Food/Bread").await;
        let curds = self.admin.get_page_id(&build_url("Curds")).await;
        let parts = json!({ "category": "Food/Bread", "parts": [{ "name": "Soft", "pages": [{ "id": curds }] }] });
        self.check_command(
            &format!("categories/{bread}/split"),
            &[("part", "0"), ("name-0", "Soft"), ("pages-0", &curds)],
            parts,
        )
        .await;
        let [change, _] = self.get_state().await;
        self.check_command(&format!("history/{change}/undo"), &[], json!({})).await;
        // Setting the precision is forbidden even in the moderator's own branch.
        let path = format!("categories/{}/precision", self.admin.get_category_id("Sport").await);
        self.check_command(
            &path,
            &[("precision", "95")],
            json!({ "category": "Sport", "precision": 95 }),
        )
        .await;
    }

    async fn check_user_commands(&self) {
        let email = "added@example.org";
        self.check_command(
            "people/add",
            &[("email", email), ("role", "admin")],
            json!({ "email": email, "role": "admin" }),
        )
        .await;
        let link = self.admin.get_json("/people").await["items"][0]["tokens"][0]["id"]
            .as_str()
            .unwrap()
            .to_owned();
        self.check_command("people/revoke", &[("id", &link)], json!({ "id": link })).await;
        self.check_command("people/remove", &[("email", email)], json!({ "email": email })).await;
        let voter = &self.unauthorized_clients[1].0;
        let email = "member@example.org";
        voter.submit_suggestion(json!({ "kind": "vote", "url": build_url("Spokes") })).await;
        self.check_command("people/forget", &[("email", email)], json!({ "email": email })).await;
    }
}

fn get_form_field_name(field: &str) -> &str {
    if field == "to" { "typed" } else { field }
}

#[tokio::test]
async fn every_command_is_refused_to_visitors_and_other_branches_by_form_and_api() {
    for interface in [Interface::Form, Interface::Api] {
        let mut private_row = build_row("Secret", "Cheese.", &["Food", "Cheese"]);
        private_row["private"] = true.into();
        let directory = DataDirectory::with_rows(&[sample_rows(), vec![private_row]].concat());
        let server = directory.start_server().await;
        let create_user = async |email, role| match interface {
            Interface::Form => server.sign_in(&directory, email, role).await,
            Interface::Api => server.create_api_client(&directory.create_token(email, role)),
        };
        let admin = create_user("admin@example.org", &["admin"][..]).await;
        let member = create_user("member@example.org", &["member"]).await;
        let other_moderator =
            create_user("sport@example.org", &["moderator", "--branch", "Sport"]).await;
        let check = PermissionCheck {
            interface,
            admin: &admin,
            unauthorized_clients: [
                (server.create_visitor(), 401),
                (member, 403),
                (other_moderator, 403),
            ],
        };
        check.check_suggestion_commands(&server).await;
        check.check_listing_commands().await;
        check.check_category_commands().await;
        check.check_user_commands().await;

        let food = admin.get_category_id("Food").await;
        let other_moderator = &check.unauthorized_clients[2].0;
        for suffix in ["", "/shape", "/health"] {
            other_moderator
                .get(&format!("/moderate/categories/{food}{suffix}"))
                .await
                .assert_status(403);
        }
        // Positive control: an admin sees what the moderator of Sport must not.
        for name in ["Crumb", "Loaves"] {
            admin.submit_suggestion(json!({ "kind": "flag", "url": build_url(name) })).await;
        }
        let page_editor = format!("/pages/{}", admin.get_page_id(&build_url("Crumb")).await);
        for (page, expected) in
            [("", "Crumb"), ("", "Loaves"), ("/history", "Bread"), (&page_editor, "Crumb")]
        {
            admin
                .get(&format!("/moderate{page}"))
                .await
                .assert_status(200)
                .assert_contains(expected);
        }
        for page in ["", "/inbox", "/spam", "/history", "/categories", &page_editor] {
            other_moderator.get(&format!("/moderate{page}")).await.assert_omits(
                200,
                "Sport",
                &["Crumb", "Loaves", "Bread"],
            );
        }
    }
}
