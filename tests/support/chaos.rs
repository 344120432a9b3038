//! Seeded faults for the simulations.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use fastrand::Rng;

use super::{Fault, GitHub, Reply, Request};

/// Makes `rate` in 100 requests fail. A request's fate depends on the seed, on what it asks and on
/// how often it was asked, so the order in which requests arrive changes nothing.
pub fn misbehave(github: &GitHub, seed: u64, rate: u8) {
    let mut tries: HashMap<String, u32> = HashMap::new();
    github.inject(move |request: &Request| {
        let asked = format!("{} {} {:?}", request.method, request.path, request.query);
        let attempt = tries.entry(asked.clone()).and_modify(|count| *count += 1).or_default();
        let mut hasher = DefaultHasher::new();
        (seed, asked, *attempt).hash(&mut hasher);
        let mut random = Rng::with_seed(hasher.finish());
        (random.u8(..100) < rate).then(|| match random.u8(..8) {
            0 => Fault::status(500),
            1 | 2 => Fault::status(503),
            3 | 4 => Fault::performed_but(502),
            5 => Fault::CutOff,
            6 => Fault::Instead(Reply::retry_after(429, random.u64(1..90))),
            _ => Fault::Instead(Reply::rate_limited(403, "2100-01-01")),
        })
    });
}
