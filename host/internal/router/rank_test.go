package router

import (
	"fmt"
	"testing"

	"github.com/baton/baton/abi"
)

func TestAWordOrTwoFindEveryAgentThatHandlesThem(t *testing.T) {
	scope := func(name string, examples ...string) Profile {
		return Profile{Name: name, Topics: []abi.Topic{{Topic: "main", Examples: examples}}}
	}
	all := []Profile{
		{Name: "parcels", Description: "Parcels."},
		scope("tv", "what is on TV tonight", "record this programme"),
		scope("tenki", "明日の天気はどうですか", "今日は雨が降りますか"),
		scope("cooking", "how do I bake bread", "a recipe for soup"),
	}
	for i := range 12 {
		all = append(all, scope(fmt.Sprint("weather", i), "will it rain tomorrow", "what is the weather forecast", "do I need an umbrella"))
	}
	for text, want := range map[string]int{"my parcel": 1, "tv": 1, "天気": 1, "baking": 1, "weather": 12, "umbrella": 12, "mortgage": 0, "how do I": 0, "\x00": 0} {
		r, err := Train(t.Context(), Concerned(text, all, 20), Options{})
		if err != nil {
			t.Fatal(err)
		}
		if fits := r.Rank(text, 20); len(fits) != want {
			t.Errorf("%q finds %+v, and not %d of %d (%v)", text, fits, want, len(r.profiles), r.readLocally(r.readQuery(Query{Message: text})).words.evidence())
		}
	}
}
