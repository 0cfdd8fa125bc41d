//! Gathers the frames of an HTTP/2 connection into fewer writes.
//!
//! h2 flushes after each DATA frame, which with the default frame size costs a system call and two TLS
//! records for every 16 KiB. Here the flush waits until the connection has nothing more to do.

use std::future::poll_fn;
use std::io::{self, IoSlice};
use std::pin::{Pin, pin};
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, AsyncWrite, BufWriter, ReadBuf};

/// As much as rustls takes at once.
const CAPACITY: usize = 64 << 10;

pub(super) struct Batched<S>(Arc<Mutex<BufWriter<S>>>);

/// Runs `connection` over `stream`. It must not hand the stream to another task, as an HTTP/1 upgrade does,
/// and must shut it down at the end.
pub(super) async fn drive<S, F, E>(stream: S, connection: impl FnOnce(Batched<S>) -> F) -> Result<(), E>
where
    S: AsyncWrite + Unpin,
    F: Future<Output = Result<(), E>>,
    E: From<io::Error>,
{
    let stream = Batched(Arc::new(Mutex::new(BufWriter::with_capacity(CAPACITY, stream))));
    let mut connection = pin!(connection(Batched(stream.0.clone())));
    poll_fn(|context| {
        let outcome = connection.as_mut().poll(context);
        if outcome.is_pending() {
            ready!(stream.with(|stream| stream.poll_flush(context)))?;
        }
        outcome
    })
    .await
}

impl<S: Unpin> Batched<S> {
    fn with<T>(&self, action: impl FnOnce(Pin<&mut BufWriter<S>>) -> T) -> T {
        action(Pin::new(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner)))
    }
}

impl<S: AsyncRead + AsyncWrite + Unpin> AsyncRead for Batched<S> {
    fn poll_read(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        into: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        self.with(|stream| stream.poll_read(context, into))
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for Batched<S> {
    fn poll_write(self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.with(|stream| stream.poll_write(context, bytes))
    }

    fn poll_write_vectored(
        self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        self.with(|stream| stream.poll_write_vectored(context, slices))
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.with(|stream| stream.poll_shutdown(context))
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncReadExt, AsyncWriteExt, duplex};

    use super::*;

    #[tokio::test]
    async fn everything_arrives_before_the_connection_waits_and_before_it_ends() {
        for length in [1, CAPACITY - 1, 3 * CAPACITY + 7] {
            let sent: Vec<u8> = (0..length).map(|index| (index % 251) as u8).collect();
            let (near, mut far) = duplex(1000);
            let connection = drive(near, async |mut stream| {
                for frame in sent.chunks(5000) {
                    stream.write_all(frame).await?;
                    stream.flush().await?;
                }
                let answer = stream.read_u8().await?;
                stream.write_u8(answer).await?;
                stream.shutdown().await
            });
            let peer = async {
                let mut received = vec![0; length];
                let mut rest = Vec::new();
                far.read_exact(&mut received).await?;
                far.write_u8(7).await?;
                far.read_to_end(&mut rest).await?;
                Ok((received, rest))
            };
            let both = async { tokio::try_join!(connection, peer) };
            let outcome = tokio::time::timeout(std::time::Duration::from_secs(60), both).await;
            assert_eq!(outcome.unwrap().unwrap().1, (sent, vec![7]));
        }
    }
}
