//go:build !(linux || darwin || freebsd) && !prebuilt

package plugins

import "os"

// heldElsewhere takes no lock here. Processes may then compile the same example, which is safe.
func heldElsewhere(*os.File) bool { return false }
