package egress

import (
	"errors"
	"net/netip"
	"slices"
	"strings"
)

// Prefix is a set of URLs: one scheme, host and port, and the paths at or under one path. It ends
// at a slash, so /v2 covers /v2/users and not /v20. The zero Prefix covers nothing.
type Prefix struct {
	origin
	path string
}

// ParsePrefix reads a URL with no query, fragment, credentials or wildcard. Its errors do not quote
// the URL.
func ParsePrefix(raw string) (Prefix, error) {
	t, err := parseTarget(raw)
	switch {
	case err != nil:
		return Prefix{}, err
	case strings.ContainsAny(raw, "?#"):
		return Prefix{}, errors.New("a URL prefix cannot have a query or a fragment")
	case strings.Contains(t.path, "*"):
		return Prefix{}, errors.New("a URL prefix needs no *: it covers every path under it")
	}
	return Prefix{t.origin, t.path}, nil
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
	return p.holds(target{origin: other.origin, path: other.path})
}

func (p Prefix) holds(t target) bool {
	rest, ok := strings.CutPrefix(t.path, p.path)
	return ok && p.path != "" && p.origin == t.origin && (rest == "" || rest[0] == '/' || strings.HasSuffix(p.path, "/"))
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
	return slices.ContainsFunc(literalAddresses(p.host), func(addr netip.Addr) bool { return !public(addr) })
}
