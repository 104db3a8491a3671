// Package urls puts a URL in the one form in which it is compared and sent.
package urls

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/idna"
	"golang.org/x/text/unicode/norm"
)

const (
	maxSize = 8 << 10
	// mostDecodings is how often a chain of servers may undo percent-encoding.
	mostDecodings = 4
)

// Origin is a scheme, a host in ASCII lower case or an IP address in its usual form, and a port.
type Origin struct {
	Scheme, Host string
	Port         uint16
}

var defaultPorts = map[string]uint16{"http": 80, "https": 443}

// Authority is the host, with the port unless that is the scheme's default.
func (o Origin) Authority() string {
	hostPort := net.JoinHostPort(o.Host, strconv.Itoa(int(o.Port)))
	if o.Port == defaultPorts[o.Scheme] {
		return hostPort[:strings.LastIndexByte(hostPort, ':')]
	}
	return hostPort
}

func (o Origin) String() string { return o.Scheme + "://" + o.Authority() }

// URL is an address in normal form. What is checked is what is sent: the text that a guest wrote goes
// no further than Parse.
type URL struct {
	Origin
	Path, Query string // both percent-encoded
}

// Std is the URL as net/http takes it.
func (t URL) Std() *url.URL {
	decoded, _ := url.PathUnescape(t.Path) // every escape was checked
	return &url.URL{Scheme: t.Scheme, Host: t.Authority(), Path: decoded, RawPath: t.Path, RawQuery: t.Query}
}

