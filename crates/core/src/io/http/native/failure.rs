//! Why a request got no answer.

use crate::base::error::{Error, ErrorKind};
use crate::io::http::url::bad_url;

pub(super) fn explain(error: ureq::Error) -> Error {
    use ureq::Error::{BadUri, Http, Tls};
    if let Some(cause) = tls_cause(&error) {
        return explain_tls(cause).caused_by(error);
    }
    match error {
        // Its own message may quote the URL.
        BadUri(_) => bad_url(),
        Http(_) | Tls(_) => Error::new(
            ErrorKind::Refused,
            format!("{error}; check the URL and the request headers"),
        ),
        _ => Error::new(
            ErrorKind::Unavailable,
            format!("the server did not answer ({error}); check the connection"),
        )
        .caused_by(error),
    }
}

fn tls_cause(error: &ureq::Error) -> Option<&rustls::Error> {
    match error {
        ureq::Error::Rustls(cause) => Some(cause),
        ureq::Error::Io(cause) => cause.get_ref()?.downcast_ref(),
        _ => None,
    }
}

fn explain_tls(cause: &rustls::Error) -> Error {
    use rustls::CertificateError::UnknownIssuer;
    let message = match cause {
        rustls::Error::InvalidCertificate(UnknownIssuer) => {
            "the server's certificate is not from a trusted authority; add that authority to the system's \
             certificates, or name its PEM file in SSL_CERT_FILE"
                .to_owned()
        }
        rustls::Error::InvalidCertificate(fault) => format!(
            "the server's certificate is not valid ({fault}); check the host name and this computer's clock, \
             or replace the certificate"
        ),
        _ => format!("the secure connection failed ({cause}); check that the server speaks HTTPS"),
    };
    Error::new(ErrorKind::Refused, message)
}
