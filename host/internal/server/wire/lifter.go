package wire

import (
	"bytes"
	"slices"
)

// longestPath is more than any path of a file. A longer one is not followed, so that keys take no memory.
const longestPath = 128

// Lifter takes the files out of a JSON body as it arrives, and leaves a reference to each in its place. It
// follows just enough JSON to know whose value a string is, since a parser would hold the string in memory.
type Lifter struct {
	// Paths name the strings that hold files: keys joined by dots, with arrays left out.
	Paths []string
	Into  *Uploads

	// path leads to the current value, and starts has its length where each open object began.
	path   []byte
	starts []uint16
	// word is the start of the latest string.
	word                     []byte
	quoted, escaped, lifting bool
	// keyed is set between a key's colon and its value.
	keyed bool
}

// Append adds to body what stays of its next bytes.
func (l *Lifter) Append(body, next []byte) []byte {
	if len(l.Paths) == 0 {
		return append(body, next...)
	}
	for len(next) > 0 {
		if !l.quoted {
			l.follow(next[0])
			body, next = append(body, next[0]), next[1:]
			continue
		}
		text := next[:l.stringEnd(next)]
		if next = next[len(text):]; l.lifting {
			l.Into.add(text)
		} else {
			body, l.word = append(body, text...), append(l.word, text[:min(len(text), longestPath-len(l.word))]...)
		}
		if len(next) > 0 {
			if l.quoted = false; l.lifting {
				body = append(body, l.Into.seal()...)
			}
			body, next = append(body, '"'), next[1:]
		}
	}
	return body
}

// stringEnd returns the index of the quote that ends the string, or the length of text if it goes on.
func (l *Lifter) stringEnd(text []byte) int {
	if !l.escaped && bytes.IndexByte(text, '"') < 0 && text[len(text)-1] != '\\' {
		return len(text) // The middle of a file.
	}
	for i, b := range text {
		if b == '"' && !l.escaped {
			return i
		}
		l.escaped = !l.escaped && b == '\\'
	}
	return len(text)
}

func (l *Lifter) follow(b byte) {
	depth := len(l.starts)
	switch b {
	case ' ', '\t', '\r', '\n':
		return
	case '"':
		l.quoted, l.word = true, l.word[:0]
		l.lifting = l.keyed && slices.ContainsFunc(l.Paths, func(path string) bool { return path == string(l.path[1:]) })
	case '{':
		l.starts = append(l.starts, uint16(len(l.path)))
	case '}':
		if depth > 0 {
			l.path, l.starts = l.path[:l.starts[depth-1]], l.starts[:depth-1]
		}
	case ':':
		if depth > 0 && l.starts[depth-1] < longestPath {
			l.path = append(append(l.path[:l.starts[depth-1]], '.'), l.word...)
		}
	}
	l.keyed = b == ':' && depth > 0
}
