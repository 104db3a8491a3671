package accept

import "github.com/baton/baton/plugins/sdk/go/internal/guest"

//go:wasmexport baton_accept
func exportAccept(size uint32) {
	answer := guest.Acceptor(guest.Served().Accept)
	if answer == nil {
		panic("baton: the module imports the accept package, but its agent has no Accept")
	}
	guest.Write(answer(guest.Read(size)))
}
