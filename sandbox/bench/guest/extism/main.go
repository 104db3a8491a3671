//go:build wasip1

// The benchmark guest on Extism's ABI, which moves at most eight bytes a call
// between the guest's memory and that of Extism's kernel.
package main

import (
	"encoding/binary"

	"github.com/baton/baton/sandbox/bench/guest/work"
)

//go:wasmimport extism:host/env input_length
func inputLength() uint64

//go:wasmimport extism:host/env input_load_u8
func inputByte(offset uint64) uint32

//go:wasmimport extism:host/env input_load_u64
func inputWord(offset uint64) uint64

//go:wasmimport extism:host/env alloc
func alloc(n uint64) uint64

//go:wasmimport extism:host/env store_u8
func storeByte(offset uint64, v uint32)

//go:wasmimport extism:host/env store_u64
func storeWord(offset, v uint64)

//go:wasmimport extism:host/env output_set
func setOutput(offset, n uint64)

//go:wasmexport handle
func handle() int32 {
	input := make([]byte, inputLength())
	at := 0
	for ; at+8 <= len(input); at += 8 {
		binary.LittleEndian.PutUint64(input[at:], inputWord(uint64(at)))
	}
	for ; at < len(input); at++ {
		input[at] = byte(inputByte(uint64(at)))
	}

	reply := work.Reply(input)
	block := alloc(uint64(len(reply)))
	for at = 0; at+8 <= len(reply); at += 8 {
		storeWord(block+uint64(at), binary.LittleEndian.Uint64(reply[at:]))
	}
	for ; at < len(reply); at++ {
		storeByte(block+uint64(at), uint32(reply[at]))
	}
	setOutput(block, uint64(len(reply)))
	return 0
}

func main() {}
