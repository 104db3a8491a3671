package toolschema

import (
	"bytes"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Limits on a document. One that is over them is not read.
const (
	maxNesting = 128
	maxValues  = 50_000
)

// node is a JSON value that keeps its members' order and its own bytes. Nil is absent.
type node struct {
	name     string // its key, in an object
	text     string // a string's contents
	raw      []byte
	offset   int // of raw, in the document
	children []*node
	index    map[string]*node // of an object too large to search
}

// parse returns nil for what is not JSON, repeats a key or is over the limits.
func parse(data []byte) *node {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data))
	values := 0
	var read func() *node
	read = func() *node {
		token, err := decoder.ReadToken()
		if values++; err != nil || values > maxValues || decoder.StackDepth() > maxNesting {
			return nil
		}
		n := &node{}
		switch kind := token.Kind(); kind {
		case '"':
			n.text = token.String()
		case '{', '[':
			for decoder.PeekKind() != '}' && decoder.PeekKind() != ']' {
				var name string
				if kind == '{' {
					if token, err = decoder.ReadToken(); err != nil {
						return nil
					}
					name = token.String()
				}
				start := int(decoder.InputOffset())
				child := read()
				if child == nil {
					return nil
				}
				child.name = name
				n.children = append(n.children, child.spanning(data, start, int(decoder.InputOffset())))
			}
			if _, err := decoder.ReadToken(); err != nil {
				return nil
			}
		}
		return n
	}
	root := read()
	end := int(decoder.InputOffset())
	if _, err := decoder.ReadToken(); root == nil || err != io.EOF {
		return nil
	}
	return root.spanning(data, 0, end)
}

func (n *node) spanning(data []byte, start, end int) *node {
	n.raw = bytes.TrimLeft(data[start:end], " \t\r\n,:")
	n.offset = end - len(n.raw)
	return n
}

func (n *node) is(first byte) bool { return n != nil && n.raw[0] == first }

func (n *node) members() []*node {
	if !n.is('{') {
		return nil
	}
	return n.children
}

func (n *node) elements() []*node {
	if !n.is('[') {
		return nil
	}
	return n.children
}

func (n *node) get(name string) *node {
	members := n.members()
	if len(members) <= 16 {
		for _, member := range members {
			if member.name == name {
				return member
			}
		}
		return nil
	}
	if n.index == nil {
		n.index = make(map[string]*node, len(members))
		for _, member := range members {
			n.index[member.name] = member
		}
	}
	return n.index[name]
}

// number reads a number. One with dozens of digits or a vast exponent is slow to read and bounds
// nothing, so it is taken for none.
func (n *node) number() (float64, bool) {
	if n == nil || len(n.raw) > 32 {
		return 0, false
	}
	if e := bytes.IndexAny(n.raw, "eE"); e >= 0 && len(bytes.TrimLeft(n.raw[e+1:], "+-0")) > 2 {
		return 0, false
	}
	f, err := strconv.ParseFloat(string(n.raw), 64)
	return f, err == nil
}

// kind returns the narrowest of JSON Schema's types that the value has.
func (n *node) kind() string {
	switch n.raw[0] {
	case '{':
		return "object"
	case '[':
		return "array"
	case '"':
		return "string"
	case 't', 'f':
		return "boolean"
	case 'n':
		return "null"
	}
	if f, ok := n.number(); ok && f == math.Trunc(f) {
		return "integer"
	}
	return "number"
}

// String returns a string's contents, and any other value as compact JSON.
func (n *node) String() string {
	switch {
	case n == nil:
		return ""
	case n.is('"'):
		return n.text
	case len(n.children) == 0:
		return string(n.raw)
	}
	compact, _ := jsontext.AppendFormat(nil, n.raw) // parse accepted it
	return string(compact)
}

// equal ignores white space, escapes and the order of members.
func (n *node) equal(other *node) bool {
	switch {
	case n == nil || !other.is(n.raw[0]) || len(n.children) != len(other.children):
		return false
	case n.is('{'):
		return !slices.ContainsFunc(n.children, func(member *node) bool { return !member.equal(other.get(member.name)) })
	case n.is('['):
		return slices.EqualFunc(n.children, other.children, (*node).equal)
	case n.is('"'):
		return n.text == other.text
	}
	x, isNumber := n.number()
	y, _ := other.number()
	return isNumber && x == y || bytes.Equal(n.raw, other.raw)
}

func quoted(text string) string {
	out, _ := jsontext.AppendQuote(nil, text) // it mends invalid UTF-8, its one complaint
	return string(out)
}
