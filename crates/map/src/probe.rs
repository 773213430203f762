//! Asks which files a store has, while a map's layout is being recognised.
//!
//! Not every server says 404 for a file that it lacks: S3 says 403 unless listing is allowed, and a one-page site sends
//! that page. The same answers also come from a server that is refusing for a while, and taking that for the map's edge
//! would cut the map short.

use vastmap_core::base::error::{At, Error, ErrorKind, Result, if_found};
use vastmap_core::io::{Caching, SNIFFED_BYTES, Store};

const ABSENT_NAME: &str = "vastmap-asks-for-a-file-that-is-not-there";

pub(super) struct Probe<'a> {
    pub(super) store: &'a Store,
    /// The files that were refused and taken for absent, and the first of those refusals.
    refused: Vec<String>,
    first_refusal: Option<Error>,
}

impl<'a> Probe<'a> {
    pub(super) fn new(store: &'a Store) -> Self {
        Self {
            store,
            refused: Vec::new(),
            first_refusal: None,
        }
    }

    /// A whole file as the server has it now, if it is there.
    pub(super) async fn file(&mut self, name: &str, most: u64) -> Result<Option<Vec<u8>>> {
        let result = self
            .store
            .clone()
            .caching(Caching::Revalidate)
            .file(name, most)
            .await;
        self.judge(name, result).await
    }

    pub(super) async fn exists(&mut self, name: &str) -> Result<bool> {
        let result = self.store.head(name, SNIFFED_BYTES).await;
        Ok(self.judge(name, result).await?.is_some())
    }

    /// How many of the tiles `stem(0)`, `stem(1)`, … exist, given that the first does and that there is no gap.
    pub(super) async fn count(
        &mut self,
        stem: impl Fn(u32) -> String,
        extension: &str,
    ) -> Result<u32> {
        let mut present = 0;
        let mut absent = 1;
        while absent < 1 << 30 && self.has_tile(&stem(absent), extension).await? {
            present = absent;
            absent *= 2;
        }
        while absent - present > 1 {
            let middle = present.midpoint(absent);
            if self.has_tile(&stem(middle), extension).await? {
                present = middle;
            } else {
                absent = middle;
            }
        }
        Ok(absent)
    }

    /// Once the server is known to serve the map, checks that it still refuses what was taken for absent.
    pub(super) async fn confirm(self) -> Result<()> {
        for name in &self.refused {
            if self.store.head(name, SNIFFED_BYTES).await.is_ok() {
                let message = "the server refused this file for a moment; try again";
                return Err(Error::new(ErrorKind::Unavailable, message))
                    .at(self.store.describe(name));
            }
        }
        Ok(())
    }

    /// What may be the reason that nothing was found.
    pub(super) fn into_refusal(self) -> Option<Error> {
        self.first_refusal
    }

    /// A set of JPEG tiles often has PNG ones along its edges, and the other way round.
    async fn has_tile(&mut self, stem: &str, extension: &str) -> Result<bool> {
        let other = if extension == "png" { "jpg" } else { "png" };
        Ok(self.exists(&format!("{stem}.{extension}")).await?
            || self.exists(&format!("{stem}.{other}")).await?)
    }

    async fn judge(&mut self, name: &str, result: Result<Vec<u8>>) -> Result<Option<Vec<u8>>> {
        match if_found(result) {
            Err(error) if error.is_doubtful() && self.refuses_absent_files(name).await => {
                self.refused.push(name.to_owned());
                self.first_refusal.get_or_insert(error);
                Ok(None)
            }
            found => found,
        }
    }

    async fn refuses_absent_files(&self, beside: &str) -> bool {
        if self.first_refusal.is_some() {
            return true;
        }
        let name = format!("{beside}.{ABSENT_NAME}");
        let result = self.store.head(&name, SNIFFED_BYTES).await;
        result.is_err_and(|error| error.is_doubtful())
    }
}
