package egress

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/text/urls"
)

// Policy is what one agent may reach in one turn. The zero Policy allows nothing.
type Policy struct {
	// Prefixes are the URLs that may be requested: those both needed and granted.
	Prefixes []Prefix
	// Granted is all that the operator granted, needed or not. It allows no URL, but lets a name in
	// Prefixes resolve to a private address that a grant names.
	Granted []Prefix
	// Secrets are keyed by the plugin's name for them.
	Secrets map[string]Secret
	// Whole refuses to ask for a part of any reply, in which a masked value could not be recognised.
	Whole bool
	// Patient leaves a request all the time that its context has, in place of the client's limit.
	Patient bool
	// Redirecting, if set, is asked before each redirect is followed. It may refuse, in words that follow "a URL at HOST that".
	Redirecting func(method string, target urls.URL) *abi.Error `json:"-"`
}

// Secret is sent only to URLs under For. Value is empty if it was not given for this turn.
type Secret struct {
	Value string `json:"-"`
	For   Prefix
}

// String leaves the value out, so that printing a Policy gives nothing away.
func (s Secret) String() string { return "a secret for " + s.For.String() }

// Check returns the method and URL that [Client.Do] would request, or the refusal that it would give
// without touching the network.
func (p Policy) Check(request abi.HTTPRequest) (method string, target urls.URL, _ *abi.Error) {
	r, refusal := p.admit(request)
	if refusal != nil {
		return "", urls.URL{}, refusal
	}
	return r.method, r.target, nil
}

func (p Policy) allows(t urls.URL) bool {
	return slices.ContainsFunc(p.Prefixes, func(prefix Prefix) bool { return prefix.Holds(t) })
}

// readsWhole reports whether replies from t are searched: for masked values, or for a secret that its server
// may once have been sent.
func (p Policy) readsWhole(t urls.URL) bool {
	for _, secret := range p.Secrets {
		if secret.For.origin.Host == t.Host {
			return true
		}
	}
	return p.Whole
}

func (p Policy) describe() string {
	if len(p.Prefixes) == 0 {
		return "no URL"
	}
	const mostListed = 8
	var list []string
	for _, prefix := range p.Prefixes[:min(len(p.Prefixes), mostListed)] {
		list = append(list, prefix.String())
	}
	if len(p.Prefixes) > mostListed {
		list = append(list, "...")
	}
	return "only " + strings.Join(list, ", ")
}

// namedAddresses returns, sorted, the special addresses at which t may be requested: those that a
// grant names, with the same scheme and port and a path that covers t's.
func (p Policy) namedAddresses(t urls.URL) []netip.Addr {
	var named []netip.Addr
	for _, prefix := range slices.Concat(p.Prefixes, p.Granted) {
		if t.Host = prefix.origin.Host; prefix.Holds(t) {
			named = append(named, literalAddresses(prefix.origin.Host)...)
		}
	}
	named = slices.DeleteFunc(named, public)
	slices.SortFunc(named, netip.Addr.Compare)
	return slices.Compact(named)
}
