package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/baton/baton/host/internal/testkit/neighbours"
)

const (
	// A crowd has crowdSize clients, which share crowdAgents agents. Each pauses between its turns.
	crowdSize, crowdAgents = 32, 8
	crowdPause             = 50 * time.Millisecond
	probePause             = 2 * time.Millisecond
	crowdTime              = 5 * time.Second
	neighbourRounds        = 3
	// The host may hold hostMemory beyond guestMemory, both in MiB.
	guestMemory, hostMemory = 512, 250
	worstRatio              = 3.0
)

const neighbourSettings = `
plugins: neighbours
memory: %dMiB
model: {base_url: "%s/v1", name: scripted}
mcp: {desk: {url: "%[2]s/mcp"}}
router: {use_model: never}
defaults: {grants: %s}
agents:
  billing: {grants: {kv: true}}`

// probes are the well-behaved agents whose turns are timed: a Go example, and one that calls a tool and the model.
var probes = []step{
	{agent: "billing", body: `{"agent":"billing","message":"how often am I billed?"}`, expect: []byte(`"status":"ok"`)},
	{agent: "receiver", body: `{"agent":"receiver","message":"ask receiver"}`, expect: []byte(`"status":"ok"`)},
}

// neighbours sets the probes' p99 beside each hostile crowd against that beside a well-behaved one. No key is used,
// so only the agents' shares protect them.
func (b *bench) neighbours(ctx context.Context) error {
	services := httptest.NewServer(scriptedServices())
	defer services.Close()
	defer services.CloseClientConnections()
	hostile, folder := hostileCrowds(), filepath.Join(b.dir, "neighbours")
	settings := fmt.Sprintf(neighbourSettings, guestMemory, services.URL, neighbours.Grants)
	plugins := []neighbours.Plugin{polite("receiver")}
	for i := range crowdAgents {
		for _, c := range append(hostile, crowd{plugin: polite("polite")}) {
			c.plugin.Name += fmt.Sprint(i)
			plugins = append(plugins, c.plugin)
		}
		settings += fmt.Sprintf("\n  spends%d: {limits: {tokens_per_day: 200000}}", i)
	}
	if err := neighbours.Write(folder, plugins...); err != nil {
		return err
	}
	for _, example := range []string{"intake.wasm", "billing.wasm"} {
		if err := os.Link(filepath.Join(b.dir, "plugins", example), filepath.Join(folder, example)); err != nil {
			return err
		}
	}
	var names []string
	for _, c := range hostile {
		names = append(names, c.plugin.Name)
	}
	cases := append(names, "all")
	if b.crowds != "" {
		cases = strings.Split(b.crowds, ",")
	}
	return b.withServer(ctx, settings, func(server *process) (missed error) {
		fmt.Printf("neighbours: p99 beside %d hostile clients, against as many well-behaved ones; the range is over %d rounds\n", crowdSize, neighbourRounds)
		for _, name := range cases {
			crowds := slices.DeleteFunc(slices.Clone(hostile), func(c crowd) bool { return name != "all" && !strings.Contains(name, c.plugin.Name) })
			if len(crowds) == 0 {
				return fmt.Errorf("there is no such crowd as %q among %s", name, names)
			}
			within, err := server.compare(ctx, name, folder, crowds)
			if err != nil {
				return fmt.Errorf("beside %s: %w", name, err)
			} else if !within {
				missed = errors.Join(missed, fmt.Errorf("beside %s, the median ratio is over %g or the memory over %d MiB", name, worstRatio, guestMemory+hostMemory))
			}
		}
		return missed
	})
}

// compare prints one line, and reports whether its figures are within the targets.
func (p *process) compare(ctx context.Context, name, folder string, crowds []crowd) (within bool, _ error) {
	ratios, calm, peak := make([][]float64, len(probes)), make([]time.Duration, len(probes)), 0.0
	for range neighbourRounds {
		before, _, err := p.beside(ctx, folder, []crowd{{plugin: polite("polite")}})
		if err != nil {
			return false, err
		}
		during, held, err := p.beside(ctx, folder, crowds)
		if err != nil {
			return false, err
		}
		for i := range probes {
			ratios[i], calm[i] = append(ratios[i], during[i].Seconds()/before[i].Seconds()), before[i]
		}
		peak = max(peak, held)
	}
	fmt.Printf("  %-9s", name)
	within = peak <= guestMemory+hostMemory
	for i, r := range ratios {
		slices.Sort(r)
		fmt.Printf("  %s %.2f× (%.2f to %.2f) of %.1f ms", probes[i].agent, r[len(r)/2], r[0], r[len(r)-1], 1000*calm[i].Seconds())
		within = within && r[len(r)/2] <= worstRatio
	}
	fmt.Printf("  at most %.0f MiB\n", peak)
	return within, nil
}

