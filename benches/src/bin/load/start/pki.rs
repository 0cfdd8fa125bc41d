//! The keys and certificates that envtest makes before it starts its programs.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use rcgen::{BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair};
use tempfile::TempDir;

/// `NAME.crt` and `NAME.key` for `ca`, `apiserver`, `admin` and `sa-signer`.
pub struct Pki(TempDir);

impl Pki {
    pub fn new() -> Result<Self> {
        let pki = Self(TempDir::new()?);
        let (mut authority, authority_key) = (named("ca", &[])?, KeyPair::generate()?);
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        pki.save("ca", &authority.self_signed(&authority_key)?.pem(), &authority_key)?;
        let issuer = Issuer::from_params(&authority, &authority_key);

        let mut server = named("apiserver", &["127.0.0.1"])?;
        server.extended_key_usages.push(ExtendedKeyUsagePurpose::ServerAuth);
        let mut admin = named("admin", &[])?;
        admin.distinguished_name.push(DnType::OrganizationName, "system:masters");
        admin.extended_key_usages.push(ExtendedKeyUsagePurpose::ClientAuth);
        for (name, params, key) in [
            ("apiserver", server, KeyPair::generate()?),
            ("admin", admin, KeyPair::generate()?),
            ("sa-signer", named("sa-signer", &[])?, KeyPair::generate_for(&rcgen::PKCS_RSA_SHA256)?),
        ] {
            pki.save(name, &params.signed_by(&key, &issuer)?.pem(), &key)?;
        }
        Ok(pki)
    }

    pub fn folder(&self) -> &Path {
        self.0.path()
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.folder().join(name)
    }

    fn save(&self, name: &str, certificate: &str, key: &KeyPair) -> Result<()> {
        fs::write(self.file(&format!("{name}.crt")), certificate)?;
        Ok(fs::write(self.file(&format!("{name}.key")), key.serialize_pem())?)
    }
}

fn named(name: &str, hosts: &[&str]) -> Result<CertificateParams> {
    let mut params = CertificateParams::new(Vec::from_iter(hosts.iter().map(|&host| host.to_owned())))?;
    params.distinguished_name.push(DnType::CommonName, name);
    Ok(params)
}
