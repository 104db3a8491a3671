package links

import "strings"

// span is a part of a line.
type span struct{ start, end int }

// codeState knows where text is surely code, in which "user.id" is no host. Nothing else rests on it: an address
// with a scheme, a destination and a tag are judged in code as they are in prose.
//
// Whether a line is in a fenced block can depend on the lists around it. So each block is put in the one shape that
// reads the same in any list: its fences stand alone in one column, and no line between them starts further left.
type codeState struct {
	fence   string // that opened this block
	indent  int    // its column
	trusted bool   // it cannot be part of a paragraph

	column         int
	marked, begun  bool // the line has had a list's mark; it has had anything else
	afterCR, blank bool // the last line ended in "\r"; it was empty
	inBlock        bool // the line is surely in a block, or one of its fences
	unsure         bool // a backtick in this paragraph may lack its pair
}

// shape takes a line or a part of one, and returns it in that shape. If tangled, the paragraph has markup that may
// swallow a backtick or a fence.
func (c *codeState) shape(line string, tangled, last bool) string {
	e, wasOpen := editor{text: line}, c.fence != ""
	for i := 0; i < len(line) && !c.begun && line[i] != '\n' && line[i] != '\r'; i++ {
		switch r := rune(line[i]); {
		case r == '\t':
			c.column += 4 - c.column%4
		case r == ' ':
			c.column++
		case c.fence == "" && isOneOf(r, "-+*.)0123456789"):
			c.column, c.marked = c.column+1, true
		default:
			c.begun = true
			e.replace(i, i, c.begin(line[i:], tangled, last))
		}
	}
	c.inBlock = c.trusted && (wasOpen || c.fence != "")
	c.unsure = !c.inBlock && (c.unsure || (tangled || wasOpen || c.fence != "") && strings.Contains(line, "`"))
	return e.upTo(len(line))
}

// pass moves over the line as it is shown.
func (c *codeState) pass(line string) {
	_, c.unsure = c.spans(line)
	if ending := line[len(line)-1]; ending == '\r' || ending == '\n' && (!c.afterCR || len(line) > 1) {
		c.blank = !c.begun && !c.marked
		c.column, c.marked, c.begun, c.unsure = 0, false, false, c.unsure && !c.blank
	}
	c.afterCR = line[len(line)-1] == '\r'
}

var everything = []span{{0, 1 << 30}}

// begin reads a line from its first word on, and returns what must go before that word.
func (c *codeState) begin(s string, tangled, last bool) string {
	rest := strings.TrimLeft(s, s[:1])
	run := s[:len(s)-len(rest)]
	whole := last || strings.ContainsAny(rest, "\r\n")
	if c.fence != "" {
		column := max(c.column, c.indent)
		if strings.HasPrefix(run, c.fence) && strings.Trim(rest, spaces) == "" {
			if whole && column == c.indent {
				c.fence = ""
			} else {
				column = max(column, c.indent+4)
			}
		}
		return strings.Repeat(" ", column-c.column)
	}
	switch {
	case len(run) < 3 || s[0] != '~' && (s[0] != '`' || strings.Contains(rest, "`")):
		return ""
	case !whole || strings.Contains(rest, "|") || c.column > maxIndent:
		return `\`
	}
	c.fence, c.indent, c.trusted = strings.Clone(run), c.column, c.column < 4 || c.blank && !c.marked
	if tangled {
		return "\n\n" + strings.Repeat(" ", c.column)
	} else if c.marked {
		return "\n" + strings.Repeat(" ", c.column)
	}
	return ""
}

// maxIndent bounds the spaces that a line may be given.
const maxIndent = 16

// end closes an open block, in which the next speaker's code would be prose.
func (c *codeState) end() string {
	if c.fence == "" {
		return ""
	}
	return "\n" + strings.Repeat(" ", c.indent) + c.fence
}

// spans finds the code in a line, up to the first backtick that is in doubt.
func (c *codeState) spans(line string) (code []span, unsure bool) {
	if c.inBlock {
		return everything, false
	}
	unsure = c.unsure
	isTick, isNotTick := func(r rune) bool { return r == '`' }, func(r rune) bool { return r != '`' }
	for from := 0; !unsure && strings.Contains(line[from:], "`"); {
		open := until(line, from, isTick)
		start := until(line, open, isNotTick)
		end := until(line, start, isTick)
		word := line[from:open]
		word = word[strings.LastIndexAny(word, spaces)+1:]
		from = until(line, end, isNotTick)
		// A URL runs on over a backtick, and a table's cell ends in the middle of code.
		unsure = from-end != start-open || strings.Contains(line[start:end], "|") ||
			strings.HasSuffix(word, `\`) || strings.Contains(word, "//")
		if !unsure {
			code = append(code, span{start, end})
		}
	}
	return code, unsure
}
