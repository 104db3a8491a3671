package links

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"
)

// address is a part of a text that some linkifier would make a link of.
type address struct {
	start, end int
	implied    string // what a linkifier puts before it
}

func (a address) found() bool { return a.end > 0 }

// originEnd is where the address's path, query or fragment begins in s.
func (a address) originEnd(s string) int {
	host := a.start + 1
	if _, rest, ok := strings.Cut(s[a.start:a.end], "//"); ok && a.implied != "http://" {
		host = a.end - len(rest)
	}
	return until(s[:a.end], host, func(r rune) bool { return isOneOf(r, "/?#") })
}

// wordState is what an address needs to know of the word's earlier chunks.
type wordState struct {
	glued  bool // they end in what may be part of a host name
	dotted bool // which may have several labels already
}

func (w *wordState) pass(chunk string) {
	r, _ := utf8.DecodeLastRuneInString(chunk)
	w.glued = isWide(r) && inLabel(r)
	w.dotted = w.glued && (w.dotted || strings.ContainsAny(chunk, ".&"))
}

// mayHoldAddress is false of most words, a sentence's last included.
func mayHoldAddress(s string) bool {
	for i := range len(s) - 1 {
		if c := s[i]; (c == '.' || c == ':' || c == '/' || c == '&') && !isSpace(rune(s[i+1])) {
			return true
		}
	}
	return false
}

// nextAddress finds the first address in s at or after from. In code, it must have a scheme or "www.".
func (w wordState) nextAddress(s string, from int, code ...span) address {
	nameEnd := from
	for i := from; i < len(s); i++ {
		for len(code) > 0 && code[0].end <= i {
			code = code[1:]
		}
		r, prose := rune(s[i]), len(code) == 0 || i < code[0].start
		switch {
		case r == ':':
			start := i
			for start > from && isLetter(rune(s[start-1])) {
				start--
			}
			scheme := strings.ToLower(s[start:i])
			if strings.HasPrefix(s[i:], "://") && scheme != "" && goesOn(s, i+3) {
				return address{start, addressEnd(s, i+3), ""}
			}
			if (strings.HasSuffix(scheme, "mailto") || strings.HasSuffix(scheme, "xmpp")) && goesOn(s, i+1) {
				return address{start, addressEnd(s, i+1), ""}
			}
		case r == '/' && prose && at(s, i+1) == '/' && !isAlnum(at(s, i-1)):
			host := s[i+2 : until(s, i+2, func(r rune) bool { return r == '/' || isSpace(r) })]
			if strings.ContainsAny(strings.TrimRight(host, closers), ".[") || strings.Contains(strings.ToLower(host), "localhost") {
				return address{i, addressEnd(s, i+2), "http:"}
			}
		case r|0x20 == 'w' && hasPrefixFold(s[i:], "www.") && (inLabel(at(s, i+4)) || !isLetter(at(s, i-1)) && goesOn(s, i+4)):
			return address{i, addressEnd(s, i+4), "http://"}
		}
		if prose && i >= nameEnd && utf8.RuneStart(s[i]) && (inLabel(at(s, i)) || i == 0 && w.glued) {
			if nameEnd = hostEnd(s, i); w.isHost(s, i, nameEnd) {
				if isOneOf(at(s, nameEnd), "/?#:") {
					nameEnd = addressEnd(s, nameEnd)
				}
				return address{i, nameEnd, "http://"}
			}
		}
	}
	return address{}
}

// closers may follow an address without leading anywhere else.
const closers = ".,;:!?*_~'\"`)]>|"

// goesOn reports whether the word has more than punctuation from s[i] on.
func goesOn(s string, i int) bool {
	return !isSpace(at(s, until(s, i, func(r rune) bool { return !isOneOf(r, closers) })))
}

