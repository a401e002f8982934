//! Restricts the IP addresses that may be fetched. The client connects only to the addresses that
//! this resolver returns, so DNS rebinding between the check and the connection is impossible.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;

use ipnet::{IpNet, Ipv4Net, Ipv6Net};
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use url::{Host, Url};

use crate::FetchError;

const NOT_PUBLIC_V4: [Ipv4Net; 15] = [
    build_ipv4_net([0, 0, 0, 0], 8),
    build_ipv4_net([10, 0, 0, 0], 8),
    build_ipv4_net([100, 64, 0, 0], 10), // Carrier-grade NAT
    build_ipv4_net([127, 0, 0, 0], 8),
    build_ipv4_net([168, 63, 129, 16], 32), // Azure's host agent
    build_ipv4_net([169, 254, 0, 0], 16),
    build_ipv4_net([172, 16, 0, 0], 12),
    build_ipv4_net([192, 0, 0, 0], 24),
    build_ipv4_net([192, 0, 2, 0], 24),
    build_ipv4_net([192, 88, 99, 0], 24), // 6to4 relays
    build_ipv4_net([192, 168, 0, 0], 16),
    build_ipv4_net([198, 18, 0, 0], 15),
    build_ipv4_net([198, 51, 100, 0], 24),
    build_ipv4_net([203, 0, 113, 0], 24),
    build_ipv4_net([224, 0, 0, 0], 3), // Multicast, reserved and broadcast
];
const GLOBAL_UNICAST: Ipv6Net = build_ipv6_net(0x2000, 0, 3);
const NOT_PUBLIC_V6: [Ipv6Net; 4] = [
    build_ipv6_net(0x2001, 0, 23), // Teredo and other protocols
    build_ipv6_net(0x2001, 0xdb8, 32),
    build_ipv6_net(0x2002, 0, 16), // 6to4
    build_ipv6_net(0x3fff, 0, 20),
];
/// An IPv6-only host reaches all of IPv4 through this prefix, so the embedded address is checked
/// instead.
const NAT64: Ipv6Net = build_ipv6_net(0x64, 0xff9b, 96);

const fn build_ipv4_net([a, b, c, d]: [u8; 4], prefix_length: u8) -> Ipv4Net {
    Ipv4Net::new_assert(Ipv4Addr::new(a, b, c, d), prefix_length)
}

const fn build_ipv6_net(first: u16, second: u16, prefix_length: u8) -> Ipv6Net {
    Ipv6Net::new_assert(Ipv6Addr::new(first, second, 0, 0, 0, 0, 0, 0), prefix_length)
}

fn is_public(address: IpAddr) -> bool {
    let address = match address {
        IpAddr::V4(address) => return !NOT_PUBLIC_V4.iter().any(|net| net.contains(&address)),
        IpAddr::V6(address) => address,
    };
    let embeds_public_ipv4 = || is_public(Ipv4Addr::from_bits(address.to_bits() as u32).into());
    if NAT64.contains(&address) {
        return embeds_public_ipv4();
    }
    let is_isatap = matches!(address.segments(), [.., 0 | 0x200, 0x5efe, _, _]);
    GLOBAL_UNICAST.contains(&address)
        && !NOT_PUBLIC_V6.iter().any(|net| net.contains(&address))
        && (!is_isatap || embeds_public_ipv4())
}

#[derive(Clone)]
pub(super) struct AddressGuard {
    pub allowed: Arc<[IpNet]>,
}

impl AddressGuard {
    /// The client bypasses the resolver for a host that is an IP literal.
    pub fn check_ip_literal(&self, url: &Url) -> Result<(), FetchError> {
        match url.host() {
            Some(Host::Ipv4(address)) => self.check_address(address.into()),
            Some(Host::Ipv6(address)) => self.check_address(address.into()),
            Some(Host::Domain(_)) | None => Ok(()),
        }
    }

