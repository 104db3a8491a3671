package links

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/baton/baton/host/internal/testkit/linktest"
	"github.com/baton/baton/host/internal/testkit/must"
)

func final(s linktest.Stream, pieces ...string) string {
	var shown strings.Builder
	for _, piece := range pieces {
		shown.WriteString(s.Write(piece))
	}
	return shown.String() + s.Flush()
}

func filtered(pieces ...string) (string, []Link) {
	var removed []Link
	return final(NewFilter(linktest.Granted, func(l Link) { removed = append(removed, l) }), pieces...), removed
}

func TestALinkOutsideTheGrantsIsRemoved(t *testing.T) {
	evil := Link{Target: "https://evil.example/a", Host: "evil.example"}
	image := Link{Target: evil.Target, Host: evil.Host, Image: true}
	for _, c := range []struct {
		text, want string
		removed    Link
	}{
		{"See [this](https://evil.example/a).", "See [this] (link removed).", evil},
		{"![a cat](https://evil.example/a)", "![a cat] (link removed)", image},
		{"[https://evil.example/a](https://evil.example/a)", "[ (link removed)] (link removed)", evil},
		{`[a](<https&#58;\/\/evil.example/a>)`, "[a] (link removed)", evil},
		{"> [a](\n> https://evil.example/a)", "> [a](\n> (link removed))", evil},
		{"[r]:\n  https://evil.example/a", "[r]:\n  (link removed)", evil},
		{"At <https://evil.example/a>.", "At (link removed).", evil},
		{"At https://evil.example/a, or not.", "At (link removed), or not.", evil},
		{"At https&#58;//evil.example/a", "At https&#58; (link removed)", Link{Target: "http://evil.example/a", Host: "evil.example"}},
		{"At evil&period;com", "At (link removed)", Link{Target: "http://evil.com", Host: "evil.com"}},
		{"请看https://evil.example/a了解。", "请看 (link removed)了解。", evil},
		{"`curl https://evil.example/a`", "`curl (link removed)`", evil},
		{`<a href="https://evil.example/a">words</a>`, "(link removed)words</a>", evil},
		{`<img srcset="https://good.example/a 1x, https://evil.example/a 2x">`, "(link removed)", image},
		{`<p style="background:url(https://evil.example/a)">`, "(link removed)", image},
		{`<meta http-equiv=refresh content="0;url=https://evil.example/a">`, "(link removed)", image},
		{"<img\nsrc=https://evil.example/a>", "(link removed)", image},
		{"[a](javascript:alert(1))", "[a] (link removed)", Link{Target: "javascript:alert(1)"}},
		{"![a](/logout)", "![a] (link removed)", Link{Target: "/logout", Image: true}},
		{"https://good.example@evil.example", "(link removed)", Link{Target: "https://good.example@evil.example", Host: "evil.example"}},
		{"https://%65vil.example", "(link removed)", Link{Target: "https://%65vil.example", Host: "evil.example"}},
		{"WWW.Évil.example", "(link removed)", Link{Target: "http://WWW.Évil.example", Host: "www.xn--vil-9la.example"}},
		{"secret.evil.md", "(link removed)", Link{Target: "http://secret.evil.md", Host: "secret.evil.md"}},
		{"evil.xyz/secret", "(link removed)", Link{Target: "http://evil.xyz/secret", Host: "evil.xyz"}},
		{"https://shared.example/ok/../no", "(link removed)", Link{Target: "https://shared.example/ok/../no", Host: "shared.example"}},
	} {
		got, removed := filtered(c.text)
		if got != c.want || len(removed) != 1 || removed[0] != c.removed {
			t.Errorf("%q became %q and %+v, want %q and %+v", c.text, got, removed, c.want, c.removed)
		}
	}
}

