package detect_test

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/nyaruka/phonenumbers/v2"

	"github.com/baton/baton/host/internal/text/detect"
)

type generator struct{ *rand.Rand }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// fill replaces each # with a digit, and each ? with a capital.
func (g generator) fill(shapes ...string) string {
	return strings.Map(func(r rune) rune {
		switch r {
		case '#':
			return '0' + g.Int32N(10)
		case '?':
			return 'A' + g.Int32N(26)
		}
		return r
	}, g.pick(shapes...))
}

func (g generator) inFours(value string) string {
	var groups []string
	for group := range slices.Chunk([]byte(value), 4) {
		groups = append(groups, string(group))
	}
	return strings.Join(groups, g.pick("", " ", "-", ".", "\u00a0", " - ", "\u2011"))
}

func (g generator) card() string {
	body := g.fill("4##############", "52#############", "2300###########", "37############", "6011###########", "62################", "36###########")
	sum := 0
	for i := range body {
		d := int(body[len(body)-1-i]-'0') * (2 - i%2)
		sum += d/10 + d%10
	}
	return g.inFours(fmt.Sprint(body, (10-sum%10)%10))
}

func (g generator) iban() string {
	value := g.fill("DE##################", "GB????##############", "NL????##########", "IT?######################", "NO###########")
	var digits string
	for _, r := range value[2:] + value[:2] + "00" {
		digits += fmt.Sprint(strings.IndexRune("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ", r))
	}
	n, _ := new(big.Int).SetString(digits, 10)
	return g.inFours(fmt.Sprintf("%s%02d%s", value[:2], 98-n.Mod(n, big.NewInt(97)).Int64(), value[2:]))
}

func (g generator) email() string {
	return g.fill("???", "?.?????", "????_##", "??+???", "##########") + "@" + g.fill("?????.com", "??-??#.co.uk", "?.????.museum")
}

func (g generator) phone() string {
	region := g.pick("US", "GB", "DE", "FR", "IT", "ES", "BR", "IN", "JP", "AU", "RU", "NG", "MX", "PL", "TR")
	n := phonenumbers.GetExampleNumberForTypeInRegion(region, phonenumbers.MOBILE)
	n.NationalNumber = new(n.GetNationalNumber()/10000*10000 + g.Uint64N(10000))
	return phonenumbers.Format(n, []phonenumbers.PhoneNumberFormat{phonenumbers.E164, phonenumbers.INTERNATIONAL, phonenumbers.NATIONAL}[g.IntN(3)])
}

// retyped gives value another case or width, or an invisible character.
func (g generator) retyped(value string) string {
	wide := strings.Map(func(r rune) rune {
		if '!' <= r && r <= '~' {
			return r - '!' + '！'
		}
		return r
	}, value)
	return g.pick(value, strings.ToLower(value), wide, value[:2]+g.pick("\u200b", "\u00ad", "\ufeff")+value[2:])
}

func TestValidValuesAreFoundWholeHoweverTheyAreTyped(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(1, 2))}
	for _, kind := range []struct {
		name  string
		value func() string
	}{{detect.Card, g.card}, {detect.IBAN, g.iban}, {detect.Email, g.email}, {detect.Phone, g.phone}} {
		for range 500 {
			around := g.pick("%s", "It is %s.", "use %s instead", `{"value":"%s"}`, "On 2026-03-01, for $12.50: %s, thanks", "**%s**", "好，%s。")
			expect(t, everything, fmt.Sprintf(around, "‹"+kind.name+" "+g.retyped(kind.value())+"›"))
		}
	}
}

func TestSpansAreInOrderInAJumbleOfValues(t *testing.T) {
	g := generator{rand.New(rand.NewPCG(5, 6))}
	for range 1000 {
		var text string
		for range 1 + g.IntN(8) {
			piece := g.pick(g.pick(hostile...), g.fill("#", "##", "###", "####", "0###", "######"), g.pick(g.card(), g.iban(), g.email(), g.phone()))
			text += piece + g.pick("", "", " ", " ", "-", ".", "/", ",", ":", "(", ") ", "+", "x", "\n", "é", " call ", " order ", " card ")
		}
		checkSpans(t, text)
	}
}