    fn check_address(&self, address: IpAddr) -> Result<(), FetchError> {
        let address = address.to_canonical();
        let is_permitted =
            is_public(address) || self.allowed.iter().any(|net| net.contains(&address));
        if is_permitted { Ok(()) } else { Err(FetchError::Refused(address)) }
    }

    fn filter_addresses(
        &self,
        host: &str,
        resolved: Vec<SocketAddr>,
    ) -> Result<Vec<SocketAddr>, FetchError> {
        let (permitted, refused): (Vec<_>, Vec<_>) =
            resolved.into_iter().partition(|socket| self.check_address(socket.ip()).is_ok());
        match refused.first() {
            _ if !permitted.is_empty() => Ok(permitted),
            Some(socket) => Err(FetchError::Refused(socket.ip())),
            None => Err(FetchError::UnknownHost(host.to_owned())),
        }
    }
}

impl Resolve for AddressGuard {
    fn resolve(&self, name: Name) -> Resolving {
        let guard = self.clone();
        Box::pin(async move {
            let resolved = tokio::net::lookup_host((name.as_str(), 0)).await;
            let permitted =
                guard.filter_addresses(name.as_str(), resolved.into_iter().flatten().collect())?;
            Ok(Box::new(permitted.into_iter()) as Addrs)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_guard(allowed: &[&str]) -> AddressGuard {
        AddressGuard { allowed: allowed.iter().map(|net| net.parse().unwrap()).collect() }
    }

    fn is_host_permitted(guard: &AddressGuard, host: &str) -> bool {
        guard.check_ip_literal(&format!("http://{host}/").parse().unwrap()).is_ok()
    }

    #[test]
    fn private_addresses_are_refused_in_every_notation() {
        let hosts = "127.0.0.1 127.1 2130706433 0x7f.0.0.1 0177.0.0.1 0.0.0.0 10.1.2.3 100.64.0.1
            169.254.1.1 172.31.255.255 192.168.0.1 198.19.0.1 224.0.0.1 255.255.255.255 [::] [::1]
            [::ffff:10.0.0.1] [::10.0.0.1] [::ffff:0:10.0.0.1] [64:ff9b::10.0.0.1] [64:ff9b:1::1]
            [2002:a00:1::] [2001::1] [2001:db8::1] [2600::5efe:10.0.0.1] [fd00::1] [fe80::1]
            [fec0::1] [ff02::1]";
        for host in hosts.split_whitespace() {
            assert!(!is_host_permitted(&build_guard(&[]), host), "{host}");
        }
    }

    #[test]
    fn adjacent_public_addresses_are_permitted() {
        let hosts = "11.0.0.1 100.128.0.1 172.15.255.255 172.32.0.0 223.255.255.255 [2600::1]
            [2001:200::1] [::ffff:11.0.0.1] [64:ff9b::11.0.0.1]";
        for host in hosts.split_whitespace() {
            assert!(is_host_permitted(&build_guard(&[]), host), "{host}");
        }
    }

    #[test]
    fn an_allowed_range_permits_no_other_address() {
        let guard = build_guard(&["10.1.0.0/16"]);
        assert!(
            is_host_permitted(&guard, "10.1.2.3") && is_host_permitted(&guard, "[::ffff:10.1.2.3]")
        );
        assert!(
            !is_host_permitted(&guard, "10.2.0.1")
                && !is_host_permitted(&guard, "[64:ff9b::10.1.2.3]")
        );
    }

    #[test]
    fn a_host_name_resolves_only_to_public_addresses() {
        let [private, public] = ["10.0.0.1:0", "11.0.0.1:0"].map(|socket| socket.parse().unwrap());
        let filter_addresses = |resolved| build_guard(&[]).filter_addresses("a.test", resolved);
        assert_eq!(filter_addresses(vec![private, public]), Ok(vec![public]));
        assert_eq!(filter_addresses(vec![private]), Err(FetchError::Refused(private.ip())));
        assert_eq!(filter_addresses(vec![]), Err(FetchError::UnknownHost("a.test".into())));
    }
}
