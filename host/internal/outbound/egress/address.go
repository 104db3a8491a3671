package egress

import (
	"net/netip"
	"slices"
)

// specialRanges are from IANA's registries of special-purpose addresses.
var specialRanges = parseRanges(
	"0.0.0.0/8", "127.0.0.0/8", // this host
	"10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", // private
	"100.64.0.0/10",                  // carrier-grade NAT, and overlay networks
	"169.254.0.0/16",                 // link-local, with the clouds' metadata services
	"168.63.129.16/32",               // Azure's platform endpoint, special though it looks public
	"192.0.0.0/24", "192.88.99.0/24", // protocol assignments, 6to4 relays
	"192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24", "2001:db8::/32", "3fff::/20", // documentation
	"198.18.0.0/15", // benchmarks
	"224.0.0.0/3",   // multicast, reserved, broadcast
	"2001::/23",     // protocol assignments, with Teredo
)

var (
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	nat64      = netip.MustParsePrefix("64:ff9b::/96")
	sixToFour  = netip.MustParsePrefix("2002::/16")
)

func parseRanges(texts ...string) []netip.Prefix {
	ranges := make([]netip.Prefix, len(texts))
	for i, text := range texts {
		ranges[i] = netip.MustParsePrefix(text)
	}
	return ranges
}

// public reports whether addr is an ordinary address on the internet. One that stands for an IPv4
// address is judged as that.
func public(addr netip.Addr) bool {
	switch octets := addr.As16(); {
	case !addr.IsValid() || addr.Zone() != "":
		return false
	case addr.Is4In6() || nat64.Contains(addr):
		addr = netip.AddrFrom4([4]byte(octets[12:]))
	case sixToFour.Contains(addr):
		addr = netip.AddrFrom4([4]byte(octets[2:]))
	case addr.Is6() && !globalIPv6.Contains(addr):
		return false
	}
	return !slices.ContainsFunc(specialRanges, func(r netip.Prefix) bool { return r.Contains(addr) })
}

// literalAddresses returns the addresses that a host names with no resolver's say.
func literalAddresses(host string) []netip.Addr {
	if host == "localhost" {
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}
	}
	if addr, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{addr}
	}
	return nil
}
