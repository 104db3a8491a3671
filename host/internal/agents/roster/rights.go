package roster

import (
	"fmt"
	"slices"
	"strings"

	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/outbound/egress"
)

// Rights is what an agent may do: what it needs, and the operator granted.
type Rights struct {
	Model, KV bool
	HTTP      []egress.Prefix
	// GrantedHTTP is all that was granted, needed or not: it says which private addresses a name may have.
	GrantedHTTP []egress.Prefix
	// Links are the URLs that its text may link to.
	Links []egress.Prefix
	// Secrets is keyed by the plugin's name for each.
	Secrets  map[string]Secret
	Context  []string
	Tools    []string
	Delegate []string
	// Attachments are the kinds of file that it may read and create.
	Attachments config.MediaTypes
	Share       []string
}

// Secret is one of the operator's secrets, without its value.
type Secret struct {
	// Name is the operator's, under which a caller gives the value when Env is empty.
	Name string
	Env  string
	For  egress.Prefix
}

func rightsOf(agent *Agent, secrets map[string]config.Secret) (Rights, error) {
	needs, grants := agent.Identity.Needs, agent.Grants
	if grants == nil {
		return Rights{}, nil
	}
	rights := Rights{
		Model:    needs.Model && grants.Model,
		KV:       needs.KV && grants.KV,
		Context:  common(needs.Context, grants.Context),
		Tools:    common(needs.Tools, grants.Tools),
		Delegate: common(needs.Delegate, grants.Delegate),
		Share:    common(needs.Share, grants.Share),
		Secrets:  map[string]Secret{},

		Attachments: config.MediaTypes(needs.Attachments).Intersect(grants.Attachments),
	}

	var needed, granted []egress.Prefix
	for _, need := range needs.HTTP {
		// A need that is no URL, or names a setting that is missing, allows nothing.
		if prefix, err := egress.ParsePrefix(FillConfig(need, agent.Settings.Config)); err == nil {
			needed = append(needed, prefix)
		}
	}
	for _, grant := range grants.HTTP {
		prefix, err := egress.ParsePrefix(grant)
		if err != nil {
			return Rights{}, fmt.Errorf("grants.http: %w", err)
		}
		granted = append(granted, prefix)
	}
	rights.HTTP, rights.GrantedHTTP = egress.Intersect(needed, granted), granted
	for _, grant := range slices.Concat(grants.HTTP, grants.Links) {
		prefix, err := egress.ParsePrefix(grant)
		if err != nil {
			return Rights{}, fmt.Errorf("grants.links: %w", err)
		}
		rights.Links = append(rights.Links, prefix)
	}

	for _, name := range needs.Secrets {
		operators, ok := grants.Secrets[name]
		if !ok {
			continue
		}
		secret, ok := secrets[operators]
		if !ok {
			return Rights{}, fmt.Errorf("it is granted the secret %q, which is not under `secrets` in the configuration", operators)
		}
		destination, err := egress.ParsePrefix(secret.For)
		if err != nil {
			return Rights{}, fmt.Errorf("secrets.%s.for: %w", operators, err)
		}
		rights.Secrets[name] = Secret{Name: operators, Env: secret.Env, For: destination}
	}
	return rights, nil
}

// AsGrants is the rights in the form of the grants that would give just those.
func (r Rights) AsGrants() config.Grants {
	spell := func(prefixes []egress.Prefix) (spelt []string) {
		for _, prefix := range prefixes {
			spelt = append(spelt, prefix.String())
		}
		return spelt
	}
	grants := config.Grants{
		Model: r.Model, KV: r.KV, HTTP: spell(r.HTTP), Links: spell(r.Links), Context: r.Context, Tools: r.Tools, Delegate: r.Delegate,
		Attachments: r.Attachments, Share: r.Share,
	}
	for name, secret := range r.Secrets {
		if grants.Secrets == nil {
			grants.Secrets = map[string]string{}
		}
		grants.Secrets[name] = secret.Name
	}
	return grants
}

func (a *Agent) findSinks(cfg *config.Config) error {
	grants := a.Rights.AsGrants()
	var more []string
	if a.Remote != nil {
		more = []string{config.SinkRemote + a.Remote.Host}
	}
	a.Sinks = append(cfg.Sinks(grants, a.Settings.Model), more...)
	a.Bars = cfg.BarsOn(a.Sinks...)
	return cfg.CheckFlows(grants, a.Settings.Model, more...)
}

// FillConfig replaces each "{{config:KEY}}" in a need with the operator's setting, where that is
// a string.
func FillConfig(need string, settings map[string]any) string {
	var pairs []string
	for key, value := range settings {
		if text, ok := value.(string); ok {
			pairs = append(pairs, "{{config:"+key+"}}", text)
		}
	}
	return strings.NewReplacer(pairs...).Replace(need)
}

func common(needs, grants []string) []string {
	return slices.DeleteFunc(slices.Clone(needs), func(need string) bool { return !slices.Contains(grants, need) })
}
