package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"
)

func TestStopAtReproducesAnInterruption(t *testing.T) {
	binary := guest(exporting(forever(`
		(local.set $i (i32.const 200000))
		(loop $spin (br_if $spin (local.tee $i (i32.sub (local.get $i) (i32.const 1)))))
		(drop (call $log (i32.const 0) (i32.const 0)))
		(call $sleep (i64.const 5))`)))
	var modules []*Module
	for _, engine := range Engines() {
		modules = append(modules, load(t, open(t, Options{Engine: engine}), binary, Limits{}))
	}
	// onWait runs then in the nth wait: odd ones are host calls, even ones sleeps.
	onWait := func(n int, then func(context.Context) error) *script {
		return &script{block: func(ctx context.Context) error {
			if n--; n == 0 {
				return then(ctx)
			}
			return nil
		}}
	}
	type setup func(cancel func()) Call
	cancelIn := func(n int) setup {
		return func(cancel func()) Call {
			return Call{World: onWait(n, func(context.Context) error { cancel(); return nil })}
		}
	}
	for name, test := range map[string]struct {
		kind  string
		setup setup
	}{
		"time-out anywhere":        {KindTimeout, func(func()) Call { return Call{World: new(script), Timeout: 10 * time.Millisecond} }},
		"time-out in a host call":  {KindTimeout, func(func()) Call { return Call{World: onWait(3, untilDone), Timeout: 30 * time.Millisecond} }},
		"time-out in a sleep":      {KindTimeout, func(func()) Call { return Call{World: onWait(4, untilDone), Timeout: 30 * time.Millisecond} }},
		"cancelled in a host call": {KindCancelled, cancelIn(3)},
		"cancelled in a sleep":     {KindCancelled, cancelIn(4)},
		"cancelled at once":        {KindCancelled, func(cancel func()) Call { cancel(); return Call{World: new(script)} }},
		"cancelled anywhere": {KindCancelled, func(cancel func()) Call {
			time.AfterFunc(10*time.Millisecond, cancel)
			return Call{World: new(script)}
		}},
		"the World's own deadline": {KindTimeout, func(func()) Call {
			return Call{World: onWait(3, func(context.Context) error { return fmt.Errorf("model: %w", context.DeadlineExceeded) })}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			for _, recorder := range modules {
				ctx, cancel := context.WithCancel(t.Context())
				call := test.setup(cancel)
				call.Export, call.Fuel = "run", 1<<62
				want, err := recorder.Call(ctx, call)
				cancel()
				recorded := failureOf(t, err, test.kind)
				var stop Stop
				if text, err := json.Marshal(recorded.Stop); err != nil || json.Unmarshal(text, &stop) != nil {
					t.Fatalf("a Stop does not survive JSON: %s, %v", text, err)
				}
				for _, player := range modules {
					world := new(script)
					got, err := player.Call(t.Context(), Call{Export: "run", World: world, Fuel: call.Fuel, Timeout: 1, StopAt: &stop})
					replayed := failureOf(t, err, test.kind)
					if got.Fuel != want.Fuel || *replayed.Stop != stop || replayed.Message != recorded.Message ||
						!slices.Equal(replayed.Stack, recorded.Stack) || !slices.Equal(world.asked, call.World.(*script).asked) {
						t.Errorf("recorded %v %+v %q, replayed %v %+v %q", recorded, stop, recorded.Stack, replayed, replayed.Stop, replayed.Stack)
					}
				}
			}
		})
	}
}

func TestNaNsAreCanonical(t *testing.T) {
	const nan32, nan64 = 0x7fc00000, 0x7ff8000000000000
	// Each operand is a negative, signalling NaN with a payload, or else zero.
	odd32, odd64 := `(f32.load (i32.const 16))`, `(f64.load (i32.const 24))`
	tests := map[string]uint64{
		`(f32.store (i32.const 0) (f32.demote_f64 ` + odd64 + `))`:                                nan32,
		`(f64.store (i32.const 0) (f64.promote_f32 ` + odd32 + `))`:                               nan64,
		`(f64.store (i32.const 0) (f64.div (f64.load (i32.const 32)) (f64.load (i32.const 32))))`: nan64,
		`(f32.store (i32.const 0) (f32.neg ` + odd32 + `))`:                                       0x7f800123,
		`(f32.store (i32.const 0) (f32.add (f32.const 1) (f32.const 2)))`:                         0x40400000,
	}
	for op, operands := range map[string]int{"ceil": 1, "floor": 1, "trunc": 1, "nearest": 1, "sqrt": 1, "add": 2, "sub": 2, "mul": 2, "div": 2, "min": 2, "max": 2} {
		more32, more64 := "", ""
		if operands == 2 {
			more32, more64 = "(f32.const 1)", "(f64.const 1)"
		}
		tests[fmt.Sprintf(`(f32.store (i32.const 0) (f32.%s %s %s))`, op, odd32, more32)] = nan32
		tests[fmt.Sprintf(`(f64.store (i32.const 0) (f64.%s %s %s))`, op, odd64, more64)] = nan64
	}
	fields := `(data (i32.const 16) "\23\01\80\ff\00\00\00\00\23\01\00\00\00\00\f0\ff")`
	for code := range tests {
		fields += fmt.Sprintf(`(func (export %q) (param i32) %s (call $write (i32.const 0) (i32.const 8)))`, code, code)
	}
	onEngines(t, func(t *testing.T, r *Runtime) {
		m := load(t, r, guest(fields), Limits{})
		for code, want := range tests {
			if got := little.Uint64(succeed(t, m, Call{Export: code}).Answer); got != want {
				t.Errorf("%s gave %#x, want %#x", code, got, want)
			}
		}
	})
}

func TestTheWorldEndsACall(t *testing.T) {
	onEngines(t, func(t *testing.T, r *Runtime) {
		m := load(t, r, guest(`(func $inner (drop (call $log (i32.const 0) (i32.const 0))))
			(func (export "run") (param i32) (call $answer (i32.const 1)) (call $inner))`), Limits{Concurrency: 1})
		call := func(block func(context.Context) error) (Result, error) {
			return m.Call(t.Context(), Call{Export: "run", World: &script{block: block}})
		}
		cause := errors.New("the trail is full")
		result, err := call(func(context.Context) error { return cause })
		if failure := failureOf(t, err, KindTrap); !errors.Is(err, cause) || result.Answered || len(failure.Stack) != 2 || failure.Stack[1] != "run" {
			t.Errorf("got %+v, %v, %q", result, err, failure.Stack)
		}
		_, err = call(func(context.Context) error { return &Failure{Kind: KindOutOfFuel, Message: "too many calls"} })
		_ = failureOf(t, err, KindOutOfFuel)

		func() {
			defer func() {
				if p := recover(); p != "a bug" {
					t.Errorf("recovered %v, want the World's panic", p)
				}
			}()
			_, _ = call(func(context.Context) error { panic("a bug") })
		}()
		if _, err := call(nil); err != nil {
			t.Errorf("after a panic: %v", err)
		}
	})
}
