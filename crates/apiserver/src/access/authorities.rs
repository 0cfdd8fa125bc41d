//! Whether a client's certificate comes from one of some authorities.

use std::sync::Arc;

use rustls::RootCertStore;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, UnixTime};
use rustls::server::WebPkiClientVerifier;
use rustls::server::danger::ClientCertVerifier;
use tower::BoxError;
use x509_cert::der::Decode;
use x509_cert::der::oid::{AssociatedOid, ObjectIdentifier};
use x509_cert::ext::pkix::name::DirectoryString;
use x509_cert::ext::pkix::{BasicConstraints, ExtendedKeyUsage, KeyUsage, NameConstraints, SubjectAltName};
use x509_cert::{Certificate, Version};

use super::User;
use crate::listen::{is_signed_by, provider};

const MAX_CHAIN: usize = 8;
const ORGANIZATION: ObjectIdentifier = ObjectIdentifier::new_unwrap("2.5.4.10");
/// clientAuth and anyExtendedKeyUsage.
const CLIENT_USAGES: [ObjectIdentifier; 2] =
    [ObjectIdentifier::new_unwrap("1.3.6.1.5.5.7.3.2"), ObjectIdentifier::new_unwrap("2.5.29.37.0")];
const KNOWN_EXTENSIONS: [ObjectIdentifier; 4] =
    [BasicConstraints::OID, ExtendedKeyUsage::OID, KeyUsage::OID, SubjectAltName::OID];

/// The authorities whose client certificates an [`Authenticator`](crate::Authenticator) trusts.
#[derive(Debug)]
pub struct ClientAuthorities {
    verifier: Arc<dyn ClientCertVerifier>,
    roots: Vec<Certificate>,
}

impl ClientAuthorities {
    /// Reads their certificates.
    ///
    /// # Errors
    /// There is none, or one cannot be read.
    pub fn from_pem(text: &str) -> Result<Self, BoxError> {
        let (mut store, mut roots) = (RootCertStore::empty(), Vec::new());
        for der in CertificateDer::pem_slice_iter(text.as_bytes()) {
            let der = der?;
            roots.extend(Certificate::from_der(&der));
            store.add(der)?;
        }
        Ok(Self {
            verifier: WebPkiClientVerifier::builder_with_provider(store.into(), provider()).build()?,
            roots,
        })
    }

    /// The user of [a client's chain](crate::Credentials::unverified_certificates). As in kube-apiserver, the common
    /// name is the user's name, and the organizations are the groups.
    ///
    /// # Errors
    /// The chain leads to none of the authorities, is not valid now, is not for clients, or has no common name.
    pub fn user(&self, chain: &[Vec<u8>]) -> Result<User, BoxError> {
        let own = self.verify(chain)?;
        let mut user = User::new(common_name(&own)?);
        if user.name.is_empty() {
            return Err("it has no common name".into());
        }
        for part in own.tbs_certificate().subject().iter().filter(|part| part.oid == ORGANIZATION) {
            user.groups.push(DirectoryString::try_from(&part.value)?.into());
        }
        Ok(user)
    }

    /// Gives the first certificate, which the others may lead to an authority.
    pub(super) fn verify(&self, chain: &[Vec<u8>]) -> Result<Certificate, BoxError> {
        let chain = Vec::from_iter(chain.iter().take(MAX_CHAIN).map(|der| CertificateDer::from_slice(der)));
        let (der, signers) = chain.split_first().ok_or("none was shown")?;
        let own = Certificate::from_der(der)?;
        // rustls takes none of these for a client. Go takes them all, and openssl makes the first two by default.
        if own.tbs_certificate().version() != Version::V3
            || constraints(&own)?.is_some_and(|constraints| constraints.ca)
            || self.roots.contains(&own)
        {
            let signers = Vec::from_iter(signers.iter().filter_map(|der| Certificate::from_der(der).ok()));
            self.find_path(&own, &signers)?;
        } else {
            self.verifier.verify_client_cert(der, signers, UnixTime::now())?;
        }
        Ok(own)
    }

    /// Follows Go's `x509.Certificate.Verify`, but takes the first issuer that will do.
    fn find_path(&self, own: &Certificate, signers: &[Certificate]) -> Result<(), BoxError> {
        check_use(own)?;
        let mut last = own;
        for signers_below in 0..MAX_CHAIN {
            if self.roots.contains(last) {
                return Ok(());
            }
            let name = last.tbs_certificate().issuer();
            let mut found = Err(format!("its issuer {name} is no known authority").into());
            for issuer in self.roots.iter().chain(signers) {
                if found.is_err()
                    && issuer != last
                    && issuer.tbs_certificate().subject() == name
                    && is_signed_by(last, issuer)
                {
                    found = self.check_issuer(issuer, signers_below).map(|()| issuer);
                }
            }
            last = found?;
        }
        Err(format!("no authority is within {MAX_CHAIN} certificates").into())
    }

    fn check_issuer(&self, issuer: &Certificate, signers_below: usize) -> Result<(), BoxError> {
        check_use(issuer)?;
        let content = issuer.tbs_certificate();
        let is_authority = match constraints(issuer)? {
            Some(BasicConstraints { ca, path_len_constraint }) => {
                ca && path_len_constraint.is_none_or(|most| signers_below <= most.into())
            }
            None => content.version() != Version::V3 && self.roots.contains(issuer),
        };
        if !is_authority
            || content.get_extension::<KeyUsage>()?.is_some_and(|(_, usage)| !usage.key_cert_sign())
        {
            return Err(format!("{} may not sign it", content.subject()).into());
        }
        Ok(())
    }
}

pub(super) fn common_name(certificate: &Certificate) -> Result<String, BoxError> {
    Ok(certificate.tbs_certificate().subject().common_name()?.map(String::from).unwrap_or_default())
}

/// What holds for every certificate of a chain.
fn check_use(certificate: &Certificate) -> Result<(), BoxError> {
    let content = certificate.tbs_certificate();
    let (name, validity) = (content.subject(), content.validity());
    let seconds = [validity.not_before, validity.not_after].map(|time| time.to_unix_duration().as_secs());
    if !(seconds[0]..=seconds[1]).contains(&UnixTime::now().as_secs()) {
        return Err(
            format!("{name} is valid only from {} to {}", validity.not_before, validity.not_after).into()
        );
    }
    if let Some((_, ExtendedKeyUsage(usages))) = content.get_extension()?
        && !usages.iter().any(|usage| CLIENT_USAGES.contains(usage))
    {
        return Err(format!("{name} is not for clients").into());
    }
    for extension in content.extensions().into_iter().flatten() {
        let id = extension.extn_id;
        if id == NameConstraints::OID || (extension.critical && !KNOWN_EXTENSIONS.contains(&id)) {
            return Err(format!("{name} has the extension {id}, which cannot be checked here").into());
        }
    }
    Ok(())
}

fn constraints(certificate: &Certificate) -> Result<Option<BasicConstraints>, BoxError> {
    Ok(certificate.tbs_certificate().get_extension()?.map(|(_, constraints)| constraints))
}
