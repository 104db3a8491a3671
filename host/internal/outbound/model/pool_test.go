package model

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/config"
)

func TestBurstsReuseConnections(t *testing.T) {
	const burst = 20
	var opened atomic.Int32
	var arrived sync.WaitGroup
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		arrived.Done()
		arrived.Wait()
		events(deltaOf(`"content":"Hi"`), stop, "[DONE]")(w, r)
		_ = http.NewResponseController(w).Flush() // the body now ends after [DONE] has been read
	}))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			opened.Add(1)
		}
	}
	server.Start()
	defer server.Close()
	for range 5 {
		c, _ := newClient(t, config.Model{BaseURL: server.URL})
		arrived.Add(burst)
		var calls sync.WaitGroup
		for range burst {
			calls.Go(func() {
				if _, err := c.Complete(t.Context(), hello, ignore); err != nil {
					t.Error(err)
				}
			})
		}
		calls.Wait()
	}
	// Without reuse there would be five bursts' worth. A busy machine may miss a drain or two.
	if n := opened.Load(); n > 3*burst {
		t.Errorf("%d connections for five bursts of %d", n, burst)
	}
}

func TestStreamLeftOpenAfterDone(t *testing.T) {
	p := newProvider(t, func(w http.ResponseWriter, r *http.Request) {
		events(deltaOf(`"content":"Hi"`), stop, "[DONE]")(w, r)
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	c, _ := newClient(t, config.Model{BaseURL: p.url})
	ctx, cancel := context.WithTimeout(t.Context(), 40*drainTime)
	defer cancel()
	if reply, err := c.Complete(ctx, hello, ignore); err != nil || ctx.Err() != nil || reply.Message.Content != "Hi" {
		t.Errorf("got %+v, %v and %v", reply, err, ctx.Err())
	}
}

// BenchmarkWaitingCalls reports the heap and stack of a call that waits for a model, with a prompt
// of 4 KB. The server holds its connections without goroutines, so it adds little to the figure.
func BenchmarkWaitingCalls(b *testing.B) {
	const waiting = 5000
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		b.Fatal(err)
	}
	defer listener.Close()
	c, _ := newClient(b, config.Model{BaseURL: "http://" + listener.Addr().String(), Retries: new(0)})
	request := Request{Messages: []abi.ChatMessage{{Role: abi.RoleUser, Content: strings.Repeat("word ", 800)}}}
	inUse := func() float64 {
		runtime.GC()
		var m runtime.MemStats
		runtime.ReadMemStats(&m)
		return float64(m.HeapAlloc + m.StackInuse)
	}
	for b.Loop() {
		before := inUse()
		var calls sync.WaitGroup
		var held []net.Conn
		for range waiting {
			calls.Go(func() { _, _ = c.Complete(b.Context(), request, ignore) })
			conn, err := listener.Accept()
			if err != nil {
				b.Fatal(err)
			}
			held = append(held, conn)
			r, err := http.ReadRequest(bufio.NewReader(conn))
			if err != nil {
				b.Fatal(err)
			}
			_, _ = io.Copy(io.Discard, r.Body)
		}
		b.ReportMetric((inUse()-before)/waiting/1024, "KiB/call")
		for _, conn := range held {
			conn.Close()
		}
		calls.Wait()
	}
}
