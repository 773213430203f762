//! Requests by `fetch`, in a page or a worker.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use js_sys::{Promise, Reflect, Uint8Array};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{
    AbortController, Headers, ReadableStreamDefaultReader, RequestCache, RequestInit, RequestMode,
    RequestRedirect, Response, ResponseType,
};

use super::answer::Answer;
use super::request::Request;
use super::url::origin_of;
use crate::base::cancel::Cancel;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::handoff::handoff;
use crate::io::Caching;

#[wasm_bindgen]
extern "C" {
    fn fetch(url: &str, options: &RequestInit) -> Promise;
    #[wasm_bindgen(js_name = setTimeout)]
    fn set_timeout(callback: &Closure<dyn FnMut()>, milliseconds: f64) -> JsValue;
    #[wasm_bindgen(js_name = clearTimeout)]
    fn clear_timeout(timer: &JsValue);
    #[wasm_bindgen(js_name = addEventListener, catch)]
    fn add_event_listener(kind: &str, listener: &JsValue) -> Result<(), JsValue>;
}

thread_local! {
    /// The origins that the page's content security policy has kept a request from.
    static FORBIDDEN: Rc<RefCell<Vec<String>>> = watch_policy();
}

/// The browser keeps the connections.
pub(super) struct Server;

/// One request under way. Dropping it before its end aborts it.
struct Download {
    request: Request,
    controller: AbortController,
    is_over: bool,
}

struct Timer {
    id: JsValue,
    _callback: Closure<dyn FnMut()>,
}

/// A URL as the page would resolve it.
pub(super) fn resolve(url: &str) -> String {
    web_sys::Request::new_with_str(url).map_or_else(|_| url.to_owned(), |request| request.url())
}

fn watch_policy() -> Rc<RefCell<Vec<String>>> {
    let forbidden = Rc::<RefCell<Vec<String>>>::default();
    let noted = forbidden.clone();
    let listener = Closure::<dyn Fn(JsValue)>::new(move |event: JsValue| {
        let field = |name: &str| Reflect::get(&event, &name.into()).ok()?.as_string();
        if field("effectiveDirective").as_deref() == Some("connect-src")
            && field("disposition").as_deref() != Some("report")
        {
            let origin = field("blockedURI").map(|url| origin_of(&url));
            let new = origin.filter(|origin| !noted.borrow().contains(origin));
            noted.borrow_mut().extend(new);
        }
    });
    // Where there are no such events, there is no policy either.
    let _ = add_event_listener("securitypolicyviolation", &listener.into_js_value());
    forbidden
}

/// Lets the page go on for a while.
pub async fn pause(time: Duration) {
    let (giver, taker) = handoff();
    giver.give_outcome_of(async move {
        let mut timer = None;
        let elapsed = Promise::new(&mut |resolve, _| {
            let callback = Closure::new(move || drop(resolve.call0(&JsValue::NULL)));
            timer = Some(Timer {
                id: set_timeout(&callback, 1000.0 * time.as_secs_f64()),
                _callback: callback,
            });
        });
        JsFuture::from(elapsed).await.ok().map(drop)
    });
    taker.await;
}

/// Does `work` from the event loop: after a wait, or else as soon as the running code has ended.
pub fn after(wait: Duration, work: impl FnOnce() + 'static) {
    wasm_bindgen_futures::spawn_local(async move {
        if !wait.is_zero() {
            pause(wait).await;
        }
        work();
    });
}

impl Server {
    pub(super) fn new() -> Self {
        FORBIDDEN.with(|_| ());
        Self
    }

    /// It is cancelled by dropping it.
    pub(super) async fn get(&self, request: Request, _: &Cancel) -> Result<Answer> {
        if let Some(answer) = super::hosted::get(&request).await {
            return answer;
        }
        let (giver, taker) = handoff();
        giver.give_outcome_of(async {
            let download = Download {
                request,
                controller: AbortController::new().ok()?,
                is_over: false,
            };
            Some(download.run().await)
        });
        taker.await.unwrap_or_else(|| Err(no_answer(JsValue::NULL)))
    }
}

impl Download {
    async fn run(mut self) -> Result<Answer> {
        let response = self.respond().await?;
        let headers = response.headers();
        let mut answer = Answer::new(response.status(), &response.status_text(), |name| {
            headers.get(name).ok()?
        });
        if let Some(body) = response.body() {
            let reader = body.get_reader().unchecked_into();
            answer.body = self
                .read(&reader, answer.useful_bytes(self.request.most))
                .await?;
        }
        answer.check(self.request.range.is_some())
    }

