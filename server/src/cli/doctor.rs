//! `hamcod doctor`

use anyhow::{Context, Result, ensure};
use hamcod_core::Email;
use hamcod_crawler::{FetchSettings, Fetcher};
use hamcod_directory::DataDirectory;
use hamcod_directory::settings::Settings;
use hamcod_http::has_islands;
use hamcod_services::embeddings::list_models;
use hamcod_services::mail::Mailer;
use hamcod_store::StoreLocation;
use serde::Serialize;
use serde_json::json;

use super::output::Output;
use crate::control;

pub const NO_ISLANDS_WARNING: &str = "this binary was built without its islands, so pages have plain forms, and no type-ahead or keys; to have them, install Trunk and the target wasm32-unknown-unknown, and build again";

#[derive(Serialize)]
struct CheckReport {
    subject: &'static str,
    #[serde(rename = "verdict")]
    status: CheckStatus,
    detail: String,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum CheckStatus {
    Ok,
    Note,
    Failed,
}

type CheckResult = Result<(CheckStatus, String)>;

pub async fn run_checks(
    data_directory: &DataDirectory,
    to: Option<Email>,
    output: Output,
) -> Result<()> {
    let settings = Settings::load(data_directory)?;
    let results = [
        ("settings", Ok((CheckStatus::Ok, describe_settings_source(data_directory)))),
        ("folder", check_data_directory(data_directory)),
        ("store", check_store(data_directory, &settings).await),
        ("listen", check_listen_address(data_directory, &settings).await),
        ("address", Ok(check_public_url(&settings))),
        (
            "islands",
            Ok(if has_islands() {
                (CheckStatus::Ok, "built in".into())
            } else {
                (CheckStatus::Note, NO_ISLANDS_WARNING.into())
            }),
        ),
        ("fetcher", check_fetcher()),
        ("vectors", check_embedding_model(data_directory, &settings)),
        ("mail", check_mail(&settings, to).await),
    ];
    let reports = results.map(|(subject, result)| {
        let (status, detail) =
            result.unwrap_or_else(|error| (CheckStatus::Failed, format!("{error:#}")));
        CheckReport { subject, status, detail }
    });
    let format_line = |CheckReport { subject, status, detail }: &CheckReport| {
        format!("{:7}{subject:10}{detail}", json!(status).as_str().unwrap_or_default())
    };
    output.print(
        &Vec::from_iter(reports.iter().map(format_line)).join("\n"),
        &json!({ "items": reports }),
    )?;
    let failed = Vec::from_iter(
        reports
            .iter()
            .filter(|report| report.status == CheckStatus::Failed)
            .map(|report| report.subject),
    );
    ensure!(failed.is_empty(), "these need mending: {}", failed.join(", "));
    Ok(())
}

fn describe_settings_source(data_directory: &DataDirectory) -> String {
    match data_directory.settings_path() {
        file if file.exists() => format!("{} is valid", file.display()),
        file => format!("there is no {}, so the defaults and the variables hold", file.display()),
    }
}

fn check_data_directory(data_directory: &DataDirectory) -> CheckResult {
    let path = std::path::absolute(data_directory.path())?;
    let existing_ancestor = path.ancestors().find(|ancestor| ancestor.exists()).unwrap_or(&path);
    let probe = tempfile::tempfile_in(existing_ancestor)
        .and_then(|mut file| std::io::Write::write_all(&mut file, &[0; 1 << 16]));
    probe.with_context(|| format!("cannot write in {}", existing_ancestor.display()))?;
    let state = if path.exists() { "can be written" } else { "will be made" };
    Ok((CheckStatus::Ok, format!("{} {state}", path.display())))
}

async fn check_store(data_directory: &DataDirectory, settings: &Settings) -> CheckResult {
    match settings.get_store_location(data_directory) {
        StoreLocation::Directory(_) => Ok((
            CheckStatus::Note,
            "embedded, and not opened here; `hamcod check` reads it through".into(),
        )),
        StoreLocation::Server(url) => {
            hamcod_store_surrealdb::open(&StoreLocation::Server(url.clone())).await?.close().await;
            Ok((CheckStatus::Ok, format!("{url} answers")))
        }
    }
}

async fn check_listen_address(data_directory: &DataDirectory, settings: &Settings) -> CheckResult {
    if let Some(address) = control::get_served_url(data_directory).await {
        return Ok((CheckStatus::Ok, format!("being served at {address}")));
    }
    Ok(match std::net::TcpListener::bind(settings.listen) {
        Ok(_) => (CheckStatus::Ok, format!("{} is free", settings.listen)),
        // `--listen` may override the default.
        Err(error) => (
            if settings.listen == Settings::default().listen {
                CheckStatus::Note
            } else {
                CheckStatus::Failed
            },
            format!(
                "cannot listen on {} ({error}); set `listen`, or use --listen",
                settings.listen
            ),
        ),
    })
}

fn check_public_url(settings: &Settings) -> (CheckStatus, String) {
    let advice = match &settings.public_url {
        None if !settings.listen.ip().is_loopback() => {
            "; set `public_url` to the address that visitors use"
        }
        Some(url) if url.scheme() == "https" && settings.trusted_proxies.is_empty() => {
            "; name the proxy in `trusted_proxies`, or all visitors share one client's rate limits"
        }
        _ => "",
    };
    (
        if advice.is_empty() { CheckStatus::Ok } else { CheckStatus::Note },
        format!("links point to {}{advice}", settings.site_url()),
    )
}

/// Sends no request.
fn check_fetcher() -> CheckResult {
    Fetcher::new(FetchSettings::default())?;
    Ok((CheckStatus::Ok, "has the system's certificates".into()))
}

/// Opens the models that are on this machine, and downloads none.
fn check_embedding_model(data_directory: &DataDirectory, settings: &Settings) -> CheckResult {
    if settings.embeddings == Some(false) {
        return Ok((CheckStatus::Ok, "turned off in the settings".into()));
    }
    let cache = settings.embedding_cache(data_directory);
    let configured_model = settings.embedding_model.as_deref();
    let mut models = configured_model.map_or_else(|| list_models(settings), |model| vec![model]);
    models.retain(|model| hamcod_embed::find_model(model, &cache).is_some());
    for model_directory in models.iter().filter_map(|model| hamcod_embed::find_model(model, &cache))
    {
        hamcod_embed::Encoder::open(&model_directory)?;
    }
    Ok(if models.is_empty() {
        let model = configured_model.unwrap_or("a model");
        (
            CheckStatus::Note,
            format!("{model} will be downloaded to {} when needed", cache.display()),
        )
    } else {
        (CheckStatus::Ok, format!("on this machine: {}", models.join(", ")))
    })
}

async fn check_mail(settings: &Settings, to: Option<Email>) -> CheckResult {
    match Mailer::new(settings)? {
        Some(mailer) => {
            let to = mailer.send_test(settings, to).await.context("the test mail was not sent")?;
            Ok((CheckStatus::Ok, format!("a test mail has gone to {to}")))
        }
        None => {
            ensure!(to.is_none(), "no `smtp_url` is set, so no test mail can be sent");
            Ok((
                CheckStatus::Note,
                "no `smtp_url` is set, so suggestions go unconfirmed and sign-in links are printed"
                    .into(),
            ))
        }
    }
}
