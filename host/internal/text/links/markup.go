package links

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// expectation is the kind of destination that the next word would be.
type expectation uint8

const (
	nothing    expectation = iota
	inline                 // after "]("
	definition             // after "]:"
)

// lineState follows what may open a block. Where it is unsure, it says that one may.
type lineState struct {
	midLine  bool // the line has more than the marks of quotes, lists and footnotes
	label    bool // a "[" that began a line is still open
	newlines int  // in a row
	previous byte
}

// pass moves over one byte, and reports whether that ends a blank line.
func (l *lineState) pass(c byte) (blank bool) {
	switch {
	case c == '\n':
		l.newlines++
		l.midLine = false
	case c == '\r':
		l.midLine = false
	case c == ']' && l.label:
		l.label, l.midLine, l.newlines = l.previous == '\\', false, 0
	default:
		l.label = l.label || c == '[' && !l.midLine
		l.midLine = l.midLine || c > ' ' && c < utf8.RuneSelf && !isOneOf(rune(c), ">-+*.):0123456789")
		l.newlines = 0
	}
	l.previous = c
	return l.newlines > 1
}

type markupState struct {
	lineState
	expected  expectation
	images    uint64 // a bit for each open "[", the newest lowest: whether "!" came before it
	image     bool   // of the bracket that closed last
	htmlBlock bool   // a browser may read this paragraph as it stands
	tangled   bool   // this paragraph has markup that may swallow a backtick or a fence
}

// cleanMarkup removes the destinations and tags that are not allowed. The addresses in what it keeps are judged
// again as bare ones, since a renderer may not see the markup around them.
func (f *Filter) cleanMarkup(chunk string, last bool) string {
	e, m := editor{text: chunk}, &f.markup
	for i := 0; i < len(chunk); {
		c, end := chunk[i], i
		if m.expected != nothing && !isSpace(rune(c)) && (c != '>' || m.midLine) {
			end = f.cleanDestination(&e, i)
		}
		if c == '<' && end == i {
			end = f.cleanAngle(&e, i, last)
		}
		if end > i {
			m.pass('x') // for the notice
			i = end
			continue
		}
		switch c {
		case '[':
			m.tangled = m.tangled || m.previous == ']'
			if m.images <<= 1; m.previous == '!' {
				m.images++
			}
		case ']':
			m.image, m.images = m.images&1 == 1, m.images>>1
			if next := at(chunk, i+1); next == '(' {
				m.expected = inline
			} else if next == ':' && m.label {
				m.expected = definition
			}
			if m.expected != nothing {
				m.pass(c)
				i++
			}
		}
		if m.pass(chunk[i]) {
			m.expected, m.htmlBlock = nothing, false
		}
		i++
	}
	return e.upTo(len(chunk))
}

// cleanDestination judges the destination at start, and returns the end of what it removed.
func (f *Filter) cleanDestination(e *editor, start int) int {
	kind, depth := f.markup.expected, 0
	f.markup.expected = nothing
	end := start
	for ; end < len(e.text) && !isSpace(rune(e.text[end])); end++ {
		if c := e.text[end]; c == '(' {
			if depth++; end > start && e.text[end-1] == ']' {
				return f.removeDestination(e, start, end+1) // links do not nest
			}
		} else if c == ')' && kind == inline {
			if depth--; depth < 0 {
				break
			}
		}
	}
	target := e.text[start:end]
	f.markup.tangled = f.markup.tangled || at(e.text, end) != ')' || strings.Contains(target, "`")
	// A plain word, as in handlers[i](event) or [top](#top), leads nowhere but to the client's own page.
	if !strings.ContainsAny(target, `/\:&?%<`) && !strings.ContainsFunc(target, unicode.IsControl) {
		return start
	}
	if target = withoutAngles(target); !strings.ContainsAny(target, "<>") {
		if _, ok := f.permits(target); ok {
			return start
		}
	}
	return f.removeDestination(e, start, end)
}

func (f *Filter) removeDestination(e *editor, start, end int) int {
	f.report(unescape(strings.TrimPrefix(withoutAngles(e.text[start:end]), "<")), f.markup.image)
	if strings.HasSuffix(e.text[:start], "](") {
		e.replace(start-1, end, " "+strings.TrimSuffix(notice, ")"))
	} else {
		e.replaceApart(start, end, notice, false)
	}
	return end
}

func withoutAngles(s string) string {
	if len(s) > 1 && s[0] == '<' && s[len(s)-1] == '>' {
		return s[1 : len(s)-1]
	}
	return s
}
