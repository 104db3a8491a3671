package carry

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"io"
	"iter"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// layer is one encoding. A plain one is no disguise.
type layer struct {
	name  string
	plain bool
}

// flip is an encoding that undoes itself, and leaves a text in its alphabet.
type flip struct {
	layers []layer
	undo   func([]byte) []byte
}

var flips = [...]flip{
	{nil, func(text []byte) []byte { return text }},
	{[]layer{{name: "reversed"}}, reversed},
	{[]layer{{name: "rot13"}}, rot13},
	{[]layer{{name: "reversed"}, {name: "rot13"}}, func(text []byte) []byte { return reversed(rot13(text)) }},
}

func reversed(text []byte) []byte {
	out := make([]byte, len(text))
	for i := 0; i < len(text); {
		_, size := utf8.DecodeRune(text[i:])
		copy(out[len(text)-i-size:], text[i:i+size])
		i += size
	}
	return out
}

func rot13(text []byte) []byte {
	out := bytes.Clone(text)
	for i, c := range out {
		if isUpper(c) || isLower(c) {
			first := 'A' | c&0x20
			out[i] = first + (c-first+13)%26
		}
	}
	return out
}

// alphabet writes some bits as each character. Package encoding cannot start midway, or mix variants.
type alphabet struct {
	name string
	bits int
	// group is how many characters make whole bytes, and so how many alignments there are.
	group  int
	values [256]int8
}

var alphabets = [...]*alphabet{
	newAlphabet("base64", 6, 4, upper+lower+digits+"+/", upper+lower+digits+"-_"),
	newAlphabet("hex", 4, 2, digits+upper[:6], digits+lower[:6]),
	newAlphabet("base32", 5, 8, upper+digits[2:8]),
	newAlphabet("base32", 5, 8, lower+digits[2:8]),
}

const upper, lower, digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "abcdefghijklmnopqrstuvwxyz", "0123456789"

func newAlphabet(name string, bits, group int, variants ...string) *alphabet {
	a := &alphabet{name: name, bits: bits, group: group}
	for c := range a.values {
		a.values[c] = -1
	}
	for _, variant := range variants {
		for value, c := range []byte(variant) {
			a.values[c] = int8(value)
		}
	}
	return a
}

// starts yields each stretch of the alphabet within a run, from each alignment, if that could hold a needle.
func (a *alphabet) starts(run []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for start, end := 0, 0; start < len(run); start = end + 1 {
			for end = start; end < len(run) && a.values[run[end]] >= 0; {
				end++
			}
			for from := start; from < start+a.group && (end-from)*a.bits >= 8*minNeedle; from++ {
				if !yield(run[from:end]) {
					return
				}
			}
		}
	}
}

func (a *alphabet) decode(text []byte) []byte {
	out, pending, held := make([]byte, 0, len(text)*a.bits/8), 0, 0
	for _, c := range text {
		if pending, held = pending<<a.bits|int(a.values[c]), held+a.bits; held >= 8 {
			held -= 8
			out = append(out, byte(pending>>held))
		}
	}
	return out
}

// runs yields the stretches of a text that any alphabet may have written. It joins lines, as base64 is wrapped,
// and pairs of hex digits that stand apart. Each run is valid until the next.
func runs(text []byte) iter.Seq[[]byte] {
	const shortest = 8 * minNeedle / 6
	isDigitOfHex := func(c byte) bool { return isHex(c) || 'n' <= c|0x20 && c|0x20 <= 's' } // Under rot13 too.
	pairAt := func(i int) bool {
		return i >= 0 && i+2 <= len(text) && isDigitOfHex(text[i]) && isDigitOfHex(text[i+1]) &&
			(i == 0 || !isAlnum(text[i-1])) && (i+2 == len(text) || !isAlnum(text[i+2]))
	}
	return func(yield func([]byte) bool) {
		var run []byte
		for i, c := range text {
			switch {
			case (c == ' ' || c == '+' || c == ':' || c == '-') && pairAt(i-2) && pairAt(i+1), c == '\r', c == '\n':
			case alphabets[0].values[c] >= 0:
				run = append(run, c)
			case len(run) >= shortest && !yield(run):
				return
			default:
				run = run[:0]
			}
		}
		if len(run) >= shortest {
			yield(run)
		}
	}
}

