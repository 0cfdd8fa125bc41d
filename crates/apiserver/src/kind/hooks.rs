//! An author's functions, as they are kept.

use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use http::Response;
use kubecodec::{Body, Object, Status};
use serde_json::Value;

use super::{Admission, Call};

pub(crate) type Handler =
    Arc<dyn Fn(Call) -> BoxFuture<'static, Result<Response<Body>, Status>> + Send + Sync>;
pub(super) type Admit = Arc<dyn Fn(&mut Value, &Admission<'_>) -> Result<(), Status> + Send + Sync>;
type Convert = Arc<dyn Fn(Value, &str) -> Result<Value, Status> + Send + Sync>;
type Defaults = Arc<dyn Fn(&mut Value) + Send + Sync>;
type Holds = Arc<dyn Fn(&Object) -> bool + Send + Sync>;

#[derive(Clone, Default)]
pub(crate) struct Hooks {
    pub convert: Option<Convert>,
    pub defaults: Option<Defaults>,
    pub admit: Vec<Admit>,
    pub admit_delete: Vec<Admit>,
    pub keep_while: Option<Holds>,
    pub creates_on_update: Option<bool>,
    pub returns_deleted: Option<bool>,
    pub prunes_stored: bool,
}

impl Hooks {
    /// Whether something keeps the object from being removed.
    pub(crate) fn holds(&self, object: &Object) -> bool {
        !object.finalizers().is_empty() || self.keep_while.as_ref().is_some_and(|holds| holds(object))
    }
}

pub(super) fn boxed<F>(handler: impl Fn(Call) -> F + Send + Sync + 'static) -> Handler
where
    F: Future<Output = Result<Response<Body>, Status>> + Send + 'static,
{
    Arc::new(move |call| handler(call).boxed())
}
