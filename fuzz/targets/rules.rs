#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| kubecodec_fuzz_checks::rules::check(input));
