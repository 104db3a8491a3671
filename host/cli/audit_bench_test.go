package cli

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/baton/baton/host/internal/audit"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/storetest"
	"github.com/baton/baton/registry"
)

// mainWithPeak is the command, and then its own account of its memory. That of wait4 would count its parent's too.
func mainWithPeak() {
	status := Main()
	fmt.Fprintf(os.Stderr, "%s", must.Get(os.ReadFile("/proc/self/status")))
	os.Exit(status)
}

// peakOf runs a command that must succeed, and returns its most resident memory in MiB.
func peakOf(b *testing.B, stdout io.Writer, args string) float64 {
	var stderr bytes.Buffer
	command := exec.Command("baton-peak", strings.Fields(args)...)
	command.Stdout, command.Stderr = stdout, &stderr
	if err := command.Run(); err != nil {
		b.Fatalf("%s: %v\n%s", args, err, &stderr)
	}
	return must.Get(strconv.ParseFloat(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindStringSubmatch(stderr.String())[1], 64)) / 1024
}

// BenchmarkAuditMemory reads a trail, and then the same at ten times the size.
func BenchmarkAuditMemory(b *testing.B) {
	if _, err := os.Stat("/proc/self/status"); err != nil {
		b.Skip("needs Linux")
	}
	for _, kind := range []string{"sqlite", "postgres"} {
		for _, shape := range []string{"many conversations", "one conversation"} {
			b.Run(kind+"/"+shape, func(b *testing.B) {
				database := storetest.SQLite(b)
				if kind == "postgres" {
					database.URL = storetest.Postgres(b).URL
				}
				grown := newGrowingTrail(b, database)
				for _, turns := range []int{5_000, 50_000} {
					grown.growTo(turns, shape == "one conversation")
					b.Run(fmt.Sprint(turns, " turns"), grown.measure)
				}
			})
		}
	}
}

// growingTrail is one organisation's, and is that of the working folder.
type growingTrail struct {
	audit.Notary
	b     *testing.B
	turns int
	call  []byte
}

func newGrowingTrail(b *testing.B, database store.Options) *growingTrail {
	b.Chdir(b.TempDir())
	b.Setenv("BATON_DATA", database.Dir)
	b.Setenv("BATON_DATABASE", database.URL)
	b.Setenv("BATON_CACHE", "cache")
	module := hosttest.Constant(map[string]string{"handle": `{"kind":"reply","text":"Hello."}`})
	must.OK(b, os.WriteFile("billing.wasm", module, 0o600))
	peakOf(b, nil, "install billing.wasm --allow-untrusted --skip-checks --yes")
	peakOf(b, nil, "orgs add acme --agents billing")
	cfg := config.Default()
	cfg.Data, cfg.Database, cfg.Audit.CheckpointDir = database.Dir, database.URL, "kept"
	call := must.Get(record.Encode(record.Call{Digest: registry.Digest(module), Export: "baton_handle"}))
	return &growingTrail{Notary: audit.Notary{Store: storetest.Open(b, database), Config: cfg}, b: b, call: call}
}

// growTo adds a conversation for each turn, or else adds them to one, with a checkpoint after every tenth.
func (g *growingTrail) growTo(turns int, long bool) {
	var group errgroup.Group
	group.SetLimit(64)
	for ; g.turns < turns; g.turns++ {
		if id := fmt.Sprintf("c_%026d", g.turns); !long {
			group.Go(func() error { return g.addTurn(id) })
		} else if must.OK(g.b, g.addTurn("long")); g.turns%10 == 0 {
			g.sign()
		}
	}
	must.OK(g.b, group.Wait())
	g.sign()
	all := must.Get(os.Create("kept.json"))
	defer all.Close()
	peakOf(g.b, all, "audit checkpoint --all")
}

func (g *growingTrail) sign() {
	_, _, err := g.Checkpoint(g.b.Context(), 0)
	must.OK(g.b, err)
}

func (g *growingTrail) addTurn(id string) error {
	lease, err := g.Store.Acquire(g.b.Context(), id)
	if err != nil {
		return err
	}
	defer lease.Release()
	n := lease.Conversation().Turns + 1
	turn := fmt.Appendf(nil, `{"parent":%d,"message":%q}`, n-1, strings.Repeat("How often am I billed? ", 20))
	return lease.Commit(g.b.Context(), store.Commit{Who: store.Who{Owner: store.OwnerIn("acme", "key"), User: id}, Number: n, Parent: n - 1,
		Events: []trail.Event{{Turn: n, Kind: record.KindCall, Agent: "billing", Payload: g.call}, {Turn: n, Kind: record.KindTurn, Payload: turn}}})
}

type lineCounter int

func (c *lineCounter) Write(text []byte) (int, error) {
	*c += lineCounter(bytes.Count(text, []byte("\n")))
	return len(text), nil
}

func (g *growingTrail) measure(b *testing.B) {
	commands := []string{"verify --checkpoint kept", "verify --org acme --checkpoint kept.json --json", "log", "log --org acme --json"}
	if g.Config.Database == "" {
		peakOf(b, nil, "audit export --output bundle.zip")
		commands = append(commands, "verify --bundle bundle.zip --checkpoint kept", "log --bundle bundle.zip", "log --bundle bundle.zip --json")
	}
	for _, command := range append(commands, "--help") {
		b.Run(command, func(b *testing.B) {
			var peak float64
			for b.Loop() {
				var lines lineCounter
				peak = max(peak, peakOf(b, &lines, "audit "+command))
				must.Equal(b, !strings.HasPrefix(command, "log") || int(lines) >= 2*g.turns, true, "every event is listed")
			}
			b.ReportMetric(peak, "peak-MiB")
		})
	}
}
