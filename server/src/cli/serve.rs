//! `hamcod serve`

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use hamcod_core::{Actor, Command, Role};
use hamcod_directory::DataDirectory;
use hamcod_directory::settings::Settings;
use hamcod_services::Services;
use hamcod_services::import::starter;
use hamcod_services::mail::{Mailer, queue};
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use super::arguments::ServeArgs;
use crate::control::{ControlServer, acquire_lock};

const DEMO_ADMIN: &str = "admin@example.org";
/// How long startup waits for the model and the search index before it serves without them.
const STARTUP_SYNC_TIMEOUT: Duration = Duration::from_secs(3);
/// How long shutdown waits for requests in progress.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(5);

pub async fn run_server(
    data_directory: DataDirectory,
    ServeArgs { listen, demo }: ServeArgs,
) -> Result<()> {
    disable_huge_pages();
    let data_directory = if demo { data_directory.demo_directory() } else { data_directory };
    let mut settings = Settings::load(&data_directory)?;
    let listen = listen.unwrap_or(settings.listen);
    if demo {
        ensure!(
            listen.ip().is_loopback(),
            "the demo prints a way in for an admin, so it listens on loopback only, not on {listen}"
        );
        settings.mail_directory.get_or_insert_with(|| data_directory.path().join("mail"));
    }
    let lock = acquire_lock(&data_directory).await?;
    let mailer = Mailer::new(&settings)?;
    let listener = TcpListener::bind(listen)
        .await
        .with_context(|| format!("cannot listen on {listen}; choose another with --listen"))?;
    settings.listen = listener.local_addr()?;
    log_configuration_warnings(&settings);

    let mut server = ControlServer::start(&data_directory, lock, settings, true).await?;
    let services = server.services.clone();
    if let Err(error) = services.directory.listing_cache.load_file().await {
        tracing::warn!(
            "{} will be written again: {error:#}",
            data_directory.listing_cache_path().display()
        );
    }
    let sign_in = match demo {
        true => Some((DEMO_ADMIN, prepare_demo(&services).await?)),
        false => {
            services.directory.auth.create_first_run_link().await?.map(|link| ("the owner", link))
        }
    };
    // Spawned, so that it continues after the timeout.
    let task_services = services.clone();
    let _ = tokio::time::timeout(
        STARTUP_SYNC_TIMEOUT,
        tokio::spawn(async move { task_services.synchronizer.train_and_index().await }),
    )
    .await;
    queue::reschedule_retries(services.directory.store()).await?;
    services.start_workers(&mut server.workers, mailer);

    let shutdown = listen_for_shutdown()?;
    println!("Serving at {}/", services.directory.settings().site_url());
    if let Some((admin, link)) = sign_in {
        println!("Sign in as {admin}: {link}");
    }
    if let Settings { smtp_url: None, mail_directory: Some(mail), .. } =
        services.directory.settings()
    {
        println!("Mail goes to {}, and its links appear here.", mail.display());
    }
    let shutdown_deadline = async {
        shutdown.cancelled().await;
        tokio::time::sleep(SHUTDOWN_TIMEOUT).await;
    };
    tokio::select! {
        () = hamcod_http::serve(services, listener, shutdown.clone()) => {}
        () = shutdown_deadline => {}
    }
    server.stop().await
}

/// The allocator requests transparent huge pages. They speed up a command, but increase a server's
/// resident memory by a third.
#[cfg_attr(target_os = "linux", expect(unsafe_code, reason = "the allocator has no safe switch"))]
fn disable_huge_pages() {
    // SAFETY: the call takes only integers and accesses no memory.
    #[cfg(target_os = "linux")]
    unsafe {
        libc::prctl(libc::PR_SET_THP_DISABLE, 1_u64, 0_u64, 0_u64, 0_u64)
    };
}

fn log_configuration_warnings(settings: &Settings) {
    if !hamcod_http::has_islands() {
        tracing::warn!("{}", super::doctor::NO_ISLANDS_WARNING);
    }
    if !settings.sends_mail() {
        tracing::info!(
            "no smtp_url is set, so suggestions go straight to the moderators, marked unconfirmed"
        );
    }
    if settings.public_url.is_none() && !settings.listen.ip().is_loopback() {
        tracing::warn!(
            "no public_url is set, so mailed and printed links will point to {}",
            settings.site_url()
        );
    }
}

/// Loads the starter directory on the first run, and returns the admin's sign-in link.
async fn prepare_demo(services: &Services) -> Result<String> {
    let directory = &services.directory;
    if directory.state.last_change() == 0 {
        directory
            .commands
            .execute(&Actor::Owner, Command::Import(starter::read_entries()?))
            .await?;
    }
    Ok(directory.auth.invite_user(&Actor::Owner, DEMO_ADMIN.parse()?, Role::Admin).await?)
}

fn listen_for_shutdown() -> Result<CancellationToken> {
    let shutdown = CancellationToken::new();
    for kind in [SignalKind::interrupt(), SignalKind::terminate()] {
        let (mut signal, shutdown) = (signal(kind)?, shutdown.clone());
        tokio::spawn(async move {
            signal.recv().await;
            shutdown.cancel();
        });
    }
    Ok(shutdown)
}
