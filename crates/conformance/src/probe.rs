//! One resource under test. The first page of its plain JSON list is what other answers must agree with.

use http::StatusCode;
use kubecodec::{Format, Shape};
use serde_json::Value;

use crate::client::{Answer, Client, Request, escape};
use crate::decode::text;
use crate::discovery::Resource;
use crate::expect::{Returned, has_managed_fields, name, namespace};
use crate::form::{Form, View, verb};
use crate::outcome::{Checked, Finding, NotPassed};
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
    page: Returned,
    /// Whether lists and watches lack managedFields unless the client asks for them.
    trims: bool,
    /// What has passed with no modifier.
    pub offered: Vec<Form>,
    pub findings: Vec<Finding>,
}

impl<'a> Probe<'a> {
    pub async fn start(client: &'a Client, resource: Resource, namespace: Option<String>) -> Checked<Self> {
        let request = resource.request(namespace.as_deref(), None);
        let page = Returned { request, objects: Vec::new(), list_kind: None, paging: None };
        let mut probe = Self {
            client,
            resource,
            namespace,
            page,
            trims: false,
            offered: Vec::new(),
            findings: Vec::new(),
        };
        probe.page = probe.first_page(None).await?;
        if !probe.page.objects.iter().any(has_managed_fields)
            && let Ok(page) = probe.first_page(Some(PIN)).await
            && page.objects.iter().any(has_managed_fields)
        {
            probe.page = page;
            probe.trims = true;
        }
        Ok(probe)
    }

    /// Runs a check and adds its finding, unless the server has stopped answering.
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
        self.findings.push(Finding::new(&self.resource, name, outcome));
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
        let whole = |format| self.offered.iter().any(|form| form.view == View::Full && form.format == format);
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

    pub fn request(&self, mut form: Form) -> Request {
        if self.trims && form.shape != Shape::Object {
            form.modifier.get_or_insert(PIN);
        }
        let request = form.apply(self.bare_request(form.shape));
        if form.shape == Shape::Watch { request.with_query(WATCH_TIMEOUT) } else { request }
    }

    /// Passes if the answer to `form` holds the same objects as the list.
    pub async fn agree(&mut self, form: Form) -> Checked {
        self.retry_if_changed(form.shape, async |probe| {
            probe.require(form, &probe.see(form, probe.request(form)).await?)
        })
        .await
    }

    pub fn require(&self, form: Form, returned: &Returned) -> Checked {
        self.require_objects(form, returned, self.reference(form.shape))
    }

    pub fn require_list_kind(&self, returned: &Returned) -> Checked {
        match (&self.page.list_kind, &returned.list_kind) {
            (Some(expected), Some(got)) if got != expected => {
                Err(returned.request.fail(format!("expected kind {expected:?}, got {got:?}")))
            }
            _ => Ok(()),
        }
    }

    pub fn require_objects(&self, form: Form, returned: &Returned, objects: &[Value]) -> Checked {
        self.require_list_kind(returned)?;
        if returned.paging.is_some() && returned.paging != self.page.paging {
            return Err(returned
                .request
                .fail("only one of this and the JSON list has resourceVersion or continue"));
        }
        returned.require(form, objects)
    }

    /// Runs `attempt`, and believes a failure only if the objects did not change in the meantime.
    pub async fn retry_if_changed<T>(
        &mut self,
        shape: Shape,
        attempt: impl AsyncFn(&Self) -> Checked<T>,
    ) -> Checked<T> {
        self.resource.require_verb(verb(shape))?;
        for _ in 0..ATTEMPTS {
            let failure = match attempt(self).await {
                Err(not_passed) if not_passed.is_failure() && !self.client.is_unresponsive() => not_passed,
                outcome => return outcome,
            };
            let objects = self.reference(shape).to_vec();
            let paging = self.page.paging;
            self.page = self.first_page(self.trims.then_some(PIN)).await?;
            if objects == self.reference(shape) && (shape != Shape::List || paging == self.page.paging) {
                return Err(failure);
            }
        }
        Err(NotPassed::not_offered(format!("the objects changed during each of {ATTEMPTS} attempts")))
    }

    /// Sends `request`, whose answer must have the form of `form`.
    pub async fn see(&self, form: Form, request: Request) -> Checked<Returned> {
        if form.shape == Shape::Watch {
            return self.first_event(form, request).await;
        }
        self.unwrap(form, &self.client.send(request).await?)
    }

    pub fn unwrap(&self, form: Form, answer: &Answer) -> Checked<Returned> {
        require_success(form, answer)?;
        answer.require_format(form.format)?;
        let body = if form.shape == Shape::List { answer.list()? } else { answer.object()? };
        let mut returned = Returned::new(&answer.request, form, body, &mut None)?;
        if returned.list_kind.is_some() {
            returned.complete(&self.resource.api_version(), &self.resource.kind);
        }
        Ok(returned)
    }

    pub async fn watch(&self, form: Form, request: Request) -> Checked<Events<'a>> {
        let incoming = self.client.open(request).await?;
        if incoming.status == StatusCode::OK {
            return Events::new(incoming, form.format);
        }
        let answer = incoming.read().await?;
        require_success(form, &answer)?;
        Err(answer.request.fail("expected a watch"))
    }

    async fn first_event(&self, form: Form, request: Request) -> Checked<Returned> {
        let mut events = self.watch(form, request.clone()).await?;
        let mut columns = None;
        while let Some((event_type, object)) = events.next().await? {
            if event_type == "ERROR" {
                return Err(request.fail_quoting("got an ERROR event", text(&object["message"])));
            }
            let returned = Returned::new(&request, form, object, &mut columns)?;
            // A server may ignore the field selector.
            if returned.objects.first().is_some_and(|object| name(object) != name(self.sample())) {
                continue;
            }
            if event_type != "ADDED" {
                return Err(request.fail(format!("expected ADDED for an existing object, got {event_type}")));
            }
            return Ok(returned);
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
    async fn first_page(&self, modifier: Option<&'static str>) -> Checked<Returned> {
        let form = Form { modifier, ..Form::new(Shape::List, Format::Json) };
        let page = self.see(form, form.apply(self.list_request())).await?;
        if page.objects.is_empty() {
            return Err(NotPassed::not_offered("there are no objects"));
        }
        if page.objects.iter().any(|object| name(object).is_empty()) {
            return Err(page.request.fail("an item has no metadata.name"));
        }
        Ok(page)
    }
}

/// Plain JSON is the one representation that every server must have.
fn require_success(form: Form, answer: &Answer) -> Checked {
    let is_optional = form != Form::new(form.shape, Format::Json);
    match answer.status {
        StatusCode::NOT_ACCEPTABLE if is_optional => Err(NotPassed::not_offered(answer.status.to_string())),
        StatusCode::FORBIDDEN => Err(NotPassed::not_offered(answer.status.to_string())),
        _ => answer.require_status(StatusCode::OK),
    }
}
