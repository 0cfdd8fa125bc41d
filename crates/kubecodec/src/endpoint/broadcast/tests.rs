use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::{Context, Wake, Waker};
use std::time::Duration;

use futures_util::{FutureExt, StreamExt};

use super::*;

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

#[test]
fn the_latest_waker_is_woken_once() {
    #[derive(Default)]
    struct Count(AtomicUsize);
    impl Wake for Count {
        fn wake(self: Arc<Self>) {
            self.0.fetch_add(1, Ordering::Relaxed);
        }
    }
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
