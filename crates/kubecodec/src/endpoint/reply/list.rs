//! Lists as responses, made in short steps.

use std::future::poll_fn;
use std::pin::pin;

use futures_core::Stream;
use http::{Response, StatusCode};
use kubecodec_negotiation::Representation;

use super::{Body, Reply};
use crate::encode::first_that_encodes_async;
use crate::error::Result;
use crate::object::status::Status;
use crate::object::{Document, List, ListMeta, Object};
use crate::steps::{self, Pace, without_pauses};

impl Reply {
    /// [`list_async`](Self::list_async) without the pauses. For protobuf it converts every item that is not
    /// cached before it returns, which on a long list holds up the thread's other requests.
    pub fn list(&self, meta: ListMeta, objects: impl IntoIterator<Item = Object>) -> Response<Body> {
        without_pauses(self.document_async(&Document::List(self.resource.list(meta, objects))))
    }

    /// 200 with a list, which is encoded as the body is polled. A failure on the way aborts the body.
    /// An object of another kind or version than the resource's makes it a 500, before anything is sent.
    ///
    /// The future and the body work in short steps and yield between them, on any runtime. They cannot pause
    /// within one call of the iterator, so leave selectors to
    /// [`ResourceRequest::list_matching`](crate::endpoint::ResourceRequest::list_matching).
    pub async fn list_async(
        &self,
        meta: ListMeta,
        objects: impl IntoIterator<Item = Object>,
    ) -> Response<Body> {
        let objects = objects.into_iter();
        let mut pace = Pace::default();
        let mut items = Vec::with_capacity(objects.size_hint().0);
        for object in objects {
            pace.before(steps::HANDLING).await;
            items.push(object);
        }
        self.list_in_steps(&self.resource.list(meta, items), pace).await
    }

    /// [`list_async`](Self::list_async) for objects that come from a database or another server. Nothing is
    /// sent until the stream has ended, so its first error becomes the answer.
    ///
    /// ```
    /// use kubecodec::{ListMeta, Object, Resource, Shape, Status};
    ///
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// let widgets = Resource::builder("example.com", "v1", "Widget").build();
    /// let reply = widgets.negotiate(&http::Request::new(()), Shape::List)?;
    /// let rows = futures_util::stream::iter([Ok(Object::from_json("{}")?), Err(Status::expired("compacted"))]);
    /// assert_eq!(reply.list_stream(ListMeta::new("31"), rows).await.status(), 410);
    /// # Ok(())
    /// # }
    /// ```
    pub async fn list_stream<E: Into<Status>>(
        &self,
        meta: ListMeta,
        objects: impl Stream<Item = Result<Object, E>>,
    ) -> Response<Body> {
        let mut objects = pin!(objects);
        let mut items = Vec::new();
        let mut pace = Pace::default();
        loop {
            let work = match poll_fn(|context| objects.as_mut().poll_next(context)).await {
                // The stream may well have read the object just now.
                Some(Ok(object)) => steps::HANDLING + items.push_mut(object).bytes().len() / 8,
                Some(Err(error)) => return self.status(error.into()),
                None => break,
            };
            pace.before(work).await;
        }
        self.list_in_steps(&self.resource.list(meta, items), pace).await
    }

    /// 200 with an object, a list or a Table that was read whole, in its own layout. It yields as
    /// [`list_async`](Self::list_async) does.
    pub async fn document_async(&self, document: &Document) -> Response<Body> {
        match document {
            Document::Object(object) => self.object(object),
            Document::List(list) => self.list_in_steps(list, Pace::default()).await,
        }
    }

    pub(crate) async fn list_in_steps(&self, list: &List, pace: Pace) -> Response<Body> {
        let attempt = |asked| self.list_as(asked, list, pace.clone());
        let response = first_that_encodes_async(self.choices.iter(), attempt).await;
        response.unwrap_or_else(|error| self.status(Status::unencodable(&error)))
    }

    async fn list_as(&self, asked: &Representation, list: &List, mut pace: Pace) -> Result<Response<Body>> {
        let chunks = self.resource.encoder(asked.clone()).list_in_steps(list, &mut pace).await;
        let chunks = chunks.inspect_err(|error| self.note_failure(asked, error))?;
        self.chunked_response(StatusCode::OK, asked, chunks).await
    }
}
