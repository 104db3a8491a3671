package guest

// InWasm is true in a plugin, and false in its native tests.
const InWasm = true

var served Exports

// Serve puts e behind the module's exports.
func Serve(e Exports) {
	if served.Identity != nil {
		panic("baton: Serve was called twice; a module holds one plugin")
	}
	served = e
}

// Served returns what was given to Serve.
func Served() *Exports {
	if served.Identity == nil {
		panic("baton: no plugin; call baton.Serve or guard.Serve from an init function, since main never runs")
	}
	return &served
}

//go:wasmexport baton_describe
func exportDescribe(uint32) { Write(Served().Identity) }
