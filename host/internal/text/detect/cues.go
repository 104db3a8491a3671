package detect

import (
	"bytes"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// A cue is what a word says about a number near it.
type cue uint8

const (
	noCue cue = iota
	cardCue
	payCue // a card may be meant
	ibanCue
	emailCue
	phoneCue
	otherCue // an order, a parcel, a price: something that is not masked
	labelCue // an otherCue so close that it names the number
)

// How many bytes may lie between a cue word and its value.
const reachBefore, reachAfter, reachOfLabel = 56, 28, 16

// cues finds the cue words of a text. It reads the text once, and only if asked.
type cues struct {
	text  []byte
	read  bool
	lower []byte
	words []cueAt
	next  int // the first word after the start of the last value asked about
	steps int // how far next has moved, for the test that work is linear
}

type cueAt struct {
	extent
	cue cue
}

func (c *cues) reset(text []byte) { c.text, c.read = text, false }

// near returns the cue of the last cue word before e, or failing that of one that follows in the same clause.
func (c *cues) near(e extent) cue {
	c.seek(e.start)
	before := noCue
	if c.next > 0 && e.start-c.words[c.next-1].end <= reachBefore {
		word := c.words[c.next-1]
		switch between := c.text[min(word.end, e.start):e.start]; {
		case word.cue != otherCue:
			return word.cue
		case endsSentence(between):
		case len(between) <= reachOfLabel && !bytes.ContainsAny(between, ",\n0123456789"):
			return labelCue
		default:
			before = otherCue
		}
	}
	for _, word := range c.words[c.next:] {
		if word.start < e.end {
			continue
		}
		if word.start-e.end <= reachAfter && word.cue != otherCue && !endsClause(c.text[e.end:word.start]) {
			return word.cue
		}
		break
	}
	return before
}

// mentionCard reports whether a card or a payment is spoken of shortly before e, whatever is said in between.
func (c *cues) mentionCard(e extent) bool {
	c.seek(e.start)
	for i := c.next - 1; i >= 0 && e.start-c.words[i].end <= reachBefore; i-- {
		if cue := c.words[i].cue; cue == cardCue || cue == payCue {
			return true
		}
	}
	return false
}

// seek moves next. Each step of a search asks in the order of the text, so it moves little.
func (c *cues) seek(start int) {
	if !c.read {
		c.findWords()
	}
	for ; c.next > 0 && c.words[c.next-1].start >= start; c.next-- {
		c.steps++
	}
	for ; c.next < len(c.words) && c.words[c.next].start < start; c.next++ {
		c.steps++
	}
}

// endsSentence ignores a stop right after the cue word, as in "ref. 12" and "order no. 12".
func endsSentence(between []byte) bool {
	const abbreviation = len(" num.")
	return len(between) > abbreviation && (bytes.Contains(between[abbreviation:], []byte(". ")) ||
		bytes.ContainsAny(between[abbreviation:], "!。"))
}

func endsClause(between []byte) bool { return bytes.ContainsAny(between, ".,;!?\n。0123456789") }

func (c *cues) findWords() {
	c.read, c.words, c.next = true, c.words[:0], 0
	c.lowerText()
	index := cueIndex()
	for i := 0; i+1 < len(c.lower); i++ {
		if c.lower[i] < 'a' {
			continue
		}
		longest := cueAt{extent: extent{i, i}}
		for _, w := range index[bucket(c.lower[i], c.lower[i+1])] {
			end := i + len(w.text)
			if end > longest.end && end <= len(c.lower) && string(c.lower[i:end]) == w.text &&
				(w.openStart || c.isWordEdge(i)) && (w.openEnd || c.isWordEdge(end)) {
				longest.end, longest.cue = end, w.cue
			}
		}
		if longest.cue != noCue {
			c.words = append(c.words, longest)
			i = longest.end - 1
		}
	}
}

// lowerText keeps every offset, so it leaves the few letters whose lower case has another length.
func (c *cues) lowerText() {
	c.lower = append(c.lower[:0], c.text...)
	for i := 0; i < len(c.lower); i++ {
		if b := c.lower[i]; isUpper(b) {
			c.lower[i] |= 0x20
		} else if b == '_' {
			c.lower[i] = ' '
		} else if b >= utf8.RuneSelf {
			r, size := utf8.DecodeRune(c.lower[i:])
			if r = unicode.ToLower(r); utf8.RuneLen(r) == size {
				utf8.EncodeRune(c.lower[i:], r)
			}
			i += size - 1
		}
	}
}

// isWordEdge counts the hump of "cardNumber" as an edge.
func (c *cues) isWordEdge(i int) bool {
	before, _ := utf8.DecodeLastRune(c.text[:i])
	after, _ := utf8.DecodeRune(c.text[i:])
	return !isWordLetter(before) || !isWordLetter(after) || unicode.IsLower(before) && unicode.IsUpper(after)
}

type cueWord struct {
	text               string
	cue                cue
	openStart, openEnd bool
}

const buckets = 1024

func bucket(a, b byte) int { return (int(a)*37 + int(b)) % buckets }

// cueIndex holds the cue words by their first two bytes.
var cueIndex = sync.OnceValue(func() *[buckets][]cueWord {
	var index [buckets][]cueWord
	for cue, list := range cueWords {
		for _, entry := range strings.Fields(list) {
			text := strings.Map(fold, strings.ReplaceAll(strings.Trim(entry, "*"), "_", " "))
			first, _ := utf8.DecodeRuneInString(text)
			open := isUnspaced(first)
			b := bucket(text[0], text[1])
			index[b] = append(index[b], cueWord{text, cue, open || entry[0] == '*', open || strings.HasSuffix(entry, "*")})
		}
	}
	return &index
})

// touches reports whether the last cue word before start is joined to it, as in "tel5550100" and "phoneNo-5550100". Two
// letters are more likely the prefix of a code.
func (c *cues) touches(start int) bool {
	if c.seek(start); c.next == 0 {
		return false
	}
	word := c.words[c.next-1]
	return word.len() > 2 && start-word.end <= reachOfLabel && bytes.IndexByte(c.text[min(word.end, start):start], ' ') < 0
}
