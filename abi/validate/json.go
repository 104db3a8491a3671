// Package validate checks what plugins write against the contract.
//
// Call [Outcome], [Envelope], [Acceptance] and [Result] on a guest's answers, [Identity], [Scope]
// and [Transfers] on its declarations, and [Decode] on its requests. Each names every field at
// fault, and bounds its own work whatever the input. Everything here is safe for concurrent use,
// and no returned value shares memory with an argument.
//
// Only the host needs this package: a guest that links it grows by megabytes.
//
// This package is internal to Baton and makes no promise of compatibility.
package validate

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strconv"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Limits on all JSON from a guest.
const (
	// MaxDepth is how deep objects and arrays may nest.
	MaxDepth = 64
	// maxNumber bounds both the length of a number and its exponent. Every float64 fits, and
	// exact arithmetic on such numbers stays cheap.
	maxNumber = 400
)

// Error is a fault in a JSON document, as returned by [Decode] and [CompileSchema]. Field is a
// path, or empty when the fault is in the whole.
type Error struct {
	Field, Reason string
}

func (e *Error) Error() string {
	if e.Field == "" {
		return e.Reason
	}
	return e.Field + ": " + e.Reason
}

var nullIsAbsent = jsonv2.WithUnmarshalers(jsonv2.UnmarshalFromFunc(
	func(dec *jsontext.Decoder, raw *json.RawMessage) error {
		v, err := dec.ReadValue()
		if err != nil {
			return err
		}
		if v.Kind() == 'n' && dec.StackPointer().LastToken() != "state" {
			*raw = nil
		} else {
			*raw = bytes.Clone(v)
		}
		return nil
	}))

// Decode reads a guest's JSON into v, a pointer. Unlike encoding/json it matches keys by case, and
// refuses invalid UTF-8, a repeated key, and anything beyond MaxDepth or maxNumber. Unknown
// keys are ignored. A null leaves a json.RawMessage nil, unless its key is "state". The error is
// an [*Error].
func Decode(data []byte, v any) error {
	if err := checkBounds(data); err != nil {
		return err
	}
	if err := jsonv2.Unmarshal(data, v, nullIsAbsent); err != nil {
		return explain(err)
	}
	return nil
}

// parse checks data, and returns a copy with no white space and no needless escapes.
func parse(data []byte, options ...jsontext.Options) (value, *Error) {
	if err := checkBounds(data); err != nil {
		return nil, err
	}
	compact, err := jsontext.AppendFormat(make([]byte, 0, len(data)), data, options...)
	if err != nil {
		return nil, explain(err)
	}
	return compact, nil
}

// checkBounds runs before any parser does, so it assumes nothing about data.
func checkBounds(data []byte) *Error {
	if len(bytes.TrimSpace(data)) == 0 {
		return &Error{Reason: "is empty: write a JSON value"}
	}
	return scan(data, true)
}

// TooDeep reports whether objects and arrays nest deeper than [MaxDepth]. It needs no valid JSON,
// so it can go before any parser.
func TooDeep(data []byte) bool { return scan(data, false) != nil }

func scan(data []byte, checkNumbers bool) *Error {
	depth := 0
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '"':
			i = stringEnd(data, i) - 1
		case c == '{' || c == '[':
			if depth++; depth > MaxDepth {
				return &Error{Reason: fmt.Sprintf("nests deeper than %d levels: flatten it", MaxDepth)}
			}
		case c == '}' || c == ']':
			depth = max(depth-1, 0)
		case checkNumbers && '0' <= c && c <= '9':
			n, ok := scanNumber(data[i:])
			if !ok {
				return &Error{Reason: fmt.Sprintf(
					"has a number at byte %d whose length or exponent is over %d: write it as a string", i, maxNumber)}
			}
			i += n - 1
		}
	}
	return nil
}

// scanNumber returns the length of the number that starts data, and whether it is within bounds.
func scanNumber(data []byte) (n int, ok bool) {
	exponent, inExponent := 0, false
	for ; n < len(data); n++ {
		switch c := data[n]; {
		case c == 'e' || c == 'E':
			inExponent = true
		case '0' <= c && c <= '9':
			if inExponent {
				exponent = exponent*10 + int(c-'0')
			}
		case c != '.' && c != '+' && c != '-':
			return n, true
		}
		if n >= maxNumber || exponent > maxNumber {
			return n, false
		}
	}
	return n, true
}

// explain rewords the JSON library's errors for a plugin's author, who may not be writing Go.
func explain(err error) *Error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		switch {
		case errors.Is(err, jsontext.ErrDuplicateName):
			return &Error{pointerPath(syntax.JSONPointer), "is repeated: write each key once"}
		case errors.Is(err, io.ErrUnexpectedEOF):
			return &Error{Reason: "is not JSON: it ends too soon"}
		}
		return &Error{Reason: fmt.Sprintf("is not JSON: %s, at byte %d", clip(syntax.Err.Error(), 120), syntax.ByteOffset)}
	}
	if semantic, ok := errors.AsType[*jsonv2.SemanticError](err); ok && semantic.GoType != nil {
		return &Error{pointerPath(semantic.JSONPointer), "must be " + describeType(semantic.GoType)}
	}
	return &Error{Reason: "is not JSON: " + clip(err.Error(), 120)}
}

func describeType(t reflect.Type) string {
	switch {
	case t.Kind() == reflect.Pointer:
		return describeType(t.Elem())
	case t.String() == "time.Time":
		return "an RFC 3339 time"
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return "a string of padded standard base64"
	case t.Kind() == reflect.Slice || t.Kind() == reflect.Array:
		return "an array"
	case t.Kind() == reflect.Struct || t.Kind() == reflect.Map:
		return "an object"
	case t.Kind() == reflect.String:
		return "a string"
	case t.Kind() == reflect.Bool:
		return "true or false"
	case reflect.Int <= t.Kind() && t.Kind() <= reflect.Uint64:
		return "a whole number within range"
	}
	return "a number within range"
}

func pointerPath(pointer jsontext.Pointer) string {
	path := ""
	for token := range pointer.Tokens() {
		if i, err := strconv.ParseUint(token, 10, 31); err == nil {
			path = item(path, int(i))
		} else {
			path = child(path, token)
		}
	}
	return path
}
