package guard

import "github.com/baton/baton/plugins/sdk/go/internal/guest"

//go:wasmexport baton_guard
func exportGuard(size uint32) {
	answer := guest.Checker(guest.Served().Guard)
	if answer == nil {
		panic("baton: the module imports the guard package, but its agent has no Guard")
	}
	guest.Write(answer(guest.Read(size), guest.Host{}))
}
