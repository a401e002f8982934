use std::os::unix::fs::MetadataExt;
use std::process::{Command, Stdio};

use fantoccini::actions::{InputSource, KeyAction, KeyActions};
use fantoccini::elements::Element;
use fantoccini::key::Key;
use fantoccini::{Client, ClientBuilder, Locator};
use hyper_util::client::legacy::connect::HttpConnector;
use serde_json::json;
use tempfile::TempDir;

use crate::process::{Process, find_free_port};
use crate::{DataDirectory, WAIT_TIMEOUT, wait_until};

/// Headless Chromium. Elements are located by their visible text.
pub struct Browser {
    client: Client,
    _driver: Process,
    _profile: TempDir,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum JavaScript {
    On,
    Off,
}

impl Browser {
    pub async fn open(javascript: JavaScript) -> Self {
        let port = find_free_port();
        let profile = tempfile::tempdir().unwrap();
        let mut command = Command::new("chromedriver");
        command
            .arg(format!("--port={port}"))
            .env("TMPDIR", profile.path())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let driver = Process::start(&mut command).wait_for_port(port).await;

        let mut arguments = vec![
            "--headless",
            "--window-size=1280,900",
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        ];
        // Chromium does not start as root with its sandbox on.
        if profile.path().metadata().unwrap().uid() == 0 {
            arguments.push("--no-sandbox");
        }
        let javascript_setting = if javascript == JavaScript::On { 1 } else { 2 };
        let options = json!({ "args": arguments, "prefs": { "profile.managed_default_content_settings.javascript": javascript_setting } });
        let mut builder = ClientBuilder::new(HttpConnector::new());
        builder.capabilities([("goog:chromeOptions".to_owned(), options)].into_iter().collect());
        let client = builder.connect(&format!("http://127.0.0.1:{port}")).await.unwrap();
        Self { client, _driver: driver, _profile: profile }
    }

    /// Creates a user and opens the moderation UI as that user. `role` is the arguments of
    /// `--role`.
    pub async fn sign_in(
        javascript: JavaScript,
        directory: &DataDirectory,
        email: &str,
        role: &[&str],
    ) -> Self {
        let browser = Self::open(javascript).await;
        browser
            .navigate_to(
                &directory.run_command(&[&["user", "add", email, "--role"], role].concat()),
            )
            .await;
        browser.click_text("Sign in").await;
        browser
    }

    pub async fn sign_in_as_admin(javascript: JavaScript, directory: &DataDirectory) -> Self {
        Self::sign_in(javascript, directory, "admin@example.org", &["admin"]).await
    }

    pub async fn navigate_to(&self, url: &str) {
        self.client.goto(url).await.unwrap();
    }

    pub async fn find_element(&self, xpath: &str) -> Element {
        let wait =
            self.client.wait().at_most(WAIT_TIMEOUT).every(std::time::Duration::from_millis(25));
        match wait.for_element(Locator::XPath(xpath)).await {
            Ok(element) => element,
            Err(error) => panic!("no {xpath} ({error}) in {}", self.client.source().await.unwrap()),
        }
    }

    /// Clicks the link or button whose text starts with `text`, and waits for the next page. First
    /// opens the `<details>` that it is in.
    pub async fn click_text(&self, text: &str) {
        self.click_text_within("//main", text).await;
    }

    pub async fn click_text_within(&self, xpath: &str, text: &str) {
        let target = format!(
            "{xpath}//*[self::a or self::button][starts-with(normalize-space(), '{text}')]"
        );
        // Locate the element first, because a page whose content is still being computed reloads
        // itself.
        self.find_element(&target).await;
        let closed_groups = format!("({target})[1]/ancestor::details[not(@open)]/summary");
        for summary in self.client.find_all(Locator::XPath(&closed_groups)).await.unwrap() {
            summary.click().await.unwrap();
        }
        let target = self.scroll_into_view(&target).await;
        self.wait_for_navigation(async || target.click().await.unwrap()).await;
    }

    /// Sends `keys` to the focused element, after hydration.
    pub async fn press_keys(&self, keys: &str) {
        self.wait_for_hydration().await;
        let press_key = |all: KeyActions, value| {
            all.then(KeyAction::Down { value }).then(KeyAction::Up { value })
        };
        self.client
            .perform_actions(keys.chars().fold(KeyActions::new("keys".into()), press_key))
            .await
            .unwrap();
    }

