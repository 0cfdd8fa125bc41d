//! Each case is the same work done by kubecodec and by a peer, into one reused buffer.

mod fan_out;
mod files;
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
    /// The work, in words that a newcomer understands.
    pub label: &'static str,
    pub peer_name: &'static str,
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
    cases.extend(files::cases(pods)?);
    cases.extend(fan_out::cases(pods)?);
    Ok(cases)
}

fn negotiate(resource: &Resource, accept: &str, shape: Shape) -> Result<Reply> {
    Ok(resource.negotiate(&http::Request::builder().header("accept", accept).body(())?, shape)?)
}

/// Copies a whole list, through its pauses.
fn drain(body: &mut (impl Body<Error = kubecodec::Error> + Unpin), out: &mut Vec<u8>) -> Result<()> {
    while take_ready(body, |data| out.put(data))?.is_pending() {}
    Ok(())
}

/// Takes all that the body has ready.
fn take_ready<B: Body<Error = kubecodec::Error> + Unpin>(
    body: &mut B,
    mut take: impl FnMut(B::Data),
) -> Result<Poll<()>> {
    loop {
        match Pin::new(&mut *body).poll_frame(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(Some(frame)) => frame?.into_data().into_iter().for_each(&mut take),
            end => return Ok(end.map(drop)),
        }
    }
}
