//! Redirects and proxies: who gets to see a request.

use std::sync::{Arc, Mutex};

use vastmap::{Http, Transport};

use super::server::{response, serve};

/// A server that answers by `answer`, and the requests that it has had.
fn recording(
    answer: impl Fn(&str) -> Vec<u8> + Send + Sync + 'static,
) -> (String, Arc<Mutex<Vec<String>>>) {
    let heads = Arc::<Mutex<Vec<String>>>::default();
    let log = heads.clone();
    let (url, _) = serve(move |head| {
        log.lock().unwrap().push(head.to_owned());
        answer(head)
    });
    (url, heads)
}

fn redirect(location: &str) -> Vec<u8> {
    response("302 Found", &format!("Location: {location}\r\n"), b"")
}

#[test]
fn headers_and_a_login_follow_a_redirect_within_their_origin_and_to_no_other() {
    let (other, elsewhere) = recording(|_| response("200 OK", "", b"found"));
    let (url, at_home) = recording(move |head| {
        let host = head
            .lines()
            .find_map(|line| line.strip_prefix("host: "))
            .unwrap();
        match head.split(' ').nth(1).unwrap() {
            "/latest/file" => redirect("../v1/a file"),
            "/v1/a%20file" => redirect(&format!("http://{host}/v2/file")),
            _ => redirect(&format!("{other}/file")),
        }
    });
    let with_header = Http::new(&format!("{url}/latest")).header("Authorization", "Bearer secret");
    let with_login = Http::new(&format!("{}/latest", url.replace("://", "://me:secret@")));
    for http in [with_header, with_login] {
        assert_eq!(
            http.header("X-Api-Key", "secret")
                .read_all("file", 100)
                .unwrap(),
            b"found"
        );
    }
    let secrets = |heads: &Mutex<Vec<String>>| -> Vec<usize> {
        let count = |head: &String| {
            head.matches("\nauthorization:").count() + head.matches("\nx-api-key:").count()
        };
        heads.lock().unwrap().iter().map(count).collect()
    };
    assert_eq!(
        (secrets(&at_home), secrets(&elsewhere)),
        (vec![2; 6], vec![0; 2])
    );
}

#[cfg(feature = "cli")]
#[test]
fn plain_http_goes_to_its_proxy_as_a_get_of_the_whole_url() {
    let site = super::site();
    let (origin, direct) = recording(|_| response("404 Not Found", "", b""));
    let prefix = origin.clone();
    let (proxy, forwarded) =
        recording(move |head| super::server::file(site.path(), &head.replacen(&prefix, "", 1), 0));
    let verify = |exceptions: &str| {
        let mut command = crate::support::vastmap_command();
        command
            .env("http_proxy", proxy.replace("://", "://me:a%20b@"))
            .env("no_proxy", exceptions);
        command
            .args(["verify", &format!("{origin}/my grid")])
            .output()
            .unwrap()
            .status
            .success()
    };
    assert!(verify("localhost") && direct.lock().unwrap().is_empty());
    for head in forwarded.lock().unwrap().drain(..) {
        let host = origin.trim_start_matches("http://");
        assert!(
            head.starts_with(&format!("get {origin}/my%20grid/"))
                && head.contains(&format!("host: {host}")),
            "{head}"
        );
        assert!(
            head.contains("proxy-authorization: basic bwu6ysbi"),
            "{head}"
        );
    }
    assert!(!verify("localhost, 127.0.0.1") && forwarded.lock().unwrap().is_empty());
}
