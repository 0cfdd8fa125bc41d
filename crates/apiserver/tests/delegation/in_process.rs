use kube::api::{Api, ApiResource, DynamicObject, GroupVersionKind};
use kubecodec_apiserver::{Kind, User, in_process_client};
use tower::util::MapRequest;

use crate::cluster::*;

/// The codes of a list and of a delete.
async fn codes(client: kube::Client) -> [u16; 2] {
    let resource = ApiResource::from_gvk(&GroupVersionKind::gvk("example.com", "v1", "Gear"));
    let gears = Api::<DynamicObject>::namespaced_with(client, "shop", &resource);
    let listed = gears.list(&Default::default()).await.map(drop);
    let deleted = gears.delete("a", &Default::default()).await.map(drop);
    [listed, deleted].map(|outcome| match outcome {
        Ok(()) => 200,
        Err(kube::Error::Api(status)) => status.code,
        Err(error) => panic!("{error}"),
    })
}

#[tokio::test]
async fn a_client_in_process_needs_no_token_and_only_the_server_needs_no_rights() {
    let cluster = Cluster::default();
    let server = cluster.server(Kind::new(gears()));
    assert_eq!(codes(server.client()).await, [200, 404]);
    assert!(cluster.requests_to("subjectaccessreviews").is_empty());

    assert_eq!(codes(server.client_as(User::new("reader"))).await, [200, 403]);
    let layered = MapRequest::new(server, std::convert::identity::<http::Request<kube::client::Body>>);
    assert_eq!(codes(in_process_client(layered, User::new("reader"))).await, [200, 403]);
    assert!(cluster.requests_to("tokenreviews").is_empty());
}
