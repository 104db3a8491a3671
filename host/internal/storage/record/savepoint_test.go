package record

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// A savepoint outlasts an upgrade, so its fields are pinned too. The file may gain lines, and lose none.
func TestASavepointHasItsPinnedFields(t *testing.T) {
	var lines []string
	seen := map[reflect.Type]bool{}
	var visit func(reflect.Type)
	visit = func(kind reflect.Type) {
		switch owner := filepath.Base(kind.PkgPath()); {
		case !slices.Contains([]string{".", "record", "abi", "time", "json", "jsontext"}, owner):
			t.Errorf("a savepoint has a %s; declare its stored shape in this package", kind)
		case kind.Kind() == reflect.Pointer || kind.Kind() == reflect.Slice || kind.Kind() == reflect.Map:
			visit(kind.Elem())
		case kind.Kind() == reflect.Struct && owner == "record" && !seen[kind]:
			seen[kind] = true
			for field := range kind.Fields() {
				key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
				lines = append(lines, fmt.Sprintf("%s %q %s", kind.Name(), key, field.Type.Kind()))
				visit(field.Type)
			}
		}
	}
	// The events' own files pin these.
	for _, kind := range []any{Session{}, Result{}, Part{}, Approval{}, Decision{}, Senses{}, Span{}, HistoryRef{}, Source{}} {
		seen[reflect.TypeOf(kind)] = true
	}
	visit(reflect.TypeFor[Savepoint]())
	pinned, err := os.ReadFile("testdata/savepoint.txt")
	if got := strings.Join(lines, "\n") + "\n"; err != nil || got != strings.ReplaceAll(string(pinned), "\r", "") {
		t.Errorf("%v; the fields are now\n%s", err, got)
	}
}
