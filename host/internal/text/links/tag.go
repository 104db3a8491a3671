package links

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
)

// tagScan follows text for as long as Markdown might take it for an HTML tag.
type tagScan uint8

const (
	noTag tagScan = iota
	afterAngle
	inName
	inAttributes
	inValues // after the first "="
)

func (t tagScan) next(r rune) tagScan {
	switch {
	case r == '<':
		return afterAngle
	case t == noTag || r == '>':
		return noTag
	case t == inValues:
		if r == '\n' || r == '\r' {
			return noTag
		}
		return t
	case t == afterAngle:
		if isLetter(r) {
			return inName
		} else if r == '/' {
			return t
		}
		return noTag
	case isAlnum(r) || r == '-' || r == '_' || t == inAttributes && (r == ':' || r == '.'):
		return t
	case r == '/' || r <= ' ' || r >= utf8.RuneSelf && (unicode.IsSpace(r) || r == '\ufeff'):
		return inAttributes
	case r == '=' && t == inAttributes:
		return inValues
	}
	return noTag
}

// scanTag reads on from the "<" that s begins with. It returns what may belong to a tag, with its ">" if it has one,
// and whether the text goes on in a way that no tag does, as in "i<n;".
func scanTag(s string, last bool) (tag string, ruledOut bool) {
	state := afterAngle
	for i, r := range s[1:] {
		next := state.next(r)
		switch {
		case r == '>':
			return s[:i+2], false
		case r == '<' || next == noTag || r == '\n' && endsParagraph(s[:i+2]):
			return s[:i+1], state != inValues
		}
		state = next
	}
	return s, last && state != inValues
}

var (
	// plainTag is a tag that Markdown and a browser read alike.
	plainTag = regexp.MustCompile(`^</?([A-Za-z][\w-]*)(?: +[A-Za-z][\w-]*(?:=(?:"[^"<>\x00-\x1f]*"|'[^'<>\x00-\x1f]*'|\w+))?)* */?>$`)
	// activeElement runs, fetches or submits what it holds, or changes how the text after it is read.
	activeElement = regexp.MustCompile(`(?i)^(script|style|textarea|title|xmp|plaintext|iframe|no(script|embed|frames)|svg|math|form|pre|code|kbd)$`)
	inertKey      = regexp.MustCompile(`^(alt|title|class|id|align|width|height|colspan|rowspan|start|lang|dir|target|rel)$`)
	urlKey        = regexp.MustCompile(`(href|src|srcset|action|data|poster|background|ping|cite)$`)
	embeddedURL   = regexp.MustCompile(`(?i)url\s*[(=]\s*['"]?([^'")\s]+)`)

	autolink = regexp.MustCompile(`^<([A-Za-z][A-Za-z0-9+.-]+:[^ <>\n]*|[^\s<>@]+@[^\s<>@]+)>`)
	// notAutolink is an email address, which is a link in plain text too, or a name as in vector<std::string>.
	notAutolink = regexp.MustCompile(`^([\w.+-]+@[\w.-]+|\w+(::\w+)+)$`)
)

// opensDeclaration is true of "<!--", "<?php" and the like, whose ends Markdown and a browser find in different places.
func opensDeclaration(s string) bool {
	return at(s, 1) == '?' || at(s, 1) == '!' && (isLetter(at(s, 2)) || isOneOf(at(s, 2), "-["))
}

// cleanAngle judges what the "<" at start opens, and returns the end of what it removed.
func (f *Filter) cleanAngle(e *editor, start int, last bool) int {
	s, m := e.text[start:], &f.markup
	if match := autolink.FindStringSubmatch(s[:until(s, 1, func(r rune) bool { return r == '<' })]); match != nil {
		m.tangled = m.tangled || strings.Contains(match[1], "`")
		if _, ok := f.permits(match[1]); !ok && !notAutolink.MatchString(match[1]) {
			f.report(unescape(match[1]), false)
			e.replaceApart(start, start+len(match[0]), notice, f.word.glued)
			return start + len(match[0])
		}
		// In an HTML block this is a tag, of no known name, and only "=" could give it a value.
		if !opensDeclaration(s) && (!m.htmlBlock || !strings.Contains(match[1], "=")) {
			return start
		}
	} else if !opensDeclaration(s) {
		if !isLetter(at(s, 1)) && (at(s, 1) != '/' || !isLetter(at(s, 2))) {
			return start
		}
		tag, ruledOut := scanTag(s, last)
		if ruledOut && m.midLine && !m.htmlBlock {
			return start
		}
		inert, refused := f.judgeTag(tag)
		if refused {
			e.replaceApart(start, start+len(tag), notice, f.word.glued)
			return start + len(tag)
		}
		if match := plainTag.FindStringSubmatch(tag); inert && match != nil && !activeElement.MatchString(match[1]) {
			m.htmlBlock = m.htmlBlock || !m.midLine
			m.tangled = m.tangled || m.htmlBlock || strings.Contains(tag, "`")
			return start
		}
	}
	// Unlike an escape, a space works in Markdown and in HTML, and does little harm in code.
	e.replace(start+1, start+1, " ")
	return start
}

// judgeTag reports whether all of a tag's attributes may stay, and whether one held a link that is not allowed.
func (f *Filter) judgeTag(tag string) (inert, refused bool) {
	if !strings.Contains(tag, "=") {
		return true, false
	}
	tokens := html.NewTokenizer(strings.NewReader(tag))
	tokens.Next()
	token := tokens.Token()
	inert = true
	for _, attribute := range token.Attr {
		key, targets := attribute.Key, []string{}
		inert = inert && (inertKey.MatchString(key) || key == "href" && token.Data == "a" || key == "src" && token.Data == "img")
		if strings.HasSuffix(key, "srcset") {
			for candidate := range strings.SplitSeq(attribute.Val, ",") {
				target, _, _ := strings.Cut(strings.TrimSpace(candidate), " ")
				targets = append(targets, target)
			}
		} else if urlKey.MatchString(key) {
			targets = append(targets, attribute.Val)
		} else if !inertKey.MatchString(key) {
			for _, match := range embeddedURL.FindAllStringSubmatch(attribute.Val, -1) {
				targets = append(targets, match[1])
			}
		}
		for _, target := range targets {
			if _, ok := f.permits(target); !ok {
				f.report(target, token.Data != "a" && !strings.HasSuffix(key, "action"))
				refused = true
			}
		}
	}
	return inert, refused
}
