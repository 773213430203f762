//! Run-time choice of vector instructions.

/// Runs `work` compiled for AVX2 where the processor has it, and for the base instruction set elsewhere.
///
/// Both are the same safe code. Mark the closure, and what it calls, `#[inline(always)]`: only inlined code gains.
#[inline(always)]
pub fn vectorized<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = fearless_simd::Level::new().as_avx2() {
        return fearless_simd::Simd::vectorize(avx2, work);
    }
    work()
}

/// Runs code that is generic over `fearless_simd::Simd`: with AVX2 if the level has it, and else with the target's base
/// set, which is SSE2 or NEON. Mark what it calls `#[inline(always)]`.
///
/// Each set is compiled apart, and those between and beyond gain too little for the time that takes.
#[doc(hidden)]
#[macro_export]
macro_rules! with_vectors {
    ($level:expr, $simd:ident => $work:expr) => {{
        #[cfg(target_arch = "x86_64")]
        let result = match ($level.as_avx2(), $level.as_sse2()) {
            (Some($simd), _) => fearless_simd::Simd::vectorize($simd, #[inline(always)] || $work),
            (_, Some($simd)) => fearless_simd::Simd::vectorize($simd, #[inline(always)] || $work),
            _ => unreachable!("every x86-64 processor has SSE2"),
        };
        #[cfg(not(target_arch = "x86_64"))]
        let result = fearless_simd::dispatch!($level, $simd => $work);
        result
    }};
}

pub use with_vectors;

/// The best instruction set of this processor, and the base one.
pub fn every_level() -> [fearless_simd::Level; 2] {
    [
        fearless_simd::Level::new(),
        fearless_simd::Level::baseline(),
    ]
}
