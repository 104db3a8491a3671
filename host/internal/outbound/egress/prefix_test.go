package egress

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/text/urls"
)

func prefixes(t testing.TB, texts ...string) []Prefix {
	t.Helper()
	var all []Prefix
	for _, text := range texts {
		p, err := ParsePrefix(text)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		all = append(all, p)
	}
	return all
}

func TestAPrefixEndsAtABoundary(t *testing.T) {
	policy := Policy{Prefixes: append(prefixes(t, "https://a.test/v2", "https://b.test/v2/"), Prefix{})}
	for raw, want := range map[string]bool{
		"https://a.test/v2": true, "https://a.test/v2/x": true, "https://a.test/v2?x=/../..": true, "https://b.test/x/../v2/": true,
		"https://a.test/v20": false, "https://a.test/v2%2Fx": false, "https://a.test/V2": false, "https://a.test/v2/../v3": false,
		"https://b.test/v2": false, "http://a.test/v2": false, "https://a.test:8443/v2": false,
		"https://a.test.c.test/v2": false, "https://x.a.test/v2": false,
	} {
		if parsed, err := urls.Parse(raw); err != nil || policy.allows(parsed) != want {
			t.Errorf("%s: allowed should be %v (%v)", raw, want, err)
		}
	}
}

func TestIntersectKeepsTheNarrower(t *testing.T) {
	got := Intersect(
		prefixes(t, "https://a.test/", "https://b.test/v2/x", "https://c.test/v2", "https://d.test"),
		prefixes(t, "https://a.test/v2/x", "https://a.test/v2", "https://b.test", "https://c.test/v20", "https://e.test"))
	if want := "[https://a.test/v2 https://b.test/v2/x]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestPublicAddresses(t *testing.T) {
	for want, list := range map[bool]string{
		true: "8.8.8.8 172.32.0.1 100.128.0.1 223.255.255.1 2606:4700::1 ::ffff:8.8.8.8 64:ff9b::808:808 2002:808:808::1",
		false: `0.0.0.0 0.1.2.3 127.0.0.1 127.9.9.9 10.1.1.1 172.31.0.1 192.168.0.1 169.254.169.254 100.100.100.200 168.63.129.16
			192.0.0.192 198.19.0.1 224.0.0.1 255.255.255.255 :: ::1 fe80::1 fec0::1 fd00:ec2::254 ff02::1 ::7f00:1 ::ffff:10.0.0.1
			::ffff:0:a00:1 64:ff9b::a9fe:a9fe 64:ff9b:1::808:808 2002:7f00:1:: 2001:0:1::1 2606:4700::1%eth0`,
	} {
		for text := range strings.FieldsSeq(list) {
			if public(netip.MustParseAddr(text)) != want {
				t.Errorf("public(%s) should be %v", text, want)
			}
		}
	}
}
