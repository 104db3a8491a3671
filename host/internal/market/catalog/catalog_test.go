package catalog

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/registry"
	"github.com/baton/baton/registry/oci"
)

// oddRegistry has one plugin, among names and tags that are none. It answers with status, unless that is zero.
func oddRegistry(t *testing.T, status *atomic.Int64) Options {
	manifest := fmt.Sprintf(`{"layers":[{"mediaType":"application/wasm","digest":%q}],"annotations":{"baton.declaration":"[","org.opencontainers.image.description":"Parcels."}}`,
		registry.Digest(nil))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch path := r.URL.Path; {
		case status.Load() != 0:
			w.WriteHeader(int(status.Load()))
		case path == "/v2/":
		case path == "/v2/_catalog":
			fmt.Fprint(w, `{"repositories":["shop/../x","shop/\u001b[2J","shop/a; rm","shop/emptied","shop/parcels","shop/parcels"]}`)
		case path == "/v2/shop/parcels/tags/list":
			fmt.Fprint(w, `{"tags":["z $(id)","beta","sha256-`+strings.Repeat("0", 64)+`"]}`)
		case path == "/v2/shop/parcels/manifests/beta", path == "/v2/shop/parcels/manifests/"+registry.Digest([]byte(manifest)):
			w.Header().Set("Content-Type", "application/vnd.oci.image.manifest.v1+json")
			w.Header().Set("Docker-Content-Digest", registry.Digest([]byte(manifest)))
			fmt.Fprint(w, manifest)
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return Options{Shelves: []string{server.URL + "/shop/*"}, CacheDir: t.TempDir(), Patience: time.Minute}
}

func TestARegistrysOddNamesAreLeftOutAndItsLastAnswerServesWhileItIsDown(t *testing.T) {
	var status atomic.Int64
	options := oddRegistry(t, &status)
	search := func() State {
		t.Helper()
		c := must.Get(Open(t.Context(), options))
		found := must.Get(c.Search(t.Context(), "my parcel", nil, DefaultLimit))
		must.Equal(t, len(found), 1, fmt.Sprint(c.States()))
		must.Equal(t, []any{found[0].Reference, found[0].Undeclared}, []any{strings.TrimSuffix(options.Shelves[0], "*") + "parcels:beta", true})
		return c.States()[0]
	}
	must.Equal(t, search().Down, "")

	r, shelf := newReader(options), must.Get(oci.ParseShelf(options.Shelves[0]))
	must.OK(t, os.WriteFile(r.cacheFile(shelf), []byte(`{"plugins":[`), 0o600))
	must.Equal(t, search().Down, "", "with a damaged cache")

	status.Store(http.StatusBadGateway)
	must.Equal(t, search().Down, "the registry is down: it answered 502")
	old, _ := r.cached(shelf)
	old.ReadAt = old.ReadAt.Add(-2 * maxAge)
	must.OK(t, r.keep(shelf, old))
	status.Store(http.StatusForbidden)
	state := search()
	must.Contain(t, state.Down, "does not list its repositories")
	must.Equal(t, state.ReadAt, old.ReadAt)

	status.Store(0)
	must.Equal(t, search().ReadAt.After(old.ReadAt), true, "it is read again")
}

func TestAShelfIsReadBackAsItIsWritten(t *testing.T) {
	for _, text := range []string{
		"r.example/a/b", "r.example/a/b:latest", "r.example:5000/a/*", "r.example/*", "http://r.example/*", "oci-layout:dist", "oci-layout:dist:1.0.0", "oci-layout:dist/*",
	} {
		must.Equal(t, must.Get(oci.ParseShelf(text)).String(), text)
	}
	for _, text := range []string{"", "*", "/*", "acme/*", "r.example/a*", "r.example/*/b", "r.example/a/*:1.0.0"} {
		_, err := Open(t.Context(), Options{Shelves: []string{text}})
		must.Contain(t, err, "catalog[0]")
	}
}
