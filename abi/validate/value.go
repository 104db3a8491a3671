package validate

import (
	"bytes"
	"encoding/json"
	"iter"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// value is JSON that parse has checked and compacted, or a part of such JSON. Its methods slice it
// without checking again, which is what keeps validation off a turn's profile. Nil is absent.
type value []byte

func (v value) isObject() bool { return len(v) > 0 && v[0] == '{' }
func (v value) isArray() bool  { return len(v) > 0 && v[0] == '[' }
func (v value) isString() bool { return len(v) > 0 && v[0] == '"' }
func (v value) isNull() bool   { return len(v) > 0 && v[0] == 'n' }
func (v value) isBool() bool   { return len(v) > 0 && (v[0] == 't' || v[0] == 'f') }
func (v value) isNumber() bool { return len(v) > 0 && (v[0] == '-' || '0' <= v[0] && v[0] <= '9') }

func (v value) kind() string {
	switch {
	case v.isObject():
		return "an object"
	case v.isArray():
		return "an array"
	case v.isString():
		return "a string"
	case v.isNumber():
		return "a number"
	}
	return string(v)
}

// text returns the contents of a string.
func (v value) text() string {
	if bytes.IndexByte(v, '\\') < 0 {
		return string(v[1 : len(v)-1])
	}
	text, _ := jsontext.AppendUnquote(make([]byte, 0, len(v)), v) // parse accepted it
	return string(text)
}

// members yields the quoted keys and the values of an object, nulls included.
func (v value) members() iter.Seq2[value, value] {
	return func(yield func(key, member value) bool) {
		for i := 1; i < len(v)-1; {
			colon := stringEnd(v, i)
			end := valueEnd(v, colon+1)
			if !yield(v[i:colon:colon], v[colon+1:end:end]) {
				return
			}
			i = end + 1
		}
	}
}

// items yields the elements of an array.
func (v value) items() iter.Seq2[int, value] {
	return func(yield func(int, value) bool) {
		for n, i := 0, 1; i < len(v)-1; n++ {
			end := valueEnd(v, i)
			if !yield(n, v[i:end:end]) {
				return
			}
			i = end + 1
		}
	}
}

// tree returns v in the form that the schema library takes.
func (v value) tree() any {
	switch {
	case v.isObject():
		object := map[string]any{}
		for key, member := range v.members() {
			object[key.text()] = member.tree()
		}
		return object
	case v.isArray():
		array := []any{}
		for _, element := range v.items() {
			array = append(array, element.tree())
		}
		return array
	case v.isString():
		return v.text()
	case v.isNumber():
		return json.Number(v)
	case v.isBool():
		return v[0] == 't'
	}
	return nil
}

// appendWithoutNulls appends v to out, less every member, at any depth, whose value is null.
func (v value) appendWithoutNulls(out value) value {
	start := len(out) + 1
	switch {
	case v.isObject():
		out = append(out, '{')
		for key, member := range v.members() {
			if member.isNull() {
				continue
			}
			if len(out) > start {
				out = append(out, ',')
			}
			out = member.appendWithoutNulls(append(append(out, key...), ':'))
		}
		return append(out, '}')
	case v.isArray():
		out = append(out, '[')
		for i, element := range v.items() {
			if i > 0 {
				out = append(out, ',')
			}
			out = element.appendWithoutNulls(out)
		}
		return append(out, ']')
	}
	return append(out, v...)
}

// stringEnd returns the offset after the string that opens at data[open], or len(data).
func stringEnd(data []byte, open int) int {
	for i := open + 1; ; i++ {
		n := bytes.IndexByte(data[i:], '"')
		if n < 0 {
			return len(data)
		}
		i += n
		escapes := 0
		for data[i-1-escapes] == '\\' {
			escapes++
		}
		if escapes%2 == 0 {
			return i + 1
		}
	}
}

// valueEnd returns the offset of the comma or bracket after the value that starts at v[i].
func valueEnd(v value, i int) int {
	for depth := 0; ; i++ {
		switch v[i] {
		case '"':
			i = stringEnd(v, i) - 1
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth < 0 {
				return i
			}
		case ',':
			if depth == 0 {
				return i
			}
		}
	}
}

// child extends a path by a key. An unusual key is quoted, so a path is always safe to print.
func child(path, key string) string {
	plain := key != "" && len(key) <= 64
	for i := 0; plain && i < len(key); i++ {
		c := key[i]
		plain = 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_' || c == '-' || c == '$'
	}
	if !plain {
		return path + "[" + quote(key) + "]"
	}
	return join(path, key)
}

func item(path string, i int) string { return path + "[" + strconv.Itoa(i) + "]" }

// join extends a path by another.
func join(path, rest string) string {
	if path == "" || rest == "" || rest[0] == '[' {
		return path + rest
	}
	return path + "." + rest
}

// quote makes a guest's text short and safe to show in a message.
func quote(text string) string { return strconv.Quote(Shorten(text, 64)) }

// clip is quote for a sentence that may hold a guest's text: it adds no quotation marks.
func clip(text string, limit int) string {
	out := make([]rune, 0, limit)
	for _, r := range Shorten(text, limit) {
		if !strconv.IsPrint(r) {
			r = ' '
		}
		out = append(out, r)
	}
	return string(out)
}

// Shorten cuts text after limit characters, and marks the cut with "…".
func Shorten(text string, limit int) string {
	for i := range text {
		if limit--; limit < 0 {
			return text[:i] + "…"
		}
	}
	return text
}
