package textfile

import (
	"cmp"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
	"go.yaml.in/yaml/v4/plugin/mergekey"
)

// decode fills v from n. tag is that of the field that holds v.
//
// The library is not given v itself: it would read 010 as 8, refuse 30d and a number that came from
// a variable, let a null erase a default, and quote secrets in errors that name no key.
func (d *Document) decode(n *yaml.Node, v reflect.Value, path string, tag reflect.StructTag) {
	d.lines[path] = n.Line
	if text, err := d.expand(n.Value); isNull(n) || err == nil && text == "" && n.Value != "" {
		// A section that is present but empty differs from one that is absent.
		if v.Kind() == reflect.Pointer && v.IsNil() && v.Type().Elem().Kind() == reflect.Struct {
			v.Set(reflect.New(v.Type().Elem()))
		}
	} else if err := d.set(n, v, path, tag); err != nil {
		d.faultAt(n.Line, path, err.Error())
	}
}

func (d *Document) set(n *yaml.Node, v reflect.Value, path string, tag reflect.StructTag) (err error) {
	switch target := v.Addr().Interface().(type) {
	case interface{ UnmarshalYAML(func(any) error) error }:
		return target.UnmarshalYAML(func(shape any) error { return d.set(n, reflect.ValueOf(shape).Elem(), path, tag) })
	case encoding.TextUnmarshaler:
		return d.setScalar(n, v, tag)
	case *json.RawMessage:
		*target, err = json.Marshal(d.untyped(n, path, tag))
		return err
	case *any:
		*target = d.untyped(n, path, tag)
		return nil
	}
	switch v.Kind() {
	case reflect.Pointer:
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		return d.set(n, v.Elem(), path, tag)
	case reflect.Slice:
		if n.Kind != yaml.SequenceNode {
			return fmt.Errorf("expected a list, such as [a, b], found %s", describe(n))
		}
		v.Set(reflect.MakeSlice(v.Type(), len(n.Content), len(n.Content)))
		for i, item := range n.Content {
			d.decode(item, v.Index(i), fmt.Sprintf("%s[%d]", path, i), tag)
		}
	case reflect.Map:
		if v.IsNil() {
			v.Set(reflect.MakeMap(v.Type()))
		}
		return eachEntry(n, path, func(key, path string, n *yaml.Node) {
			name, entry := reflect.ValueOf(key).Convert(v.Type().Key()), reflect.New(v.Type().Elem()).Elem()
			if earlier := v.MapIndex(name); earlier.IsValid() {
				entry.Set(earlier)
			}
			d.decode(n, entry, path, tag)
			v.SetMapIndex(name, entry)
		})
	case reflect.Struct:
		fields := fieldsOf(v.Type())
		return eachEntry(n, path, func(key, inner string, n *yaml.Node) {
			if field, known := fields[key]; known {
				d.decode(n, v.FieldByIndex(field.Index), inner, field.Tag)
			} else {
				d.faultAt(n.Line, path, unknownKey(key, fields))
			}
		})
	default:
		return d.setScalar(n, v, tag)
	}
	return nil
}

// untyped returns n as the types that JSON has.
func (d *Document) untyped(n *yaml.Node, path string, tag reflect.StructTag) (value any) {
	text, err := d.expand(n.Value)
	switch {
	case n.Kind == yaml.SequenceNode:
		list := make([]any, len(n.Content))
		for i, item := range n.Content {
			list[i] = d.untyped(item, fmt.Sprintf("%s[%d]", path, i), tag)
		}
		value = list
	case n.Kind == yaml.MappingNode:
		object := map[string]any{}
		value, err = object, eachEntry(n, path, func(key, path string, n *yaml.Node) { object[key] = d.untyped(n, path, tag) })
	case n.Style != 0 || text != n.Value:
		value = text
	case !isNull(n):
		value = plainValue(text, tag)
	}
	if d.lines[path] = n.Line; err != nil {
		d.faultAt(n.Line, path, err.Error())
	}
	return value
}

var merging = yaml.Options(yaml.WithUniqueKeys(false), yaml.WithPlugin(mergekey.New(mergekey.WithMultiple("combine"))))

// eachEntry visits the values of a map, and those that it merges.
func eachEntry(n *yaml.Node, path string, visit func(key, path string, value *yaml.Node)) error {
	var entries map[string]yaml.Node
	if n.Kind != yaml.MappingNode {
		return fmt.Errorf("expected keys and values, each as `key: value`, found %s", describe(n))
	} else if n.Load(&entries, merging) != nil {
		return errors.New("<< merges keys and values, or a list of such, and nothing else")
	}
	if path != "" {
		path += "."
	}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		visit(key, path+key, new(entries[key]))
	}
	return nil
}

func describe(n *yaml.Node) string {
	return cmp.Or(map[yaml.Kind]string{yaml.SequenceNode: "a list", yaml.MappingNode: "keys and values"}[n.Kind], quote(n.Value))
}

func fieldsOf(t reflect.Type) map[string]reflect.StructField {
	fields := map[string]reflect.StructField{}
	for _, field := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(cmp.Or(field.Tag.Get("yaml"), field.Tag.Get("json")), ",")
		if field.IsExported() && !field.Anonymous && name != "-" {
			fields[cmp.Or(name, strings.ToLower(field.Name))] = field
		}
	}
	return fields
}

func unknownKey(key string, fields map[string]reflect.StructField) string {
	known := slices.Sorted(maps.Keys(fields))
	if near := Nearest(key, known); near != "" {
		return fmt.Sprintf("unknown key %s; did you mean %q?", quote(key), near)
	}
	var parents []string
	for _, name := range known {
		if t := fields[name].Type; t.Kind() == reflect.Struct && fieldsOf(t)[key].Type != nil {
			parents = append(parents, name)
		}
	}
	if parents != nil {
		return fmt.Sprintf("unknown key %s; it belongs under %s", quote(key), strings.Join(parents, " or "))
	}
	return fmt.Sprintf("unknown key %s; the keys here are %s", quote(key), strings.Join(known, ", "))
}
