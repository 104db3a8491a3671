package textfile

import (
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// selfDecoder is a type that may be written in several shapes. It calls decode to try each.
type selfDecoder interface {
	UnmarshalYAML(decode func(any) error) error
}

// decode fills v from n. tag is that of the field that holds v.
func (d *Document) decode(n *node, v reflect.Value, path string, tag reflect.StructTag) {
	if n.kind == nullNode || d.expandsToNothing(n) {
		// A section that is present but empty differs from one that is absent.
		if v.Kind() == reflect.Pointer && v.IsNil() && v.Type().Elem().Kind() == reflect.Struct {
			v.Set(reflect.New(v.Type().Elem()))
		}
		return
	}
	if err := d.decodeValue(n, v, path, tag); err != nil {
		d.faultAt(n.line, path, err.Error())
	}
}

func (d *Document) decodeValue(n *node, v reflect.Value, path string, tag reflect.StructTag) error {
	switch target := v.Addr().Interface().(type) {
	case selfDecoder:
		return d.decodeSelf(n, target, path)
	case encoding.TextUnmarshaler:
		return d.decodeScalar(n, v, tag)
	case json.Unmarshaler:
		encoded, err := json.Marshal(d.generic(n, path))
		if err != nil {
			return err
		}
		return target.UnmarshalJSON(encoded)
	case *any:
		*target = d.generic(n, path)
		return nil
	}
	switch v.Kind() {
	case reflect.Pointer:
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		return d.decodeValue(n, v.Elem(), path, tag)
	case reflect.Slice:
		if n.kind != listNode {
			return fmt.Errorf("expected a list, such as [a, b], found %v", n)
		}
		v.Set(reflect.MakeSlice(v.Type(), len(n.items), len(n.items)))
		for i, item := range n.items {
			d.decode(item, v.Index(i), d.itemPath(path, i, item), tag)
		}
	case reflect.Map, reflect.Struct:
		if n.kind != mapNode {
			return fmt.Errorf("expected keys and values, each as `key: value`, found %v", n)
		}
		if v.Kind() == reflect.Struct {
			d.decodeStruct(n, v, path)
		} else {
			d.decodeMap(n, v, path, tag)
		}
	default:
		return d.decodeScalar(n, v, tag)
	}
	return nil
}

func (d *Document) decodeSelf(n *node, target selfDecoder, path string) error {
	var faults []*Fault
	var reported error
	err := target.UnmarshalYAML(func(v any) error {
		attempt := &Document{name: d.name, expand: d.expand, lines: d.lines}
		attempt.decode(n, reflect.ValueOf(v).Elem(), path, "")
		reported, faults = attempt.Err(), attempt.faults
		return reported
	})
	if err != nil && err == reported {
		d.faults = append(d.faults, faults...)
		return nil
	}
	return err
}

func (d *Document) decodeMap(n *node, v reflect.Value, path string, tag reflect.StructTag) {
	if v.IsNil() {
		v.Set(reflect.MakeMap(v.Type()))
	}
	for i, key := range n.keys {
		value := reflect.New(v.Type().Elem()).Elem()
		d.decode(n.items[i], value, d.keyPath(path, key), tag)
		v.SetMapIndex(reflect.ValueOf(key.text).Convert(v.Type().Key()), value)
	}
}

func (d *Document) decodeStruct(n *node, v reflect.Value, path string) {
	fields := fieldsOf(v.Type())
	for i, key := range n.keys {
		if field, ok := fields[key.text]; ok {
			d.decode(n.items[i], v.FieldByIndex(field.Index), d.keyPath(path, key), field.Tag)
		} else {
			d.faultAt(key.line, path, unknownKey(key.text, fields))
		}
	}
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

func fieldsOf(t reflect.Type) map[string]reflect.StructField {
	fields := map[string]reflect.StructField{}
	for field := range t.Fields() {
		name, options, _ := strings.Cut(cmp.Or(field.Tag.Get("yaml"), field.Tag.Get("json")), ",")
		switch {
		case name == "-":
		case field.Type.Kind() == reflect.Struct && name == "" && (field.Anonymous || strings.Contains(options, "inline")):
			for name, inner := range fieldsOf(field.Type) {
				if _, shadowed := fields[name]; !shadowed {
					inner.Index = slices.Concat(field.Index, inner.Index)
					fields[name] = inner
				}
			}
		case field.IsExported():
			fields[cmp.Or(name, strings.ToLower(field.Name))] = field
		}
	}
	return fields
}

// generic returns n as the types that JSON has.
func (d *Document) generic(n *node, path string) any {
	switch n.kind {
	case listNode:
		list := make([]any, len(n.items))
		for i, item := range n.items {
			list[i] = d.generic(item, d.itemPath(path, i, item))
		}
		return list
	case mapNode:
		object := make(map[string]any, len(n.keys))
		for i, key := range n.keys {
			object[key.text] = d.generic(n.items[i], d.keyPath(path, key))
		}
		return object
	case scalarNode:
		text, err := d.expanded(n)
		if err != nil {
			d.faultAt(n.line, path, err.Error())
		}
		if n.plain && text == n.text {
			return plainValue(text)
		}
		return text
	}
	return nil
}

// keyPath and itemPath name a child, and note its line.
func (d *Document) keyPath(parent string, key *node) string {
	path := key.text
	if parent != "" {
		path = parent + "." + key.text
	}
	d.lines[path] = key.line
	return path
}

func (d *Document) itemPath(parent string, i int, item *node) string {
	path := fmt.Sprintf("%s[%d]", parent, i)
	d.lines[path] = item.line
	return path
}
