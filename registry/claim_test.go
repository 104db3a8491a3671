package registry

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/baton/baton/abi"
)

func claimant(topics, examples int) *Plugin {
	p := &Plugin{
		Identity:  abi.Identity{Name: "billing", Version: "1.0.0", Description: "Bills.", Needs: abi.Needs{KV: true, HTTP: []string{"https://acme.example/"}}},
		Transfers: abi.Transfers{Otherwise: "router", Done: "It is paid.", Transfers: []abi.Transfer{{When: "Logins.", To: "account"}}},
	}
	for t := range topics {
		topic := abi.Topic{Topic: fmt.Sprint("topic ", t), Description: strings.Repeat("About bills. ", 1+topics/2)}
		for e := range examples {
			topic.Examples = append(topic.Examples, fmt.Sprintf("where is invoice %d of customer %d", e, t))
		}
		p.Scope.Topics = append(p.Scope.Topics, topic)
	}
	return p
}

func TestAClaimOfAnySizeFitsAndKeepsItsNeeds(t *testing.T) {
	for _, size := range [][2]int{{0, 0}, {2, 5}, {2, 2500}, {200, 25}} {
		p := claimant(size[0], size[1])
		claim, err := ReadClaim(p.Claim())
		if err != nil || !slices.Equal(DescribeNeeds(claim.Identity.Needs), DescribeNeeds(p.Identity.Needs)) || claim.Abridged != (size[0] == 200) {
			t.Errorf("%v: %+v, abridged: %v, %v", size, claim.Identity, claim.Abridged, err)
		}
		// The space stands for another release's way of writing it.
		if differences := p.Belies(" " + p.Claim()); differences != nil {
			t.Errorf("%v: an honest claim differs: %q", size, differences)
		}
		if size[0] > 0 && (len(p.Scope.Topics[0].Examples) != size[1] || len(claim.Scope.Topics[0].Examples) == 0) {
			t.Errorf("%v: examples are lost", size)
		}
	}
}

func TestAModuleBeliesEachFalseClaim(t *testing.T) {
	for want, lie := range map[string]func(*Plugin){
		"it also asks to send requests to https://acme.example/": func(p *Plugin) { p.Identity.Needs.HTTP = nil },
		"it does not ask to use":                                 func(p *Plugin) { p.Identity.Needs.Model = true },
		`listed as "bank"`:                                       func(p *Plugin) { p.Identity.Name = "bank" },
		`version "9.0.0"`:                                        func(p *Plugin) { p.Identity.Version = "9.0.0" },
		"vendor or description":                                  func(p *Plugin) { p.Identity.Vendor = "Acme" },
		"as they are listed: topic 1":                            func(p *Plugin) { p.Scope.Topics[1].Examples[0] = "will it rain" },
		"topics that are not listed":                             func(p *Plugin) { p.Scope.Topics = p.Scope.Topics[:1] },
		"other roles":                                            func(p *Plugin) { p.Transfers.Transfers = nil },
		"a guard":                                                func(p *Plugin) { p.Guards = true },
	} {
		liar := claimant(2, 5)
		lie(liar)
		if got := claimant(2, 5).Belies(liar.Claim()); len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func FuzzReadClaim(f *testing.F) {
	p := claimant(2, 2)
	for _, seed := range []string{p.Claim(), "null", "[]", `{"describe":{"name":"\u001b[2J"},"scope":7}`, strings.Repeat("[", 20000), strings.Repeat(" ", maxClaimSize) + "{}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, encoded string) {
		claim, err := ReadClaim(encoded)
		if strings.ContainsAny(claim.Identity.Name, "\x1b/ ") || err != nil && encoded != "" && len(p.Belies(encoded)) == 0 {
			t.Errorf("%+v, %v", claim, err)
		}
		claim.Within(100)
	})
}
