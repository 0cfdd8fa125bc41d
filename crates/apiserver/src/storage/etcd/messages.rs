//! The messages of etcd's API v3, with only the fields that are used here.

use bytes::Bytes;
use prost::Message;

#[derive(Clone, Message)]
pub(super) struct Header {
    #[prost(uint64, tag = "3")]
    pub revision: u64,
}

#[derive(Clone, Message)]
pub(super) struct KeyValue {
    #[prost(bytes = "vec", tag = "1")]
    pub key: Vec<u8>,
    #[prost(uint64, tag = "2")]
    pub create_revision: u64,
    #[prost(uint64, tag = "3")]
    pub mod_revision: u64,
    /// How often the key has been written.
    #[prost(uint64, tag = "4")]
    pub version: u64,
    /// Not `Bytes`, with which one value that is kept would pin the whole response.
    #[prost(bytes = "vec", tag = "5")]
    pub value: Vec<u8>,
}

#[derive(Clone, Message)]
pub(super) struct RangeRequest {
    #[prost(bytes = "vec", tag = "1")]
    pub key: Vec<u8>,
    #[prost(bytes = "vec", tag = "2")]
    pub range_end: Vec<u8>,
    #[prost(uint64, tag = "3")]
    pub limit: u64,
    #[prost(uint64, tag = "4")]
    pub revision: u64,
}

#[derive(Clone, Message)]
pub(super) struct RangeResponse {
    #[prost(message, required, tag = "1")]
    pub header: Header,
    #[prost(message, repeated, tag = "2")]
    pub kvs: Vec<KeyValue>,
    #[prost(uint64, tag = "4")]
    pub count: u64,
}

/// That a key has a version, or was last written at a revision. Both are 0 for one that is absent.
#[derive(Clone, Message)]
pub(super) struct Compare {
    #[prost(uint32, tag = "2")]
    target: u32,
    #[prost(bytes = "vec", tag = "3")]
    pub key: Vec<u8>,
    #[prost(uint64, optional, tag = "4")]
    pub version: Option<u64>,
    #[prost(uint64, optional, tag = "6")]
    pub mod_revision: Option<u64>,
}

impl Compare {
    pub(super) fn has_version(key: &str, version: u64) -> Self {
        Self { target: 0, key: key.into(), version: Some(version), mod_revision: None }
    }

    pub(super) fn has_revision(key: &str, revision: u64) -> Self {
        Self { target: 2, key: key.into(), version: None, mod_revision: Some(revision) }
    }
}

#[derive(Clone, Message)]
pub(super) struct PutRequest {
    #[prost(bytes = "vec", tag = "1")]
    pub key: Vec<u8>,
    #[prost(bytes = "bytes", tag = "2")]
    pub value: Bytes,
    #[prost(int64, tag = "3")]
    pub lease: i64,
}

#[derive(Clone, Message)]
pub(super) struct DeleteRequest {
    #[prost(bytes = "vec", tag = "1")]
    pub key: Vec<u8>,
}

#[derive(Clone, Message)]
pub(super) struct DeleteResponse {
    #[prost(message, required, tag = "1")]
    pub header: Header,
    #[prost(uint64, tag = "2")]
    pub deleted: u64,
}

/// Has one of its fields.
#[derive(Clone, Message)]
pub(super) struct RequestOp {
    #[prost(message, optional, tag = "1")]
    pub range: Option<RangeRequest>,
    #[prost(message, optional, tag = "2")]
    pub put: Option<PutRequest>,
    #[prost(message, optional, tag = "3")]
    pub delete: Option<DeleteRequest>,
}

impl RequestOp {
    pub(super) fn of_put(key: &str, value: Bytes, lease: i64) -> Self {
        Self { put: Some(PutRequest { key: key.into(), value, lease }), ..Self::default() }
    }
}

/// Has at most one of its fields.
#[derive(Clone, Message)]
pub(super) struct ResponseOp {
    #[prost(message, optional, tag = "1")]
    pub range: Option<RangeResponse>,
    #[prost(message, optional, tag = "3")]
    pub delete: Option<DeleteResponse>,
}

#[derive(Clone, Message)]
pub(super) struct TxnRequest {
    #[prost(message, required, tag = "1")]
    pub compare: Compare,
    #[prost(message, required, tag = "2")]
    pub success: RequestOp,
    #[prost(message, optional, tag = "3")]
    pub failure: Option<RequestOp>,
}

#[derive(Clone, Message)]
pub(super) struct TxnResponse {
    #[prost(message, required, tag = "1")]
    pub header: Header,
    #[prost(bool, tag = "2")]
    pub succeeded: bool,
    #[prost(message, required, tag = "3")]
    pub response: ResponseOp,
}

#[derive(Clone, Message)]
pub(super) struct LeaseRequest {
    #[prost(uint64, tag = "1")]
    pub seconds: u64,
}

#[derive(Clone, Message)]
pub(super) struct LeaseResponse {
    #[prost(int64, tag = "2")]
    pub id: i64,
}

#[derive(Clone, Message)]
pub(super) struct CompactionRequest {
    #[prost(uint64, tag = "1")]
    pub revision: u64,
}

#[derive(Clone, Message)]
pub(super) struct StatusResponse {
    #[prost(string, tag = "2")]
    pub version: String,
}

/// Has one of its fields.
#[derive(Clone, Message)]
pub(super) struct WatchRequest {
    #[prost(message, optional, tag = "1")]
    pub create: Option<WatchCreate>,
    #[prost(message, optional, tag = "3")]
    pub progress: Option<()>,
}

#[derive(Clone, Message)]
pub(super) struct WatchCreate {
    #[prost(bytes = "vec", tag = "1")]
    pub key: Vec<u8>,
    #[prost(bytes = "vec", tag = "2")]
    pub range_end: Vec<u8>,
    #[prost(uint64, tag = "3")]
    pub start_revision: u64,
    #[prost(bool, tag = "4")]
    pub progress_notify: bool,
    #[prost(bool, tag = "6")]
    pub prev_kv: bool,
    /// Lets etcd split a large answer.
    #[prost(bool, tag = "8")]
    pub fragment: bool,
}

#[derive(Clone, Message)]
pub(super) struct WatchResponse {
    #[prost(message, required, tag = "1")]
    pub header: Header,
    #[prost(bool, tag = "3")]
    pub created: bool,
    #[prost(bool, tag = "4")]
    pub canceled: bool,
    #[prost(uint64, tag = "5")]
    pub compact_revision: u64,
    #[prost(string, tag = "6")]
    pub cancel_reason: String,
    /// More of this answer follows.
    #[prost(bool, tag = "7")]
    pub fragment: bool,
    #[prost(message, repeated, tag = "11")]
    pub events: Vec<Event>,
}

#[derive(Clone, Message)]
pub(super) struct Event {
    /// An enum whose other value is a put.
    #[prost(bool, tag = "1")]
    pub is_deletion: bool,
    #[prost(message, required, tag = "2")]
    pub kv: KeyValue,
    #[prost(message, optional, tag = "3")]
    pub prev_kv: Option<KeyValue>,
}
