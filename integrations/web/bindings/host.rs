//! The page as the library's host, and the way into a worker's instance.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use js_sys::{Promise, Uint8Array};
use vastmap::npm::{self, Fetch, Host, Shelf, Taker, chunk, handoff};
use vastmap::{DownloadCache, Error, ErrorKind};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

#[wasm_bindgen]
extern "C" {
    /// Bytes that it is given are valid only during the call. It returns no promise where the answer is known to be nothing.
    pub type Services;

    #[wasm_bindgen(method)]
    fn load(this: &Services, chunk: &str) -> Promise;
    #[wasm_bindgen(method)]
    fn fetch(
        this: &Services,
        url: &str,
        range: Option<&str>,
        authorization: Option<&str>,
        cache: &str,
        most: f64,
        milliseconds: f64,
    ) -> Option<Promise>;
    #[wasm_bindgen(method, js_name = hasWorker)]
    fn has_worker(this: &Services) -> bool;
    #[wasm_bindgen(method)]
    fn recycle(this: &Services, reply: &Uint8Array);
    #[wasm_bindgen(method)]
    fn abort(this: &Services, fetching: &Promise);
    #[wasm_bindgen(method)]
    fn decode(this: &Services, file: &[u8], largest_side: u32) -> Option<Promise>;
    #[wasm_bindgen(method)]
    fn gunzip(this: &Services, packed: &[u8], most: f64) -> Promise;
    #[wasm_bindgen(method)]
    fn run(this: &Services, chunk: &str, message: &[u8]) -> Option<Promise>;
    #[wasm_bindgen(method)]
    fn get(this: &Services, key: &str) -> Option<Promise>;
    #[wasm_bindgen(method)]
    fn put(this: &Services, key: &str, bytes: &[u8]);
    #[wasm_bindgen(method, js_name = putNow)]
    fn put_now(this: &Services, key: &str, bytes: &[u8]) -> Promise;
}

thread_local! {
    static SERVICES: std::cell::OnceCell<Services> = const { std::cell::OnceCell::new() };
}

static CACHE_ROOM: AtomicU64 = AtomicU64::new(0);

struct Page;

/// Dropping it aborts its request, if that is still under way.
struct Fetching(Promise);

impl Fetching {
    fn promise(&self) -> Promise {
        self.0.clone()
    }
}

impl Drop for Fetching {
    fn drop(&mut self) {
        SERVICES.with(|services| services.get().map(|services| services.abort(&self.0)));
    }
}

/// `read` makes the value of what the promise gives or throws.
fn ask<T: 'static>(
    call: impl FnOnce(&Services) -> Option<Promise>,
    read: fn(Result<JsValue, JsValue>) -> Option<T>,
) -> Taker<T> {
    let Some(promise) = SERVICES.with(|services| call(services.get()?)) else {
        return None.into();
    };
    let (giver, taker) = handoff();
    wasm_bindgen_futures::spawn_local(async move {
        if let Some(value) = read(JsFuture::from(promise).await) {
            giver.give(value);
        }
    });
    taker
}

fn bytes_of(outcome: Result<JsValue, JsValue>) -> Option<Vec<u8>> {
    let reply = outcome.ok()?.dyn_into::<Uint8Array>().ok()?;
    let bytes = reply.to_vec();
    SERVICES.with(|services| services.get().map(|services| services.recycle(&reply)));
    Some(bytes)
}

impl Host for Page {
    fn load(&self, chunk: &str) -> Taker<vastmap::Result<()>> {
        fn failure(thrown: JsValue) -> Error {
            Error::new(
                ErrorKind::Unavailable,
                String::from(thrown.unchecked_into::<js_sys::Error>().message()),
            )
        }
        ask(
            |services| Some(services.load(chunk)),
            |outcome| Some(outcome.map(drop).map_err(failure)),
        )
    }

    fn fetch(
        &self,
        &Fetch {
            url,
            range,
            authorization,
            cache,
            most,
            timeout,
        }: &Fetch<'_>,
    ) -> Taker<Vec<u8>> {
        let milliseconds = 1000.0 * timeout.as_secs_f64();
        let Some(promise) = SERVICES.with(|services| {
            services
                .get()?
                .fetch(url, range, authorization, cache, most as f64, milliseconds)
        }) else {
            return None.into();
        };
        let (giver, taker) = handoff();
        let fetching = Fetching(promise);
        giver.give_outcome_of(async move { bytes_of(JsFuture::from(fetching.promise()).await) });
        taker
    }

    fn has_worker(&self) -> bool {
        SERVICES.with(|services| services.get().is_some_and(Services::has_worker))
    }

    fn decode(&self, file: &[u8], largest_side: u32) -> Taker<Vec<u8>> {
        ask(|services| services.decode(file, largest_side), bytes_of)
    }

    fn gunzip(&self, packed: &[u8], most: u64) -> Taker<Vec<u8>> {
        ask(
            |services| Some(services.gunzip(packed, most as f64)),
            bytes_of,
        )
    }

    fn run(&self, chunk: &str, message: &[u8]) -> Taker<Vec<u8>> {
        ask(|services| services.run(chunk, message), bytes_of)
    }
}

impl Shelf for Page {
    fn get(&self, key: &str) -> Taker<Vec<u8>> {
        ask(|services| services.get(key), bytes_of)
    }

    fn put(&self, key: &str, bytes: &[u8]) {
        SERVICES.with(|services| services.get().map(|services| services.put(key, bytes)));
    }

    fn put_now(&self, key: &str, bytes: &[u8]) -> Taker<()> {
        ask(
            |services| Some(services.put_now(key, bytes)),
            |outcome| outcome.ok()?.is_truthy().then_some(()),
        )
    }

    fn room(&self) -> u64 {
        CACHE_ROOM.load(Relaxed)
    }
}

#[wasm_bindgen]
pub fn set_services(services: Services) {
    SERVICES.with(|own| drop(own.set(services)));
    npm::set_host(&Page);
}

#[wasm_bindgen]
pub fn note_loaded(chunk: &str) {
    chunk::note_loaded(chunk);
}

/// Zero is no cache.
#[wasm_bindgen]
pub fn set_cache_room(bytes: f64) {
    CACHE_ROOM.store(bytes as u64, Relaxed);
    vastmap::set_download_cache((bytes > 0.0).then(|| DownloadCache::on(Page)));
}

/// The message ends in the chunk's name and the length of that. No bytes are no reply.
#[wasm_bindgen]
pub fn answer(mut message: Vec<u8>) -> Vec<u8> {
    let length = message.pop().unwrap_or_default();
    let name = message.split_off(message.len().saturating_sub(length.into()));
    npm::answer(str::from_utf8(&name).unwrap_or_default(), message).unwrap_or_default()
}
