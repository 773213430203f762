//! Which proxy the environment names for a URL, by curl's conventions.

use std::net::IpAddr;

use ipnet::IpNet;
use ureq::http::{Response, StatusCode, Uri};
use ureq::{Body, Proxy, ProxyProtocol};

use crate::base::error::{Error, Result};
use crate::base::location::without_password;

pub(super) struct Chosen {
    pub(super) proxy: Proxy,
    /// For messages: its address, and the variable that names it.
    name: String,
}

impl Chosen {
    /// Names the proxy in a failure, since its user may not know that there is one.
    pub(super) fn judge(&self, outcome: Result<Response<Body>>) -> Result<Response<Body>> {
        match outcome {
            Ok(response) if response.status() == StatusCode::PROXY_AUTHENTICATION_REQUIRED => {
                Err(Error::refused(format!(
                    "{} wants a login; give it there as user:password@host",
                    self.name
                )))
            }
            outcome => outcome.map_err(|error| error.followed_by(&format!(", and {}", self.name))),
        }
    }
}

pub(super) fn for_uri(
    uri: &Uri,
    environment: impl Fn(&str) -> Option<String>,
) -> Result<Option<Chosen>> {
    let first_set = |names: &[&'static str]| {
        let value_of = |name: &str| environment(name).filter(|value| !value.trim().is_empty());
        names.iter().find_map(|name| Some((*name, value_of(name)?)))
    };
    let found = match uri.scheme_str() {
        Some("https") => first_set(&["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"]),
        // A CGI program gets HTTP_PROXY from a request's header, so that one does not count.
        _ => first_set(&["http_proxy", "all_proxy", "ALL_PROXY"]),
    };
    let exceptions = first_set(&["no_proxy", "NO_PROXY"]).unwrap_or_default().1;
    let Some((variable, value)) =
        found.filter(|_| !is_excepted(uri.host().unwrap_or_default(), &exceptions))
    else {
        return Ok(None);
    };
    let address = with_defaults(value.trim());
    let name = format!("the proxy {} in {variable}", without_password(&address));
    match Proxy::new(&address) {
        Ok(proxy) if matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https) => {
            Ok(Some(Chosen { proxy, name }))
        }
        _ => Err(Error::unsupported(format!(
            "{name} is not an HTTP or HTTPS proxy; name one that is, or add the map's host to no_proxy"
        ))),
    }
}

/// Without a scheme it is plain HTTP, and that is on port 1080 unless it says.
fn with_defaults(value: &str) -> String {
    let (scheme, rest) = value.split_once("://").unwrap_or(("http", value));
    let address = format!("{scheme}://{}", rest.trim_end_matches('/'));
    match address.parse::<Uri>() {
        Ok(uri) if uri.scheme_str() == Some("http") && uri.port().is_none() => address + ":1080",
        _ => address,
    }
}

fn is_excepted(host: &str, exceptions: &str) -> bool {
    let host = host
        .trim_matches(['[', ']'])
        .trim_end_matches('.')
        .to_ascii_lowercase();
    let mut entries = exceptions
        .split([',', ' ', '\t'])
        .filter(|entry| !entry.is_empty());
    match host.parse::<IpAddr>() {
        _ if exceptions.trim() == "*" => true,
        Ok(address) => entries.any(|entry| {
            entry.parse() == Ok(address)
                || entry
                    .parse::<IpNet>()
                    .is_ok_and(|network| network.contains(&address))
        }),
        Err(_) => entries.any(|entry| {
            let domain = entry.trim_matches('.').to_ascii_lowercase();
            host == domain || host.ends_with(&format!(".{domain}"))
        }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(url: &str, variables: &[(&str, &str)]) -> Result<Option<String>> {
        let environment = |name: &str| {
            variables
                .iter()
                .find(|(key, _)| *key == name)
                .map(|(_, value)| (*value).to_owned())
        };
        let chosen = for_uri(&url.parse().unwrap(), environment)?;
        Ok(chosen.map(|chosen| format!("{}:{}", chosen.proxy.host(), chosen.proxy.port())))
    }

    #[test]
    fn a_scheme_takes_its_own_variable_before_the_general_one() {
        let all = [
            ("http_proxy", "plain"),
            ("HTTPS_PROXY", "http://secure:3128/"),
            ("all_proxy", "socks5://other"),
        ];
        assert_eq!(
            chosen("http://maps.test/", &all).unwrap().unwrap(),
            "plain:1080"
        );
        assert_eq!(
            chosen("https://maps.test/", &all).unwrap().unwrap(),
            "secure:3128"
        );
        let others = [
            ("HTTP_PROXY", "a:1"),
            ("https_proxy", "b:1"),
            ("http_proxy", ""),
        ];
        assert_eq!(chosen("http://maps.test/", &others).unwrap(), None);
    }

    #[test]
    fn a_socks_proxy_is_refused_by_name_without_its_password() {
        let error = chosen(
            "https://maps.test/",
            &[("ALL_PROXY", "socks5h://me:secret@hop:9")],
        )
        .unwrap_err()
        .to_string();
        assert!(
            error.contains("socks5h://***@hop:9 in ALL_PROXY"),
            "{error}"
        );
    }

    #[test]
    fn exceptions_are_domains_addresses_and_networks() {
        let list = "localhost, .maps.test,Other.Test. 10.0.0.0/8,::1";
        for host in [
            "localhost",
            "maps.test",
            "cdn.maps.test.",
            "a.other.test",
            "10.2.3.4",
            "[::1]",
        ] {
            assert!(is_excepted(host, list), "{host}");
        }
        for host in ["roadmaps.test", "test", "11.0.0.1"] {
            assert!(!is_excepted(host, list) && is_excepted(host, "*"), "{host}");
        }
    }
}
