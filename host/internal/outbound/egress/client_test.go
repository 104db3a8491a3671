package egress

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/baton/baton/abi"
)

const token = "sk-live-4f9a1c77e2"

func withSecret(t *testing.T, destination string, urls ...string) Policy {
	policy, scope := granting(t, urls...), prefixes(t, destination)[0]
	policy.Secrets = map[string]Secret{"key": {token + "\n", scope}, "unset": {"", scope}, "broken": {"first\nsecond", scope}}
	return policy
}

// mirror redirects if asked to, and otherwise sends back the body.
func mirror(w http.ResponseWriter, r *http.Request) {
	if to := r.FormValue("to"); to != "" {
		status, err := strconv.Atoi(r.FormValue("status"))
		if err != nil {
			status = http.StatusFound
		}
		w.Header().Set("Location", strings.ReplaceAll(to, "KEY", r.Header.Get("X-Key")))
		w.WriteHeader(status)
		return
	}
	w.Header()["X-Seen"] = []string{r.Method, r.Host + r.RequestURI}
	_, _ = io.Copy(w, r.Body)
}

func via(from, to string) string { return from + "?to=" + url.QueryEscape(to) }

func TestWhatIsSentIsTheNormalForm(t *testing.T) {
	t.Setenv("HTTPS_PROXY", "http://proxy.test:3128")
	n := newNetwork(t, Options{}, mirror)
	policy := granting(t, "https://example.com/v2/")
	reply := n.succeeds(t, policy, abi.HTTPRequest{Method: "put", URL: "https://EXAMPLE.com:443/x/../v2/a%2fb?q=1#f", Body: "héllo"})
	if reply.Status != 200 || reply.Body != "héllo" || reply.Headers["x-seen"] != "PUT, example.com/v2/a%2Fb?q=1" {
		t.Errorf("got %+v", reply)
	}
	reply = n.succeeds(t, policy, abi.HTTPRequest{Method: "POST", URL: "https://example.com/v2/", BodyBase64: []byte{0xff, 0}})
	if reply.Body != "" || !bytes.Equal(reply.BodyBase64, []byte{0xff, 0}) {
		t.Errorf("got %+v", reply)
	}
	n.wantDialled(t, publicAddress+":443")
	n.fails(t, granting(t, "https://other.test"), get("https://other.test"), abi.CodeUnavailable, "certificate")
}

