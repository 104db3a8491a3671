package config

import (
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"
)

func TestEveryKeyIsInTheManual(t *testing.T) {
	page, err := os.ReadFile("../../../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	var visit func(reflect.Type)
	visit = func(kind reflect.Type) {
		switch kind.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Map:
			visit(kind.Elem())
		case reflect.Struct:
			for field := range kind.Fields() {
				key, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
				if key != "-" && !regexp.MustCompile("[`.]"+key+"[`.]|# "+key+"\n").Match(page) {
					t.Errorf("%s.%s is not described", kind.Name(), key)
				}
				visit(field.Type)
			}
		}
	}
	visit(reflect.TypeFor[Config]())
}