// Parse refuses any URL that two parsers might read differently. Its errors never quote the URL.
func Parse(raw string) (t URL, err error) {
	if len(raw) > maxSize {
		return t, fmt.Errorf("the URL is longer than %d bytes; put the data in the body", maxSize)
	}
	if !utf8.ValidString(raw) || strings.ContainsFunc(raw, unicode.IsControl) || strings.Contains(raw, `\`) {
		return t, errors.New("the URL has a backslash, a control character or bytes that are not UTF-8")
	}
	raw, _, _ = strings.Cut(raw, "#")
	raw, query, _ := strings.Cut(raw, "?")
	scheme, rest, ok := strings.Cut(raw, "://")
	if t.Scheme = strings.ToLower(scheme); !ok || defaultPorts[t.Scheme] == 0 {
		return t, errors.New("the URL must start with https:// or http://")
	}
	authority, path, _ := strings.Cut(rest, "/")
	if t.Host, t.Port, err = parseAuthority(authority, defaultPorts[t.Scheme]); err != nil {
		return t, err
	}
	t.Query = escape(query, "?")
	t.Path, err = normalPath(path)
	return t, err
}

// ParsePrefix is [Parse] for a URL that stands for all those under it.
func ParsePrefix(raw string) (URL, error) {
	t, err := Parse(raw)
	switch {
	case err != nil:
		return URL{}, err
	case strings.ContainsAny(raw, "?#"):
		return URL{}, errors.New("a URL prefix cannot have a query or a fragment")
	case strings.Contains(t.Path, "*"):
		return URL{}, errors.New("a URL prefix needs no *: it covers every path under it")
	}
	return t, nil
}

func parseAuthority(authority string, port uint16) (string, uint16, error) {
	if strings.Contains(authority, "@") {
		return "", 0, errors.New("the URL has a user name or password; send credentials in a header")
	}
	host := authority
	if i := strings.LastIndexByte(authority, ':'); i > strings.LastIndexByte(authority, ']') {
		n, err := strconv.ParseUint(authority[i+1:], 10, 16)
		if err != nil || n == 0 {
			return "", 0, errors.New("the URL's port is not a number from 1 to 65535")
		}
		host, port = authority[:i], uint16(n)
	}
	host, err := normalHost(host)
	return host, port, err
}

var (
	// Underscores are allowed, as container networks use them.
	hostProfile = idna.New(idna.MapForLookup(), idna.BidiRule(), idna.StrictDomainName(false), idna.CheckHyphens(false))
	hostName    = regexp.MustCompile(`^[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*$`)
	// Some resolvers read a name that ends in a number as an address: 0x7f.1, 2130706433, 0177.0.0.1.
	endsInNumber = regexp.MustCompile(`(^|\.)(\d+|0x[0-9a-f]*)$`)
)

func normalHost(host string) (string, error) {
	if strings.HasPrefix(host, "[") && strings.HasSuffix(host, "]") {
		addr, err := netip.ParseAddr(host[1 : len(host)-1])
		if err != nil || !addr.Is6() || addr.Zone() != "" {
			return "", errors.New("the URL's host is not an IPv6 address without a zone")
		}
		return addr.Unmap().String(), nil
	}
	if strings.Contains(host, "*") {
		return "", errors.New("the URL's host has a wildcard; name each host in full")
	}
	name, err := hostProfile.ToASCII(host)
	name = strings.TrimSuffix(name, ".")
	if err != nil || len(name) > 253 || !hostName.MatchString(name) {
		return "", errors.New("the URL's host is not a valid name")
	}
	if _, err := netip.ParseAddr(name); err != nil && endsInNumber.MatchString(name) {
		return "", errors.New("the URL's host is an unusual spelling of an IP address; write four decimal numbers")
	}
	return name, nil
}

// normalPath takes a path without its leading slash, and resolves its dot segments.
func normalPath(path string) (string, error) {
	if _, err := url.PathUnescape(path); err != nil {
		return "", errors.New("the URL's path has a % without two hex digits; write it as %25")
	}
	var kept []string
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		segment = percentEscape.ReplaceAllStringFunc(escape(segment, ""), normalEscape)
		if segment != "." && segment != ".." {
			if ambiguous(segment) {
				return "", errors.New("the URL's path has an encoded .. or control character, which servers read in different ways")
			}
			kept = append(kept, segment)
			continue
		}
		if segment == ".." && len(kept) > 0 {
			kept = kept[:len(kept)-1]
		}
		if i == len(segments)-1 {
			kept = append(kept, "")
		}
	}
	return "/" + strings.Join(kept, "/"), nil
}

var (
	percentEscape = regexp.MustCompile(`%[0-9a-fA-F]{2}`)
	// hiddenParent finds what some server takes for "..": a%2F..%2Fb, ..%5C, ..;x and ".. ".
	hiddenParent = regexp.MustCompile(`(^|[/\\])\s*\.\.[\s.]*($|[/\\;?#])|%u[0-9a-fA-F]{4}`)
)

// ambiguous reports whether a segment would climb out of its folder on a server that decodes it,
// perhaps more than once. An encoded slash alone is allowed: some APIs have them in their ids.
func ambiguous(segment string) bool {
	for range mostDecodings {
		decoded := norm.NFKC.String(percentEscape.ReplaceAllStringFunc(segment, unescape))
		if !utf8.ValidString(decoded) || strings.ContainsFunc(decoded, unicode.IsControl) || hiddenParent.MatchString(decoded) {
			return true
		}
		if decoded == segment {
			return false
		}
		segment = decoded
	}
	return true
}

func unescape(escaped string) string {
	b, _ := strconv.ParseUint(escaped[1:], 16, 8)
	return string([]byte{byte(b)})
}

func normalEscape(escaped string) string {
	if decoded := unescape(escaped); Unreserved(decoded[0]) {
		return decoded
	}
	return strings.ToUpper(escaped)
}

// Unreserved reports whether a byte means the same in a URL with or without escaping.
func Unreserved(c byte) bool {
	return c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c >= '0' && c <= '9' || strings.IndexByte("-._~", c) >= 0
}

// escape percent-encodes what may not stand in a path, apart from the bytes in also.
func escape(s, also string) string {
	var out strings.Builder
	for _, c := range []byte(s) {
		if Unreserved(c) || strings.IndexByte("%/!$&'()*+,;=:@[]"+also, c) >= 0 {
			out.WriteByte(c)
		} else {
			fmt.Fprintf(&out, "%%%02X", c)
		}
	}
	return out.String()
}

// MayBeUnder reports whether some server would take t for a URL under prefix: one that ignores case, doubled
// slashes, parameters or an extension, or that decodes slashes. It is for rules that restrict.
func (t URL) MayBeUnder(prefix URL) bool {
	have, want := looseSegments(t.Path), looseSegments(prefix.Path)
	samePort := t.Port == prefix.Port || t.hasDefaultPort() && prefix.hasDefaultPort()
	if t.Host != prefix.Host || !samePort || len(have) < len(want) {
		return false
	}
	for i, segment := range want {
		if have[i] != segment && !strings.HasPrefix(have[i], segment+".") {
			return false
		}
	}
	return true
}

func (o Origin) hasDefaultPort() bool { return o.Port == defaultPorts[o.Scheme] }

func looseSegments(path string) (segments []string) {
	for range mostDecodings {
		path = norm.NFKC.String(percentEscape.ReplaceAllStringFunc(path, unescape))
	}
	for segment := range strings.FieldsFuncSeq(strings.ToLower(path), func(r rune) bool { return r == '/' || r == '\\' }) {
		segment, _, _ = strings.Cut(segment, ";")
		if segment = strings.TrimSpace(segment); segment != "" && segment != "." {
			segments = append(segments, segment)
		}
	}
	return segments
}
