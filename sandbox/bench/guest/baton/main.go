//go:build wasip1

// The benchmark guest on Baton's ABI.
package main

import (
	"unsafe"

	"github.com/baton/baton/sandbox/bench/guest/work"
)

//go:wasmimport baton_v1 read
func read(p unsafe.Pointer)

//go:wasmimport baton_v1 write
func write(p unsafe.Pointer, n int32)

//go:wasmimport baton_v1 model
func model(p unsafe.Pointer, n int32) int32

func input(n int32) []byte {
	b := make([]byte, n)
	read(unsafe.Pointer(&b[0]))
	return b
}

func answer(b []byte) { write(unsafe.Pointer(&b[0]), int32(len(b))) }

//go:wasmexport handle
func handle(n int32) { answer(work.Reply(input(n))) }

// repeat runs so long that the costs of starting and ending a call vanish.
//
//go:wasmexport repeat
func repeat(n int32) {
	turn := input(n)
	for range 200 {
		work.Reply(turn)
	}
	answer(work.Reply(turn))
}

// ask does its work and then waits for the host.
//
//go:wasmexport ask
func ask(n int32) {
	reply := work.Reply(input(n))
	model(unsafe.Pointer(&reply[0]), int32(len(reply)))
	answer(reply)
}

// marker is a constant that the benchmark changes, to make many modules of one.
//
//go:wasmexport marker
func marker() int64 { return 1 | 2<<7 | 3<<14 | 4<<21 | 5<<28 | 6<<35 }

func main() {}
