//! A threaded HTTP/1.1 server on loopback. It is written out so that a reply can hang or break off.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use super::message::{Delivery, Reply, Request};

pub struct Server {
    address: SocketAddr,
    stopped: Arc<AtomicBool>,
}

impl Server {
    pub fn start(answer: impl Fn(Request) -> Reply + Send + Sync + 'static) -> Server {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Server { address: listener.local_addr().unwrap(), stopped: Arc::default() };
        let (stopped, answer) = (server.stopped.clone(), Arc::new(answer));
        thread::spawn(move || {
            let streams = listener.incoming().take_while(|_| !stopped.load(Ordering::SeqCst));
            for stream in streams.flatten() {
                let answer = answer.clone();
                thread::spawn(move || converse(stream, &*answer));
            }
        });
        server
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stopped.store(true, Ordering::SeqCst);
        // Wakes the thread that waits for a connection.
        let _ = TcpStream::connect(self.address);
    }
}

fn converse(mut stream: TcpStream, answer: &dyn Fn(Request) -> Reply) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut reader = BufReader::new(stream.try_clone()?);
    while let Some(request) = read_request(&mut reader)? {
        let wants_body = request.method != "HEAD";
        let reply = answer(request);
        let body = if wants_body { reply.body.as_slice() } else { &[] };
        match reply.delivery {
            Delivery::Whole => stream.write_all(&[&head(&reply), body].concat())?,
            Delivery::CutOff => {
                return stream.write_all(&[&head(&reply), &body[..body.len() / 2]].concat());
            }
            Delivery::Hang => return io::copy(&mut reader, &mut io::sink()).map(drop),
            Delivery::Dropped => break,
        }
    }
    Ok(())
}

fn head(reply: &Reply) -> Vec<u8> {
    let reason = http::StatusCode::from_u16(reply.status).ok().and_then(|s| s.canonical_reason());
    let mut head = format!("HTTP/1.1 {} {}\r\n", reply.status, reason.unwrap_or("Unknown"));
    for (name, value) in &reply.headers {
        head += &format!("{name}: {value}\r\n");
    }
    if reply.header_value("content-length").is_none() {
        head += &format!("content-length: {}\r\n", reply.body.len());
    }
    (head + "\r\n").into_bytes()
}

fn read_request(reader: &mut impl BufRead) -> io::Result<Option<Request>> {
    let first = read_line(reader)?;
    let [method, target, _] = first.split(' ').collect::<Vec<_>>()[..] else { return Ok(None) };
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let mut headers = BTreeMap::<String, String>::new();
    while let Some((name, value)) = read_line(reader)?.split_once(':') {
        headers
            .entry(name.to_ascii_lowercase())
            .and_modify(|earlier| *earlier += &format!(", {}", value.trim()))
            .or_insert_with(|| value.trim().to_owned());
    }
    let mut body = Vec::new();
    if let Some(length) = headers.get("content-length") {
        reader.take(length.parse().map_err(io::Error::other)?).read_to_end(&mut body)?;
    } else if headers.contains_key("transfer-encoding") {
        read_chunks(reader, &mut body)?;
    }
    Ok(Some(Request {
        method: method.to_owned(),
        path: path.to_owned(),
        query: url::form_urlencoded::parse(query.as_bytes()).into_owned().collect(),
        headers,
        body: String::from_utf8_lossy(&body).into_owned(),
    }))
}

fn read_chunks(reader: &mut impl BufRead, body: &mut Vec<u8>) -> io::Result<()> {
    loop {
        let length = u64::from_str_radix(&read_line(reader)?, 16).map_err(io::Error::other)?;
        reader.take(length).read_to_end(body)?;
        read_line(reader)?;
        if length == 0 {
            return Ok(());
        }
    }
}

fn read_line(reader: &mut impl BufRead) -> io::Result<String> {
    let mut line = String::new();
    reader.read_line(&mut line)?;
    Ok(line.trim_end().to_owned())
}
