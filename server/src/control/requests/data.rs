//! Requests that import, export, train on or check the whole directory.

use std::time::Duration;

use anyhow::{Result, ensure};
use hamcod_core::{Actor, Audience, Document, EmbeddingStatus, Entry};
use hamcod_directory::{Classification, ClassifyParams, DataScope};
use hamcod_services::import::{
    BatchResult, DirectoryTotals, ExportOptions, FilingReport, Ingester,
};
use hamcod_services::maintenance::CheckReport;
use serde::{Deserialize, Serialize};
use tokio_util::task::AbortOnDropHandle;

use super::Request;
use crate::control::session::ControlSession;

const PROGRESS_INTERVAL: Duration = Duration::from_millis(200);

/// One batch of the connection's import. A dry run's batches are discarded with the connection.
#[derive(Serialize, Deserialize)]
pub struct ImportBatch {
    pub entries: Vec<Entry>,
    pub source_name: String,
    pub dry_run: bool,
}

impl Request for ImportBatch {
    type Response = BatchResult;

    async fn handle(self, session: &mut ControlSession) -> Result<Self::Response> {
        let directory = session.directory().clone();
        let importer = (!self.dry_run).then_some(Actor::Owner);
        let ingester = session
            .ingester
            .get_or_insert_with(|| Ingester::new(directory, importer, &self.source_name));
        Ok(ingester.ingest_batch(self.entries).await?)
    }
}

/// Takes the number of an import's history entry.
#[derive(Serialize, Deserialize)]
pub struct GetFilingReport(pub u64);

impl Request for GetFilingReport {
    type Response = FilingReport;

    async fn handle(self, session: &mut ControlSession) -> Result<Self::Response> {
        Ok(FilingReport::load(session.directory(), self.0).await?)
    }
}

/// Waits for training, filing and search.
#[derive(Serialize, Deserialize)]
pub struct Synchronize;

impl Request for Synchronize {
    type Response = DirectoryTotals;

    async fn handle(self, session: &mut ControlSession) -> Result<Self::Response> {
        session.wait_until_synchronized().await
    }
}

/// Ends the connection's import, and waits briefly for its pages to be embedded. The response is
/// the progress, or `None` once there is nothing more to wait for.
#[derive(Serialize, Deserialize)]
pub struct WaitForEmbeddings;

impl Request for WaitForEmbeddings {
    type Response = Option<EmbeddingStatus>;

    async fn handle(self, session: &mut ControlSession) -> Result<Self::Response> {
        session.ingester = None;
        let synchronizer = session.services.synchronizer.clone();
        let mut task = session.embedding_task.take().unwrap_or_else(|| {
            let wait = async move { synchronizer.wait_for_embeddings().await };
            AbortOnDropHandle::new(tokio::spawn(wait))
        });
        if let Ok(result) = tokio::time::timeout(PROGRESS_INTERVAL, &mut task).await {
            return result?.map(|()| None);
        }
        session.embedding_task = Some(task);
        Ok(Some(session.services.embeddings.status()))
    }
}

#[derive(Serialize, Deserialize)]
pub struct Train;

impl Request for Train {
    type Response = TrainingResult;

    async fn handle(self, session: &mut ControlSession) -> Result<Self::Response> {
        let services = &session.services;
        ensure!(
            services.directory.tree().categories().next().is_some(),
            "the directory is empty, so there is nothing to learn from; `hamcod import` some pages first"
        );
        services.synchronizer.wait_for_embeddings().await?;
        services.training.refit().await?;
        services.synchronizer.wait_until_synchronized().await?;
        let generation = services.directory.state.model.load();
        Ok(TrainingResult {
            generation: generation.run.generation,
            node_count: generation.get_model(DataScope::Complete).node_count(),
        })
    }
}

#[derive(Serialize, Deserialize)]
pub struct Classify {
    pub documents: Vec<Document>,
    pub params: ClassifyParams,
}

impl Request for Classify {
    type Response = Vec<Classification>;

    async fn handle(self, session: &mut ControlSession) -> Result<Self::Response> {
        let classifier = &session.directory().classifier;
        let options = classifier.resolve_params(&self.params, Audience::ADMINS)?;
        // A server embeds in the background.
        if session.served_url.is_none() {
            session.services.embeddings.wait_until_ready().await?;
        }
        session.services.training.catch_up().await?;
        let pages: Vec<_> =
            self.documents.into_iter().map(|document| (document, options)).collect();
        Ok(classifier.classify_pages(&pages, Audience::ADMINS).await?)
    }
}

/// The first one starts the connection's export. The response is `None` at its end.
#[derive(Serialize, Deserialize)]
pub struct ReadExportChunk(pub ExportOptions);

impl Request for ReadExportChunk {
    type Response = Option<String>;

    async fn handle(self, session: &mut ControlSession) -> Result<Self::Response> {
        let directory = session.directory().clone();
        let export = match session.export.take() {
            Some(export) => export,
            None => self.0.start_export(&directory, Audience::ADMINS)?,
        };
        session.export.insert(export).next_chunk(&directory).await
    }
}

/// The first one starts the connection's backup. The response is `None` at its end.
#[derive(Serialize, Deserialize)]
pub struct ReadDumpChunk;

impl Request for ReadDumpChunk {
    type Response = Option<String>;

    async fn handle(self, session: &mut ControlSession) -> Result<Self::Response> {
        let dump = match session.dump.take() {
            Some(dump) => dump,
            None => session.directory().store().dump().await?,
        };
        Ok(session.dump.insert(dump).next().await?)
    }
}

#[derive(Serialize, Deserialize)]
pub struct CheckIntegrity;

impl Request for CheckIntegrity {
    type Response = CheckReport;

    async fn handle(self, session: &mut ControlSession) -> Result<Self::Response> {
        session.services.maintenance.check_consistency().await
    }
}

#[derive(Serialize, Deserialize)]
pub struct TrainingResult {
    pub generation: u64,
    pub node_count: usize,
}
