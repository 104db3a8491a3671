//go:build !wasip1

package guard_test

import (
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/vectors"
	baton "github.com/baton/baton/plugins/sdk/go"
	"github.com/baton/baton/plugins/sdk/go/batontest"
	"github.com/baton/baton/plugins/sdk/go/guard"
	"github.com/baton/baton/plugins/sdk/go/internal/guest"
)

type vector struct {
	Name, Text       string
	Expect, Document json.RawMessage
	Writable         bool
}

func load(t *testing.T, file string) []vector {
	data, err := vectors.Files.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return batontest.Decode[[]vector](t, data)
}

func answer(input string, check func(*guard.Input) (guard.Answer, error)) json.RawMessage {
	return guest.Checker(guard.Func(check))([]byte(input), nil)
}

func sameJSON(t *testing.T, got any, want json.RawMessage) {
	t.Helper()
	data, err := json.Marshal(got)
	if err != nil || !reflect.DeepEqual(batontest.Decode[any](t, data), batontest.Decode[any](t, want)) {
		t.Errorf("got  %s, %v\nwant %s", data, err, want)
	}
}

func TestInputVectors(t *testing.T) {
	for _, v := range load(t, "guard-inputs.json") {
		var got guard.Input
		answer(v.Text, func(in *guard.Input) (guard.Answer, error) { got = *in; return guard.Allow(), nil })
		sameJSON(t, got.GuardInput, v.Expect)
		switch got.At {
		case abi.AtHTTP:
			sameJSON(t, got.Fetch, got.Request)
		case abi.AtTool:
			call := map[string]any{"name": got.Tool.Name}
			if got.Tool.Arguments != nil {
				call["arguments"] = got.Tool.Arguments
			}
			sameJSON(t, call, got.Request)
		}
	}
}

func TestAnswerVectors(t *testing.T) {
	for _, v := range load(t, "guard-answer.json") {
		if !v.Writable {
			continue
		}
		want := batontest.Decode[abi.GuardAnswer](t, v.Document)
		sameJSON(t, answer(`{}`, func(*guard.Input) (guard.Answer, error) {
			switch want.Verdict {
			case abi.VerdictBlock:
				return guard.Block(want.Reason, want.Text), nil
			case abi.VerdictRewrite:
				return guard.Rewrite(want.Text), nil
			case abi.VerdictError:
				return guard.Allow(), errors.New(want.Reason)
			}
			return guard.Allow(), nil
		}), v.Document)
	}
}

func TestAnUnreadableInputIsNeverAllowed(t *testing.T) {
	for _, input := range []string{``, `{"at":"message","text":7}`, `{"at":"tool","request":{"arguments":[1]}}`} {
		got := answer(input, func(*guard.Input) (guard.Answer, error) { return guard.Allow(), nil })
		if batontest.Decode[abi.GuardAnswer](t, got).Verdict != abi.VerdictError {
			t.Errorf("%s got %s", input, got)
		}
	}
}

// quota blocks a user's messages once there have been too many.
func quota(in *guard.Input) (guard.Answer, error) {
	var settings struct{ Most int }
	var seen int
	_, err := in.Get("seen", &seen)
	if err = errors.Join(err, in.ReadConfig(&settings)); err != nil {
		return guard.Answer{}, err
	}
	if seen >= settings.Most {
		return guard.Block("over the quota", ""), nil
	}
	return guard.Allow(), in.Set("seen", seen+1)
}

func TestAGuardReachesTheScriptedHost(t *testing.T) {
	for name, host := range map[string]*batontest.Host{
		"alone":       batontest.NewGuard(t, guard.Plugin{Check: quota}),
		"in an agent": batontest.New(t, baton.Agent{Guard: guard.Func(quota)}),
	} {
		host.Turn.Config = json.RawMessage(`{"most":1}`)
		check := func() string { return host.Check(abi.GuardInput{At: abi.AtMessage, Text: "hi"}).Verdict }
		ungranted := check()
		host.KV = map[string]json.RawMessage{}
		if got := []string{ungranted, check(), check()}; !slices.Equal(got, []string{"error", "allow", "block"}) || len(host.Calls) != 1 {
			t.Errorf("%s: got %v after %v", name, got, host.Calls)
		}
	}
}
