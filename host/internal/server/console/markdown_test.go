//go:build browser

package console_test

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/baton/baton/host/internal/testkit/must"
)

// rendering is what the browser made of a text.
type rendering struct {
	Markup, Words string
	Nodes, Depth  int
	// Faults are the elements, attributes and links that Markdown must never make.
	Faults []string
}

const describeMarkdown = `texts => texts.map(text => {
	const root = window.markdown(text), all = [...root.querySelectorAll("*")], faults = [];
	const depth = e => e == root ? 0 : 1 + depth(e.parentNode);
	for (const e of all) {
		if (!/^(p|pre|code|em|strong|del|ul|ol|li|blockquote|hr|div|table|thead|tbody|tr|th|td|span|bdi|a)$/.test(e.localName)) faults.push(e.localName);
		faults.push(...e.getAttributeNames().filter(name => !/^(class|tabindex|start|dir)$/.test(name) && !(e.localName == "a" && /^(href|title|target|rel)$/.test(name))));
		if (e.localName != "a") continue;
		const shown = e.querySelector("bdi").textContent, honest = e.protocol == "mailto:" ? shown == e.href : /^https?:$/.test(e.protocol) && (shown + "/").startsWith(e.origin + "/");
		if (!honest || e.username || e.querySelector("a") || e.rel != "noopener noreferrer") faults.push(e.outerHTML);
	}
	return {
		Markup: all.length < 100 ? root.innerHTML.replace(/ (title|target|rel|tabindex|dir)="[^"]*"/g, "") : "", Words: root.textContent.replace(/[^ж]/g, ""),
		Nodes: all.length, Depth: Math.max(0, ...all.map(depth)), Faults: faults,
	};
})`

func (b *browser) renderMarkdown(texts ...string) []rendering {
	b.t.Helper()
	b.until(`(import("./console/js/markdown.js").then(module => window.markdown = module.markdown), window.markdown)`)
	all := must.Get(chromedp.Run(b.tab, chromedp.Evaluate[[]rendering]("("+describeMarkdown+")("+string(must.Get(json.Marshal(texts)))+")")))
	for i, made := range all {
		// Eight lists take two elements each, as does each of eight marks of emphasis, outside a link and in it.
		if len(made.Faults) > 0 || made.Depth > 60 || made.Nodes > min(2*len(texts[i])+1, 64_000) {
			b.t.Fatalf("%.300q made %d elements, %d deep, with the faults %q", texts[i], made.Nodes, made.Depth, made.Faults)
		}
	}
	return all
}

