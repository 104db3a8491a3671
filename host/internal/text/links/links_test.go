package links

import (
	"slices"
	"testing"
)

func TestFindListsEachTargetOnce(t *testing.T) {
	got := Find(`[a](https://a.example/1) ![b][r] <https://c.example> <img src="//d.example/x"> www.e.example, https://a.example/1 and main.go

[r]: https://b.example/?a=1&amp;b=2
[unused]: data:text/plain,a`)
	want := []Link{
		{"https://a.example/1", "a.example", false},
		{"https://c.example", "c.example", false},
		{"//d.example/x", "d.example", true},
		{"http://www.e.example", "www.e.example", false},
		{"https://b.example/?a=1&b=2", "b.example", true},
		{"data:text/plain,a", "", false},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
