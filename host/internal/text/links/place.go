package links

import (
	"bytes"
	"regexp"
	"unicode/utf8"
)

// place follows unfiltered text, to know when it is surely outside every URL, destination, definition and tag.
type place struct {
	lineState
	recent [8]byte // the last bytes, in lower case

	// These last until the end of the word.
	dotted  bool // it may hold a host name
	linked  bool // it may hold a URL
	inAngle bool // it may hold an autolink

	// These last until the end of the paragraph at most.
	brackets    int    // a value between them could choose among definitions, and so be guessed
	destination []byte // since "](", until that is plainly closed
	unclear     bool   // after a definition, or a destination whose end is in doubt

	tag      tagScan
	tagText  []byte
	tagBlock bool // the tag began a line
	html     bool // a browser may be reading the text as it stands
	lost     bool // in a tag or an element whose end is in doubt, for good
}

// plainDestination is one that every renderer ends at the same ")".
var plainDestination = regexp.MustCompile(`^\((?:[^\s()<\\"']|\([^\s()<\\"']*\))*(?: +"[^"\\\n]*")?\)$`)

func (p *place) isProse() bool {
	return !p.lost && !p.dotted && !p.linked && !p.inAngle && !p.unclear && p.tag == noTag && p.brackets == 0 && p.destination == nil &&
		!isOneOf(rune(p.previous), `.@]&\`)
}

func (p *place) pass(r rune) {
	c := byte(min(r, utf8.RuneSelf))
	if isLetter(r) {
		c |= 0x20
	}
	afterLabel := p.recent[len(p.recent)-1] == ']' && !p.midLine
	copy(p.recent[:], p.recent[1:])
	p.recent[len(p.recent)-1] = c
	p.passWord(r)
	p.passBrackets(c, afterLabel)
	p.passTag(r, c)
	if p.lineState.pass(c) {
		p.brackets, p.destination, p.unclear = 0, nil, false
		p.endTag(false)
	}
}

func (p *place) endsWith(s string) bool { return bytes.HasSuffix(p.recent[:], []byte(s)) }

func (p *place) passWord(r rune) {
	switch {
	case isSpace(r):
		p.dotted, p.linked, p.inAngle = false, false, false
	case r == '<' || r == '>':
		p.dotted, p.inAngle = false, r == '<'
	case p.previous == '&' && (r == '#' || isLetter(r)), p.previous == '\\' && isOneOf(r, "./:"):
		p.linked = true // an escape may stand for anything
	case r == '.':
		p.linked = p.linked || p.endsWith("www.")
	case isOneOf(r, "/?#:"):
		p.linked = p.linked || p.dotted || p.endsWith("//") || p.endsWith("mailto:") || p.endsWith("xmpp:")
	case r == '@' || p.previous == '.' && inLabel(r) && !isOneOf(r, "0123456789"):
		p.dotted = true
	case !inLabel(r) && !isOneOf(r, `_&\`):
		p.dotted = false
	}
}

func (p *place) passBrackets(c byte, afterLabel bool) {
	opens := c == '(' && p.previous == ']'
	p.unclear = p.unclear || c == ':' && afterLabel || opens && p.destination != nil
	if (opens || p.destination != nil) && !p.unclear {
		p.destination = append(p.destination, c)
		if c == ')' && plainDestination.Match(p.destination) {
			p.destination = nil
		} else if len(p.destination) > maxHeld || c == ')' && bytes.Count(p.destination, []byte(")")) > 4 {
			p.unclear = true
		}
	}
	if c == '[' {
		p.brackets++
	} else if c == ']' && p.previous != '\\' {
		p.brackets = max(p.brackets-1, 0)
	}
}

func (p *place) passTag(r rune, c byte) {
	if p.lost || p.tag == noTag && r != '<' {
		return
	}
	if p.previous == '<' && (r == '!' || r == '?') || len(p.tagText) > maxHeld {
		p.lost = true
	}
	next := p.tag.next(r)
	if p.tagText = append(p.tagText, c); r == '<' || next == noTag {
		p.endTag(r == '>')
	}
	if p.tag = next; r == '<' {
		p.tagText, p.tagBlock = append(p.tagText, c), !p.midLine
	}
}

func (p *place) endTag(closed bool) {
	switch {
	case p.tag <= afterAngle:
	case closed:
		match := plainTag.FindSubmatch(p.tagText)
		p.lost = p.lost || match == nil || activeElement.Match(match[1])
		p.html = p.html || p.tagBlock
	default: // as in "i<n;" or an autolink, which only a browser takes for a tag
		p.lost = p.lost || p.html || p.tag == inValues || p.tagBlock && p.tag != inName
	}
	p.tag, p.tagText = noTag, p.tagText[:0]
}
