package textfile

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// MaxYAMLSize is the size in bytes of the largest YAML file that is read.
const MaxYAMLSize = 1 << 20

const maxFaults = 20

// ReadFile reads a file for [ReadYAML]. Of one that is too large it reads only enough for that to say so.
func ReadFile(path string) ([]byte, error) { return ReadUpTo(path, MaxYAMLSize+1) }

// Document is a decoded file: where its values stand, and what is wrong with them.
type Document struct {
	name   string
	expand func(string) (string, error)
	lines  map[string]int
	faults []*Fault
}

// ReadYAML decodes one document, which may be empty, into the value that v points to. Structs and
// maps keep whatever it leaves out or gives as null; a list, or a value of type any, is replaced
// whole. [Document.Err] has the mistakes, such as an unknown or repeated key, and calls the file
// name. Unless expand is nil, it rewrites each value, never a key, after the document is parsed.
//
// A field is named by its yaml tag, else its json tag, else its name in lower case. Other tags are:
//
//	enum:"a,b"       a string, or each string of a list, is one of these
//	min:"1" max:"8"  a number, size or duration is within these, written as the value is
//	schema:"true"    in this [json.RawMessage], a whole number beyond int64 is a number, not text
//
// A [time.Duration] may also be written in days, as in 30d. A field of type any gets what
// encoding/json could have given it, but with whole numbers as int64. A type decodes itself with
// UnmarshalText or UnmarshalYAML(func(any) error) error.
func ReadYAML(name string, raw []byte, v any, expand func(string) (string, error)) *Document {
	if expand == nil {
		expand = func(text string) (string, error) { return text, nil }
	}
	d := &Document{name: name, expand: expand, lines: map[string]int{}}
	root, fault := parse(raw)
	if fault != nil {
		d.faultAt(fault.Line, "", fault.Message)
		return d
	}
	d.decode(root, reflect.ValueOf(v).Elem(), "", "")
	delete(d.lines, "")
	return d
}

// Has reports whether the file gives the key at a path, such as "approvals[0].to".
func (d *Document) Has(path string) bool { return d.lines[path] > 0 }

// Line returns the line of a path, or else that of the nearest key above it, or else zero.
func (d *Document) Line(path string) int {
	for path != "" && !d.Has(path) {
		path = path[:max(0, strings.LastIndexAny(path, ".["))]
	}
	return d.lines[path]
}

// Faultf records a mistake at a path, with its [Document.Line].
func (d *Document) Faultf(path, format string, args ...any) {
	d.faultAt(d.Line(path), path, fmt.Sprintf(format, args...))
}

func (d *Document) faultAt(line int, path, message string) {
	d.faults = append(d.faults, &Fault{File: d.name, Line: line, Path: path, Message: message})
}

// Err joins the faults so far in the order of their lines, or is nil if there are none.
func (d *Document) Err() error {
	slices.SortStableFunc(d.faults, func(a, b *Fault) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Path, b.Path))
	})
	var errs []error
	for _, fault := range d.faults[:min(len(d.faults), maxFaults)] {
		errs = append(errs, fault)
	}
	if more := len(d.faults) - maxFaults; more > 0 {
		errs = append(errs, fmt.Errorf("and %d more", more))
	}
	return errors.Join(errs...)
}
