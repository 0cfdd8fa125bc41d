//! The messages of etcd's API v3, with only the fields that are used here.

use bytes::Bytes;
use prost::{Message, Oneof};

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

/// That a key was last written at a revision, which is 0 for one that is absent.
#[derive(Clone, Message)]
pub(super) struct Compare {
    #[prost(uint32, tag = "2")]
    pub target: u32,
    #[prost(bytes = "vec", tag = "3")]
    pub key: Vec<u8>,
    #[prost(uint64, required, tag = "6")]
    pub mod_revision: u64,
}

pub(super) const TARGET_MOD_REVISION: u32 = 2;

#[derive(Clone, Message)]
pub(super) struct PutRequest {
    #[prost(bytes = "vec", tag = "1")]
    pub key: Vec<u8>,
    #[prost(bytes = "bytes", tag = "2")]
    pub value: Bytes,
    #[prost(bool, tag = "6")]
    pub ignore_lease: bool,
}

#[derive(Clone, Message)]
pub(super) struct DeleteRequest {
    #[prost(bytes = "vec", tag = "1")]
    pub key: Vec<u8>,
}

#[derive(Clone, Oneof)]
pub(super) enum Write {
    #[prost(message, tag = "2")]
    Put(PutRequest),
    #[prost(message, tag = "3")]
    Delete(DeleteRequest),
}

#[derive(Clone, Message)]
pub(super) struct RequestOp {
    #[prost(oneof = "Write", tags = "2, 3")]
    pub write: Option<Write>,
}

#[derive(Clone, Message)]
pub(super) struct TxnRequest {
    #[prost(message, required, tag = "1")]
    pub compare: Compare,
    #[prost(message, required, tag = "2")]
    pub success: RequestOp,
}

#[derive(Clone, Message)]
pub(super) struct TxnResponse {
    #[prost(message, required, tag = "1")]
    pub header: Header,
    #[prost(bool, tag = "2")]
    pub succeeded: bool,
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
