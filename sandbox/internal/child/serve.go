package child

import (
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strconv"
	"strings"
)

// Serve returns at once, unless Run started this process. Then it does the job and exits.
func Serve(do func(name string, input []byte, output io.Writer) error) {
	name := os.Getenv(jobVariable)
	if name == "" {
		// In a Go plugin, this function would not be reached before the program's main.
		isLibrary = isLibrary || strings.Contains(string(debug.Stack()), "\nplugin.open(")
		return
	}
	limit, _ := strconv.ParseInt(os.Getenv(memoryVariable), 10, 64)
	debug.SetMemoryLimit(limit / 4 * 3)
	watchSelf(limit)
	fmt.Fprint(os.Stderr, greeting)
	fmt.Fprint(os.Stdout, greeting)

	var size uint64
	if binary.Read(os.Stdin, binary.LittleEndian, &size) != nil {
		os.Exit(1)
	}
	input := make([]byte, size)
	if _, err := io.ReadFull(os.Stdin, input); err != nil {
		os.Exit(1)
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(1)
	}()
	if err := do(name, input, os.Stdout); err != nil {
		fmt.Fprint(os.Stderr, err)
		os.Exit(exitRefused)
	}
	os.Exit(0)
}
