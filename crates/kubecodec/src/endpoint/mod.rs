//! The HTTP edge of a server. Each module uses only those before it: `resource`, `request`, `reply`,
//! `discovery`, `broadcast`.

pub(crate) mod broadcast;
pub(crate) mod discovery;
pub(crate) mod reply;
pub(crate) mod request;
pub(crate) mod resource;
