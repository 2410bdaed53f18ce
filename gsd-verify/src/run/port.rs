//! Chooses ports for checks, and tells whether something listens on one.
//!
//! A port is tried by connecting, never by binding. A child that another thread is starting holds a
//! copy of every open socket, so a port that was bound here could stay taken after it was closed.

use std::hash::{BuildHasher, RandomState};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream};
use std::ops::Range;
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::Duration;

/// Below those that Linux, macOS and Windows give to clients and to servers that ask for any port.
const PORTS: Range<u16> = 20_000..30_000;
const MAX_TRIES: usize = 100;
/// Windows is slow to refuse a connection, while a listener on this machine accepts one at once.
const PROBE_TIMEOUT: Duration = Duration::from_millis(25);

/// It starts anywhere, so that two processes seldom try the same port at the same time.
static NEXT: LazyLock<Mutex<u16>> = LazyLock::new(|| {
    let random = RandomState::new().hash_one(std::process::id()) as u16;
    Mutex::new(PORTS.start + random % (PORTS.end - PORTS.start))
});

/// A port on which nothing listens. This process gives it out again only after all the others.
pub(super) fn choose() -> Option<u16> {
    std::iter::repeat_with(take_next)
        .take(MAX_TRIES)
        .find(|port| is_free(*port))
}

/// Whether a server accepts a connection at `socket` within `timeout`.
pub(super) fn is_listening(socket: SocketAddr, timeout: Duration) -> bool {
    let Ok(stream) = TcpStream::connect_timeout(&socket, timeout) else {
        return false;
    };
    // If the system gives our end the very port that we call, the socket connects to itself.
    stream.local_addr().ok() != Some(socket)
}

fn take_next() -> u16 {
    let mut next = NEXT.lock().unwrap_or_else(PoisonError::into_inner);
    let port = *next;
    *next += 1;
    if *next == PORTS.end {
        *next = PORTS.start;
    }
    port
}

/// `localhost` stands for both addresses.
fn is_free(port: u16) -> bool {
    let sockets = [
        SocketAddr::from((Ipv4Addr::LOCALHOST, port)),
        SocketAddr::from((Ipv6Addr::LOCALHOST, port)),
    ];
    !sockets
        .into_iter()
        .any(|socket| is_listening(socket, PROBE_TIMEOUT))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::net::TcpListener;
    use std::thread;

    use super::*;

    #[test]
    fn threads_get_different_ports_that_the_system_gives_to_nobody() {
        let threads: Vec<_> = (0..32).map(|_| thread::spawn(choose)).collect();
        let ports: BTreeSet<u16> = threads
            .into_iter()
            .map(|thread| thread.join().unwrap().unwrap())
            .collect();
        assert_eq!(ports.len(), 32);
        assert!(ports.iter().all(|port| *port < 32_768), "{ports:?}");
    }

    #[test]
    fn a_chosen_port_is_silent_until_a_server_takes_it() {
        let socket = SocketAddr::from((Ipv4Addr::LOCALHOST, choose().unwrap()));
        let patience = Duration::from_secs(60);
        assert!(!is_listening(socket, patience));
        let _server = TcpListener::bind(socket).unwrap();
        assert!(is_listening(socket, patience));
    }
}
