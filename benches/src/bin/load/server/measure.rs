//! What requests cost one server.

use std::io::Read;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use bytes::Bytes;
use futures_util::future::try_join_all;
use http::Request;
use http::header::{ACCEPT, ACCEPT_ENCODING, CONTENT_ENCODING, CONTENT_TYPE};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use tokio::time::sleep;

use crate::connection::{Connection, Endpoint, JSON, drain};
use crate::process::Usage;
use crate::report::Report;

/// kube-apiserver answers this from its watch cache, which is its cheapest way.
const LIST: &str = "/api/v1/pods?resourceVersion=0";
pub const IN_FLIGHT: usize = 20;
const CONNECTIONS: usize = 2;
const PERIOD: Duration = Duration::from_secs(3);
pub const SETTLE: Duration = Duration::from_millis(200);

pub struct Subject {
    pub endpoint: Endpoint,
    pub usage: Usage,
    /// CPU seconds in each second without requests.
    pub idle: f64,
}

#[derive(Clone, Copy)]
pub struct Asked {
    pub accept: &'static str,
    pub gzip: bool,
}

impl Asked {
    pub const fn plain(accept: &'static str) -> Self {
        Self { accept, gzip: false }
    }

    pub const fn gzip(accept: &'static str) -> Self {
        Self { accept, gzip: true }
    }
}

/// Of one request.
pub struct Cost {
    pub cpu_ms: f64,
    pub length: usize,
}

impl Cost {
    /// The cells for both sizes, both times and their ratio.
    pub fn beside(&self, theirs: &Self) -> String {
        let [their_size, size] = [theirs, self].map(|cost| cost.length as f64 / 1e6);
        let ratio = theirs.cpu_ms / self.cpu_ms;
        format!("{their_size:.2} | {size:.2} | {:.0} | {:.2} | {ratio:.0}", theirs.cpu_ms, self.cpu_ms)
    }

    pub fn judge(&self, theirs: &Self, what: &str, target: f64, report: &mut Report) {
        let (wording, ratio) =
            (format!("{what}: at least {target} times less CPU"), theirs.cpu_ms / self.cpu_ms);
        report.target(wording, format!("{ratio:.1} times"), ratio >= target);
    }
}

impl Subject {
    /// Also gives the CPU seconds that the server spent on it.
    pub async fn measure<T>(&self, requests: impl Future<Output = Result<T>>) -> Result<(T, f64)> {
        let (before, start) = (self.usage.cpu_seconds()?, Instant::now());
        let result = requests.await?;
        // A thread's time is booked when it goes to sleep.
        sleep(Duration::from_millis(20)).await;
        Ok((result, self.usage.cpu_seconds()? - before - self.idle * start.elapsed().as_secs_f64()))
    }

    pub async fn first_list(&self, asked: Asked) -> Result<Cost> {
        self.cost(asked, 1, Duration::ZERO).await
    }

    pub async fn steady_lists(&self, asked: Asked) -> Result<Cost> {
        self.cost(asked, CONNECTIONS, PERIOD).await
    }

    /// Each connection lists at least once, and goes on until `period` has passed.
    async fn cost(&self, asked: Asked, connections: usize, period: Duration) -> Result<Cost> {
        let mut connections = try_join_all((0..connections).map(|_| self.connect())).await?;
        let start = Instant::now();
        let clients = connections.iter_mut().map(|connection| async move {
            let mut lengths = vec![list(connection, asked).await?];
            while start.elapsed() < period {
                lengths.push(list(connection, asked).await?);
            }
            anyhow::Ok(lengths)
        });
        let (lengths, cpu_seconds) = self.measure(try_join_all(clients)).await?;
        let lengths = lengths.concat();
        Ok(Cost { cpu_ms: cpu_seconds * 1e3 / lengths.len() as f64, length: lengths[0] })
    }

    /// The length of the list once it is inflated.
    pub async fn plain_length(&self, asked: Asked) -> Result<usize> {
        let body = open(&mut self.connect().await?, asked).await?.collect().await?.to_bytes();
        Ok(match asked.gzip {
            true => flate2::read::GzDecoder::new(&body[..]).read_to_end(&mut Vec::new())?,
            false => body.len(),
        })
    }

    /// The growth of the peak from one list in flight to many, which all begin before any is read.
    pub async fn bytes_per_further_list(&self, asked: Asked) -> Result<f64> {
        let begin = async || open(&mut self.endpoint.connect().await?, asked).await;
        let mut bodies = vec![begin().await?];
        sleep(SETTLE).await;
        self.usage.reset_peak()?;
        let with_one = self.usage.resident_bytes()?;
        bodies.extend(try_join_all((1..IN_FLIGHT).map(|_| begin())).await?);
        sleep(SETTLE).await;
        let stalled = self.usage.resident_bytes()?;
        try_join_all(bodies.into_iter().map(drain)).await?;
        Ok((self.usage.peak_bytes()?.max(stalled) - with_one) / (IN_FLIGHT - 1) as f64)
    }

    /// A first request keeps the handshake out of the figures.
    pub async fn connect(&self) -> Result<Connection> {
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

/// Gives the length of the body as it was sent.
pub async fn list(connection: &mut Connection, asked: Asked) -> Result<usize> {
    drain(open(connection, asked).await?).await
}

async fn open(connection: &mut Connection, Asked { accept, gzip }: Asked) -> Result<Incoming> {
    let coding = if gzip { "gzip" } else { "identity" };
    let head = Request::builder().header(ACCEPT, accept).header(ACCEPT_ENCODING, coding);
    let response = connection.send(head, LIST, Bytes::new()).await?;
    let content_type = response.headers().get(CONTENT_TYPE).map_or(Ok(""), |value| value.to_str())?;
    ensure!(content_type.split(';').next() == accept.split(';').next(), "{accept} came as {content_type}");
    ensure!(response.headers().contains_key(CONTENT_ENCODING) == gzip, "{accept} did not come as {coding}");
    Ok(response.into_body())
}
