//! The instruction sets that kernels are compiled for, and the choice among them at run time.

use strum::{Display, EnumString, VariantArray, VariantNames};

use crate::InstructionSet;

/// A family of vector instructions, from the narrowest to the widest.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Display,
    EnumString,
    VariantArray,
    VariantNames,
)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Simd {
    /// Plain Rust, which the compiler turns into SSE2 or NEON.
    #[strum(to_string = "scalar", serialize = "portable")]
    Portable,
    /// AVX2 with fused multiply-add.
    Avx2,
    /// AVX-512.
    Avx512,
}

impl Simd {
    /// The families that this processor runs, from the narrowest to the widest.
    pub fn available() -> impl Iterator<Item = Simd> {
        <Self as VariantArray>::VARIANTS.iter().copied().filter(|simd| simd.is_available())
    }

    /// The widest family that this processor runs.
    pub fn widest() -> Simd {
        Self::available().max().unwrap_or(Simd::Portable)
    }

    /// The `f64`s in one of its vectors.
    pub fn doubles(self) -> usize {
        if self == Simd::Avx512 { 8 } else { 4 }
    }

    /// Whether this processor runs the family.
    pub fn is_available(self) -> bool {
        match self {
            Simd::Portable => true,
            #[cfg(target_arch = "x86_64")]
            Simd::Avx2 => pulp::x86::V3::is_available(),
            #[cfg(target_arch = "x86_64")]
            Simd::Avx512 => pulp::x86::V4::is_available(),
            #[cfg(not(target_arch = "x86_64"))]
            _ => false,
        }
    }

    /// Runs `routine` with this family's instruction set, or gives `None` if the processor lacks it.
    pub fn dispatch<R: Routine>(self, routine: R) -> Option<R::Output> {
        match self {
            Simd::Portable => Some(routine.run(pulp::Scalar256b)),
            #[cfg(target_arch = "x86_64")]
            Simd::Avx2 => pulp::x86::V3::try_new().map(|set| routine.run(set)),
            #[cfg(target_arch = "x86_64")]
            Simd::Avx512 => pulp::x86::V4::try_new().map(|set| routine.run(set)),
            #[cfg(not(target_arch = "x86_64"))]
            _ => None,
        }
    }
}

/// Code that is generic over the instruction set.
pub trait Routine {
    /// What the code returns.
    type Output;
    /// Runs the code with one instruction set.
    fn run<S: InstructionSet>(self, set: S) -> Self::Output;
}
