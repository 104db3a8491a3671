package sandbox

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/baton/baton/sandbox/internal/wasm"
)

// MaxModuleSize is the size in bytes of the largest module that loads.
const MaxModuleSize = wasm.MaxSize

// What a zero in Limits or Call stands for.
const (
	DefaultMemory      = 64 << 20
	DefaultConcurrency = 256
	DefaultAnswer      = 1 << 20
	DefaultTimeout     = time.Minute
	DefaultCPU         = 5 * time.Second
)

const (
	maxMemory = 2<<30 - wasm.PageSize // so that every address fits an int32
	maxRandom = 1 << 20               // bytes of randomness in one call

	initCPU     = 2 * time.Second
	initTimeout = 30 * time.Second

	maxIdle  = 64 // instances of one module
	idleTime = 30 * time.Second
	// maxIdleBytes is shared by the idle instances of all modules, beyond the first of each.
	maxIdleBytes = 64 << 20
	// instanceBytes is about what an instance costs with its memory untouched.
	instanceBytes = 64 << 10
	// maxIdleGrowth is how far an instance may grow and still be reused.
	maxIdleGrowth = 16 << 20
)

// Limits bound a module. A zero field means its default.
type Limits struct {
	// Memory is the most bytes of memory in one call, 2 GiB at most.
	Memory int64
	// Concurrency is the most calls in progress, those that wait in their
	// World included. Others wait for a place, within their time.
	Concurrency int
	// Answer is the most bytes in an answer or in a request to the host.
	Answer int
}

func (l Limits) withDefaults() (Limits, error) {
	if l.Memory < 0 || l.Concurrency < 0 || l.Answer < 0 {
		return l, fmt.Errorf("a limit is negative: %+v", l)
	}
	if l.Memory > 2<<30 {
		return l, fmt.Errorf("a memory limit of %s is too high; set 2 GiB or less", byteSize(l.Memory))
	}
	return Limits{
		Memory:      min(cmp.Or(l.Memory, DefaultMemory), maxMemory),
		Concurrency: cmp.Or(l.Concurrency, DefaultConcurrency),
		Answer:      cmp.Or(l.Answer, DefaultAnswer),
	}, nil
}

const (
	// timePerFuel is about what a unit of fuel takes in compiled Go.
	timePerFuel = 5 * time.Nanosecond
	// interpreterPrice is how many times more a unit takes in an interpreter, whose branches are hard to predict.
	interpreterPrice = 3
	// fuelSlice is how much fuel a guest burns between visits to the host,
	// which let the scheduler, the garbage collector and the deadline act.
	fuelSlice = 1 << 16
	// importFuel is the price of calling an import, and bytesPerFuel that of
	// the bytes that it moves.
	importFuel   = 100
	bytesPerFuel = 16
	maxFuel      = math.MaxInt64 / 2
)

// FuelFor returns the fuel that stands for so much processor time. The rate is
// fixed, so that a call runs out at the same point on any machine.
func FuelFor(cpu time.Duration) uint64 {
	if cpu <= 0 {
		return 0
	}
	return uint64(max(cpu/timePerFuel, 1))
}

// fuelPrice takes a module at its word that it carries an interpreter. One that says nothing gains no more than any other module has.
func (m *Module) fuelPrice() int64 {
	if m.parsed.Build != nil {
		return interpreterPrice
	}
	return 1
}

func byteSize(n int64) string {
	switch {
	case n >= 1<<20 && n%(1<<20) == 0:
		return fmt.Sprintf("%d MiB", n>>20)
	case n >= 1<<10 && n%(1<<10) == 0:
		return fmt.Sprintf("%d KiB", n>>10)
	}
	return fmt.Sprintf("%d bytes", n)
}
