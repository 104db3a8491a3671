// Package exampletest gives Baton's own tests the example agents as real plugins.
//
// This package is internal to Baton and makes no promise of compatibility.
package exampletest

import (
	"testing"

	"github.com/baton/baton/plugins"
)

// Dir returns a temporary folder that holds NAME.wasm for each named example, or for the six of
// the support desk if none is named. The test may change it.
func Dir(tb testing.TB, names ...string) string {
	tb.Helper()
	dir := tb.TempDir()
	if err := plugins.BuildExamples(tb.Context(), dir, names, nil); err != nil {
		tb.Fatal(err)
	}
	return dir
}
