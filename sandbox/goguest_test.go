package sandbox

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestGoGuest(t *testing.T) {
	type observation struct {
		Result Result
		Asked  []string
	}
	var all []observation
	for _, engine := range Engines() {
		t.Run(engine, func(t *testing.T) {
			m := loadGo(t, engine, Limits{Memory: 32 << 20})
			if info := m.Info(); !strings.Contains(info.Toolchain, "go1.") || !slices.Contains(info.Imports, Import{"baton_v1", "kv"}) {
				t.Errorf("toolchain %q, imports %v", info.Toolchain, info.Imports)
			}
			observe := func() {
				world := new(script)
				result := succeed(t, m, Call{Export: "observe", Input: []byte("key"), World: world})
				all = append(all, observation{result, world.asked})
			}
			observe()

			for range 3 {
				got := succeed(t, m, Call{Export: "echo", Input: []byte(`{"a":[1.5,"b"]}`)})
				if want := `{"calls":1,"input":{"a":[1.5,"b"]}}`; string(got.Answer) != want {
					t.Errorf("got %s, want %s", got.Answer, want)
				}
				if got := succeed(t, m, Call{Export: "hoard", Input: make([]byte, 8)}); string(got.Answer) != "8" {
					t.Errorf("kept %s megabytes, want 8", got.Answer)
				}
			}
			nested := strings.Repeat("[", 200) + strings.Repeat("]", 200)
			succeed(t, m, Call{Export: "echo", Input: []byte(nested)})
			observe()

			_, err := m.Call(t.Context(), Call{Export: "hoard", Input: make([]byte, 64)})
			_ = failureOf(t, err, KindOutOfMemory)
			_, err = m.Call(t.Context(), Call{Export: "crash"})
			if stack := failureOf(t, err, KindTrap).Stack; !slices.Contains(stack, "main.divide") {
				t.Errorf("the stack lacks main.divide: %q", stack)
			}
			observe()
		})
	}
	if t.Failed() {
		return
	}
	for _, o := range all {
		if !reflect.DeepEqual(o, all[0]) {
			t.Fatalf("the same call went differently:\n%s %v\n%s %v", o.Result.Answer, o, all[0].Result.Answer, all[0])
		}
	}
	var seen map[string]any
	if err := json.Unmarshal(all[0].Result.Answer, &seen); err != nil {
		t.Fatal(err)
	}
	for key, want := range map[string]any{
		"reply": "re: key", "started": "2025-01-01T00:00:00Z", "now": "2030-03-04T05:06:07Z",
		"forward": true, "slept": true, "outside": 0.0, "file": false,
	} {
		if seen[key] != want {
			t.Errorf("%s is %v, want %v", key, seen[key], want)
		}
	}
	if seen["random"] == seen["seed"] {
		t.Error("randomness in a call did not come from its World")
	}
	for _, want := range []string{"kv key", "output 1 out", "output 2 err"} {
		if !slices.Contains(all[0].Asked, want) {
			t.Errorf("the World was not asked %q: %q", want, all[0].Asked)
		}
	}
}
