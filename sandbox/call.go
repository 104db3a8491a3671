package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"
)

// A World is everything that a guest learns from outside. Its methods run on
// the goroutine of Module.Call, one at a time. HostCall and Sleep must return
// soon after their context is done.
type World interface {
	// HostCall serves log, emit, match, model, http, kv, tool and delegate. The
	// request is the World's to keep; the reply is not changed. An error ends
	// the call: a *Failure as itself, a context's error as a time-out or
	// cancellation, and any other as a trap that wraps it.
	HostCall(ctx context.Context, name string, request []byte) (reply []byte, err error)
	// Now returns nanoseconds: Unix time, or the time since the call began.
	Now(monotonic bool) int64
	// Random fills p, and must not keep it.
	Random(p []byte)
	// Sleep waits. An error ends the call, as one from HostCall does.
	Sleep(ctx context.Context, d time.Duration) error
	// Output takes what the guest wrote to stdout (1) or stderr (2), and must
	// not keep p. The World caps the volume.
	Output(fd int, p []byte)
}

// A Call is one run of one export.
type Call struct {
	Export string
	Input  []byte
	// World may be nil: the guest then has a fixed clock, fixed randomness and
	// no capability, as it does in _initialize.
	World World
	// Timeout bounds the call by the clock, all waits included. Zero means
	// DefaultTimeout.
	Timeout time.Duration
	// Fuel bounds the guest's own work. Zero means FuelFor(DefaultCPU).
	Fuel uint64
	// StopAt replays a Failure's Stop: the call fails at that point, and
	// Timeout is ignored.
	StopAt *Stop
	// Share, if set, takes the place of Limits.Concurrency.
	Share Share
}

// A Result is what a call gave. After a Failure only Fuel is set.
type Result struct {
	Answer   []byte
	Answered bool // the guest called write, if only with no bytes
	Fuel     uint64
}

// Call runs an export from the module's initialised state. The error is a
// *Failure, or matches ErrBusy or ErrClosed. If the World panics, Call does.
func (m *Module) Call(ctx context.Context, call Call) (Result, error) {
	if !m.calls.enter() {
		return Result{}, ErrClosed
	}
	defer m.calls.leave()
	function, ok := m.exports[call.Export]
	if !ok {
		return Result{}, &Failure{Kind: KindTrap, Message: fmt.Sprintf("the module has no export %q with the signature %s", call.Export, callable)}
	}
	if len(call.Input) > math.MaxInt32 {
		return Result{}, &Failure{Kind: KindOutOfMemory, Message: "the input is larger than any guest's memory"}
	}
	if call.StopAt == nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, cmp.Or(call.Timeout, DefaultTimeout))
		defer cancel()
	}
	if call.World == nil {
		call.World = new(fixedWorld)
	}
	r := &run{
		ctx: ctx, module: m, world: call.World, stopAt: call.StopAt, pending: call.Input,
		share: call.Share, memorySize: int64(m.snapshot.image.Size()),
		fuel:      int64(min(cmp.Or(call.Fuel, FuelFor(DefaultCPU)), maxFuel)),
		price:     m.fuelPrice(),
		clockBase: m.snapshot.clock, tableEntries: m.snapshot.tableEntries,
	}
	r.awaitShare()
	if failure := r.interruption(); failure != nil {
		return Result{}, failure
	}
	if call.Share == nil {
		if err := m.slots.Acquire(ctx, 1); errors.Is(err, context.Canceled) {
			return Result{}, r.interruption()
		} else if err != nil {
			return Result{}, fmt.Errorf("%w: none of the %d slots came free in time", ErrBusy, m.limits.Concurrency)
		}
		defer m.slots.Release(1)
	}
	in, err := m.instance(ctx)
	if err != nil {
		if failure := r.interruption(); failure != nil {
			return Result{}, failure
		}
		return Result{}, fmt.Errorf("%w: %v", ErrBusy, err)
	}
	finished := false
	defer func() { m.recycle(in, finished) }()
	if failure := r.execute(in, function, uint32(len(call.Input))); failure != nil {
		return Result{Fuel: r.fuelUsed()}, failure
	}
	finished = true
	return Result{Answer: r.answer, Answered: r.answered, Fuel: r.fuelUsed()}, nil
}
