use serde_json::json;

use super::*;

fn loader(budget: &Budget) -> Loader {
    Loader::new(Resource::builder("example.com", "v1", "Widget").build(), budget)
}

fn widget(name: &str, revision: u64, bytes: usize) -> Object {
    let metadata = json!({"name": name, "resourceVersion": revision.to_string()});
    Object::from_serde(&json!({"metadata": metadata, "data": "x".repeat(bytes)})).unwrap()
}

#[tokio::test]
async fn an_event_that_does_not_follow_on_is_refused() {
    let replica = loader(&Budget::default()).finish(5);
    replica.apply(&Event::added(widget("a", 6, 0))).await.unwrap();
    replica.apply(&Event::bookmark("3")).await.unwrap();
    for event in [
        Event::modified(widget("a", 6, 0)),
        Event::added(widget("a", 7, 0)),
        Event::modified(widget("b", 7, 0)),
        Event::deleted(widget("b", 7, 0)),
        Event::bookmark("soon"),
    ] {
        assert!(matches!(replica.apply(&event).await, Err(Error::OutOfStep(_))), "{event:?}");
    }
    let snapshot = replica.snapshot().unwrap();
    assert_eq!((snapshot.count(), snapshot.revision()), (1, 6));
}

#[tokio::test]
async fn deletions_may_share_a_revision_even_across_two_watches() {
    let mut loader = loader(&Budget::default());
    for name in ["a", "b", "c"] {
        loader.add(&widget(name, 1, 0)).unwrap();
    }
    let replica = loader.finish(5);
    assert_eq!(replica.resume_revision(), Some(5));
    assert!(replica.apply(&Event::deleted(widget("a", 5, 0))).await.is_err());

    replica.apply(&Event::deleted(widget("a", 6, 0))).await.unwrap();
    assert_eq!(replica.resume_revision(), Some(5));
    for name in ["a", "b"] {
        replica.apply(&Event::deleted(widget(name, 6, 0))).await.unwrap();
    }
    assert_eq!(replica.snapshot().unwrap().count(), 1);

    replica.apply(&Event::modified(widget("c", 7, 0))).await.unwrap();
    assert_eq!(replica.resume_revision(), Some(7));
}

#[tokio::test]
async fn a_load_that_does_not_fit_pushes_no_replica_out() {
    let budget = Budget::new(200_000);
    let (replica, mut large) = (loader(&budget).finish(1), loader(&budget));
    large.add(&widget("a", 1, 90_000)).unwrap();
    replica.apply(&Event::added(widget("a", 2, 60_000))).await.unwrap();
    assert!(matches!(large.add(&widget("b", 1, 0)), Err(Error::OverBudget)));
    drop(large);

    assert!(matches!(replica.apply(&Event::added(widget("b", 3, 60_000))).await, Err(Error::OverBudget)));
    replica.close(None).await;
    assert_eq!(replica.bytes(), 0);
    loader(&budget).add(&widget("a", 1, 90_000)).unwrap();
}
