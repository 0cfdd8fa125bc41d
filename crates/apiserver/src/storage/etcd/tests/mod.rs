//! etcd's faults, against a fake member. `e2e/` has the tests with a real one.

mod member;

use std::sync::Arc;
use std::time::Duration;

use http::{Request, Response};
use kubecodec::{Body, Resource, Status};
use member::{Fault, Member};

use crate::storage::*;
use crate::{ApiServer, Kind, lock};

const HOUR: Duration = Duration::from_secs(3600);

fn builder<const COUNT: usize>(urls: [String; COUNT]) -> EtcdBuilder {
    Etcd::builder(urls).compaction(None).timeout(Duration::from_secs(60))
}

async fn connect(fault: Fault) -> (Arc<Member>, Etcd) {
    let (member, url) = Member::start(&Memory::new(), fault).await;
    (member, builder([url]).connect().await.unwrap())
}

async fn create(etcd: &Etcd, key: &str) -> Result<u64, Error> {
    etcd.put(key, "1".into(), PutOptions::if_absent()).await
}

async fn after_reconnection(watch: &mut EtcdWatch) -> Batch {
    for news in [Connection::Lost, Connection::Regained] {
        assert_eq!(watch.next().await.unwrap().connection(), news);
    }
    watch.next().await.unwrap()
}

async fn await_calls(member: &Member, method: &str, count: usize) {
    let mut calls = member.calls.subscribe();
    let enough = calls.wait_for(|calls| calls.iter().filter(|&called| called == method).count() >= count);
    tokio::time::timeout(Duration::from_secs(60), enough).await.expect(method).unwrap();
}

/// Time runs otherwise, since paused time would jump whenever a test waits for a socket.
async fn pass(time: Duration) {
    tokio::time::pause();
    tokio::time::advance(time).await;
    tokio::time::resume();
}

async fn send(etcd: &Etcd, method: &str, path: &str, body: &str) -> Response<Body> {
    let events = Kind::new(Resource::builtin("", "v1", "events").unwrap());
    let server = ApiServer::builder(etcd.clone()).key_prefix("/ours").kind(events);
    let request = Request::builder().method(method).uri(path).header("content-type", "application/json");
    server.without_authentication().build().respond(request.body(body.to_owned()).unwrap()).await
}

#[cfg(unix)]
#[tokio::test]
async fn the_suite_passes_with_kines_transactions_on_a_unix_socket() {
    let (member, _) = Member::start(&Memory::new(), Fault::None).await;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("kine.sock");
    let listener = tokio::net::UnixListener::bind(&path).unwrap();
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            member.clone().serve(stream);
        }
    });
    let etcd = builder([format!("unix://{}", path.display())]).connect().await.unwrap();
    suite::run(&etcd, "/suite/").await;

    let revision = create(&etcd, "/a").await.unwrap();
    let conflict = etcd.delete("/a", DeleteOptions::if_revision(revision - 1)).await.unwrap_err();
    assert_eq!(conflict.present(), Some(&Entry::new("/a", "1", revision)));
}

#[tokio::test]
async fn calls_and_watches_pass_over_a_learner_and_a_member_that_fails() {
    let data = Memory::new();
    let (learner, first) = Member::start(&data, Fault::Learner).await;
    let (failing, second) = Member::start(&data, Fault::None).await;
    let (_, third) = Member::start(&data, Fault::None).await;
    let etcd = builder([first, second, third]).connect().await.unwrap();
    let mut watch = etcd.watch("/keys/", WatchOptions::after(create(&etcd, "/keys/a").await.unwrap()));
    assert_eq!([learner.count("Txn"), failing.count("Txn")], [1, 1]);
    create(&etcd, "/keys/b").await.unwrap();
    assert_eq!(watch.next().await.unwrap().changes()[0].key(), "/keys/b");

    failing.stop.cancel();
    data.put("/keys/c", "1".into(), PutOptions::if_absent()).await.unwrap();
    assert!(etcd.get("/keys/c", GetOptions::new()).await.unwrap().is_some());
    assert_eq!(after_reconnection(&mut watch).await.changes()[0].key(), "/keys/c");
}

#[tokio::test]
async fn a_quiet_watch_resumes_after_what_this_client_wrote_to_other_keys() {
    for is_ours in [true, false] {
        let data = Memory::new().with_history_limit(2);
        let (failing, first) = Member::start(&data, Fault::None).await;
        let (_, second) = Member::start(&data, Fault::None).await;
        let etcd = builder([first, second]).connect().await.unwrap();
        let mut watch = etcd.watch("/keys/", WatchOptions::after(create(&etcd, "/a").await.unwrap()));
        create(&etcd, "/keys/a").await.unwrap();
        watch.next().await.unwrap();
        if !is_ours {
            data.put("/b", "1".into(), PutOptions::if_absent()).await.unwrap();
        }
        for key in ["/c", "/d", "/e"] {
            create(&etcd, key).await.unwrap();
        }
        failing.stop.cancel();
        while watch.next().await.unwrap().connection() != Connection::Regained {}
        create(&etcd, "/keys/b").await.unwrap();
        assert_eq!(watch.next().await.is_ok(), is_ours);
    }
}

