package wat

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

const maxDepth = 20_000

type nodeKind int

const (
	atomNode nodeKind = iota
	stringNode
	listNode
)

// node is an S-expression.
type node struct {
	kind  nodeKind
	line  int
	text  string
	items []node
}

// head is the keyword that opens a list, or "".
func (n node) head() string {
	if n.kind == listNode && len(n.items) > 0 && n.items[0].kind == atomNode {
		return n.items[0].text
	}
	return ""
}

// rest reads what follows the head.
func (n node) rest() *cursor { return &cursor{items: n.items[1:], line: n.line} }

func (n node) String() string {
	if n.kind == listNode {
		return "(" + n.head() + " ...)"
	}
	return strconv.Quote(n.text)
}

// parse returns a list of the source's top-level expressions.
func parse(s string) node {
	line := 1
	open := []node{{kind: listNode, line: 1}}
	add := func(n node) { open[len(open)-1].items = append(open[len(open)-1].items, n) }
	for s != "" {
		switch c := s[0]; {
		case c == '\n':
			line++
			s = s[1:]
		case c == ' ' || c == '\t' || c == '\r':
			s = s[1:]
		case strings.HasPrefix(s, ";;"):
			_, s, _ = strings.Cut(s, "\n")
			line++
		case strings.HasPrefix(s, "(;"):
			size := commentSize(s, line)
			line += strings.Count(s[:size], "\n")
			s = s[size:]
		case c == '(':
			if len(open) > maxDepth {
				fail(line, "nested more than %d deep", maxDepth)
			}
			open = append(open, node{kind: listNode, line: line})
			s = s[1:]
		case c == ')':
			if len(open) == 1 {
				fail(line, "a ) closes nothing")
			}
			closed := open[len(open)-1]
			open = open[:len(open)-1]
			add(closed)
			s = s[1:]
		case c == '"':
			var text string
			text, s = unquote(s[1:], line)
			add(node{kind: stringNode, line: line, text: text})
		default:
			size := len(s)
			if i := strings.IndexAny(s[1:], " \t\r\n()\";"); i >= 0 {
				size = i + 1
			}
			add(node{line: line, text: s[:size]})
			s = s[size:]
		}
	}
	if len(open) > 1 {
		unclosed := open[len(open)-1]
		fail(unclosed.line, "%v is never closed", unclosed)
	}
	return open[0]
}

func commentSize(s string, line int) int {
	depth := 0
	for i := 0; i+1 < len(s); i++ {
		switch s[i : i+2] {
		case "(;":
			depth++
			i++
		case ";)":
			i++
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	fail(line, "a comment is never closed")
	return 0
}

// unquote reads a string whose opening quote is already consumed.
func unquote(s string, line int) (text, rest string) {
	var out []byte
	for s != "" && s[0] != '\n' {
		switch {
		case s[0] == '"':
			return string(out), s[1:]
		case s[0] != '\\' || len(s) < 3:
			out, s = append(out, s[0]), s[1:]
		case strings.IndexByte(`tnr"'\`, s[1]) >= 0:
			out, s = append(out, "\t\n\r\"'\\"[strings.IndexByte(`tnr"'\`, s[1])]), s[2:]
		case s[1:3] == "u{":
			digits, after, _ := strings.Cut(s[3:], "}")
			r, err := strconv.ParseUint(digits, 16, 31)
			if err != nil || !utf8.ValidRune(rune(r)) {
				fail(line, `\u{...} does not hold a code point`)
			}
			out, s = utf8.AppendRune(out, rune(r)), after
		default:
			b, err := strconv.ParseUint(s[1:3], 16, 8)
			if err != nil {
				fail(line, "unknown escape %q", s[:3])
			}
			out, s = append(out, byte(b)), s[3:]
		}
	}
	fail(line, "a string is never closed")
	return "", ""
}

// cursor reads the items of a list in order. line is that of the last one read.
type cursor struct {
	items []node
	line  int
}

func (c *cursor) more() bool { return len(c.items) > 0 }

func (c *cursor) at(kind nodeKind) bool { return c.more() && c.items[0].kind == kind }

func (c *cursor) atList(head string) bool { return c.more() && c.items[0].head() == head }

// peek is the next atom, or "".
func (c *cursor) peek() string {
	if c.at(atomNode) {
		return c.items[0].text
	}
	return ""
}

// atIndex reports whether a name or an unsigned number is next.
func (c *cursor) atIndex() bool {
	s := c.peek()
	return s != "" && (s[0] == '$' || s[0] >= '0' && s[0] <= '9')
}

func (c *cursor) next(kind nodeKind, wanted string) node {
	if !c.more() {
		fail(c.line, "expected %s", wanted)
	}
	n := c.items[0]
	if n.kind != kind {
		fail(n.line, "expected %s, found %v", wanted, n)
	}
	c.items, c.line = c.items[1:], n.line
	return n
}

func (c *cursor) atom(wanted string) string { return c.next(atomNode, wanted).text }

func (c *cursor) str() string { return c.next(stringNode, "a string").text }

// strings joins all the remaining items, which must be strings.
func (c *cursor) strings() string {
	var all strings.Builder
	for c.more() {
		all.WriteString(c.str())
	}
	return all.String()
}

// take consumes a keyword if it is next.
func (c *cursor) take(keyword string) bool {
	return c.peek() == keyword && c.atom(keyword) != ""
}

// id consumes a $name if one is next.
func (c *cursor) id() string {
	if strings.HasPrefix(c.peek(), "$") {
		return c.atom("a name")
	}
	return ""
}

// list consumes a list with that head if one is next, and otherwise returns nil.
func (c *cursor) list(head string) *cursor {
	if !c.atList(head) {
		return nil
	}
	return c.next(listNode, head).rest()
}

// anyList consumes a list that opens with a keyword.
func (c *cursor) anyList(wanted string) (string, *cursor) {
	n := c.next(listNode, wanted)
	if n.head() == "" {
		fail(n.line, "expected %s", wanted)
	}
	return n.head(), n.rest()
}

func (c *cursor) end() {
	if c.more() {
		fail(c.items[0].line, "unexpected %v", c.items[0])
	}
}
