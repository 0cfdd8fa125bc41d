//! The certificate that the server shows.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result};
use kubecodec_apiserver::listen::Tls;

use super::flags::Flags;

/// The pair that the flags name, or else that in `--cert-dir`, which is made if it is missing. envtest puts one there.
pub fn load(flags: &Flags) -> Result<Tls> {
    if let Some((certificate, key)) = flags.tls_cert_file.as_ref().zip(flags.tls_private_key_file.as_ref()) {
        return Ok(Tls::from_pem_files(certificate, key)?);
    }
    let [certificate, key] = ["apiserver.crt", "apiserver.key"].map(|name| flags.cert_dir.join(name));
    if !certificate.exists() && !key.exists() {
        let pair = rcgen::generate_simple_self_signed(["localhost".into(), flags.bind_address.to_string()])?;
        fs::create_dir_all(&flags.cert_dir)
            .and_then(|()| write_private(&key, &pair.signing_key.serialize_pem()))
            .and_then(|()| fs::write(&certificate, pair.cert.pem()))
            .with_context(|| format!("cannot make a certificate in {}", flags.cert_dir.display()))?;
    }
    Ok(Tls::from_pem_files(certificate, key)?)
}

fn write_private(path: &Path, text: &str) -> io::Result<()> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create_new(true).open(path)?.write_all(text.as_bytes())
}
