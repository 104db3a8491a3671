// Package mask keeps values from guests and models. Each reads a placeholder of its own, which the host
// turns back into the value for the user and for the destinations that the operator has named.
//
// Text is stored as its author wrote it. A [Crossing] makes of it what one reader may see, and an
// [Outgoing] request gets the values that its destination may have.
package mask

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/outbound/egress"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/text/detect"
	"github.com/baton/baton/host/internal/text/placeholder"
)

var placeholderPattern = regexp.MustCompile(placeholder.Pattern)

// Masks are the masked kinds of one configuration. Nil masks nothing.
type Masks struct {
	kinds map[string]kind
	// patterns finds only the operator's own kinds, and is nil if there are none.
	finder, patterns *detect.Finder
}

type kind struct {
	config.Mask
	urls []egress.Prefix
}

// New returns nil if no kind is masked.
func New(configured map[string]config.Mask) (_ *Masks, err error) {
	if len(configured) == 0 {
		return nil, nil
	}
	m := &Masks{kinds: map[string]kind{}}
	var all, own []detect.Kind
	for _, name := range slices.Sorted(maps.Keys(configured)) {
		k := kind{Mask: configured[name]}
		for _, url := range k.URLs() {
			prefix, err := egress.ParsePrefix(url)
			if err != nil {
				return nil, fmt.Errorf("mask.%s.to: %w", name, err)
			}
			k.urls = append(k.urls, prefix)
		}
		m.kinds[name], all = k, append(all, detect.Kind{Name: name, Pattern: k.Pattern, Regions: k.Regions})
		if k.Pattern != "" {
			own = append(own, all[len(all)-1])
		}
	}
	if m.finder, err = detect.New(all); err == nil && own != nil {
		m.patterns, err = detect.New(own)
	}
	return m, err
}

// Blank puts {{KIND}} in place of each value and each placeholder, for a reader that never gives any back.
func (m *Masks) Blank(text string) string {
	return m.blankUnless(text, func(kind) bool { return false })
}

// AsMatched returns a user's text as `match` has it from an agent: with {{KIND}} for each value that the agent does not read.
func (m *Masks) AsMatched(agent, text string) string {
	return WithoutTails(m.blankUnless(text, func(k kind) bool { return k.ReadBy(agent) }))
}

func (m *Masks) blankUnless(text string, isRead func(kind) bool) string {
	if m == nil {
		return text
	}
	return record.Edited(text, rewrite(text, func(cue, text string) (edits []record.Edit) {
		for _, found := range m.marks(cue, text) {
			if !isRead(m.kinds[found.Kind]) {
				edits = append(edits, found.replacedBy(blank(found.Kind)))
			}
		}
		return edits
	}))
}

// ReadsAny reports whether an agent reads some kind in the clear.
func (m *Masks) ReadsAny(agent string) bool {
	return m != nil && slices.ContainsFunc(slices.Collect(maps.Values(m.kinds)), func(k kind) bool { return k.ReadBy(agent) })
}

func blank(kind string) string { return "{{" + kind + "}}" }

// mark is a value in a text, or a placeholder.
type mark struct {
	detect.Span
	isPlaceholder bool
}

func (k mark) in(text string) string { return text[k.Start:k.End] }

func (k mark) replacedBy(text string) record.Edit {
	return record.Edit{Start: k.Start, End: k.End, Text: text}
}

// marks returns the values and placeholders in a text, in order and apart. cue names what the text is.
func (m *Masks) marks(cue, text string) (marks []mark) {
	values := m.values(cue, text)
	for _, held := range m.placeholders(text) {
		// A pattern may match within a placeholder. A value that only overlaps one is still a value.
		for ; len(values) > 0 && values[0].Start < held.End; values = values[1:] {
			if value := values[0]; value.Start < held.Start || value.End > held.End {
				marks = append(marks, mark{Span: value})
			}
		}
		if len(marks) == 0 || marks[len(marks)-1].End <= held.Start {
			marks = append(marks, held)
		}
	}
	for _, value := range values {
		marks = append(marks, mark{Span: value})
	}
	return marks
}

func (m *Masks) values(cue, text string) []detect.Span {
	if cue == "" {
		return m.finder.Find(text)
	}
	cue += ": "
	var values []detect.Span
	for _, value := range m.finder.Find(cue + text) {
		if value.Start, value.End = max(value.Start-len(cue), 0), value.End-len(cue); value.End > 0 {
			values = append(values, value)
		}
	}
	if values == nil && m.patterns != nil { // One that begins with ^ does not match after a cue.
		return m.patterns.Find(text)
	}
	return values
}

func (m *Masks) placeholders(text string) (marks []mark) {
	if !strings.Contains(text, "{{") {
		return nil
	}
	for _, at := range placeholderPattern.FindAllStringSubmatchIndex(text, -1) {
		if name := text[at[2]:at[3]]; m.has(name) {
			marks = append(marks, mark{detect.Span{Start: at[0], End: at[1], Kind: name}, true})
		}
	}
	return marks
}

func (m *Masks) has(name string) bool {
	_, masked := m.kinds[name]
	return masked
}

// kindOf returns the kind of a text that is one placeholder, and otherwise nothing.
func (m *Masks) kindOf(text string) string {
	if found := m.placeholders(text); len(found) == 1 && found[0].in(text) == text {
		return found[0].Kind
	}
	return ""
}

// WithoutTails shortens each placeholder to {{KIND}}, for a classifier that would take the rest for a word.
func WithoutTails(text string) string {
	if !Mentions(text) {
		return text
	}
	return placeholderPattern.ReplaceAllString(text, blank("$1"))
}

// Mentions reports whether a text has anything in the form of a placeholder.
func Mentions(text string) bool {
	return strings.Contains(text, "{{") && placeholderPattern.MatchString(text)
}
