use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream};
use std::time::Duration;

use ureq::http::Uri;

/// The address of a server on this machine. No name is ever looked up.
#[derive(Debug)]
pub(super) struct Address {
    authority: String,
    sockets: Vec<SocketAddr>,
    path: String,
}

impl Address {
    pub(super) fn parse(url: &str) -> Result<Self, String> {
        Self::loopback(url.trim()).ok_or_else(|| {
            format!("`{url}` is not an HTTP address on this machine, such as http://127.0.0.1:3000")
        })
    }

    fn loopback(url: &str) -> Option<Self> {
        let uri: Uri = escaped(url).parse().ok()?;
        let authority = uri
            .authority()
            .filter(|_| uri.scheme_str() == Some("http"))?;
        let host = authority.host();
        let port = match authority.as_str().strip_prefix(host)? {
            "" => 80,
            rest => rest
                .strip_prefix(':')?
                .parse()
                .ok()
                .filter(|port| *port != 0)?,
        };
        let hosts = if host.eq_ignore_ascii_case("localhost") {
            vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()]
        } else {
            vec![
                host.trim_matches(['[', ']'])
                    .parse()
                    .ok()
                    .filter(IpAddr::is_loopback)?,
            ]
        };
        Some(Self {
            authority: authority.to_string(),
            sockets: hosts
                .into_iter()
                .map(|host| SocketAddr::new(host, port))
                .collect(),
            path: uri.query().map_or(uri.path().to_owned(), |query| {
                format!("{}?{query}", uri.path())
            }),
        })
    }

    /// Such as `localhost:3000`.
    pub(super) fn authority(&self) -> &str {
        &self.authority
    }

    /// With its query, if it has one.
    pub(super) fn path(&self) -> &str {
        &self.path
    }

    /// The socket that accepts connections, if one does.
    pub(super) fn listener(&self) -> Option<SocketAddr> {
        self.sockets
            .iter()
            .copied()
            .find(|socket| is_listening(*socket))
    }

    /// The path on this server that `reference` means on the page at `base`. It always starts with a slash.
    pub(super) fn resolve(&self, base: &str, reference: &str) -> Result<String, String> {
        let scheme = reference
            .split(['/', '?', '#'])
            .next()
            .filter(|first| first.contains(':'));
        if scheme.is_some() || reference.starts_with("//") {
            let url = if scheme.is_some() {
                reference.to_owned()
            } else {
                format!("http:{reference}")
            };
            let fragment = reference
                .split_once('#')
                .map(|(_, fragment)| format!("#{}", escaped(fragment)));
            return Self::loopback(&url)
                .filter(|other| {
                    other
                        .sockets
                        .iter()
                        .any(|socket| self.sockets.contains(socket))
                })
                .map(|other| other.path + &fragment.unwrap_or_default())
                .ok_or_else(|| {
                    format!(
                        "`{reference}` is not on the server under test, http://{}",
                        self.authority
                    )
                });
        }
        let page = base.split(['?', '#']).next().unwrap_or_default();
        Ok(escaped(&match reference.chars().next() {
            Some('/') => reference.to_owned(),
            None | Some('?' | '#') => format!("{page}{reference}"),
            Some(_) => {
                let folder = page.rsplit_once('/').map_or("", |(folder, _)| folder);
                format!("{folder}/{}", reference.trim_start_matches("./"))
            }
        }))
    }
}

/// Percent-encodes what an address cannot hold, such as spaces and letters outside ASCII.
fn escaped(text: &str) -> String {
    let is_safe = |byte: u8| byte.is_ascii_graphic() && !b"\"<>\\`".contains(&byte);
    text.bytes()
        .map(|byte| {
            if is_safe(byte) {
                char::from(byte).to_string()
            } else {
                format!("%{byte:02X}")
            }
        })
        .collect()
}

fn is_listening(socket: SocketAddr) -> bool {
    let Ok(stream) = TcpStream::connect_timeout(&socket, Duration::from_secs(1)) else {
        return false;
    };
    // If the system gives our end the very port that we call, the socket connects to itself.
    stream.local_addr().ok() != Some(socket)
}

#[cfg(test)]
mod tests {
    use super::Address;

    #[test]
    fn only_plain_http_on_loopback_is_an_address() {
        for url in [
            "http://localhost:3000",
            "http://127.0.0.1:8080/health",
            "http://[::1]:3000/",
            "http://LOCALHOST",
        ] {
            assert!(Address::parse(url).is_ok(), "{url}");
        }
        for url in [
            "",
            "localhost:3000",
            "https://localhost:3000",
            "http://host.invalid",
            "http://localhost.host.invalid",
            "http://localhost@host.invalid",
            "http://user@localhost:3000",
            "http://localhost:99999",
            "http://192.0.2.1:3000",
        ] {
            assert!(Address::parse(url).is_err(), "{url}");
        }
    }

    #[test]
    fn references_stay_on_the_server() {
        let address = Address::parse("http://localhost:3000").unwrap();
        let resolve = |reference| address.resolve("/a/b?q=1", reference).ok();
        assert_eq!(
            resolve("/é x?at=1:2").as_deref(),
            Some("/%C3%A9%20x?at=1:2")
        );
        assert_eq!(resolve("c").as_deref(), Some("/a/c"));
        assert_eq!(resolve("?q=2").as_deref(), Some("/a/b?q=2"));
        assert_eq!(
            resolve("http://127.0.0.1:3000/d#e").as_deref(),
            Some("/d#e")
        );
        for elsewhere in [
            "//host.invalid/",
            "http://localhost:3001/",
            "file:///a",
            "data:text/html,a",
        ] {
            assert_eq!(resolve(elsewhere), None, "{elsewhere}");
        }
    }
}
