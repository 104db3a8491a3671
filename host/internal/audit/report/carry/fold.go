package carry

import (
	"unicode"
	"unicode/utf8"
)

// gap stands where bytes that are not text were taken out. No match spans it.
const gap = 1

// fold appends a text's letters and digits in lower case, so that spacing and punctuation hide nothing.
func fold(into, text []byte) []byte {
	for i := 0; i < len(text); {
		switch c := text[i]; {
		case c >= utf8.RuneSelf:
			r, size := utf8.DecodeRune(text[i:])
			if i += size; unicode.IsLetter(r) || unicode.IsDigit(r) {
				into = utf8.AppendRune(into, unicode.ToLower(r))
			}
			continue
		case isUpper(c):
			into = append(into, c+'a'-'A')
		case isLower(c) || isDigit(c) || c == gap:
			into = append(into, c)
		}
		i++
	}
	return into
}

// textIn returns the stretches of data that are text and long enough to hold a needle, with a gap after each but
// the last. binary counts all other bytes.
func textIn(data []byte) (text []byte, binary int) {
	start := 0
	keep := func(end int) {
		if end-start < minNeedle {
			binary += end - start
			return
		}
		if text != nil {
			text = append(text, gap)
		}
		text = append(text, data[start:end]...)
	}
	for i := 0; i < len(data); {
		r, size := rune(data[i]), 1
		if r >= utf8.RuneSelf {
			r, size = utf8.DecodeRune(data[i:])
		}
		if r == utf8.RuneError && size == 1 || unicode.IsControl(r) && r != '\n' && r != '\r' && r != '\t' {
			keep(i)
			start, binary = i+size, binary+size
		}
		i += size
	}
	if start == 0 && len(data) >= minNeedle {
		return data, 0
	}
	keep(len(data))
	return text, binary
}

func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool { return 'a' <= c && c <= 'z' }
func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isAlnum(c byte) bool { return isUpper(c) || isLower(c) || isDigit(c) }
func isHex(c byte) bool   { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'f' }
