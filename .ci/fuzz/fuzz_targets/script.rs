//! Any text as a step's script.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| freshdog::fuzz::script(text));
