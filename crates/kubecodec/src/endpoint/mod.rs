//! The HTTP edge of a server.
//!
//! | To | Start at |
//! |---|---|
//! | Describe a kind, once | [`Resource`] |
//! | Read a path, a query or a body | [`ResourcePath`], [`ListOptions`], [`WriteOptions`], [`Resource::receive`] |
//! | Answer | [`Resource::negotiate_request`], [`ResourceRequest`], [`Reply`] |
//! | Tell clients what is served | [`Discovery`], [`OpenApi`] |
//! | Hand changes to watchers | [`Broadcaster`] |

pub(crate) mod broadcast;
pub(crate) mod discovery;
mod etag;
pub(crate) mod fallback;
mod negotiated;
mod openapi;
mod registry;
pub(crate) mod reply;
pub(crate) mod request;
pub(crate) mod resource;
pub(crate) mod url;

pub use broadcast::{Broadcaster, Change, QueueBudget, Subscription};
pub use discovery::Discovery;
pub use fallback::Fallbacks;
pub use negotiated::{At, ListSource, Page, ResourceRequest, Run};
pub use openapi::{OpenApi, OpenApiBuilder};
pub use reply::{Body, Reply, VectoredBody};
pub use request::{
    DeleteOptions, FieldSelector, FieldTerm, FieldValidation, LabelOperator, LabelSelector, LabelTerm,
    ListOptions, Patch, PropagationPolicy, RequestBody, ResourceVersionMatch, Warnings, WriteOptions,
};
#[cfg(feature = "patch")]
pub use resource::CustomResourceDefinition;
pub use resource::{Resource, ResourceBuilder, Subresource};
pub use url::{ResourcePath, Verb};
