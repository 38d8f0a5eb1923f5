//! Who gets in. Real engines connect in the tests of `e2e/provider`.

use std::path::Path;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD, Engine as _};
use rcgen::{CertifiedKey, KeyPair};
use rustls::pki_types::PrivatePkcs8KeyDer;
use tokio::net::UnixStream;

use super::*;
use crate::grpc::{Channel, Status};

fn new_certificate() -> CertifiedKey<KeyPair> {
    rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap()
}

/// Makes one call with TLS to the provider that printed `handshake`.
async fn call(handshake: &[&str], own: Option<&CertifiedKey<KeyPair>>) -> Result<(), Status> {
    let mut roots = rustls::RootCertStore::empty();
    roots.add(BASE64_STANDARD_NO_PAD.decode(handshake[5]).unwrap().into()).unwrap();
    let config = rustls::ClientConfig::builder_with_provider(tls::algorithms());
    let config =
        config.with_safe_default_protocol_versions().unwrap().with_root_certificates(roots);
    let config = match own {
        Some(own) => {
            let key = PrivatePkcs8KeyDer::from(own.signing_key.serialize_der());
            config.with_client_auth_cert(vec![own.cert.der().clone()], key.into()).unwrap()
        }
        None => config.with_no_client_auth(),
    };
    let stream = UnixStream::connect(handshake[3]).await.unwrap();
    let connector = tokio_rustls::TlsConnector::from(Arc::new(config));
    let stream = connector.connect("localhost".try_into().unwrap(), stream).await;
    Channel::open(stream.map_err(Status::internal)?).await?.ask("/any", b"").await.map(drop)
}

#[tokio::test]
async fn only_the_caller_with_the_engines_certificate_is_served() {
    let engine = new_certificate();
    let encoded = BASE64_STANDARD.encode(engine.cert.der());
    let pem = format!("-----BEGIN CERTIFICATE-----\n{encoded}\n-----END CERTIFICATE-----\n");
    let listener = Listener::bind(Some(&pem)).await.unwrap();
    let line = listener.handshake(Protocol::V6);
    let handshake = Vec::from_iter(line.split('|'));
    let folder = Path::new(handshake[3]).parent().unwrap();
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&folder.metadata().unwrap()) & 0o777, 0o700);
    tokio::spawn(async move {
        let answer = |mut call: Call| {
            tokio::spawn(async move {
                call.request().await.unwrap();
                call.send(b"");
                call.finish(Ok(()));
            });
        };
        listener.accept().await.unwrap().serve(answer).await;
    });

    let _silent = UnixStream::connect(handshake[3]).await.unwrap();
    let without_tls = async {
        let stream = UnixStream::connect(handshake[3]).await.unwrap();
        Channel::open(stream).await?.ask("/any", b"").await
    };
    assert!(without_tls.await.is_err());
    assert!(call(&handshake, None).await.is_err());
    // The engine's certificate is of the same kind, so this one fails only for being another.
    assert!(call(&handshake, Some(&new_certificate())).await.is_err());
    assert_eq!(call(&handshake, Some(&engine)).await, Ok(()));
    assert!(!folder.exists(), "nobody can connect after the engine");
    assert!(Listener::bind(Some("no certificate")).await.is_err());
}
