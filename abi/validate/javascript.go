package validate

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
)

const escapeSyntax = `\\(?:u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}|u[[:xdigit:]]{4}|[upP]\{[\w=]+\}|c[A-Za-z]|Q.*?(?:\\E|$)|.)`

var (
	// outerToken is an escape, a whole class, or the opening of a lookaround or a named group.
	outerToken = regexp.MustCompile(`(?s)` + escapeSyntax + `|\[(?:\[:\^?[a-z]+:\]|\\.|[^\\\]])*\]?|\(\?(?:<?[=!]|P?<[\pL\pN_$]+>)`)
	innerToken = regexp.MustCompile(`(?s)` + escapeSyntax)

	outerSpellings = map[string]string{
		`(?=`: `(?<_ahead>`, `(?!`: `(?<_not_ahead>`, `(?<=`: `(?<_behind>`, `(?<!`: `(?<_not_behind>`,
		`[^]`: `[\s\S]`, `[]`: `[^\s\S]`,
		`\Z`: `\z`, // Python's
	}
	propertyKeys = strings.NewReplacer("{Script=", "{", "{sc=", "{", "{General_Category=", "{", "{gc=", "{")
)

// fromJavaScript respells a pattern for RE2's parser. Each lookaround becomes a named group, and no
// other group keeps a name.
func fromJavaScript(source string) string {
	return outerToken.ReplaceAllStringFunc(source, func(token string) string {
		switch {
		case outerSpellings[token] != "":
			return outerSpellings[token]
		case token[0] == '(':
			return "("
		case token[0] == '[':
			return innerToken.ReplaceAllStringFunc(token, func(token string) string { return cmp.Or(emojiClass(token), respell(token, true)) })
		case emojiClass(token) != "":
			return "[" + emojiClass(token) + "]"
		}
		return respell(token, false)
	})
}

func emojiClass(escape string) string {
	return emojiClasses[strings.TrimSuffix(strings.TrimPrefix(escape, `\p{`), "}")]
}

func respell(escape string, inClass bool) string {
	switch letter, rest := escape[1], escape[2:]; {
	case letter == 'b' && inClass:
		return `\x08`
	case letter == 'c' && rest != "":
		return fmt.Sprintf(`\x%02x`, rest[0]%32)
	case letter == 'p' || letter == 'P':
		return propertyKeys.Replace(escape)
	case letter == 'u' && strings.Contains(rest, `\u`):
		high, _ := strconv.ParseUint(rest[:4], 16, 16) // escapeSyntax saw the digits
		low, _ := strconv.ParseUint(rest[6:], 16, 16)
		return fmt.Sprintf(`\x{%x}`, utf16.DecodeRune(rune(high), rune(low)))
	case letter == 'u' && rest != "":
		return `\x{` + strings.Trim(rest, "{}") + `}`
	}
	return escape
}
