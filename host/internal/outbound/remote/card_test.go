package remote_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/outbound/egress"
	"github.com/baton/baton/host/internal/outbound/remote"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/testkit/remotetest"
	"github.com/baton/baton/registry"
)

type object = remotetest.Object

func cardWith(members object) []byte {
	card := remotetest.Card("https://agent.example.com/rpc")
	maps.Copy(card, members)
	return must.Get(json.Marshal(card))
}

func read(card []byte) (*registry.Plugin, error) {
	canonical, err := remote.Canonical(card)
	if err != nil {
		return nil, err
	}
	return remote.Read(canonical)
}

func offering(url, binding, version string) object {
	return object{"supportedInterfaces": []any{nil, object{"url": url, "protocolBinding": binding, "protocolVersion": version}}}
}

var schemes = object{
	"token":   object{"httpAuthSecurityScheme": object{"scheme": "bearer"}},
	"api key": object{"apiKeySecurityScheme": object{"location": "header", "name": "X-Key"}},
	"session": object{"apiKeySecurityScheme": object{"location": "cookie", "name": "id"}},
	"in-url":  object{"apiKeySecurityScheme": object{"location": "query", "name": "key"}},
	"sly":     object{"httpAuthSecurityScheme": object{"scheme": "{{secret:other}}"}},
	"cert":    object{"mtlsSecurityScheme": object{}},
}

// requiring has one requirement for each option, whose schemes are joined by "+".
func requiring(options ...string) object {
	var requirements []object
	for _, option := range options {
		names := object{}
		for _, name := range strings.FieldsFunc(option, func(r rune) bool { return r == '+' }) {
			names[name] = object{}
		}
		requirements = append(requirements, object{"schemes": names})
	}
	return object{"securitySchemes": schemes, "securityRequirements": requirements}
}

func TestACardWithoutTheExtensionIsRoutedByItsSkills(t *testing.T) {
	p := must.Get(read(cardWith(object{"name": "Acme / Weather Agent", "description": strings.Repeat("rain ", 1000)})))
	must.Equal(t, []string{p.Name, p.Version, p.Mode, p.Scope.Topics[0].Topic}, []string{"acme-weather-agent", "1.0.0", registry.ModeRouted, "Forecast"})
	must.Equal(t, p.Identity.Needs, abi.Needs{HTTP: []string{"https://agent.example.com/rpc"}})
	must.Equal(t, len(p.Problems), 1)
	must.Contain(t, p.Identity.Description, "rain rain")
}

func TestTheExtensionIsCheckedLikeAnyDeclaration(t *testing.T) {
	declared := must.Get(read(cardWith(object{"capabilities": remotetest.Declaring("billing")})))
	if declared.Mode != registry.ModeDeclared || declared.Problems != nil || declared.Accepts == nil {
		t.Errorf("got %+v", declared)
	}
	for field, params := range map[string]object{
		"transfers":       {"scope": declared.Scope},
		"topics":          {"scope": object{"topics": []any{}}, "transfers": declared.Transfers},
		"transfers[0].to": {"scope": declared.Scope, "transfers": abi.Transfers{Transfers: []abi.Transfer{{When: "always", To: "weather"}}, Otherwise: "router", Done: "Done."}},
	} {
		p := must.Get(read(cardWith(object{"capabilities": remotetest.Extending(params)})))
		must.Equal(t, []string{p.Mode, p.Problems[0].Field}, []string{registry.ModeRouted, field})
	}
	greedy := must.Get(read(cardWith(object{"capabilities": remotetest.Extending(object{
		"needs": object{"context": []string{"town"}, "tools": []string{"air/pay"}, "http": []string{"https://other.example.com/"}},
	})})))
	must.Equal(t, greedy.Identity.Needs, abi.Needs{HTTP: []string{"https://agent.example.com/rpc"}, Context: []string{"town"}})
	must.Equal(t, greedy.Problems[0].Field, "needs")
}

func TestSecuritySchemesBecomeSecrets(t *testing.T) {
	for want, members := range map[string]object{
		"[{token authorization Bearer {{secret:token}}}]":                             requiring("cert", "in-url", "sly", "unknown", "token"),
		"[{api_key x-key {{secret:api_key}}} {session cookie id={{secret:session}}}]": requiring("session+api key"),
		"[{api_key x-key {{secret:api_key}}}]":                                        requiring(),
		"[]":                                                                          requiring("cert", ""),
	} {
		p := must.Get(read(cardWith(members)))
		must.Equal(t, fmt.Sprint(p.Remote.Credentials), want)
		must.Equal(t, len(p.Identity.Needs.Secrets), len(p.Remote.Credentials))
	}
}

var refusedCards = map[string][]byte{
	"not one JSON object":          []byte(`<html>`),
	"no key repeated":              []byte(`{"name":"a","name":"b"}`),
	"over the limit":               cardWith(object{"description": strings.Repeat("a", remote.MaxCard)}),
	"has no name":                  []byte(`{}`),
	"does not follow A2A":          cardWith(object{"skills": "many"}),
	"neither A2A 0.3":              cardWith(offering("https://agent.example.com/", "JSONRPC", "0.3")),
	"nor gRPC":                     cardWith(offering("https://agent.example.com/", "GRPC", "1.0")),
	"not a plain http":             cardWith(offering("https://me:pw@agent.example.com/", "JSONRPC", "1.0")),
	"requires the extension":       cardWith(object{"capabilities": object{"extensions": []object{{"uri": "urn:other", "required": true}}}}),
	"credentials that Baton canno": cardWith(requiring("cert", "token+in-url")),
}

func TestACardThatCannotBeCalledIsRefused(t *testing.T) {
	for want, card := range refusedCards {
		_, err := read(card)
		must.Contain(t, err, want)
	}
}

func TestTheDigestFollowsTheContentAlone(t *testing.T) {
	signed := cardWith(object{"signatures": []object{{"protected": "a", "signature": "b"}}})
	respelt := strings.NewReplacer(`"Weather"`, `"\u0057eather"`, `":`, `" : `).Replace(string(signed))
	must.Equal(t, must.Get(read([]byte(respelt))).Digest, must.Get(read(cardWith(nil))).Digest)
}

func FuzzCard(f *testing.F) {
	for _, members := range []object{nil, {"capabilities": remotetest.Declaring("billing")}, requiring("cert", "token+session"), offering("http://[::1]:80/a?b", "HTTP+JSON", "")} {
		f.Add(cardWith(members))
	}
	f.Fuzz(func(t *testing.T, card []byte) {
		p, err := read(card)
		if err != nil {
			return
		}
		must.OK(t, validate.Name(p.Name))
		must.Equal(t, must.Get(read(p.Wasm)).Digest, p.Digest, "the digest of the stored card")
		needs := p.Identity.Needs
		prefix, err := egress.ParsePrefix(needs.HTTP[0])
		must.OK(t, err)
		if _, _, refusal := (egress.Policy{Prefixes: []egress.Prefix{prefix}}).Check(abi.HTTPRequest{URL: p.Remote.Endpoint}); refusal != nil {
			t.Errorf("the need does not cover the endpoint: %v", refusal)
		}
		if !remote.IsCard(p.Wasm) || len(needs.HTTP) != 1 || len(needs.Secrets) != len(p.Remote.Credentials) || needs.Model || needs.KV || needs.Tools != nil {
			t.Errorf("%s needs %+v", p.Wasm, needs)
		}
	})
}
