package sandbox

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"github.com/baton/baton/sandbox/internal/engine"
	"github.com/baton/baton/sandbox/internal/wasm"
)

// A run is the host's side of one call. While it serves an import, its methods
// end the call by panicking with a *Failure, which serve recovers.
type run struct {
	ctx      context.Context
	module   *Module
	instance *instance
	world    World
	stopAt   *Stop
	share    Share

	fuel, used int64
	price      int64 // the fuel that one unit of the guest's work costs
	granted    int64 // what the guest's counter was last set to
	step       uint64

	pending  []byte
	answer   []byte
	answered bool

	clockBase, clock int64 // monotonic: at the snapshot, and as last read
	randomBytes      int
	memorySize       int64
	tableEntries     int64

	failure    *Failure
	worldPanic any
}

// execute runs one function to its end.
func (r *run) execute(in *instance, function uint32, args ...uint32) *Failure {
	r.instance, in.run = in, r
	r.grant()
	trap := in.engine.Call(function, args...)
	in.run = nil
	if r.worldPanic != nil {
		panic(r.worldPanic)
	}
	r.settle()
	if trap == nil {
		return nil
	}
	if r.failure == nil {
		r.failure = &Failure{Kind: KindTrap, Message: trap.Reason}
		if int64(in.engine.Global(wasm.GlobalStack)) < 0 {
			r.failure.Message = engine.StackExhausted
		}
	}
	for _, index := range trap.Stack {
		if original, ok := r.module.parsed.OriginalFunction(index); ok {
			r.failure.Stack = append(r.failure.Stack, r.module.parsed.FunctionName(original))
		}
	}
	return r.failure
}

// serve is one step: a visit to the host, for an import or for fuel.
func (r *run) serve(f *hostFunction, stack []uint64) (ok bool) {
	defer func() {
		switch p := recover().(type) {
		case nil:
		case *Failure:
			r.failure = p
		default:
			r.worldPanic = p // raised again once the engine has unwound
		}
	}()
	r.step++
	r.settle()
	r.charge(f.fuel)
	r.proceed()
	result := f.serve(r, arguments(stack))
	if len(f.Signature.Results) > 0 {
		stack[0] = uint64(result)
	}
	r.grant()
	return true
}

func fail(kind, format string, args ...any) {
	panic(&Failure{Kind: kind, Message: fmt.Sprintf(format, args...)})
}

// grant hands the guest its next slice of fuel.
func (r *run) grant() {
	r.granted = min((r.fuel-r.used)/r.price, fuelSlice)
	r.instance.engine.SetGlobal(wasm.GlobalFuel, uint64(r.granted))
}

// settle counts what the guest has burnt of its slice.
func (r *run) settle() {
	left := int64(r.instance.engine.Global(wasm.GlobalFuel))
	r.used += (r.granted - left) * r.price
	r.granted = left
}

func (r *run) charge(fuel int64) {
	if r.used += fuel * r.price; r.used > r.fuel {
		fail(KindOutOfFuel, "the call used all its %d units of fuel", r.fuel)
	}
}

func (r *run) fuelUsed() uint64 { return uint64(min(r.used, r.fuel)) }

// refuel lets other goroutines run, since the scheduler cannot preempt a guest. A Share sees to that itself.
func (r *run) refuel(arguments) uint32 {
	if r.share == nil {
		runtime.Gosched()
	}
	return 0
}

// proceed must come before a step does anything, since that is where a replay stops.
func (r *run) proceed() {
	r.awaitShare()
	if failure := r.interruption(); failure != nil {
		panic(failure)
	}
}

// interruption returns the failure, if any, that keeps this step from starting.
func (r *run) interruption() *Failure {
	if r.stopsHere(false) {
		return r.stopped(r.stopAt.cause(), false)
	}
	if err := r.ctx.Err(); err != nil {
		return r.stopped(err, false)
	}
	return nil
}

func (r *run) stopsHere(waiting bool) bool {
	return r.stopAt != nil && r.stopAt.Step == r.step && r.stopAt.Waiting == waiting
}

func (s *Stop) cause() error {
	if s.Kind == KindCancelled {
		return context.Canceled
	}
	return context.DeadlineExceeded
}

func (r *run) stopped(cause error, waiting bool) *Failure {
	f := &Failure{Kind: KindCancelled, Message: "the call was cancelled", cause: cause}
	if errors.Is(cause, context.DeadlineExceeded) {
		f.Kind, f.Message = KindTimeout, "the call ran out of time"
	}
	if waiting {
		f.Message += " while it waited for the host"
	}
	f.Stop = &Stop{Kind: f.Kind, Step: r.step, Waiting: waiting, Fuel: r.fuelUsed()}
	return f
}

// wait makes a call to the World that may block.
func (r *run) wait(call func(context.Context) error) {
	if r.stopsHere(true) {
		done, cancel := context.WithCancel(r.ctx)
		cancel()
		_ = call(done)
		panic(r.stopped(r.stopAt.cause(), true))
	}
	if r.share != nil {
		r.share.Pause(r.written)
	}
	err := call(r.ctx)
	if err == nil {
		r.awaitShare()
	}
	if r.ctx.Err() != nil {
		panic(r.stopped(r.ctx.Err(), true))
	}
	if err == nil {
		return
	}
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
		panic(r.stopped(err, true))
	}
	failure := &Failure{Kind: KindTrap, Message: err.Error(), cause: err}
	if given, ok := errors.AsType[*Failure](err); ok {
		failure.Kind, failure.Message = given.Kind, given.Message
	}
	if failure.Kind == KindTimeout || failure.Kind == KindCancelled {
		failure.Stop = &Stop{Kind: failure.Kind, Step: r.step, Waiting: true, Fuel: r.fuelUsed()}
	}
	panic(failure)
}

// memory returns a part of the guest's memory, and charges for its length.
func (r *run) memory(pointer uint32, length uint64) []byte {
	all := r.instance.region.Bytes()
	end := uint64(pointer) + length
	if end > uint64(len(all)) {
		fail(KindTrap, "pointer out of range: %d bytes at %d, in a memory of %d bytes", length, pointer, len(all))
	}
	r.charge(int64(length / bytesPerFuel))
	return all[pointer:end:end]
}
