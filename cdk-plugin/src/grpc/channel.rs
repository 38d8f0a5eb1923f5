//! The side that makes calls.

use bytes::Bytes;
use h2::client::{ResponseFuture, SendRequest};
use http::{Request, header};
use tokio::io::{AsyncRead, AsyncWrite};

use super::frames::{self, Reader};
use super::{CONTENT_TYPE, Status, WINDOW};

/// A connection to a server. Calls may overlap, and clones share the connection.
#[derive(Debug, Clone)]
pub struct Channel(SendRequest<Bytes>);

impl Channel {
    /// Starts to speak on `stream`, in a task that ends with the last clone and the last call.
    pub async fn open(
        stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    ) -> Result<Self, Status> {
        let mut settings = h2::client::Builder::new();
        settings.initial_window_size(WINDOW).initial_connection_window_size(WINDOW);
        let (sender, connection) = settings.handshake(stream).await?;
        tokio::spawn(connection);
        Ok(Self(sender))
    }

    /// Makes a call that has one answer.
    pub async fn ask(&self, path: &str, request: &[u8]) -> Result<Bytes, Status> {
        let mut answers = self.call(path, request).await?;
        frames::only(answers.next().await?, answers.next().await?)
    }

    /// Sends a request that may have any number of answers.
    pub async fn call(&self, path: &str, request: &[u8]) -> Result<Answers, Status> {
        let head = Request::post(format!("http://localhost{path}"))
            .header(header::CONTENT_TYPE, CONTENT_TYPE)
            .header(header::TE, "trailers")
            .body(())
            .map_err(Status::internal)?;
        let (response, mut body) = self.0.clone().ready().await?.send_request(head, false)?;
        body.send_data(frames::frame(request), true)?;
        Ok(Answers(Progress::Sent(response)))
    }
}

/// The answers to one call. Dropping them cancels it.
#[derive(Debug)]
pub struct Answers(Progress);

#[derive(Debug)]
enum Progress {
    Sent(ResponseFuture),
    Reading(Reader),
    Ended(Result<(), Status>),
}

impl Answers {
    /// The next message, or `None` once the call has succeeded.
    pub async fn next(&mut self) -> Result<Option<Bytes>, Status> {
        loop {
            self.0 = match &mut self.0 {
                Progress::Sent(response) => {
                    let response = response.await?;
                    // A call with no answer may state its outcome at once.
                    match Status::read(response.headers()) {
                        Some(outcome) => Progress::Ended(outcome),
                        None => Progress::Reading(Reader::new(response.into_body())),
                    }
                }
                Progress::Reading(reader) => {
                    if let Some(message) = reader.next().await? {
                        return Ok(Some(message));
                    }
                    let outcome = reader.body.trailers().await?.as_ref().and_then(Status::read);
                    let missing = || Err(Status::internal("the answer ends without a status"));
                    Progress::Ended(outcome.unwrap_or_else(missing))
                }
                Progress::Ended(outcome) => return outcome.clone().map(|()| None),
            };
        }
    }
}
