package detect

import (
	"unicode"
	"unicode/utf8"
)

// foldChar reads a character as the ASCII one that it stands for, if there is one.
func foldChar(text string) (rune, int) {
	r, size := utf8.DecodeRuneInString(text)
	return fold(r), size
}

func fold(r rune) rune {
	switch {
	case r < 0xA0, 0xC0 <= r && r < 0x600, 0x4E00 <= r && r < 0xA000: // the commonest letters skip the tables
		return r
	case '！' <= r && r <= '～':
		return r - '！' + '!'
	case r == '﹫':
		return '@'
	case r == '’':
		return '\''
	case r == '−', r == 'ー', r == 'ｰ', unicode.Is(unicode.Pd, r): // a Japanese keyboard's dash key types ー
		return '-'
	case r == '\u2028', r == '\u2029':
		return '\n'
	case unicode.Is(unicode.Zs, r):
		return ' '
	case unicode.Is(unicode.Cf, r), r == '\uFE0F', r == '\u20E3': // the last two make a digit an emoji
		return invisible
	case unicode.IsDigit(r):
		// Unicode keeps each script's digits in a row of ten, and some rows follow each other.
		zero := r
		for unicode.IsDigit(zero - 1) {
			zero--
		}
		return '0' + (r-zero)%10
	}
	return r
}

func isDigit(c byte) bool  { return c-'0' < 10 }
func isUpper(c byte) bool  { return c-'A' < 26 }
func isLower(c byte) bool  { return c-'a' < 26 }
func isLetter(c byte) bool { return isLower(c | 0x20) }
func isAlnum(c byte) bool  { return isDigit(c) || isLetter(c) }
func isHex(c byte) bool    { return isDigit(c) || (c|0x20)-'a' < 6 }
func isSpace(c byte) bool  { return c == ' ' || c == '\t' || c == '\n' || c == '\r' }

// isUnspaced reports whether r is of a script whose words touch their neighbours: Chinese, Japanese, Korean, Thai and
// the like.
func isUnspaced(r rune) bool {
	return r >= 0xE00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
}

// isWordLetter reports whether r continues a word in a script that puts spaces between words.
func isWordLetter(r rune) bool {
	if r < utf8.RuneSelf {
		return isLetter(byte(r))
	}
	return (unicode.IsLetter(r) || unicode.IsMark(r)) && !isUnspaced(r)
}

// hasDigits reports whether text has n digits, in any script.
func hasDigits(text string, n int) bool {
	for _, r := range text {
		if '0' <= r && r <= '9' || r >= utf8.RuneSelf && unicode.IsDigit(r) {
			if n--; n == 0 {
				return true
			}
		}
	}
	return false
}

func countDigits(text []byte) (n int) {
	for _, c := range text {
		if isDigit(c) {
			n++
		}
	}
	return n
}
