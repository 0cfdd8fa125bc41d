//! Whether a webhook's certificate is one that its `caBundle` vouches for.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rustls::ClientConfig;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use crate::listen::{provider, server_verifier};

/// `ca_bundle` is PEM in base64. An empty one stands for the system's authorities.
pub(super) async fn config(ca_bundle: &str) -> Result<ClientConfig, String> {
    let bundle = if ca_bundle.is_empty() {
        let loaded = tokio::task::spawn_blocking(rustls_native_certs::load_native_certs).await;
        loaded.map_err(|error| error.to_string())?.certs
    } else {
        let pem = STANDARD.decode(ca_bundle).map_err(|error| format!("caBundle is not base64: {error}"))?;
        CertificateDer::pem_slice_iter(&pem).flatten().collect()
    };
    let Some(verifier) = server_verifier(bundle) else {
        let source = if ca_bundle.is_empty() { "caBundle is empty, and the system" } else { "caBundle" };
        return Err(format!("unable to load root certificates: {source} has none"));
    };
    let config = ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions();
    let config = config.map_err(|error| error.to_string())?.dangerous();
    Ok(config.with_custom_certificate_verifier(verifier).with_no_client_auth())
}
