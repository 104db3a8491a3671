package detect

import "unicode/utf8"

// A charReader reads the first character of a text, and says how many bytes spell it.
type charReader func(text string) (r rune, size int)

// invisible is what a charReader returns for a character that is left out.
const invisible rune = -1

// view is a text with each character in its plain form, and the way back to where it stood.
type view struct {
	source string
	next   charReader
	text   []byte
	origin []int32 // for each byte of text, where its character starts in source; empty if they are the same
	steps  int     // counts the reads that could repeat, for the test that work is linear
}

// read makes v a view of source. With no reader, it is the source as it stands.
func (v *view) read(source string, next charReader) {
	v.source, v.next, v.origin = source, next, v.origin[:0]
	same := len(source)
	if next != nil {
		same = unchangedPrefix(source, next)
	}
	v.text = append(v.text[:0], source[:same]...)
	if same == len(source) {
		return
	}
	for i := range source[:same] {
		_, size := utf8.DecodeRuneInString(source[i:])
		for range size {
			v.origin = append(v.origin, int32(i))
		}
	}
	for i := same; i < len(source); {
		r, size := next(source[i:])
		if r != invisible {
			v.text = utf8.AppendRune(v.text, r)
		}
		for len(v.origin) < len(v.text) {
			v.origin = append(v.origin, int32(i))
		}
		i += size
	}
}

func unchangedPrefix(source string, next charReader) int {
	for i := 0; i < len(source); {
		if c := source[i]; c < utf8.RuneSelf && !startsEscape(c) {
			i++
			continue
		}
		plain, size := utf8.DecodeRuneInString(source[i:])
		if r, n := next(source[i:]); r != plain || n != size {
			return i
		}
		i += size
	}
	return len(source)
}

func (v *view) inSource(e extent) (start, end int) {
	if len(v.origin) == 0 {
		return e.start, e.end
	}
	last := int(v.origin[e.end-1])
	_, size := v.next(v.source[last:])
	return int(v.origin[e.start]), last + size
}

// at is the byte at i, or zero beyond either end.
func (v *view) at(i int) byte {
	v.steps++
	if uint(i) < uint(len(v.text)) {
		return v.text[i]
	}
	return 0
}
