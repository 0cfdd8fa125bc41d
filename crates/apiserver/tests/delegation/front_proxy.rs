use std::net::SocketAddr;
use std::sync::Arc;

use http::Request;
use hyper_util::rt::TokioIo;
use kubecodec_apiserver::ApiServer;
use kubecodec_apiserver::listen::{Listener, Tls};
use rcgen::{
    BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair, SigningKey,
};
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::version::{TLS12, TLS13};
use rustls::{ClientConfig, RootCertStore, SupportedProtocolVersion};
use serde_json::{Value, json};
use tokio::net::TcpStream;
use x509_cert::der::asn1::BitString;
use x509_cert::der::{Any, Decode, Encode, Tag, Tagged};

use crate::cluster::*;

const CA: IsCa = IsCa::Ca(BasicConstraints::Unconstrained);

struct Identity {
    params: CertificateParams,
    key: KeyPair,
    chain: Vec<CertificateDer<'static>>,
    pem: String,
}

impl Identity {
    /// With no signer, it signs itself.
    fn new(name: &str, signer: Option<&Self>, adjust: impl FnOnce(&mut CertificateParams)) -> Self {
        let mut params = CertificateParams::new(["localhost".to_owned()]).unwrap();
        params.distinguished_name.push(DnType::CommonName, name);
        adjust(&mut params);
        // So that both families of keys sign certificates and handshakes.
        let algorithm =
            if params.is_ca == CA { &rcgen::PKCS_RSA_SHA256 } else { &rcgen::PKCS_ECDSA_P256_SHA256 };
        let key = KeyPair::generate_for(algorithm).unwrap();
        let own = match signer {
            Some(signer) => params.signed_by(&key, &Issuer::from_params(&signer.params, &signer.key)),
            None => params.self_signed(&key),
        };
        let own = own.unwrap();
        let mut chain = vec![own.der().clone()];
        chain.extend(signer.into_iter().flat_map(|signer| signer.chain.clone()));
        Self { params, key, chain, pem: own.pem() }
    }

    fn authority(name: &str, signer: Option<&Self>) -> Self {
        Self::new(name, signer, |params| params.is_ca = CA)
    }

    /// rcgen makes only v3, so this takes the version and the extensions out, and signs again.
    fn of_v1(name: &str, signer: &Self, adjust: impl FnOnce(&mut CertificateParams)) -> Self {
        let mut identity = Self::new(name, Some(signer), adjust);
        let mut parts = Vec::<Any>::from_der(&identity.chain[0]).unwrap();
        let mut fields: Vec<Any> = parts[0].decode_as().unwrap();
        fields.retain(|field| !matches!(field.tag(), Tag::ContextSpecific { .. }));
        let signature = signer.key.sign(&fields.to_der().unwrap()).unwrap();
        parts[0] = Any::encode_from(&fields).unwrap();
        parts[2] = Any::encode_from(&BitString::from_bytes(&signature).unwrap()).unwrap();
        identity.chain[0] = parts.to_der().unwrap().into();
        identity
    }
}

struct Served {
    address: SocketAddr,
    roots: RootCertStore,
}

impl Served {
    async fn trusting(authority: &Identity) -> Self {
        Self::new(authority, |server, listener| async move { server.serve(listener).await }).await
    }

    async fn new<F>(authority: &Identity, serve: impl FnOnce(ApiServer, Listener) -> F) -> Self
    where
        F: Future<Output = ()> + Send + 'static,
    {
        let cluster = Cluster::default();
        let data = json!({
            "requestheader-client-ca-file": authority.pem,
            "requestheader-allowed-names": r#"["aggregator"]"#,
            "requestheader-username-headers": r#"["Front-User"]"#,
            "requestheader-group-headers": r#"["Front-Group"]"#,
            "requestheader-extra-headers-prefix": r#"["Front-Extra-"]"#,
        });
        let metadata = json!({"namespace": "kube-system", "name": "extension-apiserver-authentication"});
        cluster.watched.put("configmaps", json!({"metadata": metadata, "data": data}));
        let (own, folder) = (Identity::new("server", None, |_| {}), tempfile::tempdir().unwrap());
        let file = folder.path().join("tls.pem");
        std::fs::write(&file, own.pem + &own.key.serialize_pem()).unwrap();
        let listener =
            Listener::bind("127.0.0.1:0").await.unwrap().with_tls(Tls::from_pem_files(&file, &file).unwrap());
        let mut served = Self { address: listener.address(), roots: RootCertStore::empty() };
        served.roots.add(own.chain[0].clone()).unwrap();
        tokio::spawn(serve(cluster.server(mirror()), listener));
        served
    }

