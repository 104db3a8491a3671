package guest

import "unsafe"

// Host has one method for each import, and no dispatcher over them, so that the linker drops the
// imports that a plugin never calls.
type Host struct{}

func (Host) Log(request []byte) []byte        { return Read(importLog(span(request))) }
func (Host) Emit(request []byte) []byte       { return Read(importEmit(span(request))) }
func (Host) Match(request []byte) []byte      { return Read(importMatch(span(request))) }
func (Host) Model(request []byte) []byte      { return Read(importModel(span(request))) }
func (Host) HTTP(request []byte) []byte       { return Read(importHTTP(span(request))) }
func (Host) KV(request []byte) []byte         { return Read(importKV(span(request))) }
func (Host) Tool(request []byte) []byte       { return Read(importTool(span(request))) }
func (Host) Delegate(request []byte) []byte   { return Read(importDelegate(span(request))) }
func (Host) Attachment(request []byte) []byte { return Read(importAttachment(span(request))) }

// Read copies in the pending bytes: an export's input, or a host call's reply.
func Read(size uint32) []byte {
	data := make([]byte, size)
	if size > 0 {
		importRead(unsafe.Pointer(&data[0]))
	}
	return data
}

// Write gives the export's answer.
func Write(answer []byte) { importWrite(span(answer)) }

func span(data []byte) (unsafe.Pointer, uint32) {
	return unsafe.Pointer(unsafe.SliceData(data)), uint32(len(data))
}

//go:wasmimport baton_v1 read
func importRead(ptr unsafe.Pointer)

//go:wasmimport baton_v1 write
func importWrite(ptr unsafe.Pointer, size uint32)

//go:wasmimport baton_v1 log
func importLog(ptr unsafe.Pointer, size uint32) uint32

//go:wasmimport baton_v1 emit
func importEmit(ptr unsafe.Pointer, size uint32) uint32

//go:wasmimport baton_v1 match
func importMatch(ptr unsafe.Pointer, size uint32) uint32

//go:wasmimport baton_v1 model
func importModel(ptr unsafe.Pointer, size uint32) uint32

//go:wasmimport baton_v1 http
func importHTTP(ptr unsafe.Pointer, size uint32) uint32

//go:wasmimport baton_v1 kv
func importKV(ptr unsafe.Pointer, size uint32) uint32

//go:wasmimport baton_v1 tool
func importTool(ptr unsafe.Pointer, size uint32) uint32

//go:wasmimport baton_v1 delegate
func importDelegate(ptr unsafe.Pointer, size uint32) uint32

//go:wasmimport baton_v1 attachment
func importAttachment(ptr unsafe.Pointer, size uint32) uint32
