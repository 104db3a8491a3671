package links

import (
	"strings"
	"unicode/utf8"

	"github.com/baton/baton/host/internal/text/urls"
)

const (
	// maxHeld bounds a chunk. A longer one is broken by a space, so that each part can be judged alone.
	maxHeld = 4 << 10
	// notice stands where a link was. Its space keeps it from being a destination, and its bracket from being part of a tag.
	notice = "(link removed)"
)

// Filter takes the links that are not allowed out of one speaker's streamed text.
//
// It cuts the text into chunks at places that depend on the text alone: after white space, or after a character of a
// script that has none, but never inside a tag, inline code or an address. A chunk is shown whole or not at all.
type Filter struct {
	allowed func(urls.URL) bool
	removed func(Link)

	held    strings.Builder
	scanned int     // bytes of held that were read for a cut
	tag     tagScan // where that reading stands in a possible tag
	linked  bool    // it has met what may be a link, so only white space cuts
	inTicks bool    // it is between backticks
	inFence bool    // it is on what may be the line of a code fence

	markup   markupState
	code     codeState
	word     wordState
	reported map[string]bool // targets in this chunk
}

// NewFilter returns a filter that keeps the links that allowed accepts, and tells removed of each other one.
// The outputs of two filters may be joined only with a blank line between them.
func NewFilter(allowed func(urls.URL) bool, removed func(Link)) *Filter {
	return &Filter{allowed: allowed, removed: removed}
}

// Write takes the next piece of the text, and returns what may be shown now.
func (f *Filter) Write(piece string) string {
	text := piece
	if f.held.Len() > 0 {
		f.held.WriteString(piece)
		text = f.held.String()
	}
	e, start, i := editor{text: text}, 0, f.scanned
	for i < len(text) {
		r, size := rune(text[i]), 1
		if r >= utf8.RuneSelf {
			if !utf8.FullRuneInString(text[i:]) {
				break
			}
			r, size = utf8.DecodeRuneInString(text[i:])
		}
		i += size
		if chunk := text[start:i]; f.cutsAfter(chunk, r) {
			e.replace(start, i, f.clean(chunk, false))
			start = i
		} else if len(chunk) >= maxHeld {
			e.replace(start, i, f.clean(chunk+" ", false))
			start = i
		}
	}
	if start > 0 || f.held.Len() == 0 {
		f.held.Reset()
		f.held.WriteString(text[start:])
	}
	f.scanned = i - start
	return e.upTo(start)
}

// Flush returns the rest, at the end of the speaker's text.
func (f *Filter) Flush() string {
	rest := f.clean(f.held.String(), true) + f.code.end()
	*f = Filter{allowed: f.allowed, removed: f.removed}
	return rest
}

// cutsAfter reports whether chunk, whose last rune is r, can be judged without what follows.
func (f *Filter) cutsAfter(chunk string, r rune) bool {
	if f.tag = f.tag.next(r); r == '\n' && endsParagraph(chunk) {
		f.tag = noTag
	}
	switch r {
	case '\n', '\r':
		f.inTicks, f.inFence = false, false
	case '`', '~':
		f.inTicks = f.inTicks != (r == '`' && !strings.HasSuffix(chunk, "``"))
		f.inFence = f.inFence || strings.HasSuffix(chunk, "```") || strings.HasSuffix(chunk, "~~~")
	}
	if f.tag != noTag || f.inTicks || f.inFence {
		return false
	}
	if !isWide(r) || f.linked {
		return isSpace(r)
	}
	f.linked = f.markup.expected != nothing || len(chunk) > utf8.RuneLen(r) && f.mayGoOnAsLink(chunk)
	return !f.linked
}

func (f *Filter) mayGoOnAsLink(chunk string) bool {
	plain := unescape(chunk)
	return strings.Contains(plain, "//") || strings.Contains(chunk, "](") || strings.Contains(chunk, "]:") ||
		strings.Contains(chunk, "<") && strings.Contains(chunk, ":") ||
		f.word.nextAddress(chunk, 0).found() || f.word.nextAddress(plain, 0).found()
}

func (f *Filter) clean(chunk string, last bool) string {
	f.tag, f.linked, f.inTicks, f.inFence = noTag, false, false, false
	f.reported = nil
	tangled := f.markup.tangled
	e := editor{text: f.cleanMarkup(chunk, last)}
	for start, end := 0, 0; start < len(e.text); start = end {
		for end++; end < len(e.text) && e.text[end-1] != '\n' && e.text[end-1] != '\r'; {
			end++
		}
		line := f.cleanBare(f.code.shape(e.text[start:end], tangled || f.markup.tangled, last))
		f.code.pass(line)
		f.word.pass(line)
		e.replace(start, end, line)
	}
	if f.markup.newlines > 1 || f.code.inBlock && f.code.fence == "" {
		f.markup.tangled = false
	}
	return e.upTo(len(e.text))
}

func (f *Filter) report(target string, image bool) {
	if f.reported[target] || f.removed == nil {
		return
	}
	if f.reported == nil {
		f.reported = map[string]bool{}
	}
	f.reported[target] = true
	f.removed(newLink(target, image))
}

// permits reports whether raw is allowed, and is written so that no renderer reads it as another place.
func (f *Filter) permits(raw string) (urls.URL, bool) {
	if mayClimb(raw) {
		return urls.URL{}, false
	}
	target, err := urls.Parse(raw)
	return target, err == nil && f.allowed(target)
}

// mayClimb reports whether what comes before a URL's query has "..", or an escape that could hide it.
func mayClimb(raw string) bool {
	end := until(raw, 0, func(r rune) bool { return r == '?' || r == '#' })
	path := raw[:end]
	return strings.Contains(path, "/..") || strings.Contains(path, "%2e") || strings.Contains(path, "%2E") || strings.Contains(path, `\`) ||
		strings.Contains(path, "&") && (strings.Contains(path, ";") || strings.HasPrefix(raw[end-1:], "&#"))
}

func endsParagraph(s string) bool {
	return strings.HasSuffix(s, "\n\n") || strings.HasSuffix(s, "\n\r\n")
}