// beside returns each probe's p99 while the crowds take turns, and the most memory that the host held. The crowds then hang up.
func (p *process) beside(ctx context.Context, folder string, crowds []crowd) (p99 []time.Duration, peak float64, _ error) {
	for i, c := range crowds {
		if c.drop != nil {
			path := filepath.Join(folder, fmt.Sprintf("dropped%d.wasm", i))
			if err := os.WriteFile(path, c.drop(int(time.Now().Unix())), 0o600); err != nil {
				return nil, 0, err
			}
			defer os.Remove(path)
		}
	}
	during, stop := context.WithTimeout(ctx, crowdTime)
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	for i := range crowdSize {
		agent := fmt.Sprint(crowds[i%len(crowds)].plugin.Name, i%crowdAgents)
		request := step{body: fmt.Sprintf(`{"agent":%q,"message":"ask %[1]s"}`, agent)}
		running.Go(func() {
			time.Sleep(crowdPause * time.Duration(i) / crowdSize)
			_, _ = p.repeat(during, request, crowdPause) // They may be refused.
		})
	}
	p99, failures := make([]time.Duration, len(probes)), make([]error, len(probes))
	for i, probe := range probes {
		running.Go(func() {
			var took []time.Duration
			if took, failures[i] = p.repeat(during, probe, probePause); len(took) == 0 {
				failures[i] = errors.Join(failures[i], errors.New("no turn was answered"))
				return
			}
			slices.Sort(took)
			p99[i] = took[len(took)*99/100]
		})
	}
	for ; during.Err() == nil; time.Sleep(20 * time.Millisecond) {
		peak = max(peak, privateMiB(fmt.Sprint(p.pid)))
	}
	running.Wait()
	return p99, peak, errors.Join(failures...)
}

// repeat takes turns until ctx ends. The one that is then cut short counts for as long as it had taken.
func (p *process) repeat(ctx context.Context, s step, pause time.Duration) ([]time.Duration, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", p.address)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { conn.Close() })
	c := client{conns: []connection{{conn, bufio.NewReader(conn)}}}
	for ; ; time.Sleep(pause) {
		began := time.Now()
		if err := c.turn(newID(), s); ctx.Err() != nil {
			return append(c.took, time.Since(began)), nil
		} else if err != nil && s.expect != nil {
			return c.took, err
		}
	}
}

// privateMiB is the anonymous memory of a process and its children.
func privateMiB(pid string) float64 {
	status, _ := os.ReadFile("/proc/" + pid + "/status")
	kib, _ := figure(string(status), "RssAnon:") // A child may have ended.
	total := kib / (1 << 10)
	lists, _ := filepath.Glob("/proc/" + pid + "/task/*/children")
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			// Until it has started its program, a child has its parent's memory, and its command line.
			if commandOf(child) != commandOf(pid) {
				total += privateMiB(child)
			}
		}
	}
	return total
}

func commandOf(pid string) string {
	command, _ := os.ReadFile("/proc/" + pid + "/cmdline")
	return string(command)
}

// scriptedServices is a model that answers at once, and an MCP server with a tool that does and one that never does.
func scriptedServices() http.Handler {
	desk := mcp.NewServer(&mcp.Implementation{Name: "desk"}, nil)
	for name, wait := range map[string]time.Duration{"quick": 0, "hang": crowdTime} {
		desk.AddTool(&mcp.Tool{Name: name, InputSchema: map[string]any{"type": "object"}}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			time.Sleep(wait)
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "Done."}}}, nil
		})
	}
	model := &slowModel{release: make(chan struct{})}
	close(model.release)
	mux := http.NewServeMux()
	mux.Handle("/v1/", model)
	mux.Handle("/mcp", mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return desk }, &mcp.StreamableHTTPOptions{JSONResponse: true}))
	return mux
}
