//! The side that answers calls.

use std::future::poll_fn;

use bytes::Bytes;
use h2::SendStream;
use http::{Response, header};
use tokio::io::{AsyncRead, AsyncWrite};

use super::frames::{self, Reader};
use super::{CONTENT_TYPE, Status, WINDOW};

/// Serves one connection until the peer closes it. `on_call` must return at once, so it spawns a
/// task for any call that has to wait.
pub async fn serve(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    mut on_call: impl FnMut(Call),
) -> Result<(), Status> {
    let mut settings = h2::server::Builder::new();
    settings.initial_window_size(WINDOW).initial_connection_window_size(WINDOW);
    let mut connection = settings.handshake(stream).await?;
    while let Some((request, mut respond)) = connection.accept().await.transpose()? {
        let head = Response::builder().header(header::CONTENT_TYPE, CONTENT_TYPE).body(());
        // This fails only if the peer has already cancelled the call.
        if let Ok(answer) = respond.send_response(head.expect("the header is valid"), false) {
            let path = request.uri().path().to_owned();
            on_call(Call { path, request: Reader::new(request.into_body()), answer });
        }
    }
    Ok(())
}

/// A call to be answered. Dropping it unfinished makes it fail.
///
/// Sending reports no error: if the peer has gone, there is nobody to tell.
#[derive(Debug)]
pub struct Call {
    path: String,
    request: Reader,
    answer: SendStream<Bytes>,
}

impl Call {
    /// The service and the method, such as `/tfplugin6.Provider/ReadResource`.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Waits for the request's one message.
    pub async fn request(&mut self) -> Result<Bytes, Status> {
        frames::only(self.request.next().await?, self.request.next().await?)
    }

    /// Sends one message of the answer.
    pub fn send(&mut self, message: &[u8]) {
        let _ = self.answer.send_data(frames::frame(message), false);
    }

    /// Ends the answer.
    pub fn finish(mut self, outcome: Result<(), Status>) {
        let _ = self.answer.send_trailers(Status::trailers(outcome));
    }

    /// Returns once the peer no longer wants an answer.
    pub async fn cancelled(&mut self) {
        let _ = poll_fn(|context| self.answer.poll_reset(context)).await;
    }
}
