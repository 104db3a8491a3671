package carry

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/baton/baton/host/internal/text/detect"
	"github.com/baton/baton/host/internal/text/placeholder"
)

// Finder finds sensitive values. It is a [*detect.Finder].
type Finder interface {
	Find(text string) []detect.Span
}

const (
	// minPhrase is the shortest text that is looked for whole, and minNumber the shortest number: "yes" or a year
	// would be found anywhere.
	minPhrase, minNumber = 8, 8
	// cueReach is how many bytes before an identifier are read for a word that names it.
	cueReach = 32
	// maxNesting is how deep JSON is read within the strings of JSON.
	maxNesting = 2
)

var (
	placeholderPattern = regexp.MustCompile(placeholder.Pattern)
	date               = regexp.MustCompile(`^(\d{4}-\d\d-\d\d|\d\d-\d\d-\d{4})(T\d*Z?)?$`)
)

// Placeholders calls found with the kind and the id of each placeholder of a masked value in a text.
func Placeholders(text string, found func(kind, id string)) {
	for _, match := range placeholderPattern.FindAllStringSubmatch(text, -1) {
		if match[1] != "secret" && match[1] != "config" {
			found(match[1], match[2])
		}
	}
}

// Learn adds a text. Of JSON it takes the strings and numbers, and not the keys. It returns the kinds of
// sensitive value that the text has.
func (x *Index) Learn(from Origin, text string) (sensitive map[string]bool) {
	l := lesson{Index: x, from: from, labels: map[string]*label{}}
	l.document("", text, maxNesting)
	sensitive = map[string]bool{}
	for kind := range l.labels {
		if IsSensitive(kind) {
			sensitive[kind] = true
		}
	}
	return sensitive
}

// IsSensitive reports whether a kind is that of a value which means something by itself, such as a card.
func IsSensitive(kind string) bool {
	return kind != Words && kind != Identifier && !strings.HasPrefix(kind, Placeholder)
}

type lesson struct {
	*Index
	from   Origin
	labels map[string]*label
	folded []byte
}

func (l *lesson) document(key, text string, nesting int) {
	lenient := []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
	trimmed := strings.TrimSpace(text)
	if nesting == 0 || trimmed == "" || !strings.Contains(`{["`, trimmed[:1]) || !jsontext.Value(trimmed).IsValid(lenient...) {
		l.prose(key, text)
		return
	}
	decoder := jsontext.NewDecoder(bytes.NewBufferString(trimmed), lenient...)
	for token, err := decoder.ReadToken(); err == nil; token, err = decoder.ReadToken() {
		switch within, read := decoder.StackIndex(decoder.StackDepth()); {
		case token.Kind() == '"' && within == '{' && read%2 == 1:
			key = token.String()
		case token.Kind() == '"' || token.Kind() == '0':
			l.document(key, token.String(), nesting-1)
		}
	}
}

func (l *lesson) prose(key, text string) {
	if len(text) < minNeedle {
		return
	}
	if l.held[l.from.Class] == maxNeedles {
		l.Full = true
		return
	}
	// Values come first, so that they are what a nearly full index keeps.
	rest, done := []byte(text), 0
	for _, span := range l.values.Find(text) {
		l.take(span.Kind, text[span.Start:span.End])
		l.take(span.Kind, span.Canonical)
		clear(rest[span.Start:span.End])
		done += span.End - span.Start
	}
	Placeholders(text, func(kind, id string) { l.take(Placeholder+kind, id) })
	l.identifiers(key, placeholderPattern.ReplaceAllString(string(rest), " "))

	// One short word of a record, such as "confirmed", is no sign of that record.
	personal := l.from.Class == Message || l.from.Class == Context
	l.folded = fold(l.folded[:0], []byte(text))
	if done < len(text) && (len(l.folded) >= maxNeedle || len(l.folded) >= minPhrase && (personal || strings.Contains(text, " "))) {
		l.add(l.folded, l.label(Words))
	}
}

func (l *lesson) identifiers(key, text string) {
	for start, end := 0, 0; start < len(text); start = end + 1 {
		letters, digits := 0, 0
		for end = start; end < len(text) && (isAlnum(text[end]) || text[end] == '-'); end++ {
			if isDigit(text[end]) {
				digits++
			} else if text[end] != '-' {
				letters++
			}
		}
		word := text[start:end]
		isCode := letters > 0 && digits > 0 && letters+digits >= minNeedle && (digits > 2 || word == strings.ToUpper(word))
		if !isCode && digits < minNumber || date.MatchString(word) {
			continue
		}
		before := key[max(len(key)-cueReach, 0):] + " " + text[max(start-cueReach, 0):start]
		if strings.Contains(strings.ToLower(before), Passport) && digits >= minNeedle {
			l.take(Passport, word)
		} else {
			l.take(Identifier, word)
		}
	}
}

func (l *lesson) take(kind, text string) {
	l.folded = fold(l.folded[:0], []byte(text))
	l.add(l.folded, l.label(kind))
}

func (l *lesson) label(kind string) *label {
	if l.labels[kind] == nil {
		l.labels[kind] = &label{l.from, kind}
	}
	return l.labels[kind]
}