    /// A browser sends a page's headers wherever a redirect leads, all but `Authorization`, and does not say where that is.
    async fn respond(&self) -> Result<Response> {
        let url = &self.request.url;
        let options = self.options(&self.request.headers)?;
        let is_guarded = |(name, _): &(String, String)| name.eq_ignore_ascii_case("authorization");
        if self.request.headers.iter().all(is_guarded) {
            return self.send(url, &options).await;
        }
        options.set_redirect(RequestRedirect::Manual);
        let response = self.send(url, &options).await?;
        if response.type_() != ResponseType::Opaqueredirect {
            return Ok(response);
        }

        // In this mode the browser itself refuses to leave the page's origin.
        let at_home = self.options(&self.request.headers)?;
        at_home.set_mode(RequestMode::SameOrigin);
        if let Ok(response) = self.patiently(fetch(url, &at_home)).await? {
            return Ok(response.unchecked_into());
        }

        // A request without the headers may go anywhere, and shows where it has ended.
        let bare = self.send(url, &self.options(&[])?).await?;
        if bare.redirected() && origin_of(&bare.url()) != origin_of(url) {
            return Ok(bare);
        }
        let response = self.send(&bare.url(), &options).await?;
        if response.type_() == ResponseType::Opaqueredirect {
            return Err(Error::refused(
                "the server redirects only a request with the game's headers, and a page cannot see where they would go; \
                 give the final URL, or send the secret as Authorization",
            ));
        }
        Ok(response)
    }

    async fn send(&self, url: &str, options: &RequestInit) -> Result<Response> {
        match self.patiently(fetch(url, options)).await? {
            Ok(response) => Ok(response.unchecked_into()),
            Err(cause) => Err(self.explain(cause).await),
        }
    }

    fn options(&self, own_headers: &[(String, String)]) -> Result<RequestInit> {
        let options = RequestInit::new();
        options.set_signal(Some(&self.controller.signal()));
        let headers = Headers::new().map_err(no_answer)?;
        let range = self
            .request
            .range_header()
            .map(|range| ("Range".to_owned(), range));
        for (name, value) in own_headers.iter().chain(&range) {
            let invalid = |_| {
                Error::refused(format!(
                    "the header {name:?} or its value is not valid; check the request headers"
                ))
            };
            headers.append(name, value).map_err(invalid)?;
        }
        options.set_headers(&headers);
        options.set_cache(match self.request.browser_caching() {
            None => RequestCache::NoStore,
            Some(Caching::Allow) => RequestCache::Default,
            Some(Caching::Revalidate) => RequestCache::NoCache,
            Some(Caching::Reload) => RequestCache::Reload,
        });
        Ok(options)
    }

    /// Stops once it has more than `most` bytes.
    async fn read(&mut self, reader: &ReadableStreamDefaultReader, most: u64) -> Result<Vec<u8>> {
        let mut body = Vec::new();
        while body.len() as u64 <= most && !self.is_over {
            let step = self.patiently(reader.read()).await?.map_err(no_answer)?;
            match Reflect::get(&step, &"value".into()).and_then(JsValue::dyn_into::<Uint8Array>) {
                Ok(chunk) => body.append(&mut chunk.to_vec()),
                Err(_) => self.is_over = true,
            }
        }
        Ok(body)
    }

    /// A page is not told why a request failed. If one that needs no permission gets through, it was the permission.
    async fn explain(&self, cause: JsValue) -> Error {
        let options = RequestInit::new();
        options.set_signal(Some(&self.controller.signal()));
        options.set_method("HEAD");
        options.set_mode(RequestMode::NoCors);
        let Ok(Ok(response)) = self.patiently(fetch(&self.request.url, &options)).await else {
            // The event of a violation may follow the failure.
            pause(Duration::from_millis(20)).await;
            let origin = origin_of(&self.request.url);
            if FORBIDDEN.with(|forbidden| forbidden.borrow().contains(&origin)) {
                return Error::refused(format!(
                    "the page's content security policy forbids the request; add {origin} to its connect-src"
                ));
            }
            return no_answer(cause);
        };
        if response.unchecked_into::<Response>().type_() != ResponseType::Opaque {
            return no_answer(cause);
        }
        let message = "the server does not let this page read the file (CORS); make it send Access-Control-Allow-Origin, \
                       and allow any request headers, or serve the map from the page's own host; if it does, check the URL";
        Error::refused(message).hidden()
    }

    /// Aborts the request and fails, if the promise is not settled within the timeout.
    async fn patiently(&self, promise: Promise) -> Result<Result<JsValue, JsValue>> {
        let milliseconds = (1000.0 * self.request.timeout.as_secs_f64()).min(i32::MAX.into());
        let controller = self.controller.clone();
        let abort = Closure::new(move || controller.abort());
        let _timer = Timer {
            id: set_timeout(&abort, milliseconds),
            _callback: abort,
        };
        match JsFuture::from(promise).await {
            Err(_) if self.controller.signal().aborted() => Err(self.request.timed_out()),
            outcome => Ok(outcome),
        }
    }
}

impl Drop for Download {
    fn drop(&mut self) {
        if !self.is_over {
            self.controller.abort();
        }
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        clear_timeout(&self.id);
    }
}

fn no_answer(cause: JsValue) -> Error {
    let cause = cause.dyn_into::<js_sys::Error>().map_or_else(
        |_| "no cause is given".into(),
        |error| String::from(error.message()),
    );
    Error::new(
        ErrorKind::Unavailable,
        format!("the server did not answer ({cause}); check the URL and the connection"),
    )
}
