package mask

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/testkit/must"
)

const card = "4111111111111111"

var (
	ann, bob = Party{"ann", "ann"}, Party{"bob", "bob"}
	masks    = must.Get(New(map[string]config.Mask{
		"card": {To: []string{"*"}}, "email": {To: []string{"*"}}, "phone": {},
		"code": {Pattern: `^[A-Z]{2}\d{4}$`}, "tail": {Pattern: `:a{5}`}, "quoted": {Pattern: `Q"\w+"`, To: []string{"*"}}, "long": {Pattern: `L+!`},
	}))
)

type memory struct {
	values map[string]store.MaskedValue
	finds  int
	err    error
}

func (m *memory) Keep(value store.MaskedValue) { m.values[value.Placeholder] = value }

func (m *memory) Find(placeholder string) (store.MaskedValue, error) {
	m.finds++
	if value, kept := m.values[placeholder]; kept || m.err != nil {
		return value, m.err
	}
	return store.MaskedValue{}, store.ErrNotFound
}

func open() (*Vault, *memory) {
	shelf := &memory{values: map[string]store.MaskedValue{}}
	return masks.Open([]byte("secret"), store.Who{User: "user"}, shelf), shelf
}

func TestTextIsMaskedAsWhatItIs(t *testing.T) {
	for text, want := range map[string]string{
		`card ` + card + `.`:                          `card {{card}}.`,
		`{"n": ` + card + `, "price": 4.50}`:          `{"n": "{{card}}", "price": 4.50}`,
		`[` + card + `.0]`:                            `["{{card}}"]`,
		`{"a\u0040example.org": "\n` + card + `"}`:    `{"{{email}}": "\n{{card}}"}`,
		`{"body":"{\"n\":` + card + `}"}`:             `{"body":"{\"n\":\"{{card}}\"}"}`,
		`{"n":1}` + "\n" + `{"n":` + card + `}`:       `{"n":1}` + "\n" + `{"n":"{{card}}"}`,
		`{"card":{"number":"4111 1111 1111 1112"}}`:   `{"card":{"number":"{{card}}"}}`,
		`{"phones":["0171 2345678"],"seat":"AB1234"}`: `{"phones":["{{phone}}"],"seat":"{{code}}"}`,
		`[1] 4111 1111 1111 1111`:                     `[1] {{card}}`,
		`{"cut short": ` + card:                       `{"cut short": {{card}}`,
		`{{card:aaaaaaaaaa}} {{secret:aaaaaaaaaa}}`:   `{{card}} {{secret{{tail}}aaaaa}}`,
	} {
		must.Equal(t, masks.Blank(text), want)
	}
}

func TestAValueIsEscapedForTheJSONThatHoldsIt(t *testing.T) {
	vault, _ := open()
	placeholder := vault.FromUser(ann).Text(`Q"x"`)
	filled, refusal := vault.ToTool(ann, "any").Arguments([]byte(`{"a":"` + placeholder + `","b":"[\"` + placeholder + `\"]"}`))
	must.Equal(t, []any{string(filled), refusal}, []any{`{"a":"Q\"x\"","b":"[\"Q\\\"x\\\"\"]"}`, (*abi.Error)(nil)})
}

func addresses(n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, "u%d@example.org ", i)
	}
	return text.String()
}

func TestLimits(t *testing.T) {
	vault, shelf := open()
	flood := vault.Between(bob, ann).Text(addresses(maxValues + 5))
	must.Equal(t, []any{strings.Count(flood, "{{email}}"), strings.Contains(flood, "@"), len(shelf.values)}, []any{5, false, maxValues})
	own := vault.FromUser(ann).Text(card)
	must.Equal(t, Mentions(own), true, "a vendor's values leave room for the user's")
	must.Equal(t, vault.FromUser(ann).Text(strings.Repeat("L", maxValue)+"!"), "{{long}}")

	_, refusal := vault.ToTool(ann, "any").Arguments(must.Get(json.Marshal(strings.Fields(flood)[:maxFilled+1])))
	must.Equal(t, refusal.Code, abi.CodeLimit)

	later := masks.Open([]byte("secret"), store.Who{User: "user"}, shelf)
	later.Between(bob, ann).Text(flood)
	must.Equal(t, shelf.finds, maxUnknown, "lookups of placeholders that are not bob's")
	value, _ := later.Reveal(ann, own)
	must.Equal(t, value, card)
}

func TestAStoreThatIsAwayStopsTheCall(t *testing.T) {
	vault, shelf := open()
	shelf.err = errors.New("away")
	_, refusal := vault.ToTool(ann, "any").Arguments([]byte(`["{{card:aaaaaaaaab}}"]`))
	must.Equal(t, refusal.Code, abi.CodeUnavailable)
	must.Be(t, vault.Err(), shelf.err)
}

func FuzzCrossing(f *testing.F) {
	for _, seed := range []string{card, `{"a":[` + card + `,"a@b.org"],"a":{}}`, `["{\"a\":\"{{card:aaaaaaaaaa}}\"}"]`, "https://h/a%40b.org?&=" + card + "&%zz", `]`, `[]]`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		vault, _ := open()
		crossing := vault.Between(bob, ann)
		end := 0
		for _, edit := range crossing.Edits(text) {
			if edit.Start < end || edit.End < edit.Start || edit.End > len(text) {
				t.Fatalf("the edit %+v is out of place", edit)
			}
			end = edit.End
		}
		if shown := crossing.JSON("", []byte(text)); json.Valid([]byte(text)) && !json.Valid(shown) {
			t.Fatalf("%s is no longer JSON", shown)
		}
		crossing.HTTPRequest(abi.HTTPRequest{URL: text, Body: text})
		if filled, _ := vault.ToTool(bob, "any").Arguments([]byte(text)); string(filled) != text {
			t.Fatalf("bob holds no placeholder, and was given %s", filled)
		}
	})
}

func BenchmarkMaskJSON(b *testing.B) {
	strict := must.Get(New(map[string]config.Mask{"card": {}, "iban": {}}))
	for _, rows := range []int{10, 1000, 10_000} {
		text := "[" + strings.Repeat(`{"id":4411,"paid":"2026-03-01","card":"4111 1111 1111 1111","note":"Seat 4A"},`, rows) + "{}]"
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				strict.Open(nil, store.Who{}, &memory{values: map[string]store.MaskedValue{}}).FromUser(ann).Text(text)
			}
		})
	}
}
