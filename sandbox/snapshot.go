package sandbox

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/baton/baton/sandbox/internal/memory"
	"github.com/baton/baton/sandbox/internal/wasm"
)

// A snapshot is a module's state after initialisation.
type snapshot struct {
	image        *memory.Image
	globals      []uint64 // from wasm.GlobalState on
	clock        int64    // the monotonic clock's last reading
	tableEntries int64
	// partial says that initialisation changed something that the host cannot
	// copy, such as a table. A new instance then repeats it, to the same end.
	partial bool
}

// firstClock is where the monotonic clock starts. Go takes zero for a fault.
const firstClock = int64(time.Second)

func (m *Module) takeSnapshot(ctx context.Context) error {
	in, err := m.newInstance(new(memory.Image), int(m.parsed.Memory.Min)*wasm.PageSize)
	if err != nil {
		return fmt.Errorf("the module cannot be instantiated: %w", err)
	}
	defer in.close()
	limited, cancel := context.WithTimeout(ctx, initTimeout)
	defer cancel()
	r, err := m.initialize(limited, in)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		return err
	}
	m.snapshot = snapshot{
		image:        memory.NewImage(in.region.Bytes(), m.runtime.strategy),
		clock:        max(r.clock, firstClock) + int64(r.world.(*fixedWorld).slept),
		tableEntries: r.tableEntries,
		partial:      in.tainted(),
	}
	for n := wasm.GlobalState; n < m.globals; n++ {
		m.snapshot.globals = append(m.snapshot.globals, in.engine.Global(n))
	}
	return nil
}

// initialize takes an instance with a blank memory to the initialised state.
func (m *Module) initialize(ctx context.Context, in *instance) (*run, error) {
	for _, segment := range m.parsed.Data {
		if segment.Active {
			copy(in.region.Bytes()[segment.Offset:], segment.Bytes)
		}
	}
	world := new(fixedWorld)
	r := &run{
		ctx: ctx, module: m, world: world, fuel: int64(FuelFor(initCPU)), price: 1,
		clockBase: firstClock, tableEntries: int64(m.parsed.TableEntries),
	}
	if m.parsed.Start != nil {
		if failure := r.execute(in, *m.parsed.Start); failure != nil {
			return nil, initError("the start function", failure, world)
		}
	}
	for _, e := range m.parsed.Exports {
		if e.Name == initializer {
			if failure := r.execute(in, e.Function); failure != nil {
				return nil, initError(initializer, failure, world)
			}
		}
	}
	return r, nil
}

// An InitError is the failure of a module's start function or its _initialize.
type InitError struct {
	// Stderr is the start of what the guest wrote there.
	Stderr string

	what    string
	failure *Failure
}

func initError(what string, failure *Failure, world *fixedWorld) error {
	return &InitError{Stderr: string(world.output), what: what, failure: failure}
}

func (e *InitError) Unwrap() error { return e.failure }

func (e *InitError) Error() string {
	const quoted = 300
	if e.failure.Kind == KindOutOfFuel || e.failure.Kind == KindTimeout {
		return fmt.Sprintf("%s did not finish: %v; move long work into a call", e.what, e.failure)
	}
	detail := ""
	if len(e.failure.Stack) > 0 {
		detail = ", in " + e.failure.Stack[0]
	}
	// Whatever it printed before a panic would crowd that out.
	output := strings.TrimSpace(e.Stderr[strings.Index(e.Stderr, "\npanic: ")+1:])
	if output != "" {
		detail += fmt.Sprintf("; it wrote %q", output[:min(len(output), quoted)])
	}
	return fmt.Sprintf("%s failed: %v%s", e.what, e.failure, detail)
}

// A fixedWorld is the same every time: its clock moves only when the guest
// sleeps, which takes no time, and it grants nothing.
type fixedWorld struct {
	slept  time.Duration
	random *rand.ChaCha8
	output []byte // the start of stderr, to explain a failure
}

var fixedTime = time.Date(2025, time.January, 1, 0, 0, 0, 0, time.UTC)

func (w *fixedWorld) HostCall(_ context.Context, name string, _ []byte) ([]byte, error) {
	if name == "log" {
		return []byte(`{"ok":{}}`), nil
	}
	return []byte(`{"error":{"code":"denied","message":"only log works here"}}`), nil
}

func (w *fixedWorld) Now(monotonic bool) int64 {
	if monotonic {
		return int64(w.slept)
	}
	return fixedTime.Add(w.slept).UnixNano()
}

func (w *fixedWorld) Random(p []byte) {
	if w.random == nil {
		w.random = rand.NewChaCha8([32]byte{})
	}
	_, _ = w.random.Read(p)
}

func (w *fixedWorld) Sleep(_ context.Context, d time.Duration) error {
	const longest = 24 * time.Hour
	if d > longest-w.slept {
		return &Failure{Kind: KindTimeout, Message: "the guest slept for more than a day"}
	}
	w.slept += d
	return nil
}

func (w *fixedWorld) Output(fd int, p []byte) {
	const kept = 64 << 10
	if fd == stderr {
		w.output = append(w.output, p[:min(len(p), kept-len(w.output))]...)
	}
}
