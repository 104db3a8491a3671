package links

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/baton/baton/host/internal/text/placeholder"
)

const (
	maxPlaceholder = len("{{:}}") + 32 + 10
	// maxLookahead is how much of the word after a placeholder is awaited. If the word is longer, the placeholder stays.
	maxLookahead = 512
)

var (
	leadingPlaceholder = regexp.MustCompile("^" + placeholder.Pattern)
	// joinsAddress finds what would make a value the start of a host, an email address or a URL.
	joinsAddress = regexp.MustCompile(`[@\\]|&[#A-Za-z]|//|\.[{A-Za-z\x{c0}-\x{1fff}]`)
	// extendsName finds what would give an email address another domain, or a name a path.
	extendsName = regexp.MustCompile(`^([-_.?#]*[A-Za-z0-9{]|(:\d*)?/)`)
	// plainValue has nothing that opens markup, and no edge that could complete a neighbour's.
	plainValue = regexp.MustCompile("^[\\pL\\pN+(#](?:[^\\pC<>\\[\\]{}\\\\`*~|]*[\\pL\\pM\\pN)])?$")
)

// Filler puts the user's own values in place of their placeholders in a turn's streamed text, except where a value
// could become part of a link.
type Filler struct {
	value func(placeholder string) (string, bool)

	held    strings.Builder // from a "{" on
	scanned int             // bytes of held that do not end its word
	place   place
	filled  bool // the word that was shown last has a value in it
	flushed bool
}

// NewFiller returns a filler that asks value for each placeholder, braces included.
func NewFiller(value func(placeholder string) (string, bool)) *Filler { return &Filler{value: value} }

// Write takes the next piece of the text, and returns what may be shown now.
func (f *Filler) Write(piece string) string { return f.fill(piece, false) }

// Flush returns what is held. More text may follow.
func (f *Filler) Flush() string {
	rest := f.fill("", true)
	f.flushed = f.filled
	return rest
}

func (f *Filler) fill(piece string, last bool) string {
	if f.flushed && piece != "" {
		// The value was shown before the rest of its word was known.
		if f.flushed = false; !isSpace(rune(piece[0])) {
			piece = " " + piece
		}
	}
	text := piece
	if f.held.Len() > 0 {
		f.held.WriteString(piece)
		text = f.held.String()
	}
	e, i := editor{text: text}, 0
	for i < len(text) && (last || utf8.FullRuneInString(text[i:])) {
		r, size := utf8.DecodeRuneInString(text[i:])
		shown := text[i : i+size]
		if r == '{' && f.place.isProse() {
			word, known := f.wordAt(text[i:], last)
			if !known {
				break
			}
			if name, value, ok := f.valueFor(word); ok {
				size, shown, f.filled = len(name), value, true
				e.replace(i, i+size, value)
			}
		}
		f.filled = f.filled && !isSpace(r)
		for _, r := range shown {
			f.place.pass(r)
		}
		i += size
	}
	if i > 0 || f.held.Len() == 0 {
		f.held.Reset()
		f.held.WriteString(text[i:])
	}
	return e.upTo(i)
}

// wordAt returns the word that s begins with, once that is known. It is empty if no placeholder there can be filled.
func (f *Filler) wordAt(s string, last bool) (word string, known bool) {
	if len(s) > 1 && s[1] != '{' || len(s) > 2 && !isLetter(rune(s[2])) {
		f.scanned = 0
		return "", true
	}
	i := f.scanned
	for f.scanned = 0; i <= maxPlaceholder+maxLookahead; {
		if !utf8.FullRuneInString(s[i:]) {
			if !last {
				f.scanned = i
			}
			return s, last
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		if isSpace(r) || isWide(r) && !inLabel(r) {
			return s[:i], true
		}
		i += size
	}
	return "", true
}

func (f *Filler) valueFor(word string) (name, value string, ok bool) {
	if name = leadingPlaceholder.FindString(word); name == "" || joinsAddress.MatchString(word[len(name):]) {
		return "", "", false
	}
	if value, ok = f.value(name); !ok || !plainValue.MatchString(value) || unescape(value) != value {
		return "", "", false
	}
	if strings.Contains(value, ".") && extendsName.MatchString(word[len(name):]) {
		return "", "", false
	}
	joined := strings.ToLower(string(f.place.recent[len(f.place.recent)-3:]) + value + word[len(name):])
	return name, value, !wordState{}.nextAddress(value, 0).found() && !strings.Contains(joined, "www.")
}