#[tokio::test]
async fn a_read_that_a_member_never_answers_goes_to_the_next() {
    let data = Memory::new();
    let (frozen, first) = Member::start(&data, Fault::Frozen).await;
    let (_, second) = Member::start(&data, Fault::None).await;
    let etcd = builder([first, second]).connect().await.unwrap();
    let time_out = async {
        await_calls(&frozen, "Range", 1).await;
        pass(Duration::from_secs(61)).await;
    };
    let (read, ()) = tokio::join!(etcd.get("/a", GetOptions::new()), time_out);
    assert_eq!(read.unwrap(), None);
}

#[tokio::test]
async fn requests_wait_for_an_election_and_only_watches_ask_for_a_leader() {
    let (member, etcd) = connect(Fault::None).await;
    let mut watch = etcd.watch("/keys/", WatchOptions::after(create(&etcd, "/a").await.unwrap()));
    member.fault.send_replace(Fault::NoLeader);
    let elect = async {
        await_calls(&member, "Watch", 3).await;
        member.fault.send_replace(Fault::None);
    };
    let (written, read, batch, ()) = tokio::join!(
        create(&etcd, "/keys/b"),
        etcd.get("/a", GetOptions::new()),
        after_reconnection(&mut watch),
        elect
    );
    assert_eq!(batch.revision(), written.unwrap());
    assert!(read.unwrap().is_some());
    assert_eq!(member.count("Txn"), 2);
}

#[tokio::test]
async fn only_a_write_that_was_surely_not_made_may_be_sent_again() {
    let (member, etcd) = connect(Fault::LosesAnswers).await;
    let lost = Status::from(create(&etcd, "/a").await.unwrap_err());
    assert_eq!((lost.code().as_u16(), lost.retry_after(), member.count("Txn")), (504, None, 1));
    assert!(etcd.get("/a", GetOptions::new()).await.unwrap().is_some());

    member.stop.cancel();
    etcd.get("/a", GetOptions::new()).await.unwrap_err();
    let refused = Status::from(create(&etcd, "/b").await.unwrap_err());
    assert_eq!((refused.code().as_u16(), refused.retry_after()), (503, Some(Duration::from_secs(1))));
}

#[tokio::test]
async fn a_user_who_is_limited_to_the_prefix_can_run_a_server() {
    let (member, etcd) = connect(Fault::LimitedTo("/ours/")).await;
    let events = "/api/v1/namespaces/shop/events";
    assert_eq!(send(&etcd, "POST", events, r#"{"metadata":{"name":"a"}}"#).await.status(), 201);
    assert_eq!(*lock(&member.leases), [Some(3660)]);
    for path in [events, "/readyz"] {
        assert_eq!(send(&etcd, "GET", path, "").await.status(), 200, "{path}");
    }
    assert_eq!(create(&etcd, "/theirs").await.unwrap_err().kind(), ErrorKind::PermissionDenied);
    // It gives up by itself.
    super::compaction::run(Arc::downgrade(&etcd.0), HOUR).await;
}

#[tokio::test]
async fn a_full_member_is_read_deleted_from_and_compacted() {
    let (member, url) = Member::start(&Memory::new(), Fault::None).await;
    let etcd = builder([url]).compaction(Some(Duration::from_millis(5))).connect().await.unwrap();
    await_calls(&member, "Compact", 2).await;
    let revision = create(&etcd, "/a").await.unwrap();
    member.fault.send_replace(Fault::Full);
    assert!(is_full(&create(&etcd, "/b").await.unwrap_err().into()));
    let stale = etcd.delete("/a", DeleteOptions::if_revision(revision - 1)).await;
    assert_eq!(stale.unwrap_err().kind(), ErrorKind::Conflict);
    assert!(etcd.delete("/a", DeleteOptions::if_revision(revision)).await.unwrap() > revision);
    assert_eq!(etcd.get("/a", GetOptions::new()).await.unwrap(), None);
    await_calls(&member, "Compact", member.count("Compact") + 2).await;
}

#[tokio::test]
async fn keys_share_a_lease_for_a_while_and_get_another_if_it_is_lost() {
    let (member, etcd) = connect(Fault::None).await;
    let put = async |key, time_to_live| {
        etcd.put(key, "1".into(), PutOptions::if_absent().with_time_to_live(time_to_live)).await.unwrap()
    };
    put("/a", Some(HOUR)).await;
    put("/lasting", None).await;
    put("/b", Some(HOUR)).await;
    lock(&member.leases)[0] = None;
    put("/c", Some(HOUR)).await;
    pass(Duration::from_secs(60)).await;
    put("/d", Some(HOUR)).await;
    assert_eq!(*lock(&member.used_leases), [1, 0, 1, 2, 3]);
}
