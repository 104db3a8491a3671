// Baton runs third-party AI agents as sandboxed WebAssembly plugins.
package main

import (
	"os"

	"github.com/baton/baton/host/cli"
)

func main() { os.Exit(cli.Main()) }
