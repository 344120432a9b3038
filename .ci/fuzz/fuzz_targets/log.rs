//! Any bytes as a job's log.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| freshdog::fuzz::log(bytes));
