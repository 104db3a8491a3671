// Prebuild compiles example agents into a folder: those named, or else all of them. A release embeds
// what it leaves in plugins/prebuilt.
//
//	go run ./plugins/internal/prebuild DIR [NAME...]
package main

import (
	"context"
	"fmt"
	"os"

	"github.com/baton/baton/plugins"
)

func main() {
	if len(os.Args) < 2 {
		fmt.Fprintln(os.Stderr, "usage: prebuild DIR [NAME...]")
		os.Exit(2)
	}
	names := os.Args[2:]
	if len(names) == 0 {
		names = append(plugins.Examples(), plugins.Showcase()...)
	}
	progress := func(name string) { fmt.Fprintln(os.Stderr, "compiling", name) }
	if err := plugins.BuildExamples(context.Background(), os.Args[1], names, progress); err != nil {
		fmt.Fprintln(os.Stderr, "prebuild:", err)
		os.Exit(1)
	}
}
