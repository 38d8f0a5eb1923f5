//! As much of gRPC as providers use: one request message, answered by any number of messages and
//! then a [`Status`]. Messages are bytes, and are never compressed.
//!
//! Both sides take any byte stream, so the transport is the caller's choice: a Unix socket, or TLS
//! over one.

mod channel;
mod frames;
mod server;
mod status;

pub use channel::{Answers, Channel};
pub use server::{Call, serve};
pub use status::Status;

const CONTENT_TYPE: &str = "application/grpc";

/// How much the peer may send before it waits for us. The largest schemas fit.
const WINDOW: u32 = 16 << 20;

#[cfg(test)]
mod tests {
    use bytes::Bytes;

    use super::*;

    /// A channel to a server that repeats the request `/N` times, and fails at any other path.
    async fn repeater() -> Channel {
        let (near, far) = tokio::io::duplex(4096);
        tokio::spawn(serve(far, |mut call| {
            tokio::spawn(async move {
                let request = call.request().await.unwrap();
                let Ok(times) = call.path()[1..].parse() else {
                    return call.finish(Err(Status::internal("100% naïve\nsecond line")));
                };
                (0..times).for_each(|_: u8| call.send(&request));
                call.finish(Ok(()));
            });
        }));
        Channel::open(near).await.unwrap()
    }

    #[tokio::test]
    async fn messages_of_any_size_and_number_arrive_whole() {
        let channel = repeater().await;
        for size in [0, 1, 70_000, WINDOW as usize + 1] {
            let request = Bytes::from_iter((0..size).map(|index| index as u8));
            let mut answers = channel.call("/2", &request).await.unwrap();
            for _ in 0..2 {
                assert!(answers.next().await.unwrap().unwrap() == request, "{size} bytes");
            }
            assert_eq!(answers.next().await, Ok(None));
        }
    }

    #[tokio::test]
    async fn a_failure_keeps_its_text_and_a_missing_answer_is_one() {
        let channel = repeater().await;
        let failure = Status::internal("100% naïve\nsecond line");
        assert_eq!(channel.ask("/fail", b"").await, Err(failure));
        assert_eq!(channel.ask("/1", b"a").await.unwrap(), "a");
        assert!(channel.ask("/0", b"a").await.is_err());
        assert!(channel.ask("/2", b"a").await.is_err());
    }
}
