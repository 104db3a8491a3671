package urls

import (
	"net/url"
	"path"
	"strings"
	"testing"
)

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
		if got, err := Parse(raw); err != nil || got.Std().String() != want {
			t.Errorf("%s became %v, %v; want %s", raw, got.Std(), err, want)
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
		"https://a.test/" + strings.Repeat("a", maxSize),
	} {
		if got, err := Parse(raw); err == nil {
			t.Errorf("%.60q was read as %v", raw, got.Std())
		}
	}
	for _, raw := range []string{"https://a.test/?key=1", "https://a.test/#x", "https://a.test/v2/*"} {
		if _, err := ParsePrefix(raw); err == nil {
			t.Errorf("%s was taken as a prefix", raw)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("HTTPS://Bücher.test:443/v2/./a%2fb/%2e%2e/c?q=é#f")
	f.Add("http://[::ffff:1.2.3.4]:81/v2/%252e")
	f.Fuzz(func(t *testing.T, raw string) {
		first, err := Parse(raw)
		if err != nil {
			return
		}
		sent := first.Std().String()
		if again, err := Parse(sent); len(sent) <= maxSize && (err != nil || again != first) {
			t.Fatalf("%q is sent as %q, which reads as %v, %v", raw, sent, again, err)
		}
		u, err := url.Parse(sent)
		if err != nil || u.Hostname() != first.Host || u.EscapedPath() != first.Path {
			t.Fatalf("net/url reads %q differently: %v, %v", sent, u, err)
		}
		if strings.HasPrefix(first.Path, "/v2/") && !strings.HasPrefix(path.Clean(u.Path)+"/", "/v2/") {
			t.Fatalf("%q leaves its folder when decoded", sent)
		}
	})
}
