package market

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/outbound/remote"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/text/urls"
	"github.com/baton/baton/registry"
)

// IsRemote reports whether a source is the address of an agent that runs elsewhere.
func IsRemote(source string) bool {
	rest, isA2A := strings.CutPrefix(source, remote.SourcePrefix)
	return isA2A && (rest == "" || rest[0] < '0' || rest[0] > '9') // a2a:5000/NAME is a registry's host and port.
}

func parseRemote(text string) (source, error) {
	address, err := urls.ParsePrefix(strings.TrimPrefix(text, remote.SourcePrefix))
	if err != nil {
		return source{}, invalid("%v; write a2a: and the agent's URL, such as a2a:https://agent.example.com", err)
	}
	return source{card: &address}, nil
}

func fetchCard(ctx context.Context, from source) (fetched, error) {
	card, err := remote.Fetch(ctx, *from.card, from.granted)
	if errors.Is(err, remote.ErrPrivate) {
		err = refuse(CodeNotGranted, "%v", err)
	}
	return fetched{wasm: card, digest: registry.Digest(card)}, err
}

// grantedURLs lists the URLs that the operator has named for a remote agent: now, in the lock file, in the
// configuration, or for the version that is installed.
func (a *Admin) grantedURLs(market *store.Market, from source, request Request) []string {
	granted := request.grantedURLs()
	if request.pin != nil {
		granted = append(granted, request.pin.Grants.HTTP...)
	}
	if own := a.cfg.Agents[request.Name].Grants; own != nil {
		granted = append(granted, own.HTTP...)
	}
	for name, versions := range market.Agents {
		if current := versions.Current(); IsRemote(current.Source) && (name == request.Name || current.Source == a.describe(from)) {
			granted = append(granted, current.Grants.HTTP...)
		}
	}
	return granted
}

func (c Choices) grantedURLs() (granted []string) {
	for _, choice := range c.Grant {
		if need := parseNeed(choice); need.Kind == "http" && need.Value != "" {
			granted = append(granted, need.Value)
		}
	}
	return granted
}

// ReadCard describes the remote agent at a source. A private address must have been granted to an agent installed from there.
func ReadCard(ctx context.Context, cfg *config.Config, market *store.Market, text string) (*registry.Plugin, error) {
	from, err := parseRemote(text)
	if err != nil {
		return nil, err
	}
	from.granted = (&Admin{cfg: cfg}).grantedURLs(market, from, Request{})
	card, err := remote.Fetch(ctx, *from.card, from.granted)
	if errors.Is(err, remote.ErrPrivate) {
		return nil, invalid("%v, which `baton install --dry-run` takes", err)
	} else if err != nil {
		return nil, err
	}
	return remote.Read(card)
}

// admitsCards refuses, before anything is fetched, what the configuration asks of every agent and no card can have.
func (m *Market) admitsCards(request Request) error {
	switch waived := request.AllowUntrusted || request.pin != nil && request.pin.AllowUntrusted; {
	case len(m.cfg.RequireReview) > 0:
		return refuse(CodeUnreviewed, "require_review is on, and a remote agent has no code that a reviewer could sign")
	case m.cfg.RequireSignatures && !waived:
		return refuse(CodeUnsigned, "require_signatures is on, and a remote agent has no code that a vendor could sign; admit it with --allow-untrusted")
	}
	return nil
}

// checkBytes keeps a card from passing for a module.
func (p *Plan) checkBytes() error {
	if remote.IsCard(p.wasm) != IsRemote(p.To.Source) {
		return refuse(CodeNotAPlugin, "%s is not a Wasm module; a remote agent is installed from its address, as a2a:URL", p.To.Source)
	}
	return nil
}

// checkKind keeps an upgrade from taking an agent, with its data, out of the sandbox or into it.
func (p *Plan) checkKind() error {
	if p.From.Serial != 0 && p.request.pin == nil && IsRemote(p.To.Source) != IsRemote(p.From.Source) {
		return refuse(CodeWrongPlugin, "%s came from %s, and only one of the two runs in the sandbox; remove the agent, or install this one with --as", p.Name, p.From.Source)
	}
	return nil
}

// grantRemote is [Market.grant] for a remote agent, which is of no use without its endpoint. The operator names
// URLs before seeing the card, so one that covers the endpoint grants just that. Any other must be the private
// address of the card or of a name, and is kept for the next fetch and for each call.
func (m *Market) grantRemote(p *Plan, market *store.Market, plugin *registry.Plugin) error {
	endpoint, named := plugin.Identity.Needs.HTTP[0], p.request.grantedURLs()
	p.request.Grant = slices.DeleteFunc(slices.Clone(p.request.Grant), func(choice string) bool { return strings.HasPrefix(choice, "http:") })
	needed := func(url string) bool {
		return opens(url, endpoint) || opens(url, strings.TrimPrefix(p.To.Source, remote.SourcePrefix))
	}
	addresses := slices.DeleteFunc(slices.Clone(m.grantsToCarry(market, p).HTTP), func(url string) bool { return !needed(url) })
	for _, url := range named {
		switch prefix := prefixOf(url); {
		case prefix.Covers(prefixOf(endpoint)):
			p.request.Grant = append(p.request.Grant, "http:"+endpoint)
		case needed(url):
			addresses = append(addresses, prefix.String())
		default:
			return invalid("--grant http:%.200s does not cover the card's endpoint, %s", url, endpoint)
		}
	}
	if err := m.grant(p, market, plugin); err != nil {
		return err
	}
	for _, right := range p.Rights {
		if right.Kind == "http" && !right.Granted {
			return refuse(CodeNotGranted, "the card's endpoint is %s, and %s", endpoint, right.Why)
		}
	}
	if p.request.pin == nil {
		p.To.Grants.HTTP = union(p.To.Grants.HTTP, slices.Compact(slices.Sorted(slices.Values(addresses))))
	}
	return nil
}

// opens reports whether a grant names a private address at which a URL may be: its own, or one that its name may have.
func opens(grant, url string) bool {
	granted, _ := urls.ParsePrefix(grant) // One that is malformed is not internal.
	target, _ := urls.ParsePrefix(url)
	if !prefixOf(url).Internal() {
		target.Host = granted.Host
	}
	return prefixOf(grant).Internal() && granted.Origin == target.Origin
}

// remoteReview stands for the conformance check, which would send made-up users to a live service.
var remoteReview = store.Review{Skipped: []validate.Finding{{Field: "all", Message: "it runs elsewhere, where it can change at any time"}}}

// cardChanges makes any new card need consent, since a card is all that can be seen of what a server has become.
func (p *Plan) cardChanges() registry.Changes {
	if p.Remote == nil || p.From.Digest == p.To.Digest {
		return nil
	}
	return registry.Changes{{Area: areaAdmission, Kind: registry.Changed, Subject: "card", Widens: true, Words: "its card has changed"}}
}