// hostEnd is the end of the labels and single dots that begin at s[start]. Words in a wide script may follow a name
// with no space, so they end it.
func hostEnd(s string, start int) int {
	end, previous := start, rune(0)
	for i, r := range s[start:] {
		if r == '.' && previous == '.' || r != '.' && !inLabel(r) || isWide(r) && previous != 0 && !isWide(previous) {
			break
		}
		if previous = r; r != '.' && r != '-' {
			_, size := utf8.DecodeRuneInString(s[start+i:])
			end = start + i + size
		}
	}
	return end
}

// addressEnd is where an address that has reached s[from] most likely ends. It takes in no mark that Markdown or HTML
// gives a meaning, so that removing the address leaves the markup around it as it was judged.
func addressEnd(s string, from int) int {
	depth, previous := 0, at(s, from-1)
	end := until(s, from, func(r rune) bool {
		switch r {
		case '(':
			depth++
		case ')':
			depth--
		}
		wordsFollow := isWide(r) && isAlnum(previous)
		previous = r
		return depth < 0 || wordsFollow || isStructural(r) || r >= utf8.RuneSelf && !inLabel(r)
	})
	return from + len(strings.TrimRight(s[from:end], `.,;:!?*_~(\`))
}

func isStructural(r rune) bool { return r <= ' ' || isOneOf(r, "<>[]\"'`|") }

var (
	// linkedAlone are the generic top-level domains that linkify-it knows without being told.
	linkedAlone = strings.Fields("aero asia biz com coop edu gov info museum name net org pro shop web xxx рф")
	// extensions are countries' domains that far more often end a file's name.
	extensions = strings.Fields("cc md mk pl pm ps py rs sh so tf")
	emailWord  = regexp.MustCompile(`^[("]?[A-Za-z0-9]+(?:[._+-][A-Za-z0-9]+)*@(?:[A-Za-z0-9]+(?:-[A-Za-z0-9]+)*\.)+([a-z]+)[)"]?[.,;!?]?[ \t\r\n]?$`)
)

// isHost reports whether the name s[start:end], which has no scheme, would be linked.
func (w wordState) isHost(s string, start, end int) bool {
	dot := strings.LastIndexByte(s[start:end], '.')
	if dot < 0 {
		return false
	}
	domain := strings.ToLower(s[start+dot+1 : end])
	if !isTopLevel(domain) {
		return false
	}
	afterPort := end
	if at(s, end) == ':' {
		afterPort = until(s, end+1, func(r rune) bool { return r < '0' || r > '9' })
	}
	path := at(s, afterPort) == '/' || isOneOf(at(s, afterPort), "?#") && goesOn(s, afterPort)
	if before := at(s, start-1); before == '@' && !path && at(s, start-2) != '\\' || before == '/' && !isOneOf(at(s, start-2), `/\:`) {
		return false // an email's domain, or part of a file's path
	}
	if strings.Contains(s[end:min(end+65, len(s))], "@") && !w.glued {
		if match := emailWord.FindStringSubmatch(s); match != nil && isLinkedAlone(match[1]) {
			return false
		}
	}
	if path || strings.Contains(s[start:start+dot], ".") || start == 0 && w.dotted {
		return true
	}
	// A name of two labels has no room for data, so the likelier reading wins.
	return isLinkedAlone(domain) && !slices.Contains(extensions, domain) && (len(domain) > 2 || at(s, end) != '@')
}

func isLinkedAlone(domain string) bool {
	return len(domain) == 2 && isTopLevel(domain) || slices.Contains(linkedAlone, domain) || strings.HasPrefix(domain, "xn--")
}

func isTopLevel(domain string) bool {
	if len(domain) < 2 || len(domain) > 63 || unicode.IsDigit(at(domain, 0)) {
		return false
	}
	if slices.Contains(linkedAlone, domain) || strings.HasPrefix(domain, "xn--") {
		return true
	}
	ascii, _ := idna.ToASCII(domain)
	_, listed := publicsuffix.PublicSuffix(ascii)
	if !listed && len(domain) == 2 { // some countries are listed only by their second level
		_, listed = publicsuffix.PublicSuffix("co." + ascii)
	}
	return listed
}
