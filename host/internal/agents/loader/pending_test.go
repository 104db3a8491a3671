package loader_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
)

// A slowHost loads the file slow.wasm only once finish is closed.
type slowHost struct {
	*hosttest.Host
	began, finish chan struct{}
	tries         atomic.Int32
}

func openSlow(t *testing.T) *slowHost {
	t.Parallel()
	h := &slowHost{began: make(chan struct{}, 10), finish: make(chan struct{})}
	h.Host = hosttest.OpenFolder(t, app.Options{Config: hosttest.Config(t, ""), Progress: func(path string) {
		if strings.HasSuffix(path, "slow.wasm") {
			h.tries.Add(1)
			h.began <- struct{}{}
			select {
			case <-h.finish:
			case <-t.Context().Done():
			}
		}
	}})
	must.OK(t, os.MkdirAll(h.Config.Plugins, 0o755))
	return h
}

// poll reloads as a running host does, which takes a second look at a changed folder.
func (h *slowHost) poll(t *testing.T) {
	poll := h.Agents.Poller()
	must.OK(t, errors.Join(poll(t.Context()), poll(t.Context())))
}

func (h *slowHost) serving() (agents []string) {
	for _, agent := range h.Agents.Roster().Agents {
		agents = append(agents, strings.TrimSpace(agent.Name+" "+agent.Version))
	}
	return agents
}

func (h *slowHost) reaches(t *testing.T, want string) {
	t.Helper()
	must.Eventually(t, func() bool { h.poll(t); return strings.Join(h.serving(), ", ") == want }, want)
}

func TestASlowPluginHoldsUpNoOther(t *testing.T) {
	h := openSlow(t)
	weather("1.0.0", "").Write(t, h.Config.Plugins, "slow.wasm")
	waited := make(chan error)
	go func() { waited <- h.Agents.Reload(t.Context()) }()
	<-h.began
	music := hosttest.Fixed{Name: "music", Version: "2.0.0"}.Write(t, h.Config.Plugins, "")
	h.reaches(t, "music 2.0.0")
	must.OK(t, os.Remove(music))
	h.reaches(t, "")

	close(h.finish)
	must.OK(t, <-waited)
	must.Equal(t, h.serving(), []string{"weather 1.0.0"})
	must.Equal(t, h.tries.Load(), 1, "loads of the slow plugin")
}

func TestAFileServesUntilItsSlowSuccessorHasLoaded(t *testing.T) {
	h := openSlow(t)
	old := weather("1.0.0", "").Write(t, h.Config.Plugins, "old.wasm")
	must.OK(t, h.Agents.Reload(t.Context()))
	must.OK(t, os.Remove(old))
	weather("2.0.0", "").Write(t, h.Config.Plugins, "slow.wasm")
	h.poll(t)
	hosttest.Fixed{Name: "music", Version: "2.0.0"}.Write(t, h.Config.Plugins, "")
	h.reaches(t, "music 2.0.0, weather 1.0.0")
	close(h.finish)
	h.reaches(t, "music 2.0.0, weather 2.0.0")
	must.Equal(t, len(h.Agents.Roster().Refused), 0, "refusals")
}

func TestASlowPluginThatIsReplacedNeverServes(t *testing.T) {
	h := openSlow(t)
	weather("1.0.0", "").Write(t, h.Config.Plugins, "slow.wasm")
	h.poll(t)
	weather("1.10.0", "").Write(t, h.Config.Plugins, "slow.wasm")
	close(h.finish)
	expect(t, h.Host, "1.10.0", "")
}

func TestASlowRefusalIsNotTriedAgain(t *testing.T) {
	h := openSlow(t)
	must.OK(t, os.WriteFile(filepath.Join(h.Config.Plugins, "slow.wasm"), []byte("junk"), 0o644))
	h.poll(t)
	close(h.finish)
	for range 2 {
		expect(t, h.Host, "", "not a WebAssembly module")
	}
	must.Equal(t, h.tries.Load(), 1, "loads")
}

func TestALoadThatWasInterruptedIsNoRefusal(t *testing.T) {
	h := openSlow(t)
	weather("1.0.0", "").Write(t, h.Config.Plugins, "slow.wasm")
	ctx, cancel := context.WithCancel(t.Context())
	go func() { <-h.began; cancel() }()
	if err := h.Agents.Reload(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	close(h.finish)
	expect(t, h.Host, "1.0.0", "")
}