    /// `None` if the handshake fails.
    async fn get(
        &self,
        client: &Identity,
        version: &'static SupportedProtocolVersion,
        token: &str,
    ) -> Option<(u16, Value)> {
        let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let key =
            provider.key_provider.load_private_key(PrivateKeyDer::Pkcs8(client.key.serialize_der().into()));
        let shown = SingleCertAndKey::from(CertifiedKey::new(client.chain.clone(), key.unwrap()));
        let config =
            ClientConfig::builder_with_provider(provider).with_protocol_versions(&[version]).unwrap();
        let config =
            config.with_root_certificates(self.roots.clone()).with_client_cert_resolver(Arc::new(shown));
        let stream = TcpStream::connect(self.address).await.unwrap();
        let connector = tokio_rustls::TlsConnector::from(Arc::new(config));
        let stream = in_time(connector.connect("localhost".try_into().unwrap(), stream)).await.ok()?;
        let (mut sender, connection) =
            hyper::client::conn::http1::handshake(TokioIo::new(stream)).await.ok()?;
        tokio::spawn(connection);
        let request = Request::get(format!("{GEARS}/a")).header("authorization", format!("Bearer {token}"));
        let request = request
            .header("front-user", "ada")
            .header("front-group", "team")
            .header("front-extra-scopes", "all");
        Some(read(in_time(sender.send_request(request.body(String::new()).unwrap())).await.ok()?).await)
    }
}

#[tokio::test]
async fn the_aggregator_may_have_any_certificate_that_go_takes() {
    let root = Identity::authority("aggregator", None);
    let middle = Identity::authority("middle", Some(&root));
    let served = Served::trusting(&root).await;
    let expected =
        json!({"user": "ada", "groups": ["team", "system:authenticated"], "scopes": ["all"], "headers": {}});
    for (index, client) in [
        &Identity::new("aggregator", Some(&root), |_| {}),
        &Identity::of_v1("aggregator", &root, |_| {}),
        &Identity::of_v1("aggregator", &middle, |_| {}),
        &Identity::new("aggregator", Some(&middle), |params| params.is_ca = CA),
        &root,
    ]
    .into_iter()
    .enumerate()
    {
        for version in [&TLS12, &TLS13] {
            let (code, seen) = served.get(client, version, "").await.unwrap();
            assert_eq!(code, 200, "{index} {version:?}");
            for (name, value) in expected.as_object().unwrap() {
                assert_eq!(seen[name], *value);
            }
        }
    }
}

#[tokio::test]
async fn the_aggregator_is_known_through_layers_and_routers() {
    let root = Identity::authority("aggregator", None);
    let layers = tower::ServiceBuilder::new()
        .map_request(|request: Request<hyper::body::Incoming>| request.map(axum::body::Body::new))
        .map_response(|response: http::Response<kubecodec::Body>| response.map(axum::body::Body::new));
    let router = |server| axum::Router::new().fallback_service(server);
    for served in [
        Served::new(&root, |server, listener| listener.serve(layers.service(server))).await,
        Served::new(&root, |server, listener| listener.serve(router(server))).await,
    ] {
        assert_eq!(served.get(&root, &TLS13, "").await.unwrap().1["user"], "ada");
    }
}

#[tokio::test]
async fn any_other_certificate_is_refused_with_its_cause_in_the_log() {
    let root = Identity::authority("root", None);
    let served = Served::trusting(&root).await;
    let [namesake, leaf] = [Identity::authority("root", None), Identity::new("leaf", Some(&root), |_| {})];
    let last = Identity::new("last", Some(&root), |params| {
        params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0))
    });
    let for_servers = |params: &mut CertificateParams| {
        params.is_ca = CA;
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
    };
    for (client, cause) in [
        (Identity::new("intruder", Some(&root), |_| {}), "is not among"),
        (Identity::new("aggregator", None, |_| {}), "UnknownIssuer"),
        (Identity::of_v1("aggregator", &namesake, |_| {}), "CN=root is no known authority"),
        (Identity::of_v1("aggregator", &leaf, |_| {}), "CN=leaf may not sign"),
        (
            Identity::of_v1("aggregator", &Identity::authority("below", Some(&last)), |_| {}),
            "CN=last may not sign",
        ),
        (
            Identity::of_v1("aggregator", &root, |params| {
                params.not_after = rcgen::date_time_ymd(2001, 1, 1)
            }),
            "valid only",
        ),
        (Identity::new("aggregator", Some(&root), for_servers), "is not for clients"),
    ] {
        assert_eq!(served.get(&client, &TLS13, "").await.unwrap().0, 401, "{cause}");
        assert!(is_logged(cause), "{cause}");
        let (_, seen) = served.get(&client, &TLS13, "valid:reader").await.unwrap();
        assert_eq!([&seen["user"], &seen["headers"]], [&json!("reader"), &json!({})]);
    }

    let without_its_key =
        Identity { key: KeyPair::generate().unwrap(), ..Identity::of_v1("aggregator", &root, |_| {}) };
    for version in [&TLS12, &TLS13] {
        assert_eq!(served.get(&without_its_key, version, "").await, None);
    }
    assert!(is_logged("a TLS handshake failed"));
}
