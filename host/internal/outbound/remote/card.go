// Package remote makes an agent of a server that speaks the Agent2Agent protocol (A2A).
//
// [Fetch] gets its card, [Read] turns that into a declaration, and [Call] gives it a turn. Call reaches the server
// only through the agent's own http host call, so it is granted, guarded, recorded and replayed as a plugin is.
package remote

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/text/urls"
	"github.com/baton/baton/registry"
)

// Extension names the part of a card that holds a scope and a transfer table.
const Extension = "urn:baton:a2a:agent:v1"

// MaxCard bounds a card, in bytes.
const MaxCard = 1 << 20

// IsCard tells a stored card from a stored module.
func IsCard(stored []byte) bool { return bytes.HasPrefix(stored, []byte("{")) }

// Canonical returns a card in the form of RFC 8785, so that its digest changes only with its content. It leaves
// out the card's signatures, which Baton does not check, and which a server may make anew for each request.
func Canonical(card []byte) ([]byte, error) {
	if len(card) > MaxCard {
		return nil, fmt.Errorf("the card is over the limit of %d MiB", MaxCard>>20)
	}
	var members map[string]json.RawMessage
	if !jsontext.Value(card).IsValid() || json.Unmarshal(card, &members) != nil || members == nil {
		return nil, errors.New("the card is not one JSON object, in UTF-8 and with no key repeated")
	}
	delete(members, "signatures")
	encoded, err := json.Marshal(members)
	canonical := jsontext.Value(encoded)
	if err = cmp.Or(err, canonical.Canonicalize()); err == nil && len(canonical) > MaxCard {
		err = fmt.Errorf("the card is over the limit of %d MiB with its numbers written out", MaxCard>>20)
	}
	return canonical, err
}

// Read returns the agent that a canonical card describes. An error means that it cannot be called at all. A faulty
// declaration is no error: the agent is routed, with Problems.
func Read(stored []byte) (*registry.Plugin, error) {
	var card a2a.AgentCard
	if err := json.Unmarshal(stored, &card); err != nil {
		return nil, fmt.Errorf("the card does not follow A2A %s: %s", a2a.Version, validate.Shorten(err.Error(), 200))
	}
	if strings.TrimSpace(card.Name) == "" {
		return nil, errors.New("it is not an agent's card, since it has no name")
	}
	remote, prefix, err := interfaceOf(&card)
	if err != nil {
		return nil, err
	}
	if remote.Credentials, err = credentialsOf(&card); err != nil {
		return nil, err
	}
	var params map[string]any
	for _, extension := range card.Capabilities.Extensions {
		if extension.URI == Extension {
			remote.Extended, params = true, extension.Params
		} else if extension.Required {
			return nil, fmt.Errorf("the agent requires the extension %.200q, which Baton does not speak", extension.URI)
		}
	}
	p := &registry.Plugin{
		Name: registry.NameFromTitle(card.Name), Digest: registry.Digest(stored), Mode: registry.ModeRouted,
		Imports: []string{abi.ImportHTTP}, Wasm: stored, Remote: remote,
	}
	readIdentity(p, &card, prefix, params["needs"])
	if len(p.Identity.Needs.HTTP) == 0 {
		return nil, fmt.Errorf("the card's endpoint %.200q cannot be granted", remote.Endpoint)
	}
	return p, readContract(p, &card, params)
}

