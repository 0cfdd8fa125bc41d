//! One resource under test. The first page of its plain JSON list is what other answers must agree with.

use http::StatusCode;
use kubecodec::{Format, Shape};
use serde_json::Value;

use crate::ask::{Ask, View, verb};
use crate::client::{Answer, Client, Request, escape};
use crate::decode::text;
use crate::discovery::Resource;
use crate::expect::{Seen, has_managed_fields, name, namespace};
use crate::outcome::{Checked, Line, Miss};
use crate::stream::Events;

const PAGE: &str = "limit=5";
const ATTEMPTS: usize = 8;
/// How long a watch waits for an object that has just been deleted.
const WATCH_TIMEOUT: &str = "timeoutSeconds=10";
pub const PIN: &str = "managedFields=v1";

pub struct Probe<'a> {
    pub client: &'a Client,
    pub resource: Resource,
    namespace: Option<String>,
    page: Seen,
    /// Whether lists and watches lack managedFields unless the client asks for them.
    trims: bool,
    /// What has passed with no modifier.
    pub offered: Vec<Ask>,
    pub lines: Vec<Line>,
}

impl<'a> Probe<'a> {
    pub async fn start(client: &'a Client, resource: Resource, namespace: Option<String>) -> Checked<Self> {
        let request = resource.request(namespace.as_deref(), None);
        let page = Seen { request, objects: Vec::new(), list_kind: None, paging: None };
        let mut probe =
            Self { client, resource, namespace, page, trims: false, offered: Vec::new(), lines: Vec::new() };
        probe.page = probe.first_page(None).await?;
        if !probe.page.objects.iter().any(has_managed_fields)
            && let Ok(page) = probe.first_page(Some(PIN)).await
            && page.objects.iter().any(has_managed_fields)
        {
            (probe.page, probe.trims) = (page, true);
        }
        Ok(probe)
    }

    /// Runs a check and adds its line, unless the server has stopped answering.
    pub async fn check(
        &mut self,
        name: impl Into<String>,
        check: impl AsyncFnOnce(&mut Self) -> Checked,
    ) -> bool {
        if self.client.is_unresponsive() {
            return false;
        }
        let outcome = check(self).await;
        let passed = outcome.is_ok();
        self.lines.push(Line::new(&self.resource, name, outcome));
        passed
    }

    /// The object to get and to watch: one with managedFields, if there is one.
    pub fn sample(&self) -> &Value {
        let objects = &self.page.objects;
        objects.iter().find(|object| has_managed_fields(object)).unwrap_or(&objects[0])
    }

    /// The objects that an answer of this shape must hold.
    pub fn reference(&self, shape: Shape) -> &[Value] {
        if shape == Shape::List { &self.page.objects } else { std::slice::from_ref(self.sample()) }
    }

    /// The formats in which whole objects have passed.
    pub fn formats(&self) -> Vec<Format> {
        let whole = |format| self.offered.iter().any(|ask| ask.view == View::Full && ask.format == format);
        Format::all().filter(|&format| format == Format::Json || whole(format)).collect()
    }

    /// A request with no Accept for the sample, the first page, or a watch of the sample.
    pub fn bare_request(&self, shape: Shape) -> Request {
        let sample = self.sample();
        match shape {
            Shape::List => self.list_request(),
            Shape::Object => self.resource.request(namespace(sample), Some(name(sample))),
            Shape::Watch => {
                let value = name(sample).replace('\\', r"\\").replace(',', r"\,").replace('=', r"\=");
                let selector = format!("fieldSelector={}", escape(&format!("metadata.name={value}")));
                self.resource.request(namespace(sample), None).with_query("watch=true").with_query(&selector)
            }
        }
    }

    pub fn request(&self, mut ask: Ask) -> Request {
        if self.trims && ask.shape != Shape::Object {
            ask.modifier.get_or_insert(PIN);
        }
        let request = ask.apply(self.bare_request(ask.shape));
        if ask.shape == Shape::Watch { request.with_query(WATCH_TIMEOUT) } else { request }
    }

    /// Passes if the answer to `ask` holds the same objects as the list.
    pub async fn agree(&mut self, ask: Ask) -> Checked {
        self.steadily(ask.shape, async |probe| probe.require(ask, &probe.see(ask, probe.request(ask)).await?))
            .await
    }

    pub fn require(&self, ask: Ask, seen: &Seen) -> Checked {
        self.require_objects(ask, seen, self.reference(ask.shape))
    }

    pub fn require_list_kind(&self, seen: &Seen) -> Checked {
        match (&self.page.list_kind, &seen.list_kind) {
            (Some(expected), Some(got)) if got != expected => {
                Err(seen.request.fail(format!("expected kind {expected:?}, got {got:?}")))
            }
            _ => Ok(()),
        }
    }