func TestRefusalsNeedNoNetwork(t *testing.T) {
	n := newNetwork(t, Options{}, mirror)
	const api = "http://api.test/v2/"
	policy := withSecret(t, api, api, "http://api.test/open/", "http://other.test")
	many := get(api)
	for i := range maxHeaders + 1 {
		many.Headers[fmt.Sprint("X-", i)] = ""
	}
	for _, c := range []struct {
		request abi.HTTPRequest
		code    abi.Code
		words   string
	}{
		{get(api + "../admin"), abi.CodeDenied, "http://api.test/admin is not allowed"},
		{get("http://api.test@other.test/"), abi.CodeInvalid, "user name"},
		{get(api + "?k={{secret:key}}"), abi.CodeInvalid, "only in a header"},
		{abi.HTTPRequest{URL: api, Method: "TRACE"}, abi.CodeInvalid, "method"},
		{abi.HTTPRequest{URL: api, Method: "CONNECT"}, abi.CodeInvalid, "method"},
		{abi.HTTPRequest{URL: api, Body: "a", BodyBase64: []byte("b")}, abi.CodeInvalid, "not both"},
		{abi.HTTPRequest{URL: api, Body: strings.Repeat("a", maxRequestBody+1)}, abi.CodeLimit, "body"},
		{many, abi.CodeLimit, "headers"},
		{get(api, "X-A", strings.Repeat("a", maxHeaderBytes)), abi.CodeLimit, "headers"},
		{get(api, "X-A", "a\r\nX-B: b"), abi.CodeInvalid, "character"},
		{get(api, "X-A", "1", "x-a", "2"), abi.CodeInvalid, "twice"},
		{get(api, "hOST", "other.test"), abi.CodeDenied, "the host's to set"},
		{get(api, "X_Forwarded_Host", "other.test"), abi.CodeDenied, "the host's to set"},
		{get(api, "Transfer-Encoding", "chunked"), abi.CodeDenied, "the host's to set"},
		{get(api, "Accept-Encoding", "br"), abi.CodeDenied, "the host's to set"},
		{get("http://api.test/open/", "Range", "bytes=0-3"), abi.CodeDenied, "whole reply"},
		{get("http://api.test/open/", "X-Key", "{{secret:key}}"), abi.CodeDenied, "only to " + api},
		{get("http://other.test/v2/", "X-Key", "{{secret:key}}"), abi.CodeDenied, "only to " + api},
		{get(api, "X-Key", "{{secret:other}}"), abi.CodeDenied, "not both needed and granted"},
		{get(api, "X-Key", "{{secret:key}"), abi.CodeInvalid, "malformed"},
		{get(api, "X-Key", strings.Repeat("{{secret:key}}", 5)), abi.CodeLimit, "secrets"},
		{get(api, "X-Key", "{{secret:unset}}"), abi.CodeUnavailable, "no value"},
		{get(api, "X-Key", "{{secret:broken}}"), abi.CodeUnavailable, "line break"},
	} {
		n.fails(t, policy, c.request, c.code, c.words)
		if _, _, err := policy.Check(c.request); err == nil || err.Code != c.code {
			t.Errorf("Check differs from Do for %q: %v", c.words, err)
		}
	}
	n.fails(t, Policy{}, get(api), abi.CodeDenied, "no URL")
	n.wantDialled(t)
	if encoded, _ := json.Marshal(policy); strings.Contains(fmt.Sprintf("%v %+[1]v %s", policy, encoded), token) {
		t.Error("printing a policy shows a secret")
	}
}

func TestASpecialAddressMustBeNamed(t *testing.T) {
	for _, c := range []struct{ url, resolves, alsoGranted, dials string }{
		{url: "http://a.test/", resolves: "127.0.0.1 ::1"},
		{url: "http://a.test/", resolves: "::ffff:10.0.0.5 64:ff9b::a00:5 fd00::5"},
		{url: "http://a.test/", resolves: "10.0.0.5 " + publicAddress, dials: publicAddress + ":80"},
		{url: "http://a.test/", resolves: "10.0.0.5", alsoGranted: "http://10.0.0.5/", dials: "10.0.0.5:80"},
		{url: "http://a.test/", resolves: "10.0.0.5", alsoGranted: "http://10.0.0.6/"},
		{url: "http://a.test/", resolves: "10.0.0.5", alsoGranted: "http://10.0.0.5:81/"},
		{url: "http://a.test/", resolves: "10.0.0.5", alsoGranted: "http://10.0.0.5/public/"},
		{url: "http://a.test/", resolves: "127.0.0.2", alsoGranted: "http://localhost/"},
		{url: "http://a.test/", resolves: "2606::1 2606::2 2606::3 2606::4 " + publicAddress, dials: "[2606::1]:80 " + publicAddress + ":80"},
		{url: "http://10.0.0.5:81/", dials: "10.0.0.5:81"},
		{url: "http://[::1]/", dials: "[::1]:80"},
		{url: "http://localhost:81/", dials: "127.0.0.1:81"},
	} {
		t.Run(c.url+c.resolves+c.alsoGranted, func(t *testing.T) {
			n := newNetwork(t, Options{}, mirror)
			n.resolve("a.test", c.resolves)
			policy := granting(t, c.url)
			policy.Granted = prefixes(t, strings.Fields(c.alsoGranted)...)
			if c.dials == "" {
				n.fails(t, policy, get(c.url), abi.CodeDenied, "private or reserved")
			} else {
				n.succeeds(t, policy, get(c.url))
			}
			n.wantDialled(t, strings.Fields(c.dials)...)
		})
	}
}

