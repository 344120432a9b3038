//! Any bytes as a workflow file.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| freshdog::fuzz::workflow(bytes));
