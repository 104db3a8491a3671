//go:build !wasip1

package guest

import "github.com/baton/baton/abi"

// InWasm is true in a plugin, and false in its native tests.
const InWasm = false

// Serve does nothing: a native program has no exports.
func Serve(Exports) {}

// Host answers a host call. It has one method for each import.
type Host func(name string, request []byte) (reply []byte)

func (h Host) Log(request []byte) []byte        { return h(abi.ImportLog, request) }
func (h Host) Emit(request []byte) []byte       { return h(abi.ImportEmit, request) }
func (h Host) Match(request []byte) []byte      { return h(abi.ImportMatch, request) }
func (h Host) Model(request []byte) []byte      { return h(abi.ImportModel, request) }
func (h Host) HTTP(request []byte) []byte       { return h(abi.ImportHTTP, request) }
func (h Host) KV(request []byte) []byte         { return h(abi.ImportKV, request) }
func (h Host) Tool(request []byte) []byte       { return h(abi.ImportTool, request) }
func (h Host) Delegate(request []byte) []byte   { return h(abi.ImportDelegate, request) }
func (h Host) Attachment(request []byte) []byte { return h(abi.ImportAttachment, request) }
