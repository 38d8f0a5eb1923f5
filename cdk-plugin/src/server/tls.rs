//! TLS with the engine. Each side makes a certificate for this one connection, and tells the other.

use std::error::Error;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine as _};
use rustls::client::danger::HandshakeSignatureValid;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer, UnixTime};
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::{
    CertificateError, DigitallySignedStruct, DistinguishedName, PeerIncompatible, ServerConfig,
    SignatureScheme,
};
use tokio_rustls::TlsAcceptor;

pub struct Tls {
    pub acceptor: TlsAcceptor,
    /// Our certificate, as the handshake line has it.
    pub certificate: String,
}

impl Tls {
    /// `engine_certificate` is in PEM.
    pub fn new(engine_certificate: &str) -> Result<Self, Box<dyn Error + Send + Sync>> {
        let engine = Pinned(CertificateDer::from_pem_slice(engine_certificate.as_bytes())?);
        let own = rcgen::generate_simple_self_signed(["localhost".to_owned()])?;
        let key = PrivatePkcs8KeyDer::from(own.signing_key.serialize_der());
        let mut config = ServerConfig::builder_with_provider(algorithms())
            .with_protocol_versions(&[&rustls::version::TLS13])?
            .with_client_cert_verifier(Arc::new(engine))
            .with_single_cert(vec![own.cert.der().clone()], key.into())?;
        config.alpn_protocols = vec![b"h2".to_vec()];
        let certificate = BASE64_STANDARD_NO_PAD.encode(own.cert.der());
        Ok(Self { acceptor: Arc::new(config).into(), certificate })
    }
}

/// These are named, because the user's program may have rustls with another library too.
#[allow(deprecated, reason = "they lack post-quantum keys, and our traffic stays on one machine")]
pub fn algorithms() -> Arc<rustls::crypto::CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

/// Admits only a caller that shows this very certificate.
///
/// The engine's key is on the curve P-521, whose signatures `ring` cannot check. So the certificate
/// itself is the secret. It is new for each process, only that process's environment has it, and
/// TLS 1.3 sends it encrypted, to a server that the engine has already recognized.
#[derive(Debug)]
struct Pinned(CertificateDer<'static>);

impl ClientCertVerifier for Pinned {
    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        shown: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: UnixTime,
    ) -> Result<ClientCertVerified, rustls::Error> {
        // Digests are compared, so that the time which this takes says nothing of the secret.
        let digest = |bytes: &[u8]| ring::digest::digest(&ring::digest::SHA256, bytes);
        if digest(shown).as_ref() == digest(&self.0).as_ref() {
            Ok(ClientCertVerified::assertion())
        } else {
            Err(CertificateError::UnknownIssuer.into())
        }
    }

    fn verify_tls12_signature(
        &self,
        _: &[u8],
        _: &CertificateDer<'_>,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        Err(PeerIncompatible::Tls12NotOffered.into())
    }

    fn verify_tls13_signature(
        &self,
        _: &[u8],
        _: &CertificateDer<'_>,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        Ok(HandshakeSignatureValid::assertion())
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        // The others are for an engine that changes its kind of key.
        let others = algorithms().signature_verification_algorithms.supported_schemes();
        [vec![SignatureScheme::ECDSA_NISTP521_SHA512], others].concat()
    }
}
