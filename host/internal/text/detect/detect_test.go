package detect_test

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/text/detect"
)

func finder(kinds ...detect.Kind) *detect.Finder { return must.Get(detect.New(kinds)) }

var (
	strict     = finder(detect.Kind{Name: detect.Card}, detect.Kind{Name: detect.IBAN})
	everything = finder(detect.Kind{Name: detect.Card}, detect.Kind{Name: detect.IBAN}, detect.Kind{Name: detect.Email}, detect.Kind{Name: detect.Phone})
)

// marked puts each value that f finds between ‹ and ›, after its kind.
func marked(f *detect.Finder, text string) string {
	var b strings.Builder
	done := 0
	for _, span := range f.Find(text) {
		b.WriteString(text[done:span.Start] + "‹" + span.Kind + " " + text[span.Start:span.End] + "›")
		done = span.End
	}
	return b.String() + text[done:]
}

var marks = regexp.MustCompile(`‹\w+ |›`)

// expect checks that f finds what each text has marked, and nothing else.
func expect(t *testing.T, f *detect.Finder, texts ...string) {
	t.Helper()
	for _, want := range texts {
		if got := marked(f, marks.ReplaceAllString(want, "")); got != want {
			t.Errorf("\n got %s\nwant %s", got, want)
		}
	}
}

func TestEachKindInOneMessage(t *testing.T) {
	expect(t, everything, "‹card 4111 1111 1111 1111› 12/27, ‹iban DE89 3704 0044 0532 0130 00›, ‹email ann@example.com› or ‹phone (415) 555-2671›.")
}

func TestCards(t *testing.T) {
	expect(t, everything,
		"‹card 4111111111111111› 123",
		"‹card 4111 1111 1111 1111› 1227 123",
		"‹card 3782-822463-10005›.",
		"‹card 4111 1111\u200b1111 1111›",
		"‹card 4111 1111\n1111 1111›",
		"‹card 4 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1›",
		"‹card 4111, 1111, 1111, 1111›",
		"‹card ٤١١١١١١١١١١١١١١١›",
		"卡号‹card ４１１１－１１１１－１１１１－１１１１›。",
		"‹card 4111 1111 1111 1111› ‹card 5555 5555 5555 4444›",
		"| ‹card 5018 0000 0009› | 2026-03-01 |",
		"I paid for the booking with ‹card 4222222222222›",
		"order ‹card 4111111111111111›",
		"Ann,‹card 4111111111111111›,12/27",
		"/pay?n=‹card 4111%201111%201111%201111›&x=‹card 5555+5555+5555+4444›",
		`"a\n‹card 4111111111111111›\n"`,
	)
}

func TestAMistypedValueIsStillFound(t *testing.T) {
	expect(t, everything,
		"my card is ‹card 1234567890123456›",
		"my card is ‹card 4111 1111 1111 112›",
		"card ‹card 4267-2264-0440-3›",
		"card ‹card 6369 4920 7022 4725›", // its first twelve digits pass the checksum
		"card ‹card 4111 1111 1111 1112› 12/27",
		"try ‹card 4111 1111 1111 1112›",
		"‹iban DE00 3704 0044 0532 0130 00›",
		"IBAN ‹iban de89 3704 0044 0532 0130 0› thanks",
		"IBAN ‹iban DE8937040044053201300012›",
		"try 4111111111111112",
		"order 4111 1111 1111 1112",
	)
}

func TestIBANs(t *testing.T) {
	expect(t, everything,
		"‹iban GB82WEST12345698765432›.",
		"use ‹iban gb82 west 1234 5698 7654 32› from now on",
		"‹iban DE 89 370 400 440 532 013 000›",
		"IBAN‹iban DE89370400440532013000›BIC",
		"‹iban AD1200012030200359100100›",
		"‹iban NO93-8601-1117-947›",
		"‹iban FR14 2004 1010 0505 0001 3M02 606› et ‹iban BE68 5390 0754 7034› 100 EUR",
		"‹iban MT84 MALT 0110 0001 2345 MTLC AST0 01S›",
	)
	expect(t, finder(detect.Kind{Name: detect.Card}, detect.Kind{Name: detect.Phone}), "DE89 3704 0044 0532 0130 00")
}

