//! Users from client certificates.

use http::Request;
use kubecodec_apiserver::listen::Peer;
use kubecodec_cluster::Access;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use serde_json::json;

use super::{WHO_AM_I, answer, start};

fn authority() -> CertifiedIssuer<'static, KeyPair> {
    let mut params = CertificateParams::default();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap()
}

#[tokio::test]
async fn a_certificate_of_the_client_ca_names_a_user_and_a_group() {
    let (trusted, other, file) = (authority(), authority(), tempfile::NamedTempFile::new().unwrap());
    std::fs::write(&file, format!("\u{feff}{}", trusted.pem().replace('\n', "\r\n"))).unwrap();
    let cluster = start(Access::strict().client_ca_file(&file).unwrap()).await;
    let user = json!({"username": "zoë", "groups": ["team", "system:authenticated"]});
    for (issuer, algorithm, expected) in [
        (&trusted, &rcgen::PKCS_ECDSA_P256_SHA256, (201, user.clone())),
        (&trusted, &rcgen::PKCS_RSA_SHA256, (201, user)),
        (&other, &rcgen::PKCS_ECDSA_P256_SHA256, (401, json!(null))),
    ] {
        let mut params = CertificateParams::default();
        params.distinguished_name.push(DnType::CommonName, "zoë");
        params.distinguished_name.push(DnType::OrganizationName, "team");
        let own = params.signed_by(&KeyPair::generate_for(algorithm).unwrap(), issuer).unwrap();
        let peer = Peer::new(([127, 0, 0, 1], 1).into()).with_certificates([own.der()]);
        let (code, review) = answer(&cluster, Request::post(WHO_AM_I).extension(peer), json!({})).await;
        assert_eq!((code, review["status"]["userInfo"].clone()), expected);
    }
}

#[test]
fn a_file_without_a_key_or_a_certificate_is_named() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for outcome in [
        Access::strict().client_ca_file(&file),
        Access::strict().service_account_key_file(&file),
        Access::strict().service_account_signing_key_file(&file),
    ] {
        assert!(outcome.unwrap_err().to_string().starts_with(file.path().to_str().unwrap()));
    }
}
