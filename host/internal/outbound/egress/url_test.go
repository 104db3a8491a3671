package egress

import (
	"fmt"
	"net/netip"
	"net/url"
	"path"
	"strings"
	"testing"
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

func TestNormalForm(t *testing.T) {
	for raw, want := range map[string]string{
		"HTTPS://API.Example.COM.:443":           "https://api.example.com/",
		"http://a.test:0080/A?q=a b&é=%2f#frag":  "http://a.test/A?q=a%20b&%C3%A9=%2f",
		"https://a.test:80/":                     "https://a.test:80/",
		"https://a.test/a/./b/../../../c/%2e%2E": "https://a.test/",
		"https://a.test/a/b/..":                  "https://a.test/a/",
		"https://a.test/%76%32/a%2fb/é x":        "https://a.test/v2/a%2Fb/%C3%A9%20x",
		"https://a.test/v1..v2/a...b/.hidden":    "https://a.test/v1..v2/a...b/.hidden",
		"https://Bücher.test/":                   "https://xn--bcher-kva.test/",
		"https://ａ。test/":                        "https://a.test/",
		"http://my_service:8080":                 "http://my_service:8080/",
		"http://[0:0::1]:80/":                    "http://[::1]/",
		"http://[::ffff:7f00:1]/":                "http://127.0.0.1/",
		"http://①②⑦.0.0.1./":                     "http://127.0.0.1/",
		"https://a.test#@b.test/":                "https://a.test/",
	} {
		if got, err := parseTarget(raw); err != nil || got.url().String() != want {
			t.Errorf("%s became %v, %v; want %s", raw, got.url(), err, want)
		}
	}
}

func TestAmbiguousURLsAreRefused(t *testing.T) {
	for _, raw := range []string{
		"", "a.test", "//a.test", "ftp://a.test", "https:a.test", "https:///path", " https://a.test",
		"https://a.test@b.test", "https://u:p@a.test", `https://a.test\@b.test`, "https://a.test/\r\nX: y",
		"https://a.test:", "https://a.test:0", "https://a.test:65536", "https://a.test:+1", "https://a..test", "https://%61.test",
		"https://a.test／b", "https://a b.test", "https://*.a.test", "https://a.test..",
		"http://2130706433", "http://0x7f.1", "http://0177.0.0.1", "http://127.1", "http://0X7F000001", "http://1.2.3.4.5",
		"http://[fe80::1%25eth0]", "http://[1.2.3.4]", "http://::1/", "http://[::1",
		"https://a.test/v2/..%2fadmin", "https://a.test/v2/x%5c..%5c..", "https://a.test/v2/%252e%252e/admin",
		"https://a.test/v2/..;/admin", "https://a.test/v2/..%20/admin", "https://a.test/v2/%c0%ae%c0%ae/admin",
		"https://a.test/v2/．．/admin", "https://a.test/v2/%25u002e", "https://a.test/v2/a%00", "https://a.test/100%",
		"https://a.test/" + strings.Repeat("a", maxURLSize),
	} {
		if got, err := parseTarget(raw); err == nil {
			t.Errorf("%.60q was read as %v", raw, got.url())
		}
	}
	for _, raw := range []string{"https://a.test/?key=1", "https://a.test/#x", "https://a.test/v2/*"} {
		if _, err := ParsePrefix(raw); err == nil {
			t.Errorf("%s was taken as a prefix", raw)
		}
	}
}

func TestAPrefixEndsAtABoundary(t *testing.T) {
	policy := Policy{Prefixes: append(prefixes(t, "https://a.test/v2", "https://b.test/v2/"), Prefix{})}
	for raw, want := range map[string]bool{
		"https://a.test/v2": true, "https://a.test/v2/x": true, "https://a.test/v2?x=/../..": true, "https://b.test/x/../v2/": true,
		"https://a.test/v20": false, "https://a.test/v2%2Fx": false, "https://a.test/V2": false, "https://a.test/v2/../v3": false,
		"https://b.test/v2": false, "http://a.test/v2": false, "https://a.test:8443/v2": false,
		"https://a.test.c.test/v2": false, "https://x.a.test/v2": false,
	} {
		if parsed, err := parseTarget(raw); err != nil || policy.allows(parsed) != want {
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

func FuzzParseTarget(f *testing.F) {
	f.Add("HTTPS://Bücher.test:443/v2/./a%2fb/%2e%2e/c?q=é#f")
	f.Add("http://[::ffff:1.2.3.4]:81/v2/%252e")
	f.Fuzz(func(t *testing.T, raw string) {
		first, err := parseTarget(raw)
		if err != nil {
			return
		}
		sent := first.url().String()
		if again, err := parseTarget(sent); len(sent) <= maxURLSize && (err != nil || again != first) {
			t.Fatalf("%q is sent as %q, which reads as %v, %v", raw, sent, again, err)
		}
		u, err := url.Parse(sent)
		if err != nil || u.Hostname() != first.host || u.EscapedPath() != first.path {
			t.Fatalf("net/url reads %q differently: %v, %v", sent, u, err)
		}
		if strings.HasPrefix(first.path, "/v2/") && !strings.HasPrefix(path.Clean(u.Path)+"/", "/v2/") {
			t.Fatalf("%q leaves its folder when decoded", sent)
		}
	})
}
