// Package detect finds sensitive values in text: cards, IBANs, emails, phones, and what an operator's patterns match.
// Its work is linear in the text, whatever the text and the patterns are.
package detect

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/baton/baton/host/internal/text/placeholder"
)

// The kinds that need no pattern.
const (
	Card  = "card"
	IBAN  = "iban"
	Email = "email"
	Phone = "phone"
)

// BuiltIn reports whether a kind of this name needs no pattern.
func BuiltIn(name string) bool {
	return name == Card || name == IBAN || name == Email || name == Phone
}

// Kind is a sort of value to look for.
type Kind struct {
	// Name is a built-in name, or any name with a Pattern.
	Name string
	// Pattern is a regular expression. On a built-in name it adds to the built-in detection.
	Pattern string
	// Regions are the ISO codes of the countries whose national phone numbers are looked for. Empty leaves most to their shape.
	Regions []string
}

// Span is one value in a text.
type Span struct {
	// Start and End are byte offsets in the text that was given to Find.
	Start, End int
	Kind       string
	// Canonical is equal for two spellings of one value.
	Canonical string
}

// Finder finds the values of some kinds. It is safe for concurrent use.
type Finder struct {
	card, iban, email bool
	phones            *regions // nil if phones are not looked for
	patterns          []*pattern
}

// New returns a Finder for the kinds.
func New(kinds []Kind) (*Finder, error) {
	f := &Finder{}
	for _, kind := range kinds {
		if err := f.add(kind); err != nil {
			return nil, fmt.Errorf("kind %q: %w", kind.Name, err)
		}
	}
	return f, nil
}

func (f *Finder) add(kind Kind) (err error) {
	switch {
	case kind.Name == "":
		return errors.New("it needs a name")
	case kind.Pattern == "" && !BuiltIn(kind.Name):
		return errors.New("it needs a pattern, as only card, iban, email and phone are built in")
	case len(kind.Regions) > 0 && kind.Name != Phone:
		return errors.New("only phone has regions; remove them")
	}
	if kind.Pattern != "" {
		p, err := compilePattern(kind.Pattern)
		if err != nil {
			return err
		}
		p.kind = kind.Name
		f.patterns = append(f.patterns, p)
	}
	switch kind.Name {
	case Card:
		f.card = true
	case IBAN:
		f.iban = true
	case Email:
		f.email = true
	case Phone:
		f.phones, err = regionsOf(kind.Regions)
	}
	return err
}

// Find returns the values in text, in order and never overlapping. The text need not be valid UTF-8.
func (f *Finder) Find(text string) []Span {
	if !f.email && len(f.patterns) == 0 && !hasDigits(text, minDigits) {
		return nil
	}
	s := scans.Get().(*scan)
	defer s.release()
	return f.find(s, text)
}

// minDigits is the fewest digits in a card, an IBAN or a phone number.
const minDigits = 6

func (f *Finder) find(s *scan, text string) []Span {
	s.read(text, foldChar)
	folded := len(s.origin) > 0
	f.search(s)
	if folded && len(f.patterns) > 0 {
		// A pattern may spell out a character that folding replaces.
		s.read(text, nil)
		f.searchPatterns(s)
	}
	// Both readings count, since "%40" may be an at sign or the start of a card.
	if hasEscape(text) {
		s.read(text, unescapeChar)
		f.search(s)
	}
	return disjoint(text, s.found)
}

func (f *Finder) search(s *scan) {
	f.searchPatterns(s)
	blankPlaceholders(s.text)
	if f.email {
		s.findEmails()
	}
	if !f.iban && !f.card && f.phones == nil || countDigits(s.text) < minDigits {
		return
	}
	// Each step takes its digits from the next, even if its own kind is off.
	s.findGroups()
	s.findIBANs(f.iban)
	s.findCards(f.card)
	if f.phones != nil {
		s.findPhones(f.phones)
	}
}

var placeholderPattern = regexp.MustCompile(placeholder.Pattern)

// blankPlaceholders keeps what was masked before from being a value, or a cue to one.
func blankPlaceholders(text []byte) {
	if bytes.Contains(text, []byte("{{")) {
		for _, m := range placeholderPattern.FindAllIndex(text, -1) {
			clear(text[m[0]:m[1]])
		}
	}
}

func (f *Finder) searchPatterns(s *scan) {
	for _, p := range f.patterns {
		for _, m := range s.matcher.all(p, s.text) {
			canonical := string(s.text[m.start:m.end])
			if p.anyCase {
				canonical = strings.ToLower(canonical)
			}
			s.report(m, p.kind, canonical)
		}
	}
}

// scan is the working memory of one Find.
type scan struct {
	view
	cues    cues
	matcher matcher
	groups  []extent // the runs of digits that no value has taken yet
	taken   []extent // what the present step has taken
	digits  []byte   // the candidate at hand, without its separators
	found   []Span
}

// extent is a range of bytes in a view.
type extent struct{ start, end int }

func (e extent) len() int { return e.end - e.start }

var scans = sync.Pool{New: func() any { return new(scan) }}

// maxPooledText keeps one huge text from pinning its buffers.
const maxPooledText = 64 << 10

func (s *scan) release() {
	if len(s.source) > maxPooledText {
		return
	}
	clear(s.found)
	s.source, s.found = "", s.found[:0]
	scans.Put(s)
}

func (s *scan) read(text string, next charReader) {
	s.view.read(text, next)
	s.cues.reset(s.text)
}

func (s *scan) report(e extent, kind, canonical string) {
	start, end := s.inSource(e)
	s.found = append(s.found, Span{start, end, kind, canonical})
}
