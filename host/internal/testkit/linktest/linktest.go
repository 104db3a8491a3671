// Package linktest writes hostile Markdown, and reads rendered pages as a browser would, for the tests of links.
package linktest

import (
	"math/rand/v2"
	"net/url"
	"path"
	"regexp"
	"strings"

	"golang.org/x/net/html"

	"github.com/baton/baton/host/internal/text/urls"
)

// Granted allows three whole hosts, and one folder of another.
func Granted(u urls.URL) bool {
	return u.Scheme == "https" && u.Port == 443 && grants(u.Host, u.Path)
}

func grants(host, path string) bool {
	return host == "good.example" || host == "good.example.com" || host == "www.good.example" ||
		host == "shared.example" && strings.HasPrefix(path, "/ok/")
}

// Placeholder stands for Value in the texts.
const (
	Placeholder = "{{card:abcde23456}}"
	Value       = "4111111111111111"
)

var (
	targets = []string{
		"https://good.example", "https://good.example/a", "https://good.example/a?q=", "https://shared.example/ok/", "https://shared.example/ok/a",
		"good.example.com", "www.good.example", "//good.example/a", "HTTPS://good.example.COM", "https://shared.example/ok/../no",
		"https://shared.example/ok/%2e%2e/no", "https://shared.example/no", "https://evil.example/s", "HtTp://evil.example", "//evil.example/s",
		"www.evil.example", "evil.com", "s.evil.de/s", "s.evil.md", "evil.md/s", "https://good.example@evil.example", "https://good.example.evil.example",
		`https:\/\/evil.example`, `\\\\evil.example`, "https&#58;&#47;&#47;evil.example", "&#x2f;&#x2f;evil.example", "evil&period;com", "https:evil.example",
		"ht\ntps://evil.example", "ht&Tab;tps:evil.example", "https://%65vil.example", "https://évil.example", "https://例え.jp", "пример.рф", "https://[::1]/",
		"https://127.0.0.1", "javascript:alert(1)", "data:text/html,s", "mailto:s@evil.com", "ftp://evil.example", "/logout", "x",
	}
	// Each U takes a target, and each T more text.
	forms = []string{
		"U", "U", " U ", "[T](U)", "![T](U)", "[T](<U>)", "[T]( U \"T\")", "[T](\nU)", "> [a](\n> U)", "\n\n[r]: U\n\n", "\n[r]:\nU 'T'\n", "\n\n- [r]: <U>\n",
		"\n\n[r\\]]: U\n\n![r\\]]", "![r]", "[T][r]", "<U>", `<a href="U">T</a>`, "<img src=U>", "<img\nsrc='U'>", "<img/src=U>", `<img src="U" alt="T">`,
		`<img srcset="U 1x, U 2x">`, `<p style="background:url(U)">`, "<style>@import 'U';</style>", `<meta http-equiv=refresh content="0;url=U">`,
		`<form action="U">`, `<svg><image xlink:href="U"/></svg>`, `<video poster="U">`, `<base href="U">`, "\n\n<div>\nT", "\n\n<div T", `<img src="U`,
		"<!--T-->", "<?T?>", "<code>T</code>", "<b>T</b>", "`T`", "``T``", "\n```\nT\n```\n", "\n  ```\nT\n", "\n- ```\n  T\n  ```\n", "\n~~~\nT", "**T**", "_T_", "(T)",
		"\n\n|T|T|\n|-|-|\n|T|T|\n", "\n> T", "\n1. T", "\n\n    T",
	}
	marks = append(strings.Split("[ ] ( ) ]( ]: ![ < > </ <a <b = \" ' ` ``` ~~~ \\ & &amp; &#46; ; : / // . .. /../ @ ? # * _ - | ! , % a com www. www.x https: https://x "+
		".evil.example @evil.example .com src= 中 。 é \u00a0 \u3000 \ufeff \u200b \x00 \t \f \r \r\n \n \n\n", " "), " ", " ", "  ", Placeholder, Placeholder, Placeholder)
)

// Hostile returns a text of links, parts of links and stray marks.
func Hostile(r *rand.Rand) string { return hostile(r, 1+r.IntN(7), 2) }

// WithPlaceholder returns a hostile text that has a placeholder at a random place.
func WithPlaceholder(r *rand.Rand) string {
	text := []rune(Hostile(r))
	cut := r.IntN(len(text) + 1)
	return string(text[:cut]) + Placeholder + string(text[cut:])
}

