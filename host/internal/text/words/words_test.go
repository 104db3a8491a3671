package words_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/text/words"
)

// Each text has brackets around what its query finds. One without them is not found.
var cases = [][2]string{
	{"cancel subscription", "Please [cancel] my [subscription]."},
	{"subscription cancel", "[cancel] my [subscription]"},
	{"cancel plan", "cancel my subscription"},
	{"subscr", "my [subscr]iption"},
	{"scription", "my subscription"},
	{"ok", "a token for the book"},
	{`"Cancel, please?"`, "[please] [cancel]"},
	{"überweisung", "Die [Überweisung] fehlt"},
	{"UBERWEISUNG", "Die [U\u0308berweisung] fehlt"},
	{"uberweisung", "[Über\u00adweisung]"},
	{"STRASSE", "[Straße] 5"},
	{"straße", "[STRAẞE] und [STRASSE]"},
	{"ΟΔΟΣ", "η [οδός] μου"},
	{"λογαριασμός", "Ο [ΛΟΓΑΡΙΑΣΜΟΣ]"},
	{"istanbul", "[İSTANBUL]'da"},
	{"IŞIK", "[ışık] yok"},
	{"İptal", "[iptal] et"},
	{"СЧЕТ", "Мой [счёт] пуст"},
	{"мои", "мой счёт"},
	{"فاتورة", "أين ال[فَاتُورَة]؟"},
	{"احمد", "[أحمد]"},
	{"7003", "طلب [٧٠٠٣]"},
	{"חשבון", "ה[חשבון] שלי"},
	{"退款", "我想申请[退款]。"},
	{"款", "我想申请退[款]"},
	{"申请退款", "退款申请，请退"},
	{"iphone手机", "我的[iPhone手机]坏了"},
	{"キャンセル", "予約を[ｷｬﾝｾﾙ]したい"},
	{"ガード", "[ｶﾞｰﾄﾞ]"},
	{"カード", "ガード"},
	{"ยกเลิก", "ฉันต้องการ[ยกเลิก]การสมัคร"},
	{"ชำระ", "การ[ชำระ]เงิน"},
	{"환불", "전액[환불]을 원해요"},
	{"खाता", "मेरा [खाता] बंद"},
	{"refund", "[ＲＥＦＵＮＤ]"},
	{"don't", "I [don’t] know"},
	{"ORD-7003", "order [ord-7003]1"},
	{"ORD-7003", "ord 7003 - no"},
	{"ann@example.org", "to [ann@example.org], please"},
	{"100%", "1000 refunds, 5%"},
	{"❤", "I [❤]\ufe0f it"},
	{"a OR b", "a b"},
	{"NEAR(a b) c:* -d", "[near(a] [b)] [c:*] [-d]"},
	{strings.Repeat("я", 40), "[" + strings.Repeat("Я", 40) + "]Я"},
	{strings.Repeat("x", 40), strings.Repeat("x", 39)},
}

var unmark = strings.NewReplacer("[", "", "]", "")

func marked(parts []words.Part) (text string) {
	for _, part := range parts {
		if part.Match {
			part.Text = "[" + part.Text + "]"
		}
		text += part.Text
	}
	return text
}

func TestWordsAreFoundInAnyCaseAndScript(t *testing.T) {
	for _, c := range cases {
		query, text := words.Parse(c[0]), unmark.Replace(c[1])
		got := text
		if len(query.Without(query.In(text))) == 0 {
			got = marked(query.Excerpt(text))
		}
		if got != c[1] {
			t.Errorf("%q finds %q, want %q", c[0], got, c[1])
		}
	}
}

func TestAnExcerptIsTheDensestStretchOnOneLine(t *testing.T) {
	filler := strings.Repeat("and so on ", 30)
	got := marked(words.Parse("red fox").Excerpt("red " + filler + "the red\n\x1b\tfox " + filler))
	must.Equal(t, got, "…so on and so on and so on and so on the [red] [fox] "+filler[:112]+"…")
}

func TestAQueryAsksAnIndexForFewTerms(t *testing.T) {
	must.Equal(t, words.Parse("ORD-70 退款申 税").Terms(), []words.Term{{"退款", false}, {"款申", false}, {"¤2d", false}, {"ord", false}, {"税", true}, {"70", true}})
	must.Equal(t, len(words.Parse(strings.Join(strings.Split("abcdefghijklmnopqrstuvwxyz", ""), " ")).Terms()), 16)
}

var oneToken = regexp.MustCompile(`^([a-z0-9]|[^\x00-\x7f\pZ\pC]|[\p{Co}\p{Cn}])+$`)

// FuzzTheIndexMissesNothing holds the terms to the matcher: whatever that finds, an index of them would offer.
func FuzzTheIndexMissesNothing(f *testing.F) {
	for _, c := range cases {
		f.Add(c[0], unmark.Replace(c[1]))
	}
	f.Add("\xff\x00", "a\xff\xcc")
	f.Fuzz(func(t *testing.T, asked, text string) {
		terms := slices.Collect(words.Terms(text))
		for _, term := range terms {
			must.Equal(t, oneToken.MatchString(term) && utf8.ValidString(term) && len(term) <= 32, true, term)
		}
		found := words.Parse(asked).In(text)
		for _, wanted := range found.Terms() {
			must.Equal(t, slices.ContainsFunc(terms, func(term string) bool {
				return term == wanted.Text || wanted.Prefix && strings.HasPrefix(term, wanted.Text)
			}), true, wanted.Text)
		}
		length := 0
		for _, part := range found.Excerpt(text) {
			length += utf8.RuneCountInString(part.Text)
		}
		must.Equal(t, length <= 162, true, "the excerpt is short")
	})
}
