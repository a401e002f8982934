//! Every request that a command can send, each with the type of its response and its handler.

pub mod crawl;
pub mod data;
pub mod edits;
pub mod news;
pub mod users;

use anyhow::Result;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::channel::Channel;
use super::session::ControlSession;

pub trait Request: Into<RequestFrame> {
    type Response: Serialize + DeserializeOwned + Send + Sync;

    fn handle(
        self,
        session: &mut ControlSession,
    ) -> impl Future<Output = Result<Self::Response>> + Send;
}

macro_rules! define_request_frame {
    ($($module:ident: $($request:ident),+;)+) => {
        /// Any request, as it is serialized.
        #[derive(Serialize, Deserialize)]
        pub enum RequestFrame {
            $($($request($module::$request),)+)+
        }

        $($(impl From<$module::$request> for RequestFrame {
            fn from(request: $module::$request) -> Self {
                Self::$request(request)
            }
        })+)+

        impl RequestFrame {
            pub async fn dispatch(self, session: &mut ControlSession, channel: &mut Channel) -> Result<()> {
                let needs_model = self.needs_model();
                match self {
                    // Boxed, or this future would hold every handler's state on the stack.
                    $($(Self::$request(request) => Box::pin(send_response(request, needs_model, session, channel)).await,)+)+
                }
            }
        }
    };
}

define_request_frame! {
    crawl: FetchPage, StartTask, GetTask, StopTask, ListLinkIssues;
    data: ImportBatch, Synchronize, WaitForEmbeddings, Train, Classify, ReadExportChunk,
        ReadDumpChunk, CheckIntegrity, GetFilingReport;
    edits: PreviewVisibility, SetVisibility, UndoChange, SetPrecision;
    news: AddFeed, SetFeedPublishing, RemoveFeed, ImportFeeds, ExportFeeds, ListFeeds, PollFeeds,
        ImportFeedItems, GetDigest;
    users: AddUser, RemoveUser, ListUsers, CreateToken, RevokeToken, EraseVisitor;
}

impl RequestFrame {
    /// Loading the classifier and the embedding model is most of a short command's time.
    fn needs_model(&self) -> bool {
        !matches!(
            self,
            Self::ImportBatch(_)
                | Self::ReadExportChunk(_)
                | Self::ReadDumpChunk(_)
                | Self::SetFeedPublishing(_)
                | Self::RemoveFeed(_)
                | Self::ImportFeeds(_)
                | Self::ExportFeeds(_)
                | Self::ListFeeds(_)
                | Self::AddUser(_)
                | Self::RemoveUser(_)
                | Self::ListUsers(_)
                | Self::CreateToken(_)
                | Self::RevokeToken(_)
                | Self::EraseVisitor(_)
        )
    }
}

async fn send_response(
    request: impl Request,
    needs_model: bool,
    session: &mut ControlSession,
    channel: &mut Channel,
) -> Result<()> {
    let response = async {
        session.directory().replication.synchronize().await?;
        if needs_model {
            session.services.training.load().await?;
        }
        request.handle(session).await
    };
    channel.send_frame(&response.await.map_err(|error| format!("{error:#}"))).await
}
