//! Chooses ports for checks.

use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::ops::Range;
use std::sync::{LazyLock, Mutex, PoisonError};

use socket2::{Domain, Socket, Type};

/// Below those that Linux, macOS and Windows give to clients and to servers that ask for any port.
const PORTS: Range<u16> = 20_000..30_000;
const MAX_TRIES: usize = 100;

/// It starts anywhere, so that two processes seldom try the same port at the same time.
static NEXT: LazyLock<Mutex<u16>> = LazyLock::new(|| {
    let random = RandomState::new().hash_one(std::process::id()) as u16;
    Mutex::new(PORTS.start + random % (PORTS.end - PORTS.start))
});

/// A port that a server can take. This process gives it out again only after all the others.
pub(super) fn choose() -> Option<u16> {
    std::iter::repeat_with(take_next)
        .take(MAX_TRIES)
        .find(|port| is_free(*port))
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

/// `localhost` stands for both addresses, but a machine may lack the second.
fn is_free(port: u16) -> bool {
    let is_taken = |error: io::Error| error.kind() == ErrorKind::AddrInUse;
    bind((Ipv4Addr::LOCALHOST, port).into()).is_ok()
        && !bind((Ipv6Addr::LOCALHOST, port).into()).is_err_and(is_taken)
}

/// It does not listen. A child that another thread is starting holds a copy of every open socket, and a
/// listener's copy would pass for a server.
fn bind(address: SocketAddr) -> io::Result<Socket> {
    let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
    // Lets a server take the port beside such a copy. Elsewhere, it would hide that one already has.
    socket.set_reuse_address(cfg!(target_os = "linux"))?;
    socket.bind(&address.into())?;
    Ok(socket)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::net::{TcpListener, TcpStream};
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
    fn a_port_with_a_server_is_not_free() {
        let server = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        assert!(!is_free(server.local_addr().unwrap().port()));
    }

    #[test]
    fn a_socket_left_over_from_trying_a_port_is_no_server() {
        let address = SocketAddr::from((Ipv4Addr::LOCALHOST, choose().unwrap()));
        let _copy = bind(address).unwrap();
        assert!(TcpStream::connect(address).is_err());
        #[cfg(target_os = "linux")]
        TcpListener::bind(address).unwrap();
    }
}