    /// Like `press_keys`, for `keys` that submit a form. Waits for the next page.
    pub async fn press_keys_and_submit(&self, keys: &str) {
        self.wait_for_navigation(async || self.press_keys(keys).await).await;
    }

    async fn wait_for_navigation(&self, action: impl AsyncFnOnce()) {
        let page = self.find_element("/html").await;
        action().await;
        wait_until("the next page", async || page.tag_name().await.err()).await;
    }

    /// Enters `text` in the field labelled `label`, and submits its form with `button`.
    pub async fn fill_and_submit(&self, label: &str, text: &str, button: &str) {
        let form = self.fill_field(label, text).await;
        self.click_text_within(&form, button).await;
    }

    /// Enters `text` in the field labelled `label`, and returns the XPath of its form.
    pub async fn fill_field(&self, label: &str, text: &str) -> String {
        let label = format!("(//main//label[starts-with(normalize-space(), '{label}')])[1]");
        let field = self.find_element(&format!("{label}/*[@name] | //*[@id={label}/@for]")).await;
        field.clear().await.unwrap();
        field.send_keys(&format!("{text}{}", Key::Tab)).await.unwrap();
        format!("{label}/ancestor::form")
    }

    /// The text of each element that matches `xpath`. Does not wait.
    pub async fn get_texts(&self, xpath: &str) -> Vec<String> {
        let mut texts = Vec::new();
        for element in self.client.find_all(Locator::XPath(xpath)).await.unwrap() {
            texts.push(element.text().await.unwrap());
        }
        texts
    }

    pub async fn resize_window(&self, width: u32, height: u32) {
        self.client.set_window_size(width, height).await.unwrap();
    }

    pub async fn reload(&self) {
        self.client.refresh().await.unwrap();
    }

    pub async fn toggle_checkbox(&self, text: &str) {
        self.find_element(&format!("//label[contains(., '{text}')]")).await.click().await.unwrap();
    }

    /// Like `toggle_checkbox`, for a label equal to `text` inside a closed `<details>`.
    pub async fn toggle_collapsed_checkbox(&self, text: &str) {
        let label = format!("label[normalize-space() = '{text}']");
        for target in [format!("//details[.//{label}]/summary"), format!("//{label}")] {
            self.scroll_into_view(&target).await.click().await.unwrap();
        }
    }

    async fn scroll_into_view(&self, xpath: &str) -> Element {
        let target = self.find_element(xpath).await;
        let script = "arguments[0].scrollIntoView({ block: 'center' })";
        self.client.execute(script, vec![json!(target)]).await.unwrap();
        target
    }

    pub async fn type_into(&self, field: &str, keys: &str) {
        self.find_element(&format!("//main//*[@name='{field}']"))
            .await
            .send_keys(keys)
            .await
            .unwrap();
    }

    /// Waits until `<main>` contains `text`.
    pub async fn wait_for_text(&self, text: &str) {
        self.find_element(&format!("//main[contains(., '{text}')]")).await;
    }

    pub async fn get_main_text(&self) -> String {
        self.find_element("//main").await.text().await.unwrap()
    }

    /// The violations that axe-core reports, in the light and the dark colour scheme.
    pub async fn find_accessibility_violations(&self) -> Vec<String> {
        let axe = std::env::var("AXE_CORE")
            .expect("scripts/test sets AXE_CORE to the path of axe.min.js");
        self.client.execute(&std::fs::read_to_string(axe).unwrap(), Vec::new()).await.unwrap();
        let audit_script = "const [scheme, done] = arguments; document.documentElement.style.colorScheme = scheme; \
                     axe.run().then(all => done(all.violations.map(one => `${scheme} ${one.id}: ${one.nodes[0].html}`)))";
        let mut violations = Vec::new();
        for scheme in ["light", "dark"] {
            let result =
                self.client.execute_async(audit_script, vec![json!(scheme)]).await.unwrap();
            violations.extend(serde_json::from_value::<Vec<String>>(result).unwrap());
        }
        violations
    }

    /// Islands do not receive key events before hydration.
    pub async fn wait_for_hydration(&self) {
        self.find_element("/html[@data-islands='awake']").await;
    }
}
