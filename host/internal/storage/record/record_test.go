package record

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// A golden file's first line is a payload with every field set. The other lines are the zero value
// of each struct within it, which pins what is left out when empty. There is no flag to rewrite
// them: a line may gain a key, and any other change breaks stored trails.
func TestPayloadsMatchTheirGoldenFiles(t *testing.T) {
	for i, kind := range Kinds() {
		t.Run(kind, func(t *testing.T) {
			golden, err := os.ReadFile(filepath.Join("testdata", kind+".jsonl"))
			if err != nil {
				t.Fatalf("every kind needs a golden file: %v", err)
			}
			lines := strings.Split(strings.TrimSpace(strings.ReplaceAll(string(golden), "\r", "")), "\n")
			payload, err := Decode(kind, []byte(lines[0]))
			if err != nil || reflect.TypeOf(payload) != reflect.TypeOf(payloads[i].payload) {
				t.Fatalf("decoded a %T, %v", payload, err)
			}
			if got := encoded(t, payload); got != lines[0] {
				t.Errorf("the payload is now stored as\n%s\nand was\n%s", got, lines[0])
			}
			var empty []string
			for _, shape := range structsIn(t, kind, reflect.ValueOf(payload), nil) {
				empty = append(empty, encoded(t, reflect.Zero(shape).Interface()))
			}
			if !slices.Equal(empty, lines[1:]) {
				t.Errorf("its empty structs are now stored as\n%s\nand were\n%s", strings.Join(empty, "\n"), strings.Join(lines[1:], "\n"))
			}
		})
	}
}

func encoded(t *testing.T, v any) string {
	t.Helper()
	data, err := Encode(v)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// structsIn appends the struct types within v to found. It fails the test for a field that is
// unset or untagged, and for a type that another part of the host owns.
func structsIn(t *testing.T, path string, v reflect.Value, found []reflect.Type) []reflect.Type {
	owner := v.Type().PkgPath()
	if !slices.Contains([]string{".", "record", "trail", "abi", "time", "json", "jsontext"}, filepath.Base(owner)) {
		t.Errorf("%s is a %s; declare its stored shape in this package", path, v.Type())
	}
	switch kind := v.Kind(); {
	case v.IsZero(), (kind == reflect.Slice || kind == reflect.Map) && v.Len() == 0:
		t.Errorf("%s is not set in the golden file", path)
	case kind == reflect.Pointer:
		return structsIn(t, path, v.Elem(), found)
	case kind == reflect.Slice:
		return structsIn(t, path, v.Index(0), found)
	case kind == reflect.Map:
		return structsIn(t, path, v.MapIndex(v.MapKeys()[0]), found)
	case kind == reflect.Struct && owner != "time":
		if !slices.Contains(found, v.Type()) {
			found = append(found, v.Type())
		}
		for i := range v.NumField() {
			field := v.Type().Field(i)
			if !field.Anonymous && field.Tag.Get("json") == "" {
				t.Errorf("%s.%s has no JSON tag", path, field.Name)
			}
			found = structsIn(t, path+"."+field.Name, v.Field(i), found)
		}
	}
	return found
}

func TestEveryKindIsInTheTable(t *testing.T) {
	sources, _ := filepath.Glob("*.go")
	var constants []string
	for _, source := range sources {
		file, err := parser.ParseFile(token.NewFileSet(), source, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			if spec, ok := node.(*ast.ValueSpec); ok && strings.HasPrefix(spec.Names[0].Name, "Kind") {
				constants = append(constants, spec.Names[0].Name)
			}
		}
	}
	goldens, _ := filepath.Glob("testdata/*.jsonl")
	if len(constants) != len(payloads) || len(goldens) != len(payloads) {
		t.Errorf("the table has %v, but the constants are %v and the golden files %v", Kinds(), constants, goldens)
	}
}

func TestDecodeRefuses(t *testing.T) {
	if got, err := Decode("later", []byte(`{}`)); got != nil || !errors.Is(err, ErrUnknownKind) {
		t.Errorf("an unknown kind gave %v, %v", got, err)
	}
	for _, payload := range []string{"", `{"via":1}`, `{"via":`} {
		if got, err := Decode(KindRoute, []byte(payload)); got != nil || err == nil || errors.Is(err, ErrUnknownKind) {
			t.Errorf("%q gave %v, %v", payload, got, err)
		}
	}
}
