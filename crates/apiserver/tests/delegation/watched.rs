//! The part of the cluster that lists and watches.

use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::stream;
use http::{Response, Uri};
use http_body::Frame;
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, StreamBody};
use serde_json::{Value, json};
use tokio::sync::watch;

pub type Answer = Response<UnsyncBoxBody<Bytes, Infallible>>;

/// Any resource, by its plural. A list has one object to a page.
#[derive(Clone, Default)]
pub struct Watched(Arc<watch::Sender<History>>);

#[derive(Default)]
struct History {
    /// The plural, the type and the object. The version of each is its index plus one.
    events: Vec<(String, &'static str, Value)>,
    /// Watches from before this version get 410.
    oldest: usize,
    /// Open watches end when it changes.
    connection: usize,
    /// The verb and the plural.
    forbidden: BTreeSet<(String, String)>,
}

impl Watched {
    pub fn put(&self, plural: &str, object: Value) {
        self.0.send_modify(|history| history.push(plural, "MODIFIED", object));
    }

    pub fn delete(&self, plural: &str, name: &str) {
        self.0.send_modify(|history| history.push(plural, "DELETED", json!({"metadata": {"name": name}})));
    }

    /// Ends the watches, and has them go on only from a new list.
    pub fn put_unseen(&self, plural: &str, object: Value) {
        self.0.send_modify(|history| {
            history.push(plural, "MODIFIED", object);
            history.oldest = history.events.len();
            history.connection += 1;
        });
    }

    pub fn end_watches(&self) {
        self.0.send_modify(|history| history.connection += 1);
    }

    pub fn open_watches(&self) -> usize {
        self.0.receiver_count()
    }

    /// Takes these rights away, as verbs and plurals, and grants all others.
    pub fn forbid(&self, rights: &[(&str, &str)]) {
        let rights = rights.iter().map(|(verb, plural)| (verb.to_string(), plural.to_string()));
        self.0.send_modify(|history| history.forbidden = rights.collect());
    }

    pub fn get(&self, plural: &str, name: &str) -> Answer {
        let history = self.0.borrow();
        match history.present(plural).get(name) {
            _ if history.forbidden.contains(&("get".into(), plural.into())) => answer(403, Value::Null),
            Some(found) => answer(200, Value::clone(found)),
            None => answer(404, Value::Null),
        }
    }

    pub fn list_or_watch(&self, plural: &str, uri: &Uri) -> Answer {
        let query = BTreeMap::from_iter(form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes()));
        let number = |name| query.get(name).map_or(0, |text| text.parse().unwrap());
        let verb = if query.contains_key("watch") { "watch" } else { "list" };
        if self.0.borrow().forbidden.contains(&(verb.into(), plural.into())) {
            return answer(403, Value::Null);
        }
        if verb == "watch" {
            return self.watch(plural.into(), number("resourceVersion"));
        }
        let history = self.0.borrow();
        let (objects, page) = (history.present(plural), number("continue"));
        let next = (page + 1 < objects.len()).then(|| (page + 1).to_string());
        let metadata = json!({"resourceVersion": history.events.len().to_string(), "continue": next});
        answer(200, json!({"metadata": metadata, "items": Vec::from_iter(objects.values().nth(page))}))
    }

    fn watch(&self, plural: String, version: usize) -> Answer {
        let History { oldest, connection, .. } = *self.0.borrow();
        if version < oldest {
            return answer(200, json!({"type": "ERROR", "object": {"code": 410}}));
        }
        let events = stream::unfold((self.0.subscribe(), plural, version), move |state| async move {
            let (mut changes, plural, version) = state;
            let has_news =
                |history: &History| history.connection != connection || history.events.len() > version;
            let history = changes.wait_for(has_news).await.ok().filter(|now| now.connection == connection)?;
            let (of, change, object) = history.events[version].clone();
            drop(history);
            let event = json!({"type": if of == plural { change } else { "BOOKMARK" }, "object": object});
            Some((Ok(Frame::data(format!("{event}\n").into())), (changes, plural, version + 1)))
        });
        Response::new(StreamBody::new(events).boxed_unsync())
    }
}

impl History {
    fn push(&mut self, plural: &str, change: &'static str, mut object: Value) {
        object["metadata"]["resourceVersion"] = (self.events.len() + 1).to_string().into();
        self.events.push((plural.into(), change, object));
    }

    fn present(&self, plural: &str) -> BTreeMap<&str, &Value> {
        let mut objects = BTreeMap::new();
        for (_, change, object) in self.events.iter().filter(|(of, ..)| of == plural) {
            let name = object["metadata"]["name"].as_str().unwrap();
            match *change {
                "DELETED" => objects.remove(name),
                _ => objects.insert(name, object),
            };
        }
        objects
    }
}

pub fn answer(code: u16, body: Value) -> Answer {
    Response::builder().status(code).body(Full::from(format!("{body}\n")).boxed_unsync()).unwrap()
}
