// Package wire reads and writes by hand the JSON that every turn carries, since encoding/json
// would be most of a call's cost.
//
// It reads only what the host wrote, so it never panics but does not look for every fault: a
// value that it skips or keeps raw is checked only for where it ends. Decoded strings and raw
// values share the input's memory, which the caller must then leave alone.
package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"
)

// reader keeps its first error and then acts as if the input had ended.
type reader struct {
	data []byte
	pos  int
	err  error
}

func (r *reader) fail(want string) {
	if r.err == nil {
		r.err = errors.New("expected " + want + " at byte " + strconv.Itoa(r.pos))
	}
	r.pos = len(r.data)
}

func (r *reader) finish() error {
	if r.peek(); r.pos < len(r.data) {
		r.fail("the end")
	}
	return r.err
}

// peek returns the next byte that is not white space, or 0 at the end.
func (r *reader) peek() byte {
	for ; r.pos < len(r.data); r.pos++ {
		if c := r.data[r.pos]; c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

func (r *reader) take(c byte) bool {
	if r.peek() != c {
		return false
	}
	r.pos++
	return true
}

func (r *reader) word(word string) bool {
	if r.peek() != word[0] || len(r.data)-r.pos < len(word) || share(r.data[r.pos:r.pos+len(word)]) != word {
		return false
	}
	r.pos += len(word)
	return true
}

// open reports whether an item follows the opening bracket, and more whether one follows an item.
func (r *reader) open(open, end byte) bool {
	if !r.take(open) {
		r.fail(string(open))
		return false
	}
	return !r.take(end)
}

func (r *reader) more(end byte) bool {
	c := r.peek()
	if c == ',' || c == end {
		r.pos++
	} else {
		r.fail("a comma or " + string(end))
	}
	return c == ','
}

func (r *reader) key() string {
	key := r.string()
	if !r.take(':') {
		r.fail("a colon")
	}
	return key
}

// members calls member, which must read the value, for every key of an object.
func (r *reader) members(member func(key string)) {
	for more := r.open('{', '}'); more; more = r.more('}') {
		member(r.key())
	}
}

// fields is members for a struct, in which null counts as absent.
//
//go:noinline
func (r *reader) fields(field func(key string)) {
	for more := r.open('{', '}'); more; more = r.more('}') {
		if key := r.key(); r.peek() != 'n' || !r.word("null") {
			field(key)
		}
	}
}

// list reads an array into a slice that is never nil, since empty is not absent.
func list[T any](r *reader, capacity int, read func(*reader, *T)) []T {
	more := r.open('[', ']')
	if !more {
		return []T{}
	}
	items := make([]T, 0, capacity)
	for ; more; more = r.more(']') {
		var zero T
		items = append(items, zero)
		if !r.word("null") {
			read(r, &items[len(items)-1])
		}
	}
	return items
}

func (r *reader) strings() []string {
	return list(r, 4, func(r *reader, s *string) { *s = r.string() })
}

// quoted returns what stands between a string's quotes, and whether it holds an escape.
func (r *reader) quoted() (body []byte, escaped bool) {
	if r.peek() == '"' {
		rest := r.data[r.pos+1:]
		for i := 0; i < len(rest); i++ {
			switch rest[i] {
			case '"':
				r.pos += i + 2
				return rest[:i], escaped
			case '\\':
				escaped = true
				i++
			}
		}
	}
	r.fail("a string")
	return nil, false
}

func (r *reader) string() string {
	body, escaped := r.quoted()
	if !escaped {
		return share(body)
	}
	text := make([]byte, 0, len(body))
	for {
		n := bytes.IndexByte(body, '\\')
		if n < 0 {
			return share(append(text, body...))
		}
		char, size := unescape(body[n:])
		if size == 0 {
			r.fail("a valid escape")
			return ""
		}
		text = utf8.AppendRune(append(text, body[:n]...), char)
		body = body[n+size:]
	}
}

// unescape reads the escape that starts s. A size of 0 means that it is malformed.
func unescape(s []byte) (char rune, size int) {
	if len(s) < 2 {
		return 0, 0
	}
	if n := bytes.IndexByte([]byte(`"\/bfnrt`), s[1]); n >= 0 {
		return rune("\"\\/\b\f\n\r\t"[n]), 2
	}
	if char = codeUnit(s); char < 0 {
		return 0, 0
	}
	if pair := utf16.DecodeRune(char, codeUnit(s[6:])); pair != utf8.RuneError {
		return pair, 12
	}
	return char, 6
}

// codeUnit reads \uXXXX, or returns -1.
func codeUnit(s []byte) rune {
	if len(s) < 6 || s[0] != '\\' || s[1] != 'u' {
		return -1
	}
	unit, err := strconv.ParseUint(share(s[2:6]), 16, 16)
	if err != nil {
		return -1
	}
	return rune(unit)
}

// raw returns the next value as it is written.
func (r *reader) raw() json.RawMessage {
	r.peek()
	start, depth := r.pos, 0
	for r.pos < len(r.data) {
		switch r.data[r.pos] {
		case '"':
			r.quoted()
		case '{', '[':
			depth++
			r.pos++
		case '}', ']':
			if depth == 0 {
				return r.since(start)
			}
			depth--
			r.pos++
		case ',', ' ', '\n', '\t', '\r':
			if depth == 0 {
				return r.since(start)
			}
			r.pos++
		default:
			r.pos++
		}
	}
	if depth > 0 || r.err != nil {
		r.fail("the end of a value")
		return nil
	}
	return r.since(start)
}

func (r *reader) since(start int) json.RawMessage {
	if r.pos == start {
		r.fail("a value")
		return nil
	}
	return r.data[start:r.pos:r.pos]
}

// rare leaves a value that few turns carry to encoding/json.
func (r *reader) rare(v any) { r.check(json.Unmarshal(r.raw(), v)) }

func (r *reader) check(err error) {
	if err != nil {
		r.fail("a valid value (" + err.Error() + ")")
	}
}

func share(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }
