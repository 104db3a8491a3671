package oci_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"

	"github.com/baton/baton/registry/oci"
)

// faultyRegistry serves one module, and leaves the sending of its layer to the test.
func faultyRegistry(t *testing.T, wasm []byte, sendLayer http.HandlerFunc) oci.Reference {
	layer := content.NewDescriptorFromBytes(oci.MediaTypeLayer, wasm)
	manifest := fmt.Appendf(nil, `{"schemaVersion":2,"layers":[{"mediaType":%q,"digest":%q,"size":%d}]}`, layer.MediaType, layer.Digest, layer.Size)
	digest := content.NewDescriptorFromBytes("", manifest).Digest.String()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/v2/a/manifests/latest", "/v2/a/manifests/" + digest:
			w.Header().Set("Content-Type", ocispec.MediaTypeImageManifest)
			w.Header().Set("Docker-Content-Digest", digest)
			_, _ = w.Write(manifest)
		case "/v2/a/blobs/" + layer.Digest.String():
			sendLayer(w, r)
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return ref(server.Listener.Addr().String() + "/a")
}

func TestBrokenDownloads(t *testing.T) {
	t.Parallel()
	wasm := module("a").Wasm
	half := func(w http.ResponseWriter) {
		_, _ = w.Write(wasm[:len(wasm)/2])
		w.(http.Flusher).Flush()
	}
	for name, c := range map[string]struct {
		send http.HandlerFunc
		want error
	}{
		"the connection drops": {func(w http.ResponseWriter, _ *http.Request) { half(w); panic(http.ErrAbortHandler) }, oci.ErrCutShort},
		"a clean early end":    {func(w http.ResponseWriter, _ *http.Request) { half(w) }, oci.ErrCutShort},
		"a stall":              {func(w http.ResponseWriter, r *http.Request) { half(w); <-r.Context().Done() }, oci.ErrCutShort},
		"no answer":            {func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }, oci.ErrCutShort},
		"no end": {func(w http.ResponseWriter, _ *http.Request) {
			for err := error(nil); err == nil; _, err = w.Write(wasm) {
				w.(http.Flusher).Flush()
			}
		}, oci.ErrChanged},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			wantRefusal(t, faultyRegistry(t, wasm, c.send), oci.Options{StallTimeout: time.Second}, c.want)
		})
	}
}

func TestARegistrysWordsStayText(t *testing.T) {
	r := faultyRegistry(t, module("a").Wasm, func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"errors":[{"code":"X","message":"look\u001b[2J\nhere"}]}`, http.StatusBadRequest)
	})
	if _, err := oci.Pull(t.Context(), r, oci.Options{}); err == nil || !strings.Contains(err.Error(), "look [2J here") {
		t.Errorf("got %q", err)
	}
}

// schemeRecorder answers in place of the network, so nothing is dialled.
type schemeRecorder struct{ scheme string }

func (s *schemeRecorder) RoundTrip(r *http.Request) (*http.Response, error) {
	s.scheme = r.URL.Scheme
	return &http.Response{StatusCode: http.StatusNotFound, Body: http.NoBody, Request: r}, nil
}

func TestPlainHTTPOnlyOnLoopbackUnlessAsked(t *testing.T) {
	for _, c := range []struct {
		host  string
		asked bool
		want  string
	}{
		{"localhost", false, "http"}, {"127.0.0.1:5000", false, "http"}, {"[::1]:5000", false, "http"}, {"https://localhost:5000", false, "https"},
		{"registry.example", false, "https"}, {"localhost.example", false, "https"}, {"127.0.0.1.example", false, "https"}, {"192.0.2.1:5000", false, "https"},
		{"registry.example", true, "http"}, {"http://registry.example", false, "http"},
	} {
		var recorder schemeRecorder
		_, err := oci.Resolve(t.Context(), ref(c.host+"/a"), oci.Options{PlainHTTP: c.asked, Transport: &recorder})
		if recorder.scheme != c.want || !errors.Is(err, oci.ErrNotFound) {
			t.Errorf("%+v: used %s, %v", c, recorder.scheme, err)
		}
	}
}

func TestParseReference(t *testing.T) {
	t.Chdir(t.TempDir())
	must(oci.Push(t.Context(), ref("oci-layout:export"), module("a"), oci.Options{}))
	digest := "@sha256:" + strings.Repeat("ab", 32)
	for input, want := range map[string]string{
		"registry.example/acme/billing:1.2.0": "registry.example/acme/billing:1.2.0", "oci://registry/a": "https://registry/a:latest",
		"localhost:5000/a": "localhost:5000/a:latest", "localhost/a" + digest: "localhost/a" + digest, "http://r.example/a:1" + digest: "http://r.example/a:1" + digest,
		"export": "oci-layout:export:latest", "./export:2": "oci-layout:./export:2", `oci-layout:C:\out:2`: `oci-layout:C:\out:2`,
		"": "", "billing.wasm": "", "plugins/billing.wasm": "", "./billing.wasm": "", "../a/b": "", "/a/b": "", "oci-layout:": "", "ftp://r.example/a": "",
		"r.example/Billing": "", "r.example/a:": "", "r.example/a:1+2": "", "r.example/a@sha256:12": "", "user:secret@r.example/a": "",
	} {
		got, err := oci.ParseReference(input)
		switch {
		case want == "" && (err == nil || strings.Contains(err.Error(), "secret")):
			t.Errorf("%q: got %v, %v", input, got, err)
		case want != "" && (err != nil || got.String() != want || ref(want) != got):
			t.Errorf("%q: got %v, %v, want %s", input, got, err, want)
		}
	}
}
