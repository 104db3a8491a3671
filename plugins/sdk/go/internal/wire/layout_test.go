package wire

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

type inner struct {
	On    bool  `json:"on,omitempty"`
	Items []int `json:"items,omitempty"`
}

type plainState struct {
	Name     string
	Note     string          `json:"note,omitempty"`
	Count    int             `json:"count,omitzero"`
	Inner    inner           `json:"inner,omitzero"`
	Always   inner           `json:"always,omitempty"`
	Next     *inner          `json:"next,omitempty"`
	List     []string        `json:"list,omitzero"`
	Map      map[string]int  `json:"map,omitzero"`
	Ratio    float64         `json:"ratio,omitzero"`
	When     time.Time       `json:"when"`
	Loud     loud            `json:"loud"`
	Number   json.Number     `json:"number"`
	Raw      json.RawMessage `json:"raw,omitempty"`
	Anything any             `json:"anything"`
	Skipped  string          `json:"-"`
	private  int
}

type loud string

func (l *loud) MarshalText() ([]byte, error) { return []byte(strings.ToUpper(string(*l))), nil }

var layoutTypes = []struct {
	value any
	plain bool
}{
	{plainState{private: 1}, true}, {"", true}, {0, true}, {struct{}{}, true},
	{loud(""), false}, {map[string]any{}, false}, {struct{ inner }{}, false},
	{struct {
		Count int `json:"count,string"`
	}{}, false},
	{struct {
		When time.Time `json:"when,omitzero"`
	}{}, false},
	{struct {
		Map map[string]int `json:"map,omitempty"`
	}{}, false},
	{struct{ Name, NAME string }{}, false},
}

// FuzzLayouts holds Unmarshal and Marshal to encoding/json, errors included.
func FuzzLayouts(f *testing.F) {
	for _, seed := range []string{
		`{}`, `null`, `"a\n<"`, `-7`, `[1]`, `{"name":"other case","COUNT":2}`, `{"count":"7"}`, `{"count":1.5}`, `{"count":1e2}`, `{"Name":1,"note":"b"}`,
		`{"Name":null,"inner":null,"next":null,"raw":null,"unknown":[{"a":"}"}],"Skipped":"a","-":"b","private":1}`, `{"inner":{"items":[]},"list":[],"map":{}}`,
		`{"Name":"é","note":"n","count":3,"inner":{"on":true,"items":[1]},"next":{},"list":["a"],"map":{"a":1},"ratio":0.5,
		  "when":"2026-06-02T09:00:00Z","loud":"a","number":1.50,"raw":{"a":1},"anything":[true],"on":true}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if !json.Valid(data) || !utf8.Valid(data) {
			return
		}
		for _, test := range layoutTypes {
			typ := reflect.TypeOf(test.value)
			got, want := reflect.New(typ).Interface(), reflect.New(typ).Interface()
			if l, _ := layoutOf(got); (l != nil) != test.plain {
				t.Fatalf("%v: plain is %v", typ, l != nil)
			}
			err, wantErr := Unmarshal(data, got), json.Unmarshal(data, want)
			if fmt.Sprint(err) != fmt.Sprint(wantErr) || err == nil && !reflect.DeepEqual(got, want) {
				t.Fatalf("%s as %v: got %+v, %v; want %+v, %v", data, typ, got, err, want, wantErr)
			}
			if written, err := Marshal(want); err != nil {
				t.Fatal(err)
			} else {
				sameJSON(t, json.RawMessage(written), want)
			}
		}
	})
}

func TestAFaultLeavesTheDefaults(t *testing.T) {
	config := struct {
		Name  string
		Count int
		On    bool
	}{"default", 3, true}
	for _, text := range []string{`{"Name":1}`, `{"Count":"a"}`, `{"On":0}`} {
		if err := Unmarshal([]byte(text), &config); err == nil || config.Name != "default" || config.Count != 3 || !config.On {
			t.Errorf("%s gave %+v, %v", text, config, err)
		}
	}
}
