use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use futures_util::{FutureExt, StreamExt};
use proptest::prelude::*;

use super::*;
use crate::object::Status;
use crate::testing::seeded;

fn paint(version: usize, hue: &str) -> Object {
    let metadata = format!(r#"{{"name":"paint","resourceVersion":"{version}","labels":{{"hue":"{hue}"}}}}"#);
    Object::from_json(format!(r#"{{"kind":"Secret","apiVersion":"v1","metadata":{metadata},"type":"t"}}"#))
        .unwrap()
}

fn added(version: usize) -> Change {
    Change::added(paint(version, "teal"))
}

fn has_hue(hue: &'static str) -> impl Fn(&Object) -> bool {
    move |object| object.label("hue").as_deref() == Some(hue)
}

/// What is ready, and `end` if the stream is over.
fn drain(subscription: &mut Subscription) -> Vec<String> {
    let mut seen = Vec::new();
    while let Some(next) = subscription.next().now_or_never() {
        let Some(event) = next else { return [seen, vec!["end".into()]].concat() };
        let (version, hue) = (event.object().resource_version(), event.object().label("hue"));
        let text = [event.event_type().as_str(), &version.unwrap(), &hue.unwrap_or_default()].join(" ");
        seen.push(text.trim().into());
    }
    seen
}

#[test]
fn one_change_is_a_different_event_to_each_selector_live_or_replayed() {
    let history = [
        added(1),
        Change::modified(paint(1, "teal"), paint(2, "red")),
        Change::modified(paint(2, "red"), paint(3, "red")),
        Change::deleted(paint(4, "red")),
    ];
    let cases: [(_, &[&str]); 4] = [
        (None, &["ADDED 1 teal", "MODIFIED 2 red", "MODIFIED 3 red", "DELETED 4 red", "BOOKMARK 5"]),
        (Some("teal"), &["ADDED 1 teal", "DELETED 2 teal", "BOOKMARK 5"]),
        (Some("red"), &["ADDED 2 red", "MODIFIED 3 red", "DELETED 4 red", "BOOKMARK 5"]),
        (Some("grey"), &["BOOKMARK 5"]),
    ];
    for replayed in 0..=history.len() {
        let (broadcaster, (earlier, later)) = (Broadcaster::new(), history.split_at(replayed));
        let subscriptions = cases.map(|(hue, _)| match hue {
            Some(hue) => broadcaster.subscribe_where(has_hue(hue)),
            None => broadcaster.subscribe(),
        });
        later.iter().for_each(|change| broadcaster.publish(change));
        broadcaster.announce(&Event::bookmark("5"));
        for (subscription, (_, expected)) in subscriptions.into_iter().zip(cases) {
            assert_eq!(drain(&mut subscription.with_history(earlier.to_vec())), expected);
        }
    }
}

#[test]
fn a_watcher_that_falls_behind_is_ended_and_others_go_on() {
    let broadcaster = Broadcaster::new().with_queue_limit(2);
    let mut slow = broadcaster.subscribe().with_objects([0, 0, 0].map(|version| paint(version, "red")));
    let mut quick = broadcaster.subscribe();
    for version in [1, 3, 5] {
        broadcaster.publish(&added(version));
        broadcaster.publish(&added(version + 1));
        assert_eq!(drain(&mut quick), [version, version + 1].map(|version| format!("ADDED {version} teal")));
    }
    assert_eq!(drain(&mut slow), ["ADDED 0 red", "ADDED 0 red", "ADDED 0 red", "end"]);
    assert_eq!(broadcaster.watchers(), 1);
}

#[test]
fn the_default_queue_holds_a_thousand_events() {
    let (broadcaster, change) = (Broadcaster::new(), added(1));
    let _idle = broadcaster.subscribe();
    (0..1000).for_each(|_| broadcaster.publish(&change));
    assert_eq!(broadcaster.watchers(), 1);
    broadcaster.publish(&change);
    assert_eq!(broadcaster.watchers(), 0);
}

#[test]
fn closing_or_dropping_ends_watches_after_what_is_queued() {
    let (closed, dropped) = (Broadcaster::new(), Broadcaster::new());
    let mut subscriptions = [closed.subscribe(), dropped.subscribe()];
    closed.publish(&added(1));
    dropped.publish(&added(1));
    closed.close();
    drop(dropped);
    assert_eq!(subscriptions.each_mut().map(drain), [["ADDED 1 teal", "end"]; 2]);
    assert_eq!(drain(&mut closed.subscribe()), ["end"]);
}

#[test]
fn dropped_subscriptions_are_forgotten_even_if_nothing_is_published() {
    let broadcaster = Broadcaster::new();
    (0..1000).for_each(|_| drop(broadcaster.subscribe_where(|_| false)));
    assert!(broadcaster.lock().len() <= 4);
    broadcaster.publish(&added(1));
    assert_eq!(broadcaster.lock().len(), 0);
}

#[test]
fn a_panic_in_a_predicate_makes_nobody_skip_a_change() {
    let broadcaster = Broadcaster::new();
    let _faulty = broadcaster.subscribe_where(|_| panic!("a faulty predicate"));
    let mut bystander = broadcaster.subscribe();
    assert!(catch_unwind(AssertUnwindSafe(|| broadcaster.publish(&added(1)))).is_err());
    let mut newcomer = broadcaster.subscribe();
    broadcaster.publish(&added(2));
    assert_eq!(
        (drain(&mut bystander), drain(&mut newcomer)),
        (vec!["end".into()], vec!["ADDED 2 teal".into()])
    );
}

#[test]
fn a_predicate_runs_outside_the_lock() {
    let broadcaster = Arc::new(Broadcaster::new());
    let inner = Arc::downgrade(&broadcaster);
    let mut watcher =
        broadcaster.subscribe_where(move |_| inner.upgrade().unwrap().registry.try_lock().is_ok());
    broadcaster.publish(&added(1));
    assert_eq!(drain(&mut watcher), ["ADDED 1 teal"]);
}

#[test]
fn a_change_is_shown_only_to_the_predicates_of_its_scopes() {
    let resource = crate::endpoint::resource::Resource::builder("", "v1", "Pod").build();
    let pod = |node: usize| {
        let json = format!(r#"{{"metadata":{{"name":"7","namespace":"8"}},"spec":{{"nodeName":"{node}"}}}}"#);
        Object::from_json(json).unwrap()
    };
    let (broadcaster, asked) = (Broadcaster::new(), Arc::new(Mutex::new(Vec::new())));
    let mut watchers = Vec::new();
    for value in (0..100).map(|number| number.to_string()) {
        for path in ["metadata.name", "spec.nodeName", "namespace"] {
            let field = Field::Selectable { resource: resource.clone(), path: path.into() };
            let scope = match path {
                "namespace" => Scope { namespace: Some(value.clone()), field: None },
                _ => Scope { namespace: None, field: Some((field, value.clone())) },
            };
            let (asked, name) = (asked.clone(), format!("{path}={value}"));
            watchers.push(broadcaster.subscribe_within(scope, move |_| {
                asked.lock().unwrap().push(name.clone());
                false
            }));
        }
    }
    broadcaster.publish(&Change::modified(pod(1), pod(2)));
    let mut asked = asked.lock().unwrap();
    asked.dedup();
    assert_eq!(*asked, ["metadata.name=7", "spec.nodeName=1", "spec.nodeName=2", "namespace=8"]);
}

#[derive(Default)]
struct Count(AtomicUsize);

impl Wake for Count {
    fn wake(self: Arc<Self>) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }
}

#[test]
fn the_latest_waker_is_woken_once() {
    let (broadcaster, counts) = (Broadcaster::new(), [(); 2].map(|()| Arc::new(Count::default())));
    let mut subscription = broadcaster.subscribe();
    for count in &counts {
        assert!(
            subscription.poll_next_unpin(&mut Context::from_waker(&Waker::from(count.clone()))).is_pending()
        );
    }
    broadcaster.publish(&added(1));
    broadcaster.publish(&added(2));
    assert_eq!(counts.map(|count| count.0.load(Ordering::Relaxed)), [0, 1]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn watches_that_start_amid_writes_have_no_gap_or_repeat() {
    const CHANGES: usize = 3000;
    let broadcaster = Broadcaster::new().with_queue_limit(CHANGES);
    let (mut history, mut watches) = (Vec::new(), Vec::new());
    for version in 0..CHANGES {
        if version % 500 == 0 {
            let events = broadcaster.subscribe().with_history(history.clone()).take(CHANGES);
            let versions =
                events.map(|event| event.object().resource_version().unwrap().parse::<usize>().unwrap());
            watches.push(tokio::spawn(versions.collect::<Vec<usize>>()));
        }
        broadcaster.publish(history.push_mut(added(version)));
    }
    for watch in watches {
        let versions = tokio::time::timeout(Duration::from_secs(60), watch).await.expect("no lost wake-up");
        assert_eq!(versions.unwrap(), Vec::from_iter(0..CHANGES));
    }
}

#[test]
fn a_budget_ends_only_those_who_are_furthest_behind() {
    let refusal = Status::too_many_requests("behind", Duration::from_secs(1));
    let budget = QueueBudget::new(8 * paint(1, "teal").stored_len(), &refusal);
    let broadcaster = Broadcaster::new().with_budget(budget);
    let mut stalled = broadcaster.subscribe();
    (1..=6).for_each(|version| broadcaster.publish(&added(version)));
    let mut late = broadcaster.subscribe();
    (7..=9).for_each(|version| broadcaster.publish(&added(version)));

    assert_eq!(drain(&mut late), ["ADDED 7 teal", "ADDED 8 teal", "ADDED 9 teal"]);
    let last = stalled.next().now_or_never().flatten().unwrap();
    assert_eq!(last.event_type(), crate::object::EventType::Error);
    assert_eq!(drain(&mut stalled), ["end"]);
}

#[test]
fn the_waker_of_a_dropped_watcher_is_not_kept_for_the_others() {
    let (broadcaster, count) = (Broadcaster::new(), Arc::new(Count::default()));
    let (mut leaving, _staying) = (broadcaster.subscribe(), broadcaster.subscribe());
    assert!(leaving.poll_next_unpin(&mut Context::from_waker(&Waker::from(count.clone()))).is_pending());
    broadcaster.publish(&added(1));
    drop(leaving);
    assert_eq!((broadcaster.watchers(), Arc::strong_count(&count)), (1, 1));
}

/// A watcher beside a plain queue of its own.
struct Modelled {
    subscription: Subscription,
    wakes: Arc<Count>,
    waker: Waker,
    /// The sizes of the objects that wait, or `None` once it is ended.
    waiting: Option<VecDeque<usize>>,
    /// How often it had been woken when it last found nothing, unless it has been polled since.
    asleep_at: Option<usize>,
}

impl Modelled {
    fn new(subscription: Subscription) -> Self {
        let wakes = Arc::new(Count::default());
        Self {
            subscription,
            waker: wakes.clone().into(),
            wakes,
            waiting: Some(VecDeque::new()),
            asleep_at: None,
        }
    }

    fn expect(&mut self, size: usize, limit: Limit) {
        assert_ne!(self.asleep_at, Some(self.wakes.0.load(Ordering::Relaxed)), "it was not woken");
        let Some(waiting) = &mut self.waiting else { return };
        waiting.push_back(size);
        if waiting.len() > limit.events || (waiting.len() > 1 && waiting.iter().sum::<usize>() > limit.bytes)
        {
            self.waiting = None;
        }
    }

    fn poll(&mut self) {
        let polled = self.subscription.poll_next_unpin(&mut Context::from_waker(&self.waker));
        self.asleep_at = polled.is_pending().then(|| self.wakes.0.load(Ordering::Relaxed));
        let expected = match self.waiting.as_mut().map(VecDeque::pop_front) {
            None => Poll::Ready(None),
            Some(None) => Poll::Pending,
            Some(size) => Poll::Ready(size),
        };
        assert_eq!(polled.map(|event| event.map(|event| event.size())), expected);
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn watchers_who_share_a_queue_get_what_they_would_from_their_own(
        (events, bytes) in (0..12usize, 0..2000usize),
        steps in prop::collection::vec((0..10, 0..200usize), 0..400),
    ) {
        let broadcaster = Broadcaster::new().with_queue_limit(events).with_queue_bytes(bytes);
        let mut watchers = Vec::new();
        for (action, number) in steps {
            let chosen = number.checked_rem(watchers.len());
            match (action, chosen) {
                (0..3, _) | (_, None) => watchers.push(Modelled::new(broadcaster.subscribe())),
                (3..5, _) => {
                    let object = paint(number, &"x".repeat(number));
                    broadcaster.publish(&Change::added(object.clone()));
                    watchers.iter_mut().for_each(|watcher| watcher.expect(object.stored_len(), Limit { events, bytes }));
                }
                (5, Some(chosen)) => drop(watchers.swap_remove(chosen)),
                (_, Some(chosen)) => watchers[chosen..].iter_mut().for_each(Modelled::poll),
            }
            let open = watchers.iter().filter(|watcher| watcher.waiting.is_some()).count();
            prop_assert_eq!(broadcaster.watchers(), open);
        }
    }
}
