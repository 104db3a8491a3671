package sandbox

import (
	"context"

	"github.com/baton/baton/sandbox/internal/engine"
	"github.com/baton/baton/sandbox/internal/memory"
	"github.com/baton/baton/sandbox/internal/wasm"
)

// An instance is an engine's instance and its memory. It serves one call at a time.
type instance struct {
	engine engine.Instance
	region *memory.Region
	run    *run
	// kept is what it holds while idle, in bytes.
	kept int64
}

// Import implements engine.Host.
func (in *instance) Import(n int, stack []uint64) bool {
	return in.run.serve(&hostFunctions[n], stack)
}

func (in *instance) tainted() bool { return in.engine.Global(wasm.GlobalTainted) != 0 }

func (in *instance) close() {
	in.engine.Close()
	in.region.Close()
}

// newInstance returns an instance whose memory holds the image, or else is
// blank bytes of zeros if that is not negative.
func (m *Module) newInstance(image *memory.Image, blank int) (*instance, error) {
	region, err := memory.NewRegion(image, int(m.limits.Memory))
	if err != nil {
		return nil, err
	}
	in := &instance{region: region}
	if blank >= 0 {
		err = region.Blank(blank)
	}
	if err == nil {
		in.engine, err = m.compiled.Instantiate(region, in)
	}
	if err != nil {
		region.Close()
		return nil, err
	}
	return in, nil
}

// instance returns an instance in the initialised state, for recycle to take back.
func (m *Module) instance(ctx context.Context) (*instance, error) {
	if in := m.pool.take(); in != nil {
		return in, nil
	}
	if !m.snapshot.partial {
		in, err := m.newInstance(m.snapshot.image, -1)
		if err == nil {
			m.restoreGlobals(in)
		}
		return in, err
	}
	in, err := m.newInstance(m.snapshot.image, int(m.parsed.Memory.Min)*wasm.PageSize)
	if err != nil {
		return nil, err
	}
	if _, err := m.initialize(ctx, in); err != nil {
		in.close()
		return nil, err
	}
	in.engine.SetGlobal(wasm.GlobalTainted, 0)
	return in, nil
}

// recycle resets an instance and pools it. One whose call failed, or that
// cannot be reset exactly and cheaply, is closed instead.
func (m *Module) recycle(in *instance, finished bool) {
	grown := in.region.Grown()
	clean := finished && !in.tainted() && grown <= maxIdleGrowth &&
		in.region.Reset() == nil && (grown == 0 || in.engine.Shrunk() == nil)
	if clean {
		m.restoreGlobals(in)
		in.kept = instanceBytes + int64(in.region.Kept())
	}
	if !clean || !m.pool.put(in) {
		in.close()
	}
}

func (m *Module) restoreGlobals(in *instance) {
	for i, bits := range m.snapshot.globals {
		in.engine.SetGlobal(wasm.GlobalState+i, bits)
	}
}
