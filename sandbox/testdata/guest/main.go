//go:build wasip1

// The Go guest of the sandbox's tests: one export for each thing that they ask
// of a real runtime.
package main

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"time"
	"unsafe"
)

//go:wasmimport baton_v1 read
func read(p unsafe.Pointer)

//go:wasmimport baton_v1 write
func write(p unsafe.Pointer, n int32)

//go:wasmimport baton_v1 kv
func kv(p unsafe.Pointer, n int32) int32

func pending(n int32) []byte {
	b := make([]byte, n)
	read(unsafe.Pointer(unsafe.SliceData(b)))
	return b
}

func answer(v any) {
	b, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	write(unsafe.Pointer(&b[0]), int32(len(b)))
}

var (
	started = time.Now()
	seed    = rand.Text()
	calls   int
	kept    [][]byte
)

// echo decodes and encodes JSON, and says how many calls it remembers.
//
//go:wasmexport echo
func echo(n int32) {
	var v any
	if err := json.Unmarshal(pending(n), &v); err != nil {
		panic(err)
	}
	calls++
	answer(map[string]any{"calls": calls, "input": v})
}

// observe reports all that it can learn of the outside.
//
//go:wasmexport observe
func observe(n int32) {
	input := pending(n)
	reply := pending(kv(unsafe.Pointer(unsafe.SliceData(input)), n))
	before := time.Now()
	time.Sleep(time.Hour)
	fmt.Print("out")
	fmt.Fprint(os.Stderr, "err")
	_, fileErr := os.ReadFile("/etc/passwd")
	var order []int
	for k := range map[int]bool{1: true, 2: true, 3: true, 4: true, 5: true, 6: true, 7: true, 8: true, 9: true} {
		order = append(order, k)
	}
	answer(map[string]any{
		"reply": string(reply), "started": started.UTC(), "now": before.UTC(), "seed": seed, "random": rand.Text(),
		"forward": before.Sub(started) >= 0, "slept": time.Since(before) >= time.Hour, "order": order,
		"outside": len(os.Args) + len(os.Environ()), "file": fileErr == nil, "sine": math.Sin(float64(n)),
	})
}

// hoard keeps a megabyte for each byte of input.
//
//go:wasmexport hoard
func hoard(n int32) {
	for range n {
		kept = append(kept, make([]byte, 1<<20))
	}
	answer(len(kept))
}

//go:wasmexport crash
func crash(n int32) { divide(n) }

//go:noinline
func divide(n int32) { answer(1 / n) }

func main() {}