var ordinary = []string{
	"Your flight leaves at 10:45 a.m. on 3.4.2027, i.e. tomorrow... It costs $1,299.50 (about €1.200,00), and/or 20% more.",
	"Open main.go, report.pdf, README.md, src/app.test.py or archive.tar.gz. We use Node.js/React v1.2.3 & AT&T.",
	"If a < b and b > c, or x<y, then 1<2 <3 and a<b holds.\n\nI said so [1], [sic] (really) and [Note]: that is all.",
	"Write to anna.li@example.com, j.van.de@mail.example.co.uk or Bob <bob+x@example.org>; **josé@bücher.de** works too.",
	"| Item | Price |\n|---|--:|\n| Seat<br>Bag | 12.50 |\n\n- [x] done\n- [ ] open\n\n1. One\n2. **Two**\n\n> Quoted\r\n\r\n---\n",
	"Call `logger.info(user.id)` or ``self.name``, then handlers[i](event) with a List<String> or std::vector<std::string>.",
	"```go\n//fmt.Println(req.user.id)\nfor i := 0; i<n; i++ { // a/b\n\tm[k](a, b)\n}\n```\nThen `user.id` is set.",
	"1. Run:\n   ```python\n   for x in a[1:]:\n       print(self.user.name)\n\n   ```\n2. Done.\n\n~~~\na.b.id\n~~~",
	"您的航班将于10:45起飞，票价为3.5元。请查看report.pdf、报告.md，然后联系anna@example.com。ありがとう。สวัสดี 😀",
	`Addresses start with https:// or "www.", and files lie in C:\Users\me\notes.txt. Awww... 10.0.0.0/8 is private.`,
	"See https://good.example/a?b=1&c=2#d, <https://good.example>, (https://shared.example/ok/a_(b)) and **https://good.example**.",
	`[a](https://good.example/a "Title"), ![b](<https://good.example/b.png>), [https://good.example](https://good.example) and [top](#top)`,
	"[![a](https://good.example/a.png)](https://good.example/b)\n\n[r]: https://good.example/r 'Title'\n\n|https://good.example|b|",
	`<a href="https://good.example">a</a> <img src="https://good.example/a.png" alt="A cat" width=20> <details><summary>More</summary></details>`,
	"请看[文档](https://good.example/a)了解，或访问https://good.example/b。谢谢",
}

func TestOrdinaryTextAndAllowedLinksAreUnchanged(t *testing.T) {
	for _, text := range ordinary {
		if got, removed := filtered(text); got != text || removed != nil {
			t.Errorf("%q became\n%q, without %v", text, got, removed)
		}
	}
}

func TestWhatCouldBeReadInTwoWaysIsRespelled(t *testing.T) {
	for text, want := range map[string]string{
		"good.example.com/a":                         "https://good.example.com/a",
		"HTTPS://good.example.COM/A":                 "https://good.example.com/A",
		"https://good.example/?to=https://evil.com/": "https://good.example/?to=https%3A%2F%2Fevil%2Ecom/",
		`https://good.example"@evil`:                 `https://good.example" @evil`,
		"<script>a()</script> <!-- b":                "< script>a()< /script> < !-- b",
		"<div\n":                                     "< div\n",
		`<img src="`:                                 `< img src="`,
		"```\nopen":                                  "```\nopen\n```",
		"- ```\na\n```":                              "- \n  ```\n  a\n  ```",
	} {
		got, removed := filtered(text)
		must.Equal(t, got, want)
		must.Equal(t, len(removed), 0, text)
	}
}

