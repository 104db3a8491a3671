package declare

import "github.com/baton/baton/plugins/sdk/go/internal/guest"

//go:wasmexport baton_scope
func exportScope(uint32) {
	if scope, _ := guest.Declared(guest.Served().Job); scope != nil {
		guest.Write(scope)
	}
}

//go:wasmexport baton_transfers
func exportTransfers(uint32) {
	if _, transfers := guest.Declared(guest.Served().Job); transfers != nil {
		guest.Write(transfers)
	}
}
