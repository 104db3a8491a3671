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
	ibanCue
	emailCue
	phoneCue
	otherCue // an order, a parcel, a price: something that is not masked
)

// How many bytes may lie between a cue word and its value.
const reachBefore, reachAfter = 56, 28

// cues finds the cue words of a text. It reads the text once, and only if asked.
type cues struct {
	text  []byte
	read  bool
	lower []byte
	words []cueAt
	next  int // the first word after the last value asked about
}

type cueAt struct {
	extent
	cue cue
}

func (c *cues) reset(text []byte) { c.text, c.read = text, false }

// near returns the cue of the last cue word before e, or failing that of the first one after it. Each step of a search
// asks in the order of the text, so the cursor moves little.
func (c *cues) near(e extent) cue {
	if !c.read {
		c.findWords()
	}
	for c.next > 0 && c.words[c.next-1].start >= e.start {
		c.next--
	}
	for c.next < len(c.words) && c.words[c.next].start < e.start {
		c.next++
	}
	before := noCue
	if c.next > 0 {
		if word := c.words[c.next-1]; e.start-word.end <= reachBefore {
			between := c.text[min(word.end, e.start):e.start]
			if word.cue != otherCue || len(between) <= reachAfter && !endsSentence(between) {
				return word.cue
			}
			if !endsSentence(between) {
				before = otherCue
			}
		}
	}
	if c.next < len(c.words) {
		if word := c.words[c.next]; word.start >= e.end && word.start-e.end <= reachAfter {
			if between := c.text[e.end:word.start]; word.cue != otherCue && !endsClause(between) {
				return word.cue
			}
		}
	}
	return before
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

// touches reports whether the word that near last chose ends at start, or a short way before it, as in "tel5550100" and
// "phoneNo-5550100".
func (c *cues) touches(start int) bool {
	return c.next > 0 && !bytes.ContainsRune(c.text[min(c.words[c.next-1].end, start):start], ' ')
}
