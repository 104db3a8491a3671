package words

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// An excerpt has at most excerptLength characters of its text, of which up to lead come before the first word.
	excerptLength, lead = 160, 40
	// maxPlaces is how many places of one word are considered.
	maxPlaces = 32
)

// Part is a stretch of an excerpt. Match is set if it is what the query asked for.
type Part struct {
	Text  string `json:"text"`
	Match bool   `json:"match,omitempty"`
}

// place is where a word stands in a text as it was written.
type place struct {
	word     string
	from, to int
}

// Excerpt returns, on one line, the stretch of text that has most of the words. "…" stands for what is left out.
func (q Query) Excerpt(text string) (parts []Part) {
	text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
	places := q.places(text)
	if len(places) == 0 {
		return nil
	}
	start := leadUpTo(text, densest(text, places))
	end, _ := forward(text, start, excerptLength)
	add := func(text string, match bool) {
		if last := len(parts) - 1; last >= 0 && parts[last].Match == match {
			parts[last].Text += text
		} else if text != "" {
			parts = append(parts, Part{strings.Clone(text), match})
		}
	}
	if start > 0 {
		add("…", false)
	}
	for _, p := range places {
		if from, to := max(p.from, start), min(p.to, end); from < to {
			add(text[start:from], false)
			add(text[from:to], true)
			start = to
		}
	}
	if add(text[start:end], false); end < len(text) {
		add("…", false)
	}
	return parts
}

// places are in the order of the text.
func (q Query) places(text string) (all []place) {
	var plain []byte
	var sources [][2]int32
	fold(text, func(r rune, from, to int) {
		for plain = utf8.AppendRune(plain, r); len(sources) < len(plain); {
			sources = append(sources, [2]int32{int32(from), int32(to)})
		}
	})
	compared := string(plain)
	for _, word := range q {
		for n, i := 0, find(compared, word, 0); i >= 0 && n < maxPlaces; n, i = n+1, find(compared, word, i+len(word)) {
			all = append(all, place{word, int(sources[i][0]), int(sources[i+len(word)-1][1])})
		}
	}
	slices.SortStableFunc(all, func(a, b place) int { return a.from - b.from })
	return all
}

// densest returns the first of the places that most different words follow closely.
func densest(text string, places []place) (at int) {
	most, near := 0, map[string]bool{}
	for i, first := range places {
		clear(near)
		end, _ := forward(text, first.from, excerptLength-lead)
		for _, p := range places[i:] {
			if p.from >= end {
				break
			}
			near[p.word] = true
		}
		if len(near) > most {
			most, at = len(near), first.from
		}
	}
	return at
}

// leadUpTo returns a place shortly before at, after a space if there is one.
func leadUpTo(text string, at int) int {
	start := at
	for n := 0; n < lead && start > 0; n++ {
		_, size := utf8.DecodeLastRuneInString(text[:start])
		start -= size
	}
	if start > 0 && text[start-1] != ' ' {
		start += strings.IndexByte(text[start:at], ' ') + 1
	}
	return start
}
