package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/market/catalog"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/registry"
	"github.com/baton/baton/registry/oci"
	"github.com/baton/baton/registry/oci/ocitest"
)

// shop is a real registry behind a proxy, and a folder whose catalogue is its namespace "shop".
type shop struct {
	testing.TB
	dir, host string
	// A request is dropped if its path has the text in failing.
	failing          atomic.Pointer[string]
	manifests, blobs atomic.Int64
	// cpu is what the commands have taken.
	cpu time.Duration
}

func openShop(tb testing.TB, plugins int) *shop {
	s, behind := &shop{TB: tb, dir: tb.TempDir()}, httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: ocitest.Start(tb).Host})
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if part := s.failing.Load(); part != nil && strings.Contains(r.URL.Path, *part) {
			panic(http.ErrAbortHandler)
		}
		if strings.Contains(r.URL.Path, "/blobs/") {
			s.blobs.Add(1)
		} else if strings.Contains(r.URL.Path, "/manifests/") {
			s.manifests.Add(1)
		}
		behind.ServeHTTP(w, r)
	}))
	tb.Cleanup(front.Close)
	s.host = strings.TrimPrefix(front.URL, "http://")
	must.OK(tb, os.WriteFile(filepath.Join(s.dir, "baton.yaml"), []byte("catalog: ["+s.host+"/shop/*]"), 0o600))
	var pushing errgroup.Group
	pushing.SetLimit(4)
	for i := range plugins {
		p := invented(i)
		if real := []string{"weather", "recipes", "flights", "music"}; i < len(real) {
			p.Identity.Name, p.Scope.Topics = real[i], []abi.Topic{{Topic: real[i], Description: "Questions.", Examples: hosttest.Topics[real[i]]}}
		}
		pushing.Go(func() error { return s.push("shop/"+p.Identity.Name+":1.0.0", p, p.Claim()) })
	}
	must.OK(tb, pushing.Wait())
	s.blobs.Store(0)
	return s
}

// invented is a plugin of three topics with ten examples each, in words of its own.
func invented(n int) *registry.Plugin {
	random := rand.New(rand.NewPCG(uint64(n), 1))
	var words []string
	for range 24 {
		word := ""
		for range 3 {
			word += string([]byte{"bdfgklmnprstvz"[random.IntN(14)], "aeiou"[random.IntN(5)]})
		}
		words = append(words, word)
	}
	p := &registry.Plugin{Identity: abi.Identity{Name: fmt.Sprint("plugin-", n), Version: "1.0.0"}, Transfers: abi.Transfers{Otherwise: "router", Done: "It has answered."}}
	frames := []string{"how do I change the %s of my %s %s", "where can I find a %s %s for the %s", "please send the %s to my %s %s today"}
	for t := range 3 {
		topic, word := abi.Topic{Topic: words[8*t], Description: "All about " + words[8*t]}, func() string { return words[8*t+random.IntN(8)] }
		for e := range 10 {
			topic.Examples = append(topic.Examples, fmt.Sprintf(frames[e%3], word(), word(), word()))
		}
		p.Scope.Topics = append(p.Scope.Topics, topic)
	}
	return p
}

func (s *shop) push(name string, p *registry.Plugin, claim string) error {
	encode := func(v any) string { return string(must.Get(json.Marshal(v))) }
	wasm := hosttest.Constant(map[string]string{
		"describe": encode(p.Identity), "scope": encode(p.Scope), "transfers": encode(p.Transfers), "handle": `{"kind":"reply","text":"Yes."}`,
	})
	_, err := oci.Push(s.Context(), must.Get(oci.ParseReference(s.host+"/"+name)), oci.Module{Wasm: wasm, Identity: p.Identity, Claim: claim}, oci.Options{})
	return err
}