    pub fn require_objects(&self, ask: Ask, seen: &Seen, objects: &[Value]) -> Checked {
        self.require_list_kind(seen)?;
        if seen.paging.is_some() && seen.paging != self.page.paging {
            return Err(seen
                .request
                .fail("only one of this and the JSON list has resourceVersion or continue"));
        }
        seen.require(ask, objects)
    }

    /// Runs `attempt`, and believes a failure only if the objects did not change in the meantime.
    pub async fn steadily<T>(
        &mut self,
        shape: Shape,
        attempt: impl AsyncFn(&Self) -> Checked<T>,
    ) -> Checked<T> {
        self.resource.require_verb(verb(shape))?;
        for _ in 0..ATTEMPTS {
            let failure = match attempt(self).await {
                Err(miss) if miss.is_failure() && !self.client.is_unresponsive() => miss,
                outcome => return outcome,
            };
            let before = (self.reference(shape).to_vec(), self.page.paging);
            self.page = self.first_page(self.trims.then_some(PIN)).await?;
            if before.0 == self.reference(shape) && (shape != Shape::List || before.1 == self.page.paging) {
                return Err(failure);
            }
        }
        Err(Miss::not_offered(format!("the objects changed during each of {ATTEMPTS} attempts")))
    }

    /// Sends `request`, whose answer must have the form of `ask`.
    pub async fn see(&self, ask: Ask, request: Request) -> Checked<Seen> {
        if ask.shape == Shape::Watch {
            return self.first_event(ask, request).await;
        }
        self.unwrap(ask, &self.client.send(request).await?)
    }

    pub fn unwrap(&self, ask: Ask, answer: &Answer) -> Checked<Seen> {
        require_success(ask, answer)?;
        answer.require_format(ask.format)?;
        let body = if ask.shape == Shape::List { answer.list()? } else { answer.object()? };
        let mut seen = Seen::new(&answer.request, ask, body, &mut None)?;
        if seen.list_kind.is_some() {
            seen.complete(&self.resource.api_version(), &self.resource.kind);
        }
        Ok(seen)
    }

    pub async fn watch(&self, ask: Ask, request: Request) -> Checked<Events<'a>> {
        let incoming = self.client.open(request).await?;
        if incoming.status == StatusCode::OK {
            return Events::new(incoming, ask.format);
        }
        let answer = incoming.read().await?;
        require_success(ask, &answer)?;
        Err(answer.request.fail("expected a watch"))
    }

    async fn first_event(&self, ask: Ask, request: Request) -> Checked<Seen> {
        let mut events = self.watch(ask, request.clone()).await?;
        let mut columns = None;
        while let Some((event_type, object)) = events.next().await? {
            if event_type == "ERROR" {
                return Err(request.fail_quoting("got an ERROR event", text(&object["message"])));
            }
            let seen = Seen::new(&request, ask, object, &mut columns)?;
            // A server may ignore the field selector.
            if seen.objects.first().is_some_and(|object| name(object) != name(self.sample())) {
                continue;
            }
            if event_type != "ADDED" {
                return Err(request.fail(format!("expected ADDED for an existing object, got {event_type}")));
            }
            return Ok(seen);
        }
        Err(request.fail("the watch ended with no event for an existing object"))
    }

    /// A request for all the objects under test.
    pub fn collection(&self) -> Request {
        self.resource.request(self.namespace.as_deref(), None)
    }

    fn list_request(&self) -> Request {
        self.collection().with_query(PAGE)
    }

    /// Never empty.
    async fn first_page(&self, modifier: Option<&'static str>) -> Checked<Seen> {
        let ask = Ask { modifier, ..Ask::new(Shape::List, Format::Json) };
        let page = self.see(ask, ask.apply(self.list_request())).await?;
        if page.objects.is_empty() {
            return Err(Miss::not_offered("there are no objects"));
        }
        if page.objects.iter().any(|object| name(object).is_empty()) {
            return Err(page.request.fail("an item has no metadata.name"));
        }
        Ok(page)
    }
}

/// Plain JSON is the one representation that every server must have.
fn require_success(ask: Ask, answer: &Answer) -> Checked {
    let is_optional = ask != Ask::new(ask.shape, Format::Json);
    match answer.status {
        StatusCode::NOT_ACCEPTABLE if is_optional => Err(Miss::not_offered(answer.status.to_string())),
        StatusCode::FORBIDDEN => Err(Miss::not_offered(answer.status.to_string())),
        _ => answer.require_status(StatusCode::OK),
    }
}
