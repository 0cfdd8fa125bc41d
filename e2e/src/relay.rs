//! A TCP relay that counts its connections, and can lose them.

use std::sync::Arc;
use std::sync::atomic::{AtomicU16, AtomicUsize, Ordering::Relaxed};

use tokio::net::{TcpListener, TcpStream};
use tokio::sync::oneshot;
use tokio::task::{JoinHandle, JoinSet};

/// Passes connections from one port of loopback to another.
#[derive(Debug)]
pub struct Relay {
    target: Arc<AtomicU16>,
    connections: Arc<AtomicUsize>,
    stop: oneshot::Sender<()>,
    task: JoinHandle<Open>,
}

type Open = JoinSet<std::io::Result<(u64, u64)>>;

impl Relay {
    /// Listens on `port`.
    pub async fn start(port: u16, target: u16) -> Self {
        let listener = TcpListener::bind(("127.0.0.1", port)).await.expect("a free port");
        let (target, connections) = (Arc::new(AtomicU16::new(target)), Arc::new(AtomicUsize::new(0)));
        let shared = (target.clone(), connections.clone());
        let (stop, mut stopped) = oneshot::channel();
        let task = tokio::spawn(async move {
            let mut open = JoinSet::new();
            loop {
                let (mut near, _) = tokio::select! {
                    accepted = listener.accept() => accepted.expect("a connection to the relay"),
                    _ = &mut stopped => return open,
                };
                shared.1.fetch_add(1, Relaxed);
                let far = TcpStream::connect(("127.0.0.1", shared.0.load(Relaxed)));
                open.spawn(async move {
                    let mut far = far.await?;
                    near.set_nodelay(true).and(far.set_nodelay(true))?;
                    tokio::io::copy_bidirectional(&mut near, &mut far).await
                });
            }
        });
        Self { target, connections, stop, task }
    }

    /// Sends new connections to another port.
    pub fn redirect(&self, target: u16) {
        self.target.store(target, Relaxed);
    }

    /// How many it has accepted.
    pub fn connections(&self) -> usize {
        self.connections.load(Relaxed)
    }

    /// Frees the port, and lets the connections go on.
    pub async fn refuse(self) {
        self.stop().await.detach_all();
    }

    /// Frees the port, and drops every connection.
    pub async fn cut(self) {
        self.stop().await.shutdown().await;
    }

    async fn stop(self) -> Open {
        drop(self.stop);
        self.task.await.expect("the relay does not panic")
    }
}