// interfaceOf picks the first interface that Baton speaks, and returns the prefix that a grant must cover.
func interfaceOf(card *a2a.AgentCard) (_ *registry.Remote, prefix string, _ error) {
	i := slices.IndexFunc(card.SupportedInterfaces, func(offered *a2a.AgentInterface) bool {
		if offered == nil {
			return false
		}
		major, _, _ := strings.Cut(string(cmp.Or(offered.ProtocolVersion, a2a.Version)), ".")
		return major == "1" && (offered.ProtocolBinding == a2a.TransportProtocolJSONRPC || offered.ProtocolBinding == a2a.TransportProtocolHTTPJSON)
	})
	if i < 0 {
		return nil, "", fmt.Errorf("the card has no interface for A2A %s over JSONRPC or HTTP+JSON under supportedInterfaces; "+
			"Baton speaks neither A2A 0.3 nor gRPC", a2a.Version)
	}
	offered := card.SupportedInterfaces[i]
	endpoint, err := urls.Parse(offered.URL)
	if err != nil || len(offered.URL) > validate.MaxDescription {
		return nil, "", fmt.Errorf("the card's endpoint %.200q is not a plain http or https URL", offered.URL)
	}
	remote := &registry.Remote{Endpoint: endpoint.Std().String(), Protocol: string(offered.ProtocolBinding), Host: endpoint.Host, Tenant: offered.Tenant}
	return remote, endpoint.String() + endpoint.Path, nil
}

func readIdentity(p *registry.Plugin, card *a2a.AgentCard, prefix string, asked any) {
	needs := map[string]any{"http": []string{prefix}}
	var secrets []string
	for _, credential := range p.Remote.Credentials {
		secrets = append(secrets, credential.Secret)
	}
	needs["secrets"] = secrets
	own, isObject := asked.(map[string]any)
	for _, kind := range [...]string{"context", "share"} {
		needs[kind] = own[kind]
		delete(own, kind)
	}
	if len(own) > 0 || asked != nil && !isObject {
		p.Problems = append(p.Problems, validate.Finding{Field: "needs", Message: "may have only context and share, since a remote agent makes no host calls"})
	}
	identity := map[string]any{"name": p.Name, "version": card.Version, "description": shorten(card.Description), "needs": needs}
	if card.Provider != nil {
		identity["vendor"] = card.Provider.Org
	}
	var report validate.Report
	p.Identity, report = validate.Identity(encode(identity))
	p.Version = p.Identity.Version
	note(p, "identity", report)
}

// readContract reads the extension's scope and table. Where it has no scope, the router goes by the card's skills.
func readContract(p *registry.Plugin, card *a2a.AgentCard, params map[string]any) (err error) {
	if params["scope"] == nil {
		p.Scope, _ = validate.Scope(encode(abi.Scope{Topics: topicsOf(card.Skills)})) // It keeps whatever is valid.
		p.Problems = append(p.Problems, validate.Finding{Field: "card", Message: "has no scope and transfer table in the extension " + Extension})
		return nil
	}
	var ofScope, ofTable validate.Report
	p.Scope, ofScope = validate.Scope(encode(params["scope"]))
	p.Transfers, ofTable = validate.Transfers(encode(params["transfers"]), p.Name, p.Scope)
	note(p, "scope", ofScope)
	note(p, "transfers", ofTable)
	if len(ofScope.Problems)+len(ofTable.Problems) == 0 {
		p.Mode = registry.ModeDeclared
	}
	if p.Scope.Accepts != nil {
		p.Accepts, err = validate.CompileSchema(p.Scope.Accepts)
	}
	return err
}

func topicsOf(skills []a2a.AgentSkill) (topics []abi.Topic) {
	for _, skill := range skills[:min(len(skills), validate.MaxTopics)] {
		name := cmp.Or(skill.Name, skill.ID)
		topics = append(topics, abi.Topic{Topic: name, Description: shorten(cmp.Or(skill.Description, name)), Examples: skill.Examples})
	}
	return topics
}

// note adds a report's findings to the agent's. One on the whole is put down to the part that was read.
func note(p *registry.Plugin, part string, report validate.Report) {
	for _, problem := range report.Problems {
		problem.Field = cmp.Or(problem.Field, part)
		p.Problems = append(p.Problems, problem)
	}
	p.Warnings = append(p.Warnings, report.Warnings...)
}

// shorten fits a description that was not written for Baton's limit, and leaves room for the mark of the cut.
func shorten(description string) string {
	return validate.Shorten(description, validate.MaxDescription-len("..."))
}

// encode is for values that were decoded from JSON, or are made of strings.
func encode(value any) json.RawMessage {
	encoded, _ := record.Encode(value)
	return encoded
}
