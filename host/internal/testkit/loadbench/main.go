// Loadbench measures a real `baton serve` process on the Go example agents, with the trail durably on:
//
//	go run ./host/internal/testkit/loadbench
//	go run ./host/internal/testkit/loadbench -only throughput -profile cpu.out
//	go run ./host/internal/testkit/loadbench -only peer
//	go run ./host/internal/testkit/loadbench -only replicas -database "$(.ci/postgres start)"
//
// The load comes from this process, on the same machine. The server's CPU and memory are its own
// figures, from /metrics. Any answer but the expected one fails the run.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/baton/baton/plugins"
)

// bench is one run's settings, and its folder.
type bench struct {
	baton, engine, database, profile, crowds string

	connections, waiting, length, stored int
	duration                             time.Duration
	dir                                  string
}

type scenario struct {
	name string
	run  func(*bench, context.Context) error
}

var scenarios = []scenario{
	{"throughput", (*bench).throughput},
	{"waiting", (*bench).waitOnModel},
	{"long", (*bench).longConversations},
	{"stored", (*bench).manyStored},
	{"strict", (*bench).strict},
	{"size", (*bench).size},
	{"peer", (*bench).peer},
	{"replicas", (*bench).replicas},
	{"neighbours", (*bench).neighbours},
}

func main() {
	var b bench
	only := flag.String("only", "throughput,size,strict,waiting,long,stored", "the scenarios to run; there are also neighbours, replicas, and peer, which needs Node and npm")
	flag.StringVar(&b.baton, "baton", "", "the `binary` to measure (default: build ./cmd/baton)")
	flag.StringVar(&b.engine, "engine", "wazero", "the engine, which is also the build tag")
	flag.StringVar(&b.database, "database", "", "`URL` of a PostgreSQL database to fill, in place of SQLite")
	flag.StringVar(&b.profile, "profile", "", "write the server's CPU profile, of the last scenario, to this `file`")
	flag.StringVar(&b.crowds, "crowds", "", "the hostile `crowds` to measure beside, in the scenario neighbours, such as spins,fills+floods")
	flag.IntVar(&b.connections, "connections", 64, "connections that take turns")
	flag.DurationVar(&b.duration, "duration", 10*time.Second, "how long throughput is measured")
	flag.IntVar(&b.waiting, "waiting", 5000, "conversations that wait on the model")
	flag.IntVar(&b.length, "length", 1000, "turns in a long conversation")
	flag.IntVar(&b.stored, "stored", 100_000, "conversations to store")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := b.run(ctx, strings.Split(*only, ","))
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "loadbench:", err)
		os.Exit(1)
	}
}

func (b *bench) run(ctx context.Context, names []string) (err error) {
	var chosen []scenario
	for _, name := range names {
		i := slices.IndexFunc(scenarios, func(s scenario) bool { return s.name == name })
		if i < 0 {
			return fmt.Errorf("there is no scenario %q; see -help", name)
		}
		chosen = append(chosen, scenarios[i])
	}
	if b.dir, err = os.MkdirTemp("", "baton-loadbench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	if err := b.build(ctx); err != nil {
		return err
	}
	fmt.Printf("%s/%s, %d cores shared with the load, %s\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), b.engine)
	for _, s := range chosen {
		if err := s.run(b, ctx); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return nil
}

func (b *bench) build(ctx context.Context) error {
	if b.baton == "" {
		b.baton = filepath.Join(b.dir, "baton.exe")
		args := []string{"build", "-o", b.baton}
		if b.engine != "wazero" {
			args = append(args, "-tags", b.engine)
		}
		if out, err := exec.CommandContext(ctx, "go", append(args, plugins.GoModule+"/cmd/baton")...).CombinedOutput(); err != nil {
			return fmt.Errorf("building baton: %w\n%s", err, out)
		}
	}
	return plugins.BuildExamples(ctx, filepath.Join(b.dir, "plugins"), nil, nil)
}
