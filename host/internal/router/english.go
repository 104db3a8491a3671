package router

import (
	"embed"
	"strings"
	"sync"
)

// The router's general knowledge of language. All of it is model-written.
//
//go:embed english/*.txt
var englishFiles embed.FS

type lexicon struct {
	kinds      map[string]kind
	related    map[string][]uint64 // by stem: a feature for each group that it is in
	details    map[string]bool     // by stem
	foreign    map[string]bool
	background []string
}

var english = sync.OnceValue(func() *lexicon {
	l := &lexicon{kinds: map[string]kind{}, related: map[string][]uint64{}, details: map[string]bool{}, foreign: map[string]bool{}, background: lines("background")}
	for _, line := range lines("related") {
		group := mix(seedRelated, line)
		for _, w := range strings.Fields(line) {
			l.related[stem(w)] = append(l.related[stem(w)], group)
		}
	}
	for _, line := range lines("detail") {
		for _, w := range strings.Fields(line) {
			l.details[stem(w)] = true
		}
	}
	for _, line := range lines("function") {
		for _, w := range strings.Fields(line) {
			l.kinds[w] = function
		}
	}
	for _, line := range lines("foreign") {
		for _, w := range strings.Fields(line) {
			l.kinds[w], l.foreign[w] = function, true
		}
	}
	for _, line := range lines("filler") {
		for _, w := range strings.Fields(line) {
			l.kinds[w] = filler
		}
	}
	return l
})

// lines returns the lines of a built-in list, without comments.
func lines(name string) []string {
	data, err := englishFiles.ReadFile("english/" + name + ".txt")
	if err != nil {
		panic(err) // the files are compiled in
	}
	var kept []string
	for line := range strings.Lines(string(data)) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			kept = append(kept, line)
		}
	}
	return kept
}
