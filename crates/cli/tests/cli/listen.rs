use http::{Request, Version};
use http_body_util::{BodyExt, Empty};
use hyper_util::client::legacy::Client;
use hyper_util::rt::TokioExecutor;

use crate::support::*;

#[tokio::test]
async fn tls_offers_both_versions_of_http() {
    let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let (certificate, key) = (file(identity.cert.pem()), file(identity.signing_key.serialize_pem()));
    let server = Server::start(&["--tls-cert", path(&certificate), "--tls-key", path(&key), "-"], SECRET);
    assert!(server.url.starts_with("https://127.0.0.1:"));

    let mut roots = rustls::RootCertStore::empty();
    roots.add(identity.cert.der().clone()).unwrap();
    let provider = rustls::crypto::aws_lc_rs::default_provider();
    let config = rustls::ClientConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_root_certificates(roots)
        .with_no_client_auth();
    let tls = || hyper_rustls::HttpsConnectorBuilder::new().with_tls_config(config.clone()).https_only();
    // A client that never finishes its handshake holds up nobody.
    let _silent = std::net::TcpStream::connect(server.address()).unwrap();
    for (connector, version) in
        [(tls().enable_http1().build(), Version::HTTP_11), (tls().enable_http2().build(), Version::HTTP_2)]
    {
        let request = Request::get(format!("{}/api/v1/namespaces/shop/secrets/key", server.url));
        let client = Client::builder(TokioExecutor::new()).build(connector);
        let response = client.request(request.body(Empty::<bytes::Bytes>::new()).unwrap()).await.unwrap();
        assert_eq!(response.version(), version);
        assert_eq!(response.into_body().collect().await.unwrap().to_bytes(), SECRET);
    }
}

#[test]
fn bad_addresses_and_certificates_are_named() {
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    assert_fails(&["serve", "--listen", &address], "", 1, &format!("cannot listen on {address}"));
    assert_fails(&["serve", "--listen", "nowhere"], "", 2, "expected HOST:PORT");
    let junk = file("junk");
    assert_fails(&["serve", "--listen", "0", "--tls-cert", path(&junk)], "", 2, "--tls-key");
    let both = ["serve", "--listen", "0", "--tls-cert", path(&junk), "--tls-key", path(&junk)];
    assert_fails(&both, "", 1, "holds no PEM certificate");
}

#[cfg(unix)]
#[test]
fn a_signal_ends_watches_and_then_the_server() {
    for signal in ["INT", "TERM"] {
        let mut server = Server::over(SECRET);
        let mut watch = server.send("GET", "/api/v1/secrets?watch=1&resourceVersion=5", "*/*");
        assert!(read_head(&mut watch).contains(" 200 "));
        server.process.signal(signal);
        assert_eq!(std::io::read_to_string(watch).unwrap(), "");
        assert_eq!(block_on(server.process.wait()).code(), Some(0));
        assert_eq!(std::io::read_to_string(server.process.take_stderr()).unwrap(), "");
    }
}