func TestMarkdown(t *testing.T) {
	b := open(t, nil, nil)

	for _, example := range [][2]string{
		{"one\ntwo\n\n## Three", `<p>one` + "\n" + `two</p><p class="title">Three</p>`},
		{"**a *b*** ~~c~~ `*d*` \\*e\\* ``f`g``", "<p><strong>a <em>b</em></strong> <del>c</del> <code>*d*</code> *e* <code>f`g</code></p>"},
		{"snake_case_name, 2 * 3 * 4 and **open", "<p>snake_case_name, 2 * 3 * 4 and **open</p>"},
		{"Do:\n3. a\n   - b\n\n4. c\n\nEnd", `<p>Do:</p><ol start="3"><li><p>a</p><ul><li><p>b</p></li></ul></li><li><p>c</p></li></ol><p>End</p>`},
		{"> a\n> > b\n---", "<blockquote><p>a</p><blockquote><p>b</p></blockquote></blockquote><hr>"},
		{"```go\n*a*\n\n  b\n```\n    *c*\n\n```\nstill coming", "<pre>*a*\n\n  b</pre><pre>*c*</pre><pre>still coming</pre>"},
		{"| a | b |\n|---|--:|\n| \\| | *1* |", `<div class="scroll"><table><thead><tr><th>a</th><th class="number">b</th></tr></thead>` +
			`<tbody><tr><td>|</td><td class="number"><em>1</em></td></tr></tbody></table></div>`},
		{"<b onclick=x>&lt;</b>", "<p>&lt;b onclick=x&gt;&amp;lt;&lt;/b&gt;</p>"},
		{"![cat](https://a.example/c.png)", `<p><span class="quiet">[Image not loaded: cat, https://a.example/c.png]</span></p>`},
		{"See https://a.example/b_c_d.", `<p>See <a href="https://a.example/b_c_d"><bdi>https://a.example/b_c_d</bdi></a>.</p>`},
		{"见https://a.example/b。好", `<p>见<a href="https://a.example/b"><bdi>https://a.example/b</bdi></a>。好</p>`},
		{"<mailto:ann@a.example>", `<p><a href="mailto:ann@a.example"><bdi>mailto:ann@a.example</bdi></a></p>`},
		{"[https://bank.example](https://bаnk.example)", `<p><a href="https://xn--bnk-6cd.example/"><span>https://bank.example</span>` +
			`<span class="where"> (<bdi>https://xn--bnk-6cd.example</bdi>)</span></a></p>`},
	} {
		must.Equal(t, b.renderMarkdown(example[0])[0].Markup, example[1])
	}
	for _, target := range []string{
		"javascript:alert(1)", "JaVaScRiPt:x", "data:text/html,x", "file:///x", "//a.example", "/v1/me", "#/audit", "https:a.example", "https://",
		"https://bank.example@a.example", `https://a.example\.bank.example`, `https\://a.example`,
	} {
		must.Equal(t, b.renderMarkdown("[a](" + target + ")")[0].Markup, "<p>[a]("+target+")</p>")
	}

	// Each piece is repeated up to what is read as Markdown, and then to the most that a turn may say.
	pieces := []string{
		"ж", "ж", " ", "  ", "    ", "\t", "\n", "\n", "\n\n", "\r", "\u2028", "\u202e", "*", "**", "***", "_", "__", "~~", "`", "``", "\n```\n", "\n~~~\n", "\\", "> ", "- ", "\n- ", "\n1. ", "# ", "---",
		"|", "\n|-|-|\n", "[", "]", "(", ")", "![", "](", "<", ">", `"`, "[a](https://a.example/)", "<img src=x onerror=alert(1)>", "[a](javascript:alert(1))", "*a ", " a*",
	}
	var hostile []string
	for _, piece := range append(pieces, "[a](", "[a](b(", `[a](b "`, "http://", "<http://", "- - > ", "`a``", "*a _b ", "|a|\n|-|\n") {
		hostile = append(hostile, strings.Repeat(piece, 31_000/len(piece))+" ж")
	}
	hostile = append(hostile, strings.Repeat("*a ", 5000)+"ж"+strings.Repeat(" a*", 5000), strings.Repeat("- *ж*\n", 256<<10/7))
	for i, made := range b.renderMarkdown(hostile...) {
		must.Equal(t, len(made.Words), strings.Count(hostile[i], "ж")*len("ж"), hostile[i][:20])
	}

	random := rand.New(rand.NewPCG(23, 1))
	targets := []string{"https://", "http://", "mailto:", "javascript:", "a.example", "@", "/", ":"}
	texts := make([]string, 3000)
	for i := range texts {
		from := pieces
		if i%2 == 1 {
			from = append(targets[:len(targets):len(targets)], pieces...)
		}
		for range 1 + random.IntN(40) {
			texts[i] += from[random.IntN(len(from))]
		}
	}
	for i, made := range b.renderMarkdown(texts...) {
		// Only an address and a link's title may hide a letter.
		hides := strings.Contains(texts[i], "http") || strings.Contains(texts[i], "mailto") || strings.Contains(texts[i], ` "`)
		if !hides && len(made.Words) != strings.Count(texts[i], "ж")*len("ж") {
			t.Errorf("%q lost or gained words: %s", texts[i], made.Markup)
		}
	}
}