func TestAPooledConnectionDoesNotSkipTheCheck(t *testing.T) {
	n := newNetwork(t, Options{}, mirror)
	n.resolve("a.test", "10.0.0.5")
	n.succeeds(t, granting(t, "http://a.test", "http://10.0.0.5"), get("http://a.test"))
	n.fails(t, granting(t, "http://a.test"), get("http://a.test"), abi.CodeDenied, "private")
	n.wantDialled(t, "10.0.0.5:80")
}

func TestANameThatMovesIsCheckedAgain(t *testing.T) {
	n := newNetwork(t, Options{}, func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Connection", "close") })
	policy := granting(t, "http://a.test")
	n.succeeds(t, policy, get("http://a.test"))
	n.resolve("a.test", "127.0.0.1")
	n.fails(t, policy, get("http://a.test"), abi.CodeDenied, "loopback")
	n.resolve("a.test", "")
	n.fails(t, policy, get("http://a.test"), abi.CodeUnavailable, "could not be resolved")
	n.wantDialled(t, publicAddress+":80")
}

func TestEachRedirectIsChecked(t *testing.T) {
	n := newNetwork(t, Options{}, mirror)
	n.resolve("inside.test", "10.0.0.5")
	const api = "http://api.test/v2/"
	policy := withSecret(t, api, api, "http://other.test", "http://inside.test")
	for to, words := range map[string]string{
		"../admin":                   "is not allowed",
		"/v2/%2e%2e/admin":           "is not allowed",
		"//10.0.0.5/":                "is not allowed",
		"http://inside.test/":        "private",
		"file:///data":               "not plain http",
		"http://u:p@other.test/":     "malformed",
		"http://other.test/?key=KEY": "would carry a secret",
		"http://KEY.test/":           "would carry a secret",
	} {
		n.fails(t, policy, get(via(api, to), "X-Key", "{{secret:key}}"), abi.CodeDenied, words)
	}
	n.wantDialled(t, publicAddress+":80")

	chain := api
	for range maxRedirects {
		chain = via(api, chain)
	}
	n.succeeds(t, policy, get(chain))
	n.fails(t, policy, get(via(api, chain)), abi.CodeLimit, "redirected more than 5")
}

func TestARedirectKeepsASecretInItsScope(t *testing.T) {
	n := newNetwork(t, Options{}, mirror)
	const api = "http://api.test/v2/"
	policy := withSecret(t, api, "http://api.test", "http://other.test")
	n.succeeds(t, policy, get(via(api, via("next", via("/open", via("http://other.test", api)))), "X-Key", "k {{secret:key}}", "Cookie", "c"))
	n.succeeds(t, policy, get(via("http://other.test", api), "Range", "r"))
	var got []string
	for _, r := range n.seen() {
		got = append(got, r.Header.Get("X-Key")+r.Header.Get("Cookie")+r.Header.Get("Range"))
	}
	if want := fmt.Sprintf("k %sc|k %[1]sc|c|||r|", token); strings.Join(got, "|") != want {
		t.Errorf("the servers saw %q, want %q", got, want)
	}
}

func TestARedirectsMethod(t *testing.T) {
	n := newNetwork(t, Options{}, mirror)
	for status, want := range map[string]string{"301": "GET", "302": "GET", "303": "GET", "307": "POST", "308": "POST"} {
		reply := n.succeeds(t, granting(t, "http://a.test"), abi.HTTPRequest{Method: "POST", URL: "http://a.test/?to=/b&status=" + status, Body: "x"})
		if reply.Headers["x-seen"] != want+", a.test/b" || (reply.Body == "x") != (want == "POST") {
			t.Errorf("after %s: %+v", status, reply)
		}
	}
}

func TestAnEchoedSecretNeverComesBack(t *testing.T) {
	n := newNetwork(t, Options{}, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/malformed":
			conn, _, _ := http.NewResponseController(w).Hijack()
			fmt.Fprintf(conn, "%s\r\n\r\n", token)
			conn.Close()
		case "/partial":
			w.WriteHeader(http.StatusPartialContent)
			fmt.Fprint(w, token[:10])
		case "/brotli":
			w.Header().Set("Content-Encoding", "br")
			fmt.Fprint(w, "opaque")
		default:
			w.Header().Set("X-Echo", "got "+token)
			w.Header().Set("X-"+token, "1")
			w.Header().Set("Content-Encoding", "gzip")
			zipped := gzip.NewWriter(w)
			fmt.Fprint(zipped, "bad key ", token, " ", base64.StdEncoding.EncodeToString([]byte(token)))
			zipped.Close()
		}
	})
	policy := withSecret(t, "http://a.test", "http://a.test")
	// A server may echo a secret in reply to a later request, which has none.
	reply := n.succeeds(t, policy, get("http://a.test"))
	if reply.Body != "bad key [secret] [secret]" || reply.Headers["x-echo"] != "got [secret]" || strings.Contains(fmt.Sprint(reply), token) {
		t.Errorf("got %+v", reply)
	}
	n.fails(t, policy, get("http://a.test/malformed"), abi.CodeUnavailable, "not HTTP")
	n.fails(t, policy, get("http://a.test/partial"), abi.CodeDenied, "part of a secret")
	n.fails(t, policy, get("http://a.test/brotli"), abi.CodeUnavailable, "encoding")
}