func TestEmails(t *testing.T) {
	expect(t, everything,
		"Ann <‹email Ann.O'Neil+shop@mail.Example.co.uk›>.",
		"'‹email ann@example.com›', ‹email jürgen@müller.example›;‹email иван@пример.рф›",
		"邮箱是‹email ann＠example．com›谢谢",
		"[me](mailto:‹email ann@example.com›?subject=hi) _‹email bob@example.com›_",
		"/login?user=‹email ann%40example.com›&next=1",
		`"‹email j\u00fcrgen\u0040example.com›"`,
		"‹email ann [at] example [dot] com›, ‹email ann dot lee at gmail dot com›, ‹email ann.lee @ example.com›",
		"‹email ann@ example.com›",
		"‹email 4155552671@example.com›",
		"ask @ann, see logo@2x.png, find us at example.com, 3@4.50, npm i left-pad@1.3.0",
		`{"text":"@example.com"}`,
	)
}

func TestPhones(t *testing.T) {
	expect(t, everything,
		"‹phone +44 (0)20 7946 0958›, ‹phone (+49) 171/2345678›, ‹phone 0033 6 12 34 56 78›",
		"‹phone +44 20 7946 0958› 24 hours a day",
		"‹phone +43 (0) 6179 39511664›",
		"‹phone +7 912 345-67-89› or ‹phone 8 (912) 345-67-89›",
		"‹phone 415.555.2671 ext. 12› or ‹phone 1-415-555-2671x345›",
		"‹phone 415-555-2671› ‹phone 415-555-2672›",
		"‹phone 0171 2345678› / ‹phone 030 1234567›",
		"‹phone 06.12.34.56.78›, ‹phone 07911123456›, ‹phone 612 34 56 78›, ‹phone 98765 43210›",
		"‹phone 4155552671›, ‹phone 13812345678›, ‹phone 447911123456›",
		"電話は‹phone ０９０ー１２３４ー５６７８›です",
		"call ‹phone 555-2671› on 2026-03-01 at 10:30",
		"call ‹phone 57 322 739 73 63›.",
		"‹phone 91234567› is my mobile",
		"Order 12345, part 7 ‹phone 415-555-2671›",
		"I'd like a reservation for two, ‹phone 415-555-2671›",
		"tel:‹phone +14155552671› wa.me/‹phone 4915112345678› ?to=‹phone %2B14155552671›",
	)
}

func TestRegionsKnowNumbersByTheirDigits(t *testing.T) {
	expect(t, everything, "91234567")
	expect(t, finder(detect.Kind{Name: detect.Phone, Regions: []string{"sg", "DE"}}),
		"‹phone 91234567›, ‹phone 1712345678›, ‹phone 030123456›", "order 91234567", "3012345")
}

func TestOrdinaryNumbersAreLeftAlone(t *testing.T) {
	expect(t, everything,
		"Order 4155552671, order #112-3456789-1234567, invoice no. 0171 2345678, ref 415-555-2671",
		"I was charged for 463740553072",
		"1Z999AA10123456784, 9400 1118 9922 3197 4284 90, RR123456785GB, 02080651071182",
		"Call me on 2026-03-01, 01.03.2026, 1 3 2026 or 20260301, 0900-1700 or 09:00-17:00",
		"2026-03-01T10:30:00+02:00, 1772361000, 1772361000000, 1772361000000006",
		"The phone cost USD 5736398, or 1 234 567,89 € or $1,234,567.89",
		"0.4111111111111111, 48.8583701, 2.2944813, 192.168.100.200, 1 234 567, 250 000 000",
		"Ring 24-58\n59721 Eggenfelden; San Francisco, CA 94103-1234",
		"ISBN 978-0-306-40615-7, 0-306-40615-2",
		"41111111-1111-1111-8111-111111111111 4111111111111111abcdef0123456789",
		"Please use 198631560914787 from now on",
	)
}

