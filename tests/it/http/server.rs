//! A small web server on loopback, whose answers each test writes.

use std::cell::RefCell;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Weak};
use std::thread;

type Answer = dyn Fn(&str, &mut TcpStream) -> bool + Send + Sync;

thread_local! {
    /// A server outlives its test. The test's thread owns the answers, so that the folders in them are removed when it ends.
    static ANSWERS: RefCell<Vec<Arc<Answer>>> = const { RefCell::new(Vec::new()) };
}

/// `answer` gets a request's head in lower case, and returns the raw response; an empty one drops the connection.
/// Returns the base URL and the number of connections.
pub fn serve(
    answer: impl Fn(&str) -> Vec<u8> + Send + Sync + 'static,
) -> (String, Arc<AtomicUsize>) {
    serve_with(None, move |head, stream| {
        let response = answer(head);
        !response.is_empty() && stream.write_all(&response).is_ok()
    })
}

/// `answer` writes the response itself, and returns whether to keep the connection. With a number of `workers`, a
/// connection is not accepted until one of them is free.
pub fn serve_with(
    workers: Option<usize>,
    answer: impl Fn(&str, &mut TcpStream) -> bool + Send + Sync + 'static,
) -> (String, Arc<AtomicUsize>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let connections = Arc::new(AtomicUsize::new(0));
    let owned: Arc<Answer> = Arc::new(answer);
    let answer = Arc::downgrade(&owned);
    ANSWERS.with_borrow_mut(|answers| answers.push(owned));
    for _ in 0..workers.unwrap_or(1) {
        let listener = listener.try_clone().unwrap();
        let connections = connections.clone();
        let answer = answer.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                connections.fetch_add(1, SeqCst);
                let answer = answer.clone();
                let worker = thread::spawn(move || converse(stream, &answer));
                if workers.is_some() {
                    worker.join().unwrap();
                }
            }
        });
    }
    (url, connections)
}

fn converse(mut stream: TcpStream, answer: &Weak<Answer>) {
    let reader = BufReader::new(stream.try_clone().unwrap());
    let mut lines = reader.lines().map_while(Result::ok);
    loop {
        let head: Vec<String> = lines.by_ref().take_while(|line| !line.is_empty()).collect();
        let Some(answer) = answer.upgrade() else {
            return;
        };
        if head.is_empty() || !answer(&head.join("\n").to_lowercase(), &mut stream) {
            return;
        }
    }
}

pub fn response(status: &str, headers: &str, body: &[u8]) -> Vec<u8> {
    let length = body.len();
    let head = format!("HTTP/1.1 {status}\r\n{headers}Content-Length: {length}\r\n\r\n");
    [head.as_bytes(), body].concat()
}

/// The file that a request names.
pub fn contents(root: &Path, head: &str) -> Option<Vec<u8>> {
    let name = head.split([' ', '?']).nth(1).unwrap()[1..].replace("%20", " ");
    std::fs::read(root.join(name)).ok()
}

/// The first and the last byte that a request asks for.
pub fn range(head: &str) -> Option<[usize; 2]> {
    let range = head
        .lines()
        .find_map(|line| line.strip_prefix("range: bytes="))?;
    let (first, last) = range.split_once('-')?;
    Some([first, last].map(|number| number.parse().unwrap()))
}

/// The answer of a sound server, whose files have the ETag `tag`.
pub fn file(root: &Path, head: &str, tag: usize) -> Vec<u8> {
    let Some(bytes) = contents(root, head) else {
        return response("404 Not Found", "", b"no");
    };
    let Some([first, last]) = range(head) else {
        return response("200 OK", "", &bytes);
    };
    let length = bytes.len();
    let last = last.min(length - 1);
    let headers = format!("ETag: \"{tag}\"\r\nContent-Range: bytes {first}-{last}/{length}\r\n");
    response("206 Partial Content", &headers, &bytes[first..=last])
}
