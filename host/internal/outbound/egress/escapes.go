package egress

import (
	"html"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// escaping is one way in which a server may rewrite the characters that it echoes.
type escaping struct {
	openers string
	// read decodes the escape that starts s into fewer bytes than its size, which is 0 if there is none.
	read func(s string) (decoded string, size int)
}

var escapings = []escaping{
	{"%", readPercent},
	{`\`, readBackslash},
	{"&", readEntity},
	// Wrapped lines, and the zero bytes of UTF-16.
	{"\r\n\x00", func(string) (string, int) { return "", 1 }},
}

// each visits the pieces of text in order: runs of plain bytes, and escapes.
func (e escaping) each(text string, visit func(source, decoded string)) {
	for plain := 0; ; {
		i := strings.IndexAny(text[plain:], e.openers)
		if i < 0 {
			visit(text, text)
			return
		}
		plain += i
		decoded, size := e.read(text[plain:])
		if size == 0 {
			plain++
			continue
		}
		visit(text[:plain], text[:plain])
		visit(text[plain:plain+size], decoded)
		text, plain = text[plain+size:], 0
	}
}

func (e escaping) decode(text string) string {
	if !strings.ContainsAny(text, e.openers) {
		return text
	}
	var out strings.Builder
	out.Grow(len(text))
	e.each(text, func(_, decoded string) { out.WriteString(decoded) })
	return out.String()
}

// locate turns spans of e.decode(text) into spans of text.
func (e escaping) locate(text string, spans []span) []span {
	if spans == nil {
		return nil
	}
	sources := make([]struct{ start, end int32 }, 0, len(text)) // of each decoded byte
	var at int32
	e.each(text, func(source, decoded string) {
		for i := range int32(len(decoded)) {
			start, end := at, at+int32(len(source))
			if len(source) == len(decoded) {
				start, end = at+i, at+i+1
			}
			sources = append(sources, struct{ start, end int32 }{start, end})
		}
		at += int32(len(source))
	})
	for i, s := range spans {
		spans[i] = span{int(sources[s.start].start), int(sources[s.end-1].end)}
	}
	return spans
}

// hexAt reads that many hex digits after a prefix.
func hexAt(s, prefix string, digits int) (rune, bool) {
	s, ok := strings.CutPrefix(s, prefix)
	if !ok || len(s) < digits || strings.Trim(s[:digits], "0123456789abcdefABCDEF") != "" {
		return 0, false
	}
	n, _ := strconv.ParseUint(s[:digits], 16, 16)
	return rune(n), true
}

func readPercent(s string) (string, int) {
	if b, ok := hexAt(s, "%", 2); ok {
		return string([]byte{byte(b)}), 3
	}
	return "", 0
}

// readBackslash reads the escapes of JSON and of the string literals of common languages.
func readBackslash(s string) (string, int) {
	if r, ok := hexAt(s, `\u`, 4); ok {
		if low, ok := hexAt(s[6:], `\u`, 4); ok && utf16.DecodeRune(r, low) != utf8.RuneError {
			return string(utf16.DecodeRune(r, low)), 12
		}
		return string(r), 6
	}
	if b, ok := hexAt(s, `\x`, 2); ok {
		return string([]byte{byte(b)}), 4
	}
	switch {
	case len(s) < 2:
		return "", 0
	case s[1] == 'n' || s[1] == 'r': // no secret that can be sent has a line break
		return "", 2
	case s[1] == 't':
		return "\t", 2
	}
	return s[1:2], 2
}

func readEntity(s string) (string, int) {
	const longest = len("&DiacriticalGrave;")
	size := strings.IndexByte(s[:min(len(s), longest)], ';') + 1
	if size == 0 || strings.Contains(s[1:size], "&") {
		return "", 0
	}
	if decoded := html.UnescapeString(s[:size]); len(decoded) < size {
		return decoded, size
	}
	return "", 0
}
