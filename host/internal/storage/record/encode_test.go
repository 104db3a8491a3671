package record

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"
)

// FuzzEncode checks that a guest's bytes come back from the trail exactly, whatever they are.
func FuzzEncode(f *testing.F) {
	for _, seed := range []string{
		`{"a":"<\u2028\"","b":[1.50,{}]}`, `{"a":1,"a":2}`, `{"a":"\ud800"}`, `{"a": 1}`, `{"a":1}{}`, `{"a":1},"id":"forged"`, `{"a":"`, `{"a":01}`,
		"{\"a\":\"\n\"}", "{\"a\":\"\xff\"}", "text", `[1]`, strings.Repeat(`{"a":`, 70) + "1" + strings.Repeat("}", 70),
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if len(data) == 0 {
			return
		}
		if isCompactObject(data) && !json.Valid(data) {
			t.Fatalf("%q passed for JSON", data)
		}
		for _, want := range []any{
			Call{ID: "a.1", Input: data, Answer: data, Answered: true, Senses: Senses{Began: 1, Clock: []int64{2}}},
			Call{ID: "a.2", Input: data},
			HostCall{Call: "a.1", Import: "kv", Request: data, Reply: data, Code: "denied"},
			Intent{Request: data},
		} {
			got := reflect.New(reflect.TypeOf(want))
			encoded, err := Encode(want)
			if err := errors.Join(err, json.Unmarshal(encoded, got.Interface())); err != nil || !reflect.DeepEqual(got.Elem().Interface(), want) {
				t.Errorf("%s came back as %+v, %v", encoded, got.Elem(), err)
			}
		}
	})
}
