//! The instruction sets of x86-64 that need detection, and the choice among them.

mod avx2;
mod avx512;

use std::arch::x86_64::__cpuid;
use std::sync::LazyLock;

use self::avx2::Avx2;
use self::avx512::Avx512;
use super::{Kernel, run_portable};

/// An instruction set that this processor has.
#[derive(Clone, Copy, Debug)]
pub(super) enum Detected {
    Portable,
    Avx2WithoutPext(Avx2<false>),
    Avx2(Avx2<true>),
    Avx512(Avx512),
}

impl Detected {
    #[inline]
    pub(super) fn fastest() -> Self {
        static FASTEST: LazyLock<Detected> =
            LazyLock::new(|| Detected::of(Processor::this().choice()).unwrap_or(Detected::Portable));
        *FASTEST
    }

    #[cfg(test)]
    pub(super) fn all() -> impl Iterator<Item = Self> {
        [Choice::Portable, Choice::Avx2WithoutPext, Choice::Avx2, Choice::Avx512]
            .into_iter()
            .flat_map(Self::of)
    }

    fn of(choice: Choice) -> Option<Self> {
        match choice {
            Choice::Portable => Some(Self::Portable),
            Choice::Avx2WithoutPext => Avx2::detect().map(Self::Avx2WithoutPext),
            Choice::Avx2 => Avx2::detect().map(Self::Avx2),
            Choice::Avx512 => Avx512::detect().map(Self::Avx512),
        }
    }

    #[inline]
    pub(super) fn run<K: Kernel>(self, kernel: K) -> K::Output {
        match self {
            Self::Portable => run_portable(kernel),
            Self::Avx2WithoutPext(lanes) => lanes.run(kernel),
            Self::Avx2(lanes) => lanes.run(kernel),
            Self::Avx512(lanes) => lanes.run(kernel),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Choice {
    Portable,
    Avx2WithoutPext,
    Avx2,
    Avx512,
}

struct Processor {
    vendor: [u8; 12],
    family: u32,
    has_avx2: bool,
    /// With VBMI2, which the processors lack that slow their clocks most for 512 bits: Skylake to Cooper Lake.
    has_avx512: bool,
}

impl Processor {
    fn this() -> Self {
        let leaf = __cpuid(0);
        let vendor = [leaf.ebx, leaf.edx, leaf.ecx].map(u32::to_le_bytes);
        Self {
            vendor: wide::bytemuck::cast(vendor),
            family: family(__cpuid(1).eax),
            has_avx2: Avx2::<true>::detect().is_some(),
            has_avx512: Avx512::detect().is_some(),
        }
    }

    fn choice(&self) -> Choice {
        const ZEN_3: u32 = 0x19;
        // In microcode, PEXT and PDEP take up to hundreds of cycles.
        let has_slow_pext = match &self.vendor {
            b"AuthenticAMD" => self.family < ZEN_3,
            b"HygonGenuine" => true,
            _ => false,
        };
        match self {
            Self { has_avx2: false, .. } => Choice::Portable,
            _ if has_slow_pext => Choice::Avx2WithoutPext,
            Self { has_avx512: true, .. } => Choice::Avx512,
            _ => Choice::Avx2,
        }
    }
}

fn family(signature: u32) -> u32 {
    match signature >> 8 & 0xf {
        0xf => 0xf + (signature >> 20 & 0xff),
        base => base,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_processor_gets_what_it_runs_fastest() {
        let (amd, hygon, intel) = (*b"AuthenticAMD", *b"HygonGenuine", *b"GenuineIntel");
        for (name, vendor, signature, has_avx2, has_avx512, expected) in [
            ("Piledriver", amd, 0x0060_0f20, false, false, Choice::Portable),
            ("Excavator", amd, 0x0066_0f01, true, false, Choice::Avx2WithoutPext),
            ("Zen 2", amd, 0x0083_0f10, true, false, Choice::Avx2WithoutPext),
            ("Zen 3", amd, 0x00a0_0f11, true, false, Choice::Avx2),
            ("Zen 4", amd, 0x00a1_0f11, true, true, Choice::Avx512),
            ("Zen 5", amd, 0x00b0_0f21, true, true, Choice::Avx512),
            ("Dhyana", hygon, 0x0090_0f01, true, false, Choice::Avx2WithoutPext),
            ("Ivy Bridge", intel, 0x0003_06e4, false, false, Choice::Portable),
            ("Skylake-X", intel, 0x0005_0654, true, false, Choice::Avx2),
            ("Ice Lake", intel, 0x0006_06a6, true, true, Choice::Avx512),
        ] {
            let processor = Processor { vendor, family: family(signature), has_avx2, has_avx512 };
            assert_eq!(processor.choice(), expected, "{name}");
        }
    }
}
