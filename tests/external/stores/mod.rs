//! `s3` and `image` against real servers on loopback, and the manual's recipes against real programs.

mod bucket;
mod recipes;
mod registry;

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::support::*;

/// It is stopped when this value is dropped.
struct Server(Child);

impl Server {
    fn start(command: &mut Command, address: &str) -> Server {
        let mut server =
            Server(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
        for _ in 0..3000 {
            assert!(server.0.try_wait().unwrap().is_none(), "{command:?} ended");
            if TcpStream::connect(address).is_ok() {
                return server;
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        panic!("{command:?} does not listen");
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

fn free_address() -> String {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string()
}

fn daily(keys: &str) -> String {
    format!("[[job]]\nname = 'job'\ncadence = 'daily'\n[[job.outputs]]\n{keys}\n")
}

/// Real programs date what they write by the real clock.
fn in_days(days: i64) -> Time {
    Time::from(std::time::SystemTime::now()) + chrono::TimeDelta::days(days)
}
