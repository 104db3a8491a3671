package wire

import (
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unsafe"
)

// Unmarshal is json.Unmarshal for data that the host has checked. It reads the strings, booleans
// and ints of a plain struct itself, and leaves all else, faults included, to encoding/json.
func Unmarshal(data []byte, v any) error {
	if l, p := layoutOf(v); l != nil {
		r := reader{data: data}
		if l.read(&r, p); r.finish() == nil {
			return nil
		}
	}
	return json.Unmarshal(data, v)
}

// Marshal is json.Marshal, but for which characters it escapes, and quicker where Unmarshal is.
func Marshal(v any) ([]byte, error) {
	if text, ok := v.(string); ok {
		return appendString(make([]byte, 0, len(text)+8), text), nil
	}
	if l, p := layoutOf(v); l != nil {
		return l.append(make([]byte, 0, 128), p)
	}
	return json.Marshal(v)
}

// A layout is what reflection would otherwise find out about a value in every call.
type layout struct {
	typ reflect.Type
	// kind is String, Bool, Int, Struct, or Invalid for a value that is left to encoding/json.
	kind   reflect.Kind
	fields []field
}

type field struct {
	layout
	name   string
	offset uintptr
	omit   omission
}

// An omission says when a field is left out.
type omission int

const (
	never omission = iota
	whenZero
	whenNil   // a pointer, slice or map
	whenEmpty // a slice
)

var known struct {
	sync.Mutex
	pointers []reflect.Type
	layouts  []*layout
}

// layoutOf returns nil unless v points to a value that needs no encoding/json.
func layoutOf(v any) (*layout, unsafe.Pointer) {
	pointer := reflect.ValueOf(v)
	if pointer.Kind() != reflect.Pointer || pointer.IsNil() {
		return nil, nil
	}
	known.Lock()
	defer known.Unlock()
	typ := reflect.TypeOf(v)
	i := slices.Index(known.pointers, typ)
	if i < 0 {
		i = len(known.pointers)
		l := newLayout(typ.Elem())
		l.remember(typ)
	}
	if known.layouts[i].kind == reflect.Invalid {
		return nil, nil
	}
	return known.layouts[i], pointer.UnsafePointer()
}

// remember adds a layout to those known, and its fields' too, since an agent may store one alone.
func (l *layout) remember(pointer reflect.Type) {
	if !slices.Contains(known.pointers, pointer) {
		known.pointers, known.layouts = append(known.pointers, pointer), append(known.layouts, l)
	}
	for i := range l.fields {
		l.fields[i].remember(reflect.PointerTo(l.fields[i].typ))
	}
}

// ownWays are the methods by which a type changes how encoding/json treats it.
var ownWays = []reflect.Type{
	reflect.TypeFor[json.Marshaler](), reflect.TypeFor[json.Unmarshaler](),
	reflect.TypeFor[interface{ MarshalText() ([]byte, error) }](), reflect.TypeFor[interface{ UnmarshalText([]byte) error }](),
	zeroer,
}

var zeroer = reflect.TypeFor[interface{ IsZero() bool }]()

func newLayout(typ reflect.Type) layout {
	other := layout{typ: typ}
	if slices.ContainsFunc(ownWays, reflect.PointerTo(typ).Implements) || typ == reflect.TypeFor[json.Number]() {
		return other
	}
	l := layout{typ: typ, kind: typ.Kind()}
	switch l.kind {
	case reflect.String, reflect.Bool, reflect.Int:
		return l
	case reflect.Struct:
		for i := range typ.NumField() {
			member := typ.Field(i)
			if !member.Anonymous && (!member.IsExported() || member.Tag.Get("json") == "-") {
				continue
			}
			f, plain := newField(member)
			if !plain || l.resembles(f.name) {
				return other
			}
			l.fields = append(l.fields, f)
		}
		return l
	}
	return other
}

// newField reports false for a field whose treatment takes more rules than these.
func newField(member reflect.StructField) (f field, plain bool) {
	name, option, _ := strings.Cut(member.Tag.Get("json"), ",")
	if name == "" {
		name = member.Name
	}
	if member.Anonymous || strings.Trim(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") != "" {
		return f, false
	}
	f = field{layout: newLayout(member.Type), name: name, offset: member.Offset}
	switch kind := member.Type.Kind(); {
	case option == "" || option == "omitempty" && kind == reflect.Struct:
	case option != "omitempty" && option != "omitzero", member.Type.Implements(zeroer), reflect.PointerTo(member.Type).Implements(zeroer):
		return f, false
	case option == "omitempty" && kind == reflect.Slice:
		f.omit = whenEmpty
	case kind == reflect.Pointer, option == "omitzero" && (kind == reflect.Slice || kind == reflect.Map):
		f.omit = whenNil
	case option == "omitzero" || f.kind != reflect.Invalid:
		f.omit = whenZero
	default:
		return f, false
	}
	return f, true
}

// resembles reports whether encoding/json, which ignores case, would take key for a field.
func (l *layout) resembles(key string) bool {
	return slices.ContainsFunc(l.fields, func(f field) bool { return strings.EqualFold(f.name, key) })
}

func (l *layout) read(r *reader, p unsafe.Pointer) {
	switch {
	case l.kind == reflect.Invalid:
		r.rare(reflect.NewAt(l.typ, p).Interface())
	case r.word("null"):
	case l.kind == reflect.String:
		store(r, p, strings.Clone(r.string()))
	case l.kind == reflect.Bool:
		store(r, p, r.bool())
	case l.kind == reflect.Int:
		store(r, p, r.int())
	default:
		r.members(func(key string) {
			for i := range l.fields {
				if f := &l.fields[i]; f.name == key {
					f.read(r, unsafe.Add(p, f.offset))
					return
				}
			}
			if r.raw(); l.resembles(key) {
				r.fail("a key in the field's own case")
			}
		})
	}
}

// store leaves a field as it was if its value could not be read.
func store[T any](r *reader, p unsafe.Pointer, value T) {
	if r.err == nil {
		*(*T)(p) = value
	}
}

func (l *layout) append(out []byte, p unsafe.Pointer) (_ []byte, err error) {
	switch l.kind {
	case reflect.Invalid:
		data, err := json.Marshal(reflect.NewAt(l.typ, p).Interface())
		return append(out, data...), err
	case reflect.String:
		return appendString(out, *(*string)(p)), nil
	case reflect.Bool:
		return strconv.AppendBool(out, *(*bool)(p)), nil
	case reflect.Int:
		return strconv.AppendInt(out, int64(*(*int)(p)), 10), nil
	}
	out, before := append(out, '{'), `"`
	for i := range l.fields {
		f := &l.fields[i]
		if at := unsafe.Add(p, f.offset); !f.omitted(at) {
			if out, err = f.append(append(append(append(out, before...), f.name...), `":`...), at); err != nil {
				return nil, err
			}
			before = `,"`
		}
	}
	return append(out, '}'), nil
}

func (f *field) omitted(p unsafe.Pointer) bool {
	switch {
	case f.omit == never:
		return false
	case f.omit == whenNil:
		return *(*unsafe.Pointer)(p) == nil
	case f.omit == whenEmpty:
		return len(*(*[]struct{})(p)) == 0
	case f.kind == reflect.String:
		return *(*string)(p) == ""
	case f.kind == reflect.Bool:
		return !*(*bool)(p)
	case f.kind == reflect.Int:
		return *(*int)(p) == 0
	}
	return reflect.NewAt(f.typ, p).Elem().IsZero()
}
