package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"sync/atomic"
)

const slowModelSettings = `
model: {base_url: %q, name: scripted, timeout: 10m}
turn: {timeout: 10m}
defaults: {grants: {model: true, kv: true}, limits: {timeout: 10m}}`

// waitingByDefault is how many calls may wait on a model with no setting for it.
const waitingByDefault = 5000

// slowModel is a scripted model that answers nobody until a number of calls are waiting.
type slowModel struct {
	missing atomic.Int64
	// full is called by the last of them, before any is answered.
	full    func()
	release chan struct{}
}

func (m *slowModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	request, _ := io.ReadAll(r.Body) // A call that is cut short fails its turn, and so the run.
	if m.missing.Add(-1) == 0 {
		m.full()
		close(m.release)
	}
	select {
	case <-m.release:
	case <-r.Context().Done():
		return
	}
	const answer = `{"choices":[{"index":0,"finish_reason":"stop",%q:{"role":"assistant","content":"A scripted answer."}}]}`
	if bytes.Contains(request, []byte(`"stream":true`)) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "data: "+answer+"\n\ndata: [DONE]\n\n", "delta")
		return
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, answer, "message")
}

// waitOnModel reads the server's memory at the moment when every conversation's guest is inside its
// model call, and then lets them all finish.
func (b *bench) waitOnModel(ctx context.Context) error {
	model := &slowModel{release: make(chan struct{})}
	model.missing.Store(int64(b.waiting))
	endpoint := httptest.NewUnstartedServer(model)
	defer endpoint.Close()
	settings := fmt.Sprintf(slowModelSettings, "http://"+endpoint.Listener.Addr().String()+"/v1")
	if runtime.GOOS != "linux" || b.waiting > waitingByDefault {
		settings += fmt.Sprintf("\nagents: {billing: {limits: {concurrency: %d}}}", b.waiting)
	}
	return b.withServer(ctx, settings, func(server *process) error {
		idle, err := server.memory()
		if err != nil {
			return err
		}
		var held string
		var errHeld error
		model.full = func() { held, errHeld = server.memory() }
		endpoint.Start()
		question := step{body: `{"agent":"billing","message":"how often am I billed?"}`, expect: []byte("A scripted answer.")}
		if _, err := server.measure(ctx, b.waiting, func(_ int, c *client) error { return c.turn(newID(), question) }); err != nil {
			return errors.Join(err, errHeld)
		}
		<-model.release
		fmt.Printf("waiting: %d conversations inside a model call, all then answered\n  idle     %s\n  waiting  %s\n", b.waiting, idle, held)
		return errHeld
	})
}
