package egress

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/baton/baton/host/internal/text/urls"
)

// Prefix is a set of URLs: one scheme, host and port, and the paths at or under one path. It ends
// at a slash, so /v2 covers /v2/users and not /v20. The zero Prefix covers nothing.
type Prefix struct {
	origin urls.Origin
	path   string
}

// ParsePrefix reads a URL with no query, fragment, credentials or wildcard. Its errors do not quote
// the URL.
func ParsePrefix(raw string) (Prefix, error) {
	u, err := urls.ParsePrefix(raw)
	return Prefix{u.Origin, u.Path}, err
}

// String is the prefix in normal form.
func (p Prefix) String() string {
	if p == (Prefix{}) {
		return ""
	}
	return p.origin.String() + p.path
}

// Covers reports whether every URL under other is also under p.
func (p Prefix) Covers(other Prefix) bool {
	return p.Holds(urls.URL{Origin: other.origin, Path: other.path})
}

// Holds reports whether a URL is under p.
func (p Prefix) Holds(t urls.URL) bool {
	rest, ok := strings.CutPrefix(t.Path, p.path)
	return ok && p.path != "" && p.origin == t.Origin && (rest == "" || rest[0] == '/' || strings.HasSuffix(p.path, "/"))
}

// Intersect returns prefixes for exactly the URLs that are both needed and granted.
func Intersect(needs, grants []Prefix) []Prefix {
	var both []Prefix
	add := func(p Prefix) {
		if !slices.ContainsFunc(both, func(kept Prefix) bool { return kept.Covers(p) }) {
			both = append(slices.DeleteFunc(both, p.Covers), p)
		}
	}
	for _, need := range needs {
		for _, grant := range grants {
			if grant.Covers(need) {
				add(need)
			} else if need.Covers(grant) {
				add(grant)
			}
		}
	}
	return both
}

// Internal reports whether the prefix names a loopback, private or other special address, which
// granting it would open.
func (p Prefix) Internal() bool {
	return slices.ContainsFunc(literalAddresses(p.origin.Host), func(addr netip.Addr) bool { return !public(addr) })
}
