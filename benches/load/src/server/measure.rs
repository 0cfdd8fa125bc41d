//! What lists cost one server.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use futures_util::future::try_join_all;
use http::header::CONTENT_TYPE;
use tokio::time::sleep;

use crate::connection::{Connection, Endpoint, JSON, drain};
use crate::process::Usage;

/// kube-apiserver answers this from its watch cache, which is its cheapest way.
const LIST: &str = "/api/v1/pods?resourceVersion=0";
pub const IN_FLIGHT: usize = 20;
const CONNECTIONS: usize = 2;
const PERIOD: Duration = Duration::from_millis(1500);
const SETTLE: Duration = Duration::from_millis(200);

pub struct Subject {
    pub endpoint: Endpoint,
    pub usage: Usage,
    /// CPU seconds in each second without requests.
    pub idle: f64,
}

pub struct Cost {
    pub cpu_ms: f64,
    pub per_second: f64,
    pub length: usize,
}

impl Subject {
    pub async fn first_list(&self, accept: &str) -> Result<Cost> {
        self.cost(accept, 1, Duration::ZERO).await
    }

    pub async fn steady_lists(&self, accept: &str) -> Result<Cost> {
        self.cost(accept, CONNECTIONS, PERIOD).await
    }

    /// Each connection lists at least once, and goes on until `period` has passed.
    async fn cost(&self, accept: &str, connections: usize, period: Duration) -> Result<Cost> {
        let mut connections = try_join_all((0..connections).map(|_| self.connect())).await?;
        let (cpu_before, start) = (self.usage.cpu_seconds()?, Instant::now());
        let clients = connections.iter_mut().map(|connection| async move {
            let mut lengths = vec![list(connection, accept).await?];
            while start.elapsed() < period {
                lengths.push(list(connection, accept).await?);
            }
            anyhow::Ok(lengths)
        });
        let lengths = try_join_all(clients).await?.concat();
        let (lists, seconds) = (lengths.len() as f64, start.elapsed().as_secs_f64());
        // A thread's time is booked when it goes to sleep.
        sleep(Duration::from_millis(20)).await;
        let cpu = self.usage.cpu_seconds()? - cpu_before - self.idle * start.elapsed().as_secs_f64();
        Ok(Cost { cpu_ms: cpu * 1e3 / lists, per_second: lists / seconds, length: lengths[0] })
    }

    /// The growth of the peak from one list in flight to many, which all begin before any is read.
    pub async fn bytes_per_further_list(&self, accept: &str) -> Result<f64> {
        let mut bodies = vec![self.endpoint.open(LIST, accept).await?];
        sleep(SETTLE).await;
        self.usage.reset_peak()?;
        let with_one = self.usage.resident_bytes()?;
        bodies.extend(try_join_all((1..IN_FLIGHT).map(|_| self.endpoint.open(LIST, accept))).await?);
        sleep(SETTLE).await;
        let stalled = self.usage.resident_bytes()?;
        try_join_all(bodies.into_iter().map(drain)).await?;
        Ok((self.usage.peak_bytes()?.max(stalled) - with_one) / (IN_FLIGHT - 1) as f64)
    }

    /// A first request keeps the handshake out of the figures.
    async fn connect(&self) -> Result<Connection> {
        let mut connection = self.endpoint.connect().await?;
        drain(connection.get("/version", JSON).await?.into_body()).await?;
        Ok(connection)
    }
}

pub async fn idle_cpu(usage: Usage) -> Result<f64> {
    let (before, start) = (usage.cpu_seconds()?, Instant::now());
    sleep(PERIOD).await;
    Ok((usage.cpu_seconds()? - before) / start.elapsed().as_secs_f64())
}

async fn list(connection: &mut Connection, accept: &str) -> Result<usize> {
    let response = connection.get(LIST, accept).await?;
    let content_type = response.headers().get(CONTENT_TYPE).map_or(Ok(""), |value| value.to_str())?;
    ensure!(content_type.split(';').next() == accept.split(';').next(), "{accept} came as {content_type}");
    drain(response.into_body()).await
}
