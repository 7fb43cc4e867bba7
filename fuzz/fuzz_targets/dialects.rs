#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| rollvm_fuzz::formula::dialects(data));
