//! A feed that changes all the time, and is killed and started again.

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::Result;
use kubecodec_harness::Server;
use tokio::time::{Instant, sleep};

use crate::connection::{Endpoint, Protocol};
use crate::feed;
use crate::process::this_program;

/// More than socket buffers hold, so that a kill cuts lists short.
const PODS: usize = 3000;
const TICK: Duration = Duration::from_millis(20);
const CHANGES_PER_TICK: u64 = 4;
const DOWNTIME: Duration = Duration::from_millis(300);
const CHANGES_WHILE_DOWN: u64 = 50;

pub struct Upstream {
    server: Server,
    pub latest: u64,
}

impl Upstream {
    pub async fn start() -> Result<Self> {
        Self::start_at(0, 1).await
    }

    pub fn address(&self) -> SocketAddr {
        self.server.address()
    }

    pub async fn change_until(&mut self, end: Instant) -> Result<()> {
        let mut control = Endpoint::new(self.address(), Protocol::Http1).connect().await?;
        while Instant::now() < end {
            sleep(TICK).await;
            self.latest += CHANGES_PER_TICK;
            feed::publish(&mut control, self.latest).await?;
        }
        Ok(())
    }

    pub async fn restart(self) -> Result<Self> {
        let (port, latest) = (self.address().port(), self.latest);
        drop(self);
        sleep(DOWNTIME).await;
        Self::start_at(port, latest + CHANGES_WHILE_DOWN).await
    }

    async fn start_at(port: u16, latest: u64) -> Result<Self> {
        let arguments = [format!("--port={port}"), format!("--latest={latest}"), format!("--pods={PODS}")];
        Ok(Self { server: Server::start(this_program("feed")?.args(arguments)).await, latest })
    }
}
