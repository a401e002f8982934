//! The wire format: length-prefixed JSON frames. The server sends a handshake, and then one response
//! per request.

use anyhow::Result;
use futures::{SinkExt, StreamExt};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::net::UnixStream;
use tokio_util::bytes::Bytes;
use tokio_util::codec::{Framed, LengthDelimitedCodec};

#[derive(Serialize, Deserialize)]
pub struct Handshake {
    pub version: String,
    /// The site's URL, if the process is `hamcod serve`.
    #[serde(rename = "serving")]
    pub served_url: Option<String>,
}

pub struct Channel(Framed<UnixStream, LengthDelimitedCodec>);

impl Channel {
    pub fn new(stream: UnixStream) -> Self {
        Self(LengthDelimitedCodec::builder().max_frame_length(u32::MAX as usize).new_framed(stream))
    }

    pub async fn send_frame(&mut self, message: &impl Serialize) -> Result<()> {
        Ok(self.0.send(Bytes::from(serde_json::to_vec(message)?)).await?)
    }

    /// `None` once the peer has closed the connection.
    pub async fn receive_frame<T: DeserializeOwned>(&mut self) -> Result<Option<T>> {
        let frame = self.0.next().await.transpose()?;
        Ok(frame.map(|frame| serde_json::from_slice(&frame)).transpose()?)
    }
}
