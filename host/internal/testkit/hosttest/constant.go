package hosttest

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/baton/baton/sandbox/wat"
)

// Constant returns a plugin whose exports, named without "baton_", each give one fixed answer.
func Constant(answers map[string]string) []byte {
	var source strings.Builder
	source.WriteString(`(module (import "baton_v1" "write" (func $write (param i32 i32))) (memory (export "memory") 1)`)
	offset := 0
	for _, export := range slices.Sorted(maps.Keys(answers)) {
		fmt.Fprintf(&source, `(data (i32.const %d) "`, offset)
		for _, b := range []byte(answers[export]) {
			fmt.Fprintf(&source, `\%02x`, b)
		}
		fmt.Fprintf(&source, `") (func (export "baton_%s") (param i32) (call $write (i32.const %d) (i32.const %d)))`, export, offset, len(answers[export]))
		offset += len(answers[export])
	}
	return wat.MustAssemble(source.String() + ")")
}
