package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/baton/baton/sandbox"
	"github.com/baton/baton/sandbox/bench/guest/work"
)

// A language has the Go guest's work as a plugin in guest/, and as a program for a process of its own.
type language struct {
	name, source, entry string
	// call and edit are the targets.
	call, edit time.Duration
	process    []string
}

var languages = []language{
	{
		name: "typescript", source: "guest/scripts/agent.ts", entry: "src/index.ts", call: 500 * time.Microsecond, edit: time.Second,
		process: []string{"node", "-e", `const t = JSON.parse(require("fs").readFileSync(0));
			process.stdout.write(JSON.stringify({kind: "reply", text: t.message.toUpperCase(), state: {seen: t.history.length}}))`},
	},
	{
		name: "python", source: "guest/scripts/agent.py", entry: "main.py", call: time.Millisecond, edit: 3 * time.Second,
		process: []string{"python3", "-I", "-S", "-c", `import json, sys; t = json.load(sys.stdin)
sys.stdout.write(json.dumps({"kind": "reply", "text": t["message"].upper(), "state": {"seen": len(t["history"])}}, separators=(",", ":")))`},
	},
}

// endless has the messages for which each of those guests never returns.
var endless = []string{"nothing", "calls", "json", "pattern", "schema", "await"}

// plugin builds a language's guest, in the project that vendorsWaits has made.
func (b *bench) plugin(baton string, l language) []byte {
	project := filepath.Join(b.dir, l.name)
	check(os.WriteFile(filepath.Join(project, l.entry), must(os.ReadFile(l.source)), 0o600))
	b.build(baton, project)
	return must(os.ReadFile(filepath.Join(project, l.name+".wasm")))
}

// inProcess starts an interpreter for each call. It asks once where that is, since a version manager's shim would add its own time.
func inProcess(l language) *way {
	where := map[string][]string{"node": {"-p", "process.execPath"}, "python3": {"-c", "import sys; print(sys.executable)"}}
	path := strings.TrimSpace(string(must(exec.Command(l.process[0], where[l.process[0]]...).Output())))
	return &way{name: "a " + l.process[0] + " process", call: func(input []byte) []byte {
		process := exec.Command(path, l.process[1:]...)
		process.Stdin = bytes.NewReader(input)
		return must(process.Output())
	}}
}

func (b *bench) languages() {
	ctx, baton := context.Background(), filepath.Join(b.dir, "baton")
	check(exec.Command("go", "build", "-o", baton, "../../cmd/baton").Run())
	inGo, plugins := b.guest("baton"), map[string][]byte{}
	fmt.Println("\nWhat a vendor waits for")
	for _, l := range languages {
		b.vendorsWaits(baton, l)
		plugins[l.name] = b.plugin(baton, l)
	}
	input := work.Turn(1_000)
	for _, engine := range sandbox.Engines() {
		r := must(sandbox.Open(sandbox.Options{Engine: engine}))
		ways, modules := []*way{sandboxed("go", must(r.Load(ctx, inGo, sandbox.Limits{})), "handle")}, []*sandbox.Module{}
		for n, l := range languages {
			modules = append(modules, must(r.Load(ctx, plugins[l.name], sandbox.Limits{})))
			ways = append(ways, sandboxed(l.name, modules[n], "baton_handle"), inProcess(l))
		}
		race(input, work.Reply(input), ways...)
		fmt.Printf("\nA clean call on %s with %d bytes of JSON; medians, and ratios of CPU time\n  %-20s%s\n", engine, len(input), "go", ways[0])
		for n, l := range languages {
			guest, process := ways[1+2*n], ways[2+2*n]
			fmt.Printf("  %-20s%s  %.1f× Go's%s\n", l.name, guest, ratio(guest, ways[0]), b.verdict(engine, l.call.String(), median(guest.cpu) <= l.call))
			fmt.Printf("  %-20s%s  %.0f× that\n", process.name, process, ratio(process, guest))
		}
		fmt.Println("Endless loops: their CPU time, in units of limits.cpu")
		for n, l := range languages {
			b.endless(engine, l, modules[n])
		}
		check(r.Close())
	}
}

func (b *bench) endless(engine string, l language, m *sandbox.Module) {
	const limit = time.Second
	line, worst := "", 0.0
	for _, loop := range endless {
		began := processorTime()
		result, _ := m.Call(context.Background(), sandbox.Call{Export: "baton_handle", Input: fmt.Appendf(nil, `{"message":%q}`, loop), Fuel: sandbox.FuelFor(limit)})
		if result.Fuel < sandbox.FuelFor(limit) {
			check(fmt.Errorf("the loop %q in %s ended by itself", loop, l.name))
		}
		took := (processorTime() - began).Seconds() / limit.Seconds()
		line, worst = fmt.Sprintf("%s  %s %.2f", line, loop, took), max(worst, took)
	}
	fmt.Printf("  %-12s%s%s\n", l.name, line, b.verdict(engine, "2", worst <= 2))
}
