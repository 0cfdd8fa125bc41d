//! Numbered versions of a pod, and a watcher that reads their numbers back without the library's help.

use anyhow::{Context, Result};
use bytes::{Bytes, BytesMut};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use kubecodec::{Format, Object, Representation};
use kubecodec_benches::pods::{Pods, uncached};
use memchr::memmem;

use crate::connection::{Endpoint, JSON, JSON_OMIT, PODS, PROTOBUF, PROTOBUF_OMIT};

pub const MODIFIER_SETS: [&str; 4] = [JSON, JSON_OMIT, PROTOBUF, PROTOBUF_OMIT];
/// Starts the uid, which reads the same in JSON and protobuf.
const MARK: &str = "numbered-";
const DIGITS: usize = 12;

pub struct Versions {
    json: String,
    uid: String,
    resource_version: String,
}

impl Versions {
    pub fn new() -> Result<Self> {
        let pod = Pods::generate(1)?.objects()?.pop().context("no pod")?;
        let (uid, version) = pod.uid().zip(pod.resource_version()).context("no uid or resourceVersion")?;
        let json =
            String::from_utf8(uncached().encoder(Representation::new(Format::Json)).object(&pod)?.into())?;
        Ok(Self { json, uid: uid.into(), resource_version: format!(r#""resourceVersion":"{version}""#) })
    }

    pub fn get(&self, number: u64) -> Result<Object, kubecodec::Error> {
        let json = self.json.replacen(&self.uid, &format!("{MARK}{number:0DIGITS$}"), 1);
        Object::from_json(json.replacen(
            &self.resource_version,
            &format!(r#""resourceVersion":"{number}""#),
            1,
        ))
    }
}

#[derive(PartialEq)]
pub struct Seen {
    pub number: u64,
    pub has_managed_fields: bool,
}

pub struct Watcher {
    body: Incoming,
    accept: &'static str,
    unread: BytesMut,
}

impl Watcher {
    pub async fn open(endpoint: &Endpoint, accept: &'static str, after: u64) -> Result<Self> {
        Self::open_at(endpoint, PODS, accept, after).await
    }

    pub async fn open_at(endpoint: &Endpoint, path: &str, accept: &'static str, after: u64) -> Result<Self> {
        let body = endpoint.open(&format!("{path}?watch=true&resourceVersion={after}"), accept).await?;
        Ok(Self { body, accept, unread: BytesMut::new() })
    }

    /// What event `number` must look like.
    pub fn expects(&self, number: u64) -> Seen {
        Seen { number, has_managed_fields: !self.accept.contains("omit=") }
    }

    /// `None` when the watch has ended or broken. An event without a number is an error.
    pub async fn next(&mut self) -> Option<Result<Seen>> {
        self.next_frame().await.map(|frame| read(&frame))
    }

    pub async fn next_frame(&mut self) -> Option<Bytes> {
        loop {
            if let Some(length) = self.whole_event() {
                return Some(self.unread.split_to(length).freeze());
            }
            if let Some(data) = self.body.frame().await?.ok()?.data_ref() {
                self.unread.extend_from_slice(data);
            }
        }
    }

    fn whole_event(&self) -> Option<usize> {
        if self.accept.starts_with(JSON) {
            return memchr::memchr(b'\n', &self.unread).map(|end| end + 1);
        }
        let length = 4 + u32::from_be_bytes(*self.unread.first_chunk()?) as usize;
        (length <= self.unread.len()).then_some(length)
    }
}

fn read(event: &[u8]) -> Result<Seen> {
    let digits = memmem::find(event, MARK.as_bytes()).and_then(|at| event[at + MARK.len()..].get(..DIGITS));
    let digits = digits.with_context(|| format!("a strange event: {:?}", String::from_utf8_lossy(event)))?;
    let has_managed_fields = memmem::find(event, b"FieldsV1").is_some();
    Ok(Seen { number: str::from_utf8(digits)?.parse()?, has_managed_fields })
}
