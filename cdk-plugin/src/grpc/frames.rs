//! Messages in a body. Each follows a byte that says whether it is compressed, and its length.

use bytes::{Buf, BufMut, Bytes, BytesMut};
use h2::RecvStream;

use super::Status;

const PREFIX: usize = 5;

pub fn frame(message: &[u8]) -> Bytes {
    let mut framed = BytesMut::with_capacity(PREFIX + message.len());
    framed.put_u8(0);
    framed.put_u32(u32::try_from(message.len()).expect("a protobuf message is under 2 GB"));
    framed.put_slice(message);
    framed.freeze()
}

/// Splits a body into its messages.
#[derive(Debug)]
pub struct Reader {
    pub body: RecvStream,
    unread: BytesMut,
}

impl Reader {
    pub fn new(body: RecvStream) -> Self {
        Self { body, unread: BytesMut::new() }
    }

    /// The next message, or `None` at the body's end.
    pub async fn next(&mut self) -> Result<Option<Bytes>, Status> {
        loop {
            if let Some(mut prefix) = self.unread.get(..PREFIX) {
                if prefix.get_u8() != 0 {
                    return Err(Status::internal("a message is compressed"));
                }
                let length = prefix.get_u32() as usize;
                if self.unread.len() - PREFIX >= length {
                    self.unread.advance(PREFIX);
                    return Ok(Some(self.unread.split_to(length).freeze()));
                }
            }
            match self.body.data().await.transpose()? {
                Some(data) => {
                    self.body.flow_control().release_capacity(data.len())?;
                    self.unread.put(data);
                }
                None if self.unread.is_empty() => return Ok(None),
                None => return Err(Status::internal("a message is cut short")),
            }
        }
    }
}

/// The one message of a body, given what the first two reads returned.
pub fn only(first: Option<Bytes>, second: Option<Bytes>) -> Result<Bytes, Status> {
    first.filter(|_| second.is_none()).ok_or_else(|| Status::internal("expected one message"))
}