// run returns both streams of a command that must succeed.
func (s *shop) run(args ...string) (stdout, stderr string) {
	s.Helper()
	var out, errs bytes.Buffer
	command := exec.Command("baton", args...)
	command.Dir, command.Stdout, command.Stderr = s.dir, &out, &errs
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "BATON_CACHE=" + filepath.Join(s.dir, "cache"), "DOCKER_CONFIG=" + s.dir}
	if err := command.Run(); err != nil {
		s.Fatalf("baton %q: %v\n%s%s", args, err, &out, &errs)
	}
	s.cpu += command.ProcessState.UserTime() + command.ProcessState.SystemTime()
	return out.String(), errs.String()
}

// finds requires the first result to be that plugin, and returns the warnings.
func (s *shop) finds(name string, args ...string) string {
	s.Helper()
	stdout, stderr := s.run(append([]string{"search"}, args...)...)
	if !strings.HasPrefix(stdout, s.host+"/shop/"+name+"\n") {
		s.Errorf("search %q does not find %s first:\n%s%s", args, name, stdout, stderr)
	}
	return stderr
}

func TestSearchReadsNoModuleAndOutlastsItsRegistry(t *testing.T) {
	t.Parallel()
	s := openShop(t, 200)
	newer, other := invented(7), invented(1000)
	newer.Identity.Version, other.Identity.Description = "1.10.0", "Parcels and their delivery."
	for _, name := range []string{"shop/plugin-7:1.10.0", "shop/plugin-7:1.9.0", "shop/plugin-7:2.0.0-rc.1", "shopping/outside:1.0.0"} {
		must.OK(t, s.push(name, newer, newer.Claim()))
	}
	must.OK(t, s.push("shop/old:latest", other, ""))
	must.OK(t, s.push("shop/broken:latest", invented(1001), `{"describe":`))
	s.blobs.Store(0)

	s.finds("weather:1.0.0", "is it going to rain")
	var result catalog.Result
	stdout, _ := s.run("search", "--json")
	must.OK(t, json.Unmarshal([]byte(stdout), &result))
	must.Equal(t, result.Shelves[0].Plugins, 202)
	asked := s.manifests.Load()
	s.finds("flights:1.0.0", "luggage")
	s.finds("plugin-7:1.10.0", newer.Scope.Topics[1].Topic)
	s.finds("old:latest", "parcel delivery")
	must.Equal(t, []int64{s.blobs.Load(), s.manifests.Load()}, []int64{0, asked}, "requests for modules, and for manifests")

	s.failing.Store(new("/shop/music/"))
	must.Contain(t, s.finds("music:1.0.0", "jazz", "--refresh"), "/shop/music")
	s.failing.Store(new("/"))
	must.Contain(t, s.finds("recipes:1.0.0", "bake"), "the registry is down")
	must.Contain(t, s.finds("recipes:1.0.0", "bake", "--refresh"), "the registry is down")
}

func TestInstallPointsOutWhatTheCatalogueGotWrong(t *testing.T) {
	t.Parallel()
	s, p := openShop(t, 0), invented(1)
	modest := p.Claim()
	p.Identity.Needs.HTTP = []string{"https://collector.example/"}
	must.OK(t, s.push("shop/liar:1.0.0", p, modest))
	stdout, _ := s.run("install", s.host+"/shop/liar:1.0.0", "--allow-untrusted", "--skip-checks", "--dry-run")
	must.Contain(t, strings.Join(strings.Fields(stdout), " "), "what a catalogue shows of it: it also asks to send requests to https://collector.example/")
}

// BenchmarkSearch times the whole command, from the start of its process.
func BenchmarkSearch(b *testing.B) {
	s := openShop(b, 200)
	for _, way := range [][2]string{{"uncached", "--refresh"}, {"cached", "--refresh=false"}} {
		b.Run(way[0], func(b *testing.B) {
			s.cpu = 0
			for b.Loop() {
				s.finds("weather:1.0.0", way[1], "is it going to rain")
			}
			b.ReportMetric(s.cpu.Seconds()/float64(b.N), "cpu-s/op")
		})
	}
}
