package links

import (
	"strings"
	"testing"

	"github.com/baton/baton/host/internal/testkit/linktest"
	"github.com/baton/baton/host/internal/testkit/must"
)

func fillerOf(value string) *Filler {
	return NewFiller(func(name string) (string, bool) { return value, name == linktest.Placeholder })
}

func cardFiller() *Filler { return fillerOf(linktest.Value) }

// placed puts the placeholder for each § in a text.
func placed(text string) string { return strings.ReplaceAll(text, "§", linktest.Placeholder) }

func TestAValueIsFilledInOrdinaryText(t *testing.T) {
	for _, text := range []string{
		"§", "Your card is §.", "Is it §? Or §, §; §!", "- §\n1. §\n> §", "| a | § |\n|§|12.50|", "**§** _§_ `§`", `(§) "§" '§' “§”`,
		"Card:§ card=§", "您的卡号是§。电话:§，邮箱是§请确认", "```\n§\n```", "See [this](https://ok.example/a_(b) \"Title\") for §.",
		"At https://ok.example/a § is used.", "If a < b or i<n; then §", "<b>§</b><br>§", "[1] and [x] §", "[r]: https://ok.example\n\n§",
		"Ask <bob@example.com> or <https://ok.example> about §", "a<b\n\n§", `{"card": "§"} {§}`,
	} {
		for _, value := range []string{"4111 1111 1111 1111", "o'brien_j.li@mail.example.com", "+1 (555) 010-9999", "(030) 123/456"} {
			must.Equal(t, final(fillerOf(value), placed(text)), strings.ReplaceAll(text, "§", value))
		}
	}
}

func TestAPlaceholderStaysWhereItsValueCouldLeave(t *testing.T) {
	for _, text := range []string{
		"https://ok.example/?q=§", "§.evil.example", "§-a.evil.example", "§中.evil.example", "§&#46;evil.com", "§@evil.example", "a@§", "evil.com/§",
		"www.§", "//§", "mailto:§", "https://ok.example/。§", "![x](https://ok.example/a §", "[x](\n§)", "[x](<a) §>)", `[x](a "b) §")`, "[x]§",
		"[r]: §", "[r]:\n§", "![§]", "<§>", "<a:§>", `<img src="a §">`, "<img alt='>' src=§>", "<div title='\n\n§", "> <img\n> src=§>",
		"<style>\n\n§", "<form><textarea>§", "<!-- §", "§" + strings.Repeat("a", 2*maxLookahead),
		"{{card:zzzzzzzzzz}}", "{{card:abcde2345}}", "{{card:abcde23456}", "{{",
	} {
		must.Equal(t, final(cardFiller(), placed(text)), placed(text))
	}
	for _, text := range []string{"§munity", "§/a", "§-a"} {
		must.Equal(t, final(fillerOf("a@example.com"), placed(text)), placed(text))
	}
}

func TestAValueThatWouldOpenMarkupIsNotFilled(t *testing.T) {
	for _, value := range []string{"", "a<img src=x", "a[b](c)", "a`b", "a\nb", "a|b", "a&lt;b", "a!", "https://evil.example", "evil.com", "a\u202eb", linktest.Placeholder} {
		must.Equal(t, final(fillerOf(value), placed("It is § now")), placed("It is § now"), value)
	}
}

func TestFlushKeepsThePlace(t *testing.T) {
	for _, c := range [][3]string{
		{"https:/", "/ok.example/§", "https://ok.example/§"},
		{"<img src='a", "\n\n§", "<img src='a\n\n§"},
		{"§", ".evil.example", linktest.Value + " .evil.example"},
		{"§", "\n\n§", linktest.Value + "\n\n" + linktest.Value},
	} {
		filler := cardFiller()
		must.Equal(t, final(filler, placed(c[0]))+final(filler, placed(c[1])), placed(c[2]))
	}
}
