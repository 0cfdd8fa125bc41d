//! Each case is the same work done by kubecodec and by a peer, into one reused buffer.

mod fan_out;
mod lists;
mod sizes;

use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use anyhow::{Result, ensure};
use bytes::BufMut;
use http_body::Body;
use kubecodec::{Reply, Resource, Shape};
pub use sizes::{Size, sizes};

use crate::pods::Pods;

/// Appends a whole body to an empty buffer.
pub type Work = Box<dyn FnMut(&mut Vec<u8>) -> Result<()>>;

pub struct Case {
    pub name: &'static str,
    pub peer_name: &'static str,
    /// The ratio to reach.
    pub target: f64,
    pub ours: Work,
    pub peer: Work,
    same_value: fn(&[u8], &[u8]) -> Result<bool>,
}

impl Case {
    /// Fails unless both sides give the same value.
    pub fn check(&mut self) -> Result<()> {
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        (self.ours)(&mut ours)?;
        (self.peer)(&mut theirs)?;
        ensure!(
            (self.same_value)(&ours, &theirs)?,
            "{}: kubecodec and {} disagree",
            self.name,
            self.peer_name
        );
        Ok(())
    }
}

impl std::fmt::Debug for Case {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name)
    }
}

pub fn all(pods: &Pods) -> Result<Vec<Case>> {
    let mut cases = lists::cases(pods)?;
    cases.push(fan_out::case(pods)?);
    Ok(cases)
}

fn negotiate(resource: &Resource, accept: &str, shape: Shape) -> Result<Reply> {
    Ok(resource.negotiate(&http::Request::builder().header("accept", accept).body(())?, shape)?)
}

/// Copies a whole list, through its pauses.
fn drain(body: &mut (impl Body<Error = kubecodec::Error> + Unpin), out: &mut Vec<u8>) -> Result<()> {
    while drain_ready(body, out)?.is_pending() {}
    Ok(())
}

/// Copies all that the body has ready.
fn drain_ready(
    body: &mut (impl Body<Error = kubecodec::Error> + Unpin),
    out: &mut Vec<u8>,
) -> Result<Poll<()>> {
    loop {
        match Pin::new(&mut *body).poll_frame(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(Some(frame)) => frame?.into_data().into_iter().for_each(|data| out.put(data)),
            end => return Ok(end.map(drop)),
        }
    }
}