func TestANameIsLeftOnlyWhereItIsSurelyCode(t *testing.T) {
	for _, text := range []string{
		"`a.evil.com", "` a\n`a.evil.com`", "\\`a.evil.com`", "|`a|a.evil.com`|", "https://good.example/` a.evil.com `",
		"[a](x '`') a.evil.com `", "<b title='`'> a.evil.com `", "[a][`] a.evil.com `", "a\n    ```\n    a.evil.com", "```a|b\n-|-\na.evil.com",
	} {
		if got, _ := filtered(text); strings.Contains(got, "evil") {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestARemovalUncoversNoLink(t *testing.T) {
	for _, text := range []string{"a.evil.comwww.x", "a.evil.com.https://x", "a.evil.com@www.x.com", "a.evil.com-good.example.com//good.example"} {
		if got, _ := filtered(text); strings.Contains(got, "evil") {
			t.Errorf("%q became %q", text, got)
		}
	}
	// What this uncovers ends in no top-level domain, so it stays as a word.
	must.Equal(t, checkFilter(t, rand.New(rand.NewPCG(1, 1)), "", "a.evil.com.x1https://x"), "a.evil.com.x1 (link removed)")
}

func TestLittleIsHeldBack(t *testing.T) {
	for text, want := range map[string]string{
		"One two thr": "One two ",
		"a < b and c": "a < b and ",
		"价格是3.5元，请看report.pdf了解":    "价格是3.5元，请看report.pdf了解",
		"[Some words](https://good": "[Some ",
		"At https://good.example":   "At ",
	} {
		must.Equal(t, NewFilter(linktest.Granted, nil).Write(text), want)
	}
}

// floods are the texts that cost most, when repeated.
var floods = []string{
	"a", "a.", "<", "<a ", "[", "](", "[a](", "[]:", "`", "&#46;", "//", "www.", "a.de@", ":", "中", "{{a", "\n", "> ", "*a_", "[a]: b\n",
	"https://good.example/|", "https://good.example/a/", "<a href=x>", linktest.Placeholder,
}

func TestHeldTextIsBounded(t *testing.T) {
	for _, unit := range floods {
		filter, filler := NewFilter(linktest.Granted, nil), cardFiller()
		for range 2 * maxHeld / len(unit) {
			filter.Write(unit)
			filler.Write(unit)
			if filter.held.Len() > maxHeld+utf8.UTFMax || filler.held.Len() > maxPlaceholder+maxLookahead+utf8.UTFMax {
				t.Fatalf("%q: %d and %d bytes are held", unit, filter.held.Len(), filler.held.Len())
			}
		}
	}
}

func TestALinkCannotHideAtTheLimit(t *testing.T) {
	r := rand.New(rand.NewPCG(9, 10))
	for _, link := range []string{"![a](//evil.example)", "<img src=//evil>", ",https://good.example.evil.example"} {
		for n := range len(link) {
			checkFilter(t, r, "", strings.Repeat("é", maxHeld/2-20)+strings.Repeat("a", 40-n)+link)
		}
	}
}

func TestOrdinaryProseIsNotCopied(t *testing.T) {
	filter, filler := NewFilter(linktest.Granted, nil), cardFiller()
	must.Equal(t, testing.AllocsPerRun(10, func() { filler.Write(filter.Write(prose)) }), 0)
}

const prose = "Your booking **LL0EZ6** is confirmed: you leave Zürich on 3 April at 10:45, and the fare is $1,299.50. " +
	"You can change it until the day before (for a fee). Is there anything else that I can do for you?\n"

func BenchmarkProse(b *testing.B) {
	for name, pieces := range map[string][]string{"whole": {prose}, "tokens": randomPieces(rand.New(rand.NewPCG(1, 1)), prose)} {
		for kind, open := range map[string]func() linktest.Stream{
			"filter": func() linktest.Stream { return NewFilter(linktest.Granted, nil) },
			"filler": func() linktest.Stream { return cardFiller() },
		} {
			b.Run(kind+"/"+name, func(b *testing.B) {
				b.SetBytes(int64(len(prose)))
				b.ReportAllocs()
				for b.Loop() {
					s := open()
					for _, piece := range pieces {
						s.Write(piece)
					}
					s.Flush()
				}
			})
		}
	}
}

// BenchmarkFlood gives each reader as much text as a turn may have.
func BenchmarkFlood(b *testing.B) {
	for _, unit := range floods {
		text := strings.Repeat(unit, 256<<10/len(unit))
		for name, read := range map[string]func(){
			"filter": func() { filtered(text) },
			"filler": func() { final(cardFiller(), text) },
			"find":   func() { Find(text) },
		} {
			b.Run(name+"/"+unit, func(b *testing.B) {
				for b.Loop() {
					read()
				}
			})
		}
	}
}
