package links

import (
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	maxRounds = 4
	// maxLinks is how many allowed links one chunk may have, since each is judged with the rest of its word.
	maxLinks = 32
)

var breakAll = strings.NewReplacer(".", ". ", ":", ": ", "/", "/ ", "&", "& ")

// cleanBare cleans a line until that changes nothing, since a removal can uncover an address, as in "evil.comwww.a".
func (f *Filter) cleanBare(line string) string {
	if !mayHoldAddress(line) {
		return line
	}
	for range maxRounds {
		code, _ := f.code.spans(line)
		cleaned := f.cleanEscaped(f.cleanAddresses(line, code), code)
		if cleaned == line {
			return line
		}
		line = cleaned
	}
	return breakAll.Replace(line)
}

// encodeInner keeps an address in an allowed link's path or query from being a link by itself.
var encodeInner = strings.NewReplacer(":", "%3A", "//", "%2F%2F", ".", "%2E")

// cleanAddresses removes the bare addresses that are not allowed, and leaves the others with one reading.
func (f *Filter) cleanAddresses(chunk string, code []span) string {
	e := editor{text: chunk}
	keptEnd, gap := 0, 0 // the end of the last allowed link, and where it needs a space after it
	for from, kept := 0, 0; ; {
		a := f.word.nextAddress(chunk, from, code...)
		if gap > 0 && (!a.found() || a.start >= gap) {
			e.replace(gap, gap, " ")
			gap = 0
		}
		if !a.found() {
			return e.upTo(len(chunk))
		}
		written := chunk[a.start:a.end]
		if from = a.end; a.start < keptEnd {
			from = min(a.end, keptEnd)
			e.replace(a.start, from, encodeInner.Replace(chunk[a.start:from]))
			continue
		}
		origin, originEnd, ok := f.allowedOrigin(chunk, a)
		if !ok || kept == maxLinks {
			if at(chunk, a.end) == '[' { // an IPv6 address, whose brackets must stay
				written = chunk[a.start:min(until(chunk, a.end, isSpace), a.end+64)]
			}
			f.report(unescape(a.implied+written), false)
			e.replaceApart(a.start, a.end, notice, f.word.glued)
			continue
		}
		if a.implied == "" {
			e.replace(a.start, originEnd, origin)
		} else if a.implied+chunk[a.start:originEnd] != origin || a.start > 0 && chunk[a.start-1] != '(' || f.word.glued {
			e.replaceApart(a.start, originEnd, origin, f.word.glued)
		}
		from, keptEnd, kept = originEnd, a.end, kept+1
		gap = f.gapAfter(chunk, origin+chunk[originEnd:a.end], a.end)
	}
}

// allowedOrigin returns how an allowed address must begin, and where that part ends in the text. Linkifiers cut a
// host short at a capital or a foreign letter, and take an address without a scheme for http.
func (f *Filter) allowedOrigin(chunk string, a address) (origin string, end int, ok bool) {
	written := chunk[a.start:a.end]
	target, ok := f.permits(a.implied + written)
	if !ok && a.implied != "" {
		target, ok = f.permits("https" + strings.TrimPrefix(a.implied, "http") + written)
	}
	if !ok {
		return "", 0, false
	}
	return target.String(), a.originEnd(chunk), true
}

// gapAfter returns where a space must go, or 0, so that an allowed link that ends at chunk[end] does not run on to
// another place. Some linkifiers read up to the next space.
func (f *Filter) gapAfter(chunk, link string, end int) int {
	stop := until(chunk, end, isSpace)
	gap := until(chunk[:stop], end, func(r rune) bool { return !isOneOf(r, closers) && (r < utf8.RuneSelf || inLabel(r)) })
	tail := chunk[end:stop]
	_, afterScheme, _ := strings.Cut(link, "://")
	switch {
	case strings.ContainsAny(afterScheme, "?#"):
		return 0
	case mayClimb(link + tail):
		if strings.HasSuffix(link, "/") && strings.HasPrefix(tail, "..") || gap == stop {
			return end
		}
	case gap == stop:
		return 0
	default:
		segment, _, _ := strings.Cut(tail, "/")
		if _, ok := f.permits(link + segment); ok {
			return 0
		}
		// No host has these marks in it, nor does a server let a stranger choose a name that has them.
		if strings.ContainsAny(chunk[end:gap+1], "]<>|") && !strings.Contains(segment, "@") {
			return 0
		}
	}
	return gap
}

// cleanEscaped removes the addresses that appear once entities and backslashes are undone, as some linkifiers see them.
func (f *Filter) cleanEscaped(chunk string, code []span) string {
	if !strings.ContainsAny(chunk, `&\`) {
		return chunk
	}
	if !slices.Equal(code, everything) {
		code = nil // the places have moved
	}
	e := editor{text: chunk}
	for start := 0; start < len(chunk); start++ {
		end := until(chunk, start, isStructural)
		part := strings.TrimRight(chunk[start:end], `\`)
		if plain := unescape(part); plain != part && !slices.Equal(f.beginnings(plain, code), f.beginnings(part, code)) {
			a := f.word.nextAddress(plain, 0, code...)
			f.report(a.implied+plain[a.start:a.end], false)
			e.replaceApart(start, start+len(part), notice, f.word.glued)
		}
		start = end
	}
	return e.upTo(len(chunk))
}

// beginnings lists the addresses in s, each up to the end of its host.
func (f *Filter) beginnings(s string, code []span) (list []string) {
	for a := f.word.nextAddress(s, 0, code...); a.found(); {
		end := a.originEnd(s)
		list = append(list, s[a.start:end])
		a = f.word.nextAddress(s, end, code...)
	}
	return list
}
