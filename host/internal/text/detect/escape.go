package detect

import (
	"encoding/hex"
	"strconv"
	"strings"
	"unicode/utf8"
)

// escapes are the ways in which JSON, Markdown and HTML spell the characters in and around values.
var escapes = []struct {
	spelling string
	r        rune
}{
	{`\n`, '\n'}, {`\r`, '\r'}, {`\t`, '\t'}, {`\_`, '_'}, {`\-`, '-'}, {`\.`, '.'}, {`\+`, '+'}, {`\@`, '@'},
	{"&#64;", '@'}, {"&#x40;", '@'}, {"&commat;", '@'}, {"&#46;", '.'}, {"&#43;", '+'}, {"&nbsp;", ' '}, {"&#160;", ' '},
}

func startsEscape(c byte) bool { return c == '%' || c == '\\' || c == '&' }

func hasEscape(text string) bool {
	for i := range len(text) {
		if startsEscape(text[i]) {
			if _, size := unescapeChar(text[i:]); size > 1 {
				return true
			}
		}
	}
	return false
}

// unescapeChar is foldChar, and also reads an escape as the character that it stands for.
func unescapeChar(text string) (rune, int) {
	switch text[0] {
	case '%':
		if r, size := percentEncoded(text); size > 0 {
			return fold(r), size
		}
	case '\\', '&':
		if strings.HasPrefix(text, `\u`) {
			if r, _, rest, err := strconv.UnquoteChar(text, 0); err == nil {
				return fold(r), len(text) - len(rest)
			}
		}
		for _, e := range escapes {
			if strings.HasPrefix(text, e.spelling) {
				return e.r, len(e.spelling)
			}
		}
	}
	return foldChar(text)
}

func percentEncoded(text string) (r rune, size int) {
	var buf [utf8.UTFMax]byte
	n := 0
	for ; !utf8.FullRune(buf[:n]) && len(text) >= 3 && text[0] == '%' && isHex(text[1]) && isHex(text[2]); n++ {
		_, _ = hex.Decode(buf[n:], []byte(text[1:3])) // both are hex digits
		text = text[3:]
	}
	if r, n = utf8.DecodeRune(buf[:n]); r == utf8.RuneError {
		return 0, 0
	}
	return r, 3 * n
}
