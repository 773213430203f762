//! Run-time choice of vector instructions for plain loops.

/// Runs `work` compiled for AVX2 where the processor has it, and for the base instruction set elsewhere.
///
/// Both are the same safe code. Mark the closure, and what it calls, `#[inline(always)]`: only inlined code gains.
#[inline(always)]
#[allow(unsafe_code)]
pub(crate) fn vectorized<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: the processor has AVX2, as checked above.
        return unsafe { with_avx2(work) };
    }
    work()
}
