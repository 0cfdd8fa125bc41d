//! What may wait for watchers.

use std::time::Duration;

use futures_util::{FutureExt, StreamExt};
use kubecodec::endpoint::{QueueBudget, Subscription};
use kubecodec::object::EventType;
use kubecodec::{Broadcaster, Change, Object, Resource, Status};

fn of_size(bytes: usize) -> Change {
    Change::added(Object::from_json(format!(r#"{{"a":"{}"}}"#, "x".repeat(bytes - 8))).unwrap())
}

fn next_type(watch: &mut Subscription) -> Option<EventType> {
    watch.next().now_or_never().flatten().map(|event| event.event_type())
}

#[test]
fn the_default_queue_holds_64_mib() {
    let (broadcaster, change) = (Broadcaster::new(), of_size(1 << 20));
    let _stalled = broadcaster.subscribe();
    (0..64).for_each(|_| broadcaster.publish(&change));
    assert_eq!(broadcaster.watchers(), 1);
    broadcaster.publish(&change);
    assert_eq!(broadcaster.watchers(), 0);
}

#[test]
fn a_budget_counts_an_event_once_and_ends_the_longest_queues_of_any_broadcaster() {
    let budget = QueueBudget::new(1000, &Status::too_many_requests("behind", Duration::from_secs(1)));
    let [quiet, busy] = [(); 2].map(|()| Broadcaster::new().with_budget(budget.clone()));
    let mut stalled = [(); 5].map(|()| quiet.subscribe());
    let mut healthy = busy.subscribe();
    (0..9).for_each(|_| quiet.publish(&of_size(100)));
    assert_eq!(quiet.watchers(), 5);
    for _ in 0..20 {
        (0..2).for_each(|_| busy.publish(&of_size(100)));
        assert_eq!([(); 2].map(|()| next_type(&mut healthy)), [Some(EventType::Added); 2]);
    }
    assert_eq!(stalled.each_mut().map(next_type), [Some(EventType::Error); 5]);
}

#[test]
fn the_index_of_labels_gives_what_the_selector_does() {
    let resource = Resource::builder("example.com", "v1", "Kite").build();
    let labels = ["", r#""a":"""#, r#""a":"1""#, r#""a":"1","b":"2""#, r#""a":"2","b":"2""#];
    let objects = labels
        .map(|labels| Object::from_json(format!(r#"{{"metadata":{{"labels":{{{labels}}}}}}}"#)).unwrap());
    for selector in ["a=", "a=1", "b,a=1", "a=1,b=2", "a!=1", "a+in+(1,2)"] {
        let head = http::Request::get(format!("/apis/example.com/v1/kites?watch&labelSelector={selector}"));
        let request = resource.negotiate_request(&head.body(()).unwrap()).unwrap();
        let broadcaster = Broadcaster::new();
        let mut indexed = request.subscribe_to_changes(&broadcaster);
        let mut plain = broadcaster.subscribe_where(move |object| request.matches(object));
        for (before, after) in
            objects.iter().flat_map(|before| objects.iter().map(move |after| (before, after)))
        {
            broadcaster.publish(&Change::modified(before.clone(), after.clone()));
            assert_eq!(next_type(&mut indexed), next_type(&mut plain), "{selector}");
        }
    }
}