func TestAKeyIsACue(t *testing.T) {
	expect(t, everything,
		"card_number: ‹card 1234567890123456›", "creditCardNo: ‹card 123456789012›", "ccNum: ‹card 1234567890123456›", "PAN: ‹card 1234567890123456›",
		"payee_iban: ‹iban XX00123456789012345›", "bankAccount: ‹iban de00370400440532013000›",
		"phone: ‹phone 91234567›", "home_tel: ‹phone 91234567›", "contactMobileNumber: ‹phone 91234567›", "PHONENUMBER: ‹phone 91234567›",
		`{"order_id":4155552671,"phone":‹phone 4155552671›}`,
		"orderId: 4155552671", "phone_id: 91234567", "customer_number: 4155552671", "cardId: 1234567890123456", "accountNumber: 4155552671",
	)
}

func TestAPlaceholderIsNeitherAValueNorACue(t *testing.T) {
	expect(t, everything,
		"{{phone:2345672345}} {{card:4222222222}}222 IBAN {{iban:de23456723}} {{email:abcdefgh23}}@example.com",
		"call {{my-kind_2:2345672345}}",
		"{{card:abcdefgh23}} 1234567890123456",
		"{{card:abcdefgh23}}‹card 4111111111111111›{{phone:2345672345}}",
		"{{card:‹card 4111111111111111›}}",
	)
}

func TestSpellingsOfOneValueAreCanonicallyEqual(t *testing.T) {
	german := finder(detect.Kind{Name: detect.Phone, Regions: []string{"DE"}})
	for _, c := range []struct {
		finder    *detect.Finder
		canonical string
		spellings []string
	}{
		{everything, "4111111111111111", []string{"4111-1111-1111-1111", "４１１１ 1111 1111 1111"}},
		{everything, "GB82WEST12345698765432", []string{"gb82 west 1234 5698 7654 32"}},
		{everything, "ann@example.com", []string{"ANN@Example.com", "ann%40example.com", "ann (at) example (dot) com"}},
		{everything, "+491712345678", []string{"+49 (0)171 2345678", "0049 171 2345678"}},
		{everything, "4155552671x12", []string{"(415) 555-2671 ext. 12"}},
		{german, "+491712345678", []string{"0171/2345678", "171 2345678"}},
	} {
		for _, text := range c.spellings {
			spans := c.finder.Find(text)
			must.Equal(t, len(spans), 1, text)
			must.Equal(t, spans[0].Canonical, c.canonical, text)
		}
	}
}

func FuzzFind(f *testing.F) {
	for _, unit := range hostile {
		f.Add(strings.Repeat(unit, 5))
	}
	f.Add("card ４111 1111 1111 1111 \xff DE89 3704 0044 0532 0130 00 é%40example.com +49 (0)171 2345678 x12 {{card:abcdefgh23}}")
	f.Fuzz(checkSpans)
}

var withRegionAndPattern = finder(detect.Kind{Name: detect.Card}, detect.Kind{Name: detect.IBAN}, detect.Kind{Name: detect.Email},
	detect.Kind{Name: detect.Phone, Regions: []string{"DE"}}, detect.Kind{Name: "own", Pattern: `\d\D{2}|é.`})

func checkSpans(t *testing.T, text string) {
	for _, f := range []*detect.Finder{everything, withRegionAndPattern} {
		done := 0
		for _, span := range f.Find(text) {
			if span.Start < done || span.End <= span.Start || span.End > len(text) || span.Canonical == "" {
				t.Fatalf("%+v follows %d in %q", span, done, text)
			}
			if utf8.ValidString(text) && !utf8.ValidString(text[span.Start:span.End]) {
				t.Fatalf("%+v splits a character of %q", span, text)
			}
			done = span.End
		}
	}
}