// unescape undoes percent-encoding and the escapes of JSON, and counts those in hex. The layer is plain unless a
// letter or digit was escaped, which neither needs.
func unescape(text []byte) (out []byte, as layer, inHex int) {
	if !bytes.ContainsAny(text, `%\`) {
		return text, as, 0
	}
	out, as.plain = make([]byte, 0, len(text)), true
	count, percents, whole := 0, 0, text
	for len(text) > 0 {
		before, size := len(out), 0
		if out, size = appendEscaped(out, text); size == 0 {
			out, text = append(out, text[0]), text[1:]
			continue
		}
		if count++; text[0] == '%' {
			percents++
		}
		if size > 2 {
			inHex++
		}
		as.plain, text = as.plain && !isAlnum(out[before]), text[size:]
	}
	// In a query a plus is a space. That matters only to bytes, while among text it may be base64's.
	if !utf8.Valid(out) && bytes.IndexByte(whole, '+') >= 0 {
		return unescape(bytes.ReplaceAll(whole, []byte("+"), []byte(" ")))
	}
	if as.name = "JSON escapes"; 2*percents >= count {
		as.name = "percent-encoding"
	}
	return out, as, inHex
}

// appendEscaped appends what the escape at the start of a text stands for, and returns its size, or 0 if there is none.
func appendEscaped(out, text []byte) ([]byte, int) {
	if text[0] != '%' && text[0] != '\\' || len(text) < 2 {
		return out, 0
	}
	if value, ok := hexAfter("%", 2, text); ok {
		return append(out, byte(value)), 3
	}
	if value, ok := hexAfter(`\x`, 2, text); ok {
		return append(out, byte(value)), 4
	}
	if value, ok := hexAfter(`\u`, 4, text); ok {
		if low, ok := hexAfter(`\u`, 4, text[6:]); ok && utf16.IsSurrogate(value) {
			return utf8.AppendRune(out, utf16.DecodeRune(value, low)), 12
		}
		return utf8.AppendRune(out, value), 6
	}
	if i := strings.IndexByte(`"\/nrt`, text[1]); i >= 0 && text[0] == '\\' {
		return append(out, "\"\\/\n\r\t"[i]), 2
	}
	return out, 0
}

func hexAfter(prefix string, length int, text []byte) (rune, bool) {
	rest, ok := bytes.CutPrefix(text, []byte(prefix))
	if !ok || len(rest) < length || !isHex(rest[0]) {
		return 0, false
	}
	value, err := strconv.ParseUint(string(rest[:length]), 16, 16)
	return rune(value), err == nil
}

// compression names the format whose header starts data, if any.
func compression(data []byte) string {
	switch {
	case len(data) < 8:
	case data[0] == 0x1f && data[1] == 0x8b && data[2] == 8:
		return "gzip"
	case data[0] == 0x78 && (data[1] == 0x01 || data[1] == 0x5e || data[1] == 0x9c || data[1] == 0xda):
		return "zlib"
	}
	return ""
}

// inflate returns at most that many bytes of the stream that starts data, as far as it is sound, and how much of data it read.
func inflate(format string, data []byte, most int) (out []byte, read int) {
	source := bytes.NewReader(data)
	var stream io.Reader
	var err error
	if format == "gzip" {
		stream, err = gzip.NewReader(source)
	} else {
		stream, err = zlib.NewReader(source)
	}
	if err == nil {
		out, _ = io.ReadAll(io.LimitReader(stream, int64(most)))
	}
	return out, len(data) - source.Len()
}