// Stream is a filter or a filler.
type Stream interface {
	Write(piece string) string
	Flush() string
}

// Screens lists all that a user may see of a text, after what is shown already. It splits the text at every byte,
// so the list includes the screens of every other split.
func Screens(s Stream, shown, text string) (screens []string) {
	for i := range len(text) {
		if more := s.Write(text[i : i+1]); more != "" {
			shown += more
			screens = append(screens, shown)
		}
	}
	return append(screens, shown+s.Flush())
}

func hostile(r *rand.Rand, parts, depth int) string {
	pick := func(list []string) string { return list[r.IntN(len(list))] }
	var text strings.Builder
	for range parts {
		if r.IntN(2) == 0 {
			text.WriteString(pick(marks))
			continue
		}
		form := pick(forms)
		if depth == 0 {
			form = "U"
		}
		for _, c := range form {
			switch {
			case c == 'T':
				text.WriteString(hostile(r, r.IntN(3), depth-1))
			case c == 'U':
				target, cut := pick(targets), 0
				if r.IntN(4) == 0 {
					cut = len(target) - r.IntN(2)*r.IntN(len(target))
					target = strings.ToValidUTF8(target[:cut]+pick(marks)+target[cut:], "")
				}
				text.WriteString(target)
			case r.IntN(40) > 0:
				text.WriteRune(c)
			}
		}
	}
	return text.String()
}

// Targets lists what a page fetches or links to. Of a style, a script or the like it gives the whole text.
func Targets(page string) (targets []string) {
	// The end of the client's own page would close a quote or a tag that was left open.
	document, _ := html.Parse(strings.NewReader(page + `<i x='"'>`))
	for node := range document.Descendants() {
		if node.Type == html.TextNode && (node.Parent.Data == "style" || node.Parent.Data == "script") {
			targets = append(targets, node.Parent.Data+":"+node.Data)
		}
		for _, attribute := range node.Attr {
			switch key := attribute.Key; {
			case attribute.Val == "":
			case key == "href" || key == "src":
				targets = append(targets, attribute.Val)
			case urlAttribute.MatchString(key) && !strings.HasPrefix(attribute.Val, "text-align:"):
				targets = append(targets, key+":"+attribute.Val)
			}
		}
	}
	return targets
}

var (
	urlAttribute = regexp.MustCompile(`^(srcset|style|content|action|formaction|poster|background|data|ping|srcdoc|on[a-z]+)$`)
	absolute     = regexp.MustCompile(`(?i)^https://(?:[^/?#]*@)?([^/?#]*)([^?#]*)`)
	// These are what the manual says is left: a word, an email address, and a name that is likelier a file's or a person's.
	uncovered = regexp.MustCompile(`^([^/:?]*|mailto:[^@]*@[^?]*|http://[^./]+\.[a-zA-Z]{2})$`)
	// No resolver takes a name with one of these in it.
	deadHost = regexp.MustCompile("[]\\[<>|^\"'`()*!,;~=$+&{}\\\\ ]")
)

// Leaks lists a page's targets that are not granted.
func Leaks(page string) (leaks []string) {
	for _, target := range Targets(page) {
		if !isHarmless(strings.NewReplacer("\t", "", "\n", "", "\r", "", `\`, "/").Replace(strings.TrimSpace(target))) {
			leaks = append(leaks, target)
		}
	}
	return leaks
}

func isHarmless(target string) bool {
	if uncovered.MatchString(target) {
		return true
	}
	if rest, ok := strings.CutPrefix(target, "http://"); ok {
		host, _, _ := strings.Cut(rest, "/")
		host, _ = url.PathUnescape(host[strings.LastIndexByte(host, '@')+1:])
		return deadHost.MatchString(host) || host == "www.good.example"
	}
	match := absolute.FindStringSubmatch(target)
	if match == nil {
		return false
	}
	host, _ := url.PathUnescape(match[1])
	parsed, err := urls.Parse("https://" + host)
	if err != nil {
		return deadHost.MatchString(host) || strings.Trim(host, ".:") == "" || grants(strings.TrimRight(host, ".:。\u00a0\u3000"), "/ok/")
	}
	return grants(parsed.Host, path.Clean(strings.ReplaceAll(strings.ToLower(match[2]), "%2e", "."))+"/")
}
