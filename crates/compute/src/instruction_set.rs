//! The instructions that kernels need beyond those of `pulp`.

use crate::CacheLine;

/// Proof that the processor has an instruction set, with what `pulp` leaves out.
pub trait InstructionSet: pulp::Simd {
    /// Whether multiply-add is one instruction. Emulating it would cost tens of cycles.
    const FUSED: bool = true;

    /// 1/√x to 14 bits, where one instruction gives that.
    #[inline(always)]
    fn estimate_inverse_sqrt_f64s(self, _x: Self::f64s) -> Option<Self::f64s> {
        None
    }

    /// 1/√x to 14 bits, where one instruction gives that.
    #[inline(always)]
    fn estimate_inverse_sqrt_f32s(self, _x: Self::f32s) -> Option<Self::f32s> {
        None
    }

    /// A bit for each lane that is set.
    #[inline(always)]
    fn bits_m32s(self, mask: Self::m32s) -> u32 {
        let lanes: &[u32] = bytemuck::cast_slice(std::slice::from_ref(&mask));
        lanes.iter().rev().fold(0, |bits, lane| bits << 1 | lane & 1)
    }

    /// A bit for each lane that is set.
    #[inline(always)]
    fn bits_m64s(self, mask: Self::m64s) -> u32 {
        let lanes: &[u64] = bytemuck::cast_slice(std::slice::from_ref(&mask));
        lanes.iter().rev().fold(0, |bits, &lane| bits << 1 | lane as u32 & 1)
    }

    /// The columns of eight rows.
    #[inline(always)]
    fn transpose(self, rows: [CacheLine; 8]) -> [CacheLine; 8] {
        let mut columns = rows;
        for (row, values) in rows.iter().enumerate() {
            for (column, &value) in columns.iter_mut().zip(&values.0) {
                column.0[row] = value;
            }
        }
        columns
    }

    /// The even `f32`s of `a` and then of `b`, and likewise the odd ones.
    #[inline(always)]
    fn unzip(self, a: CacheLine, b: CacheLine) -> [CacheLine; 2] {
        let (pairs, mut halves): ([[f32; 2]; 16], _) = (bytemuck::cast([a, b]), [[0.0_f32; 16]; 2]);
        for (lane, [even, odd]) in pairs.into_iter().enumerate() {
            (halves[0][lane], halves[1][lane]) = (even, odd);
        }
        bytemuck::cast(halves)
    }
}

impl InstructionSet for pulp::Scalar256b {
    const FUSED: bool = false;
}

// AVX2's own 12-bit estimate is left out: its bits differ between Intel's and AMD's processors.
#[cfg(target_arch = "x86_64")]
impl InstructionSet for pulp::x86::V3 {
    #[inline(always)]
    fn bits_m32s(self, mask: Self::m32s) -> u32 {
        self.avx._mm256_movemask_ps(pulp::cast(mask)) as u32
    }
}

#[cfg(target_arch = "x86_64")]
impl InstructionSet for pulp::x86::V4 {
    #[inline(always)]
    fn estimate_inverse_sqrt_f64s(self, x: Self::f64s) -> Option<Self::f64s> {
        Some(pulp::cast(self.avx512f._mm512_rsqrt14_pd(pulp::cast(x))))
    }

    #[inline(always)]
    fn estimate_inverse_sqrt_f32s(self, x: Self::f32s) -> Option<Self::f32s> {
        Some(pulp::cast(self.avx512f._mm512_rsqrt14_ps(pulp::cast(x))))
    }

    #[inline(always)]
    fn bits_m32s(self, mask: Self::m32s) -> u32 {
        mask.0.into()
    }

    #[inline(always)]
    fn bits_m64s(self, mask: Self::m64s) -> u32 {
        mask.0.into()
    }

    #[inline(always)]
    fn unzip(self, a: CacheLine, b: CacheLine) -> [CacheLine; 2] {
        let (set, a, b) = (self.avx512f, pulp::cast(a), pulp::cast(b));
        let even = set._mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
        let odd = set._mm512_add_epi32(even, set._mm512_set1_epi32(1));
        pulp::cast([set._mm512_permutex2var_ps(a, even, b), set._mm512_permutex2var_ps(a, odd, b)])
    }

    /// It swaps single numbers between neighbouring rows, then pairs, and then fours.
    #[inline(always)]
    fn transpose(self, rows: [CacheLine; 8]) -> [CacheLine; 8] {
        let (set, mut rows): (_, [std::arch::x86_64::__m512d; 8]) =
            (self.avx512f, pulp::cast(rows));
        for row in [0, 2, 4, 6] {
            let (a, b) = (rows[row], rows[row + 1]);
            (rows[row], rows[row + 1]) =
                (set._mm512_unpacklo_pd(a, b), set._mm512_unpackhi_pd(a, b));
        }
        for [row, other] in [[0, 2], [1, 3], [4, 6], [5, 7], [0, 4], [1, 5], [2, 6], [3, 7]] {
            let (a, b) = (rows[row], rows[other]);
            rows[row] = set._mm512_shuffle_f64x2::<0b10_00_10_00>(a, b);
            rows[other] = set._mm512_shuffle_f64x2::<0b11_01_11_01>(a, b);
        }
        pulp::cast(rows)
    }
}