func TestSizeAndTimeCaps(t *testing.T) {
	handler := func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/endless":
			w.Header().Set("Content-Encoding", "gzip")
			for zipped := gzip.NewWriter(w); r.Context().Err() == nil; zipped.Flush() {
				_, _ = zipped.Write(make([]byte, 64<<10))
			}
		case "/headers":
			w.Header().Set("X-Large", strings.Repeat("a", 2*maxReplyHeaders))
		case "/short":
			w.Header().Set("Content-Length", "10")
			fmt.Fprint(w, "half")
		case "/stalled":
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		default:
			_, _ = w.Write(make([]byte, 1000))
		}
	}
	n, policy := newNetwork(t, Options{MaxReply: 1000}, handler), granting(t, "http://a.test")
	n.succeeds(t, policy, get("http://a.test/exact"))
	n.fails(t, policy, get("http://a.test/endless"), abi.CodeLimit, "larger than 1000 bytes")
	n.fails(t, policy, get("http://a.test/headers"), abi.CodeUnavailable, "too many headers")
	n.fails(t, policy, get("http://a.test/short"), abi.CodeUnavailable, "cut short")
	newNetwork(t, Options{Timeout: 50 * time.Millisecond}, handler).fails(t, policy, get("http://a.test/stalled"), abi.CodeUnavailable, "in time")
}

type scripted func(*http.Request) (*http.Response, error)

func (s scripted) RoundTrip(r *http.Request) (*http.Response, error) { return s(r) }

func TestAScriptedTransportIsUnderTheSamePolicy(t *testing.T) {
	n := newNetwork(t, Options{Transport: scripted(func(r *http.Request) (*http.Response, error) {
		if r.URL.Path == "/known" {
			return &http.Response{StatusCode: 204}, nil
		}
		return nil, fmt.Errorf("no reply is scripted for %s", r.Header.Get("X-Key"))
	})}, mirror)
	policy := withSecret(t, "http://a.test", "http://a.test")
	if reply := n.succeeds(t, policy, get("http://a.test/known")); reply.Status != 204 {
		t.Errorf("got %+v", reply)
	}
	n.fails(t, policy, get("http://a.test/", "X-Key", "{{secret:key}}"), abi.CodeUnavailable, "no reply is scripted for [secret]")
	n.fails(t, policy, get("http://b.test/known"), abi.CodeDenied, "not allowed")
	n.wantDialled(t)
}
