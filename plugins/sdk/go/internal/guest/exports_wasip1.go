package guest

// InWasm is true in a plugin, and false in its native tests.
const InWasm = true

var served Exports

// Serve puts e behind the module's exports.
func Serve(e Exports) {
	if served.Handle != nil {
		panic("baton: Serve was called twice; a module holds one agent")
	}
	served = e
}

// Served returns what was given to Serve.
func Served() *Exports {
	if served.Handle == nil {
		panic("baton: no agent; call baton.Serve from an init function, since main never runs")
	}
	return &served
}

//go:wasmexport baton_describe
func exportDescribe(uint32) { Write(Served().Identity) }

//go:wasmexport baton_handle
func exportHandle(size uint32) { Write(Served().Handle(Read(size), Host{})) }
