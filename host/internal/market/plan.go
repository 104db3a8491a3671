package market

import (
	"cmp"
	"context"
	"reflect"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/agents/trust"
	"github.com/baton/baton/host/internal/devkit/promptagent"
	"github.com/baton/baton/host/internal/policy/flows"
	"github.com/baton/baton/host/internal/router/overlap"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/registry"
	"github.com/baton/baton/registry/buildinfo"
	"github.com/baton/baton/registry/signing"
)

// The values of [Plan.Action].
const (
	ActionInstall = "install"
	ActionUpgrade = "upgrade"
	// ActionReview is for an agent that is already as asked, and gains a review.
	ActionReview = "review"
	// ActionShare is for a version that is already on trial, and gets another share.
	ActionShare = "share"
	// ActionNone is for an agent that is already as asked.
	ActionNone = "none"
)

// Plan is an admission that has passed every rule, and waits to be applied. It holds nothing open.
// Much of its text is the vendor's, to be escaped wherever it is shown.
type Plan struct {
	Action string `json:"action"`
	Name   string `json:"name"`
	// From has no Serial for an install.
	From store.Version `json:"from,omitzero"`
	To   store.Version `json:"to"`
	// Share, unless zero, is the percentage of new conversations that To gets, while From stays the current version.
	Share int `json:"share,omitempty"`

	Vendor      string `json:"vendor,omitempty"`
	Description string `json:"description,omitempty"`
	// Remote is nil unless the agent runs elsewhere.
	Remote *registry.Remote `json:"remote,omitempty"`
	// SignerName is empty unless the signer is trusted.
	SignerName string `json:"signer_name,omitempty"`
	// Cosigners are the other keys that signed it, which count for nothing.
	Cosigners []string    `json:"cosigners,omitempty"`
	Reviewers []Reviewer  `json:"reviewers,omitempty"`
	Rights    []Right     `json:"rights"`
	Topics    []abi.Topic `json:"topics"`
	Targets   []Target    `json:"targets"`
	// Senders are the agents with a role that would lead to it.
	Senders []string `json:"senders"`

	// Mode is the one that it will serve in, and Problems says why if that is "routed".
	Mode     string             `json:"mode"`
	Problems []validate.Finding `json:"problems"`
	Guards   bool               `json:"guards,omitempty"`
	// Checks sums up To.Review, as in the roster's summary.
	Checks   string            `json:"checks"`
	Overlaps []overlap.Finding `json:"overlaps"`
	// Changes is how an upgrade differs, in its declarations and in what the operator gives it.
	Changes registry.Changes `json:"changes"`
	// Prompt is nil if the plugin is code. PromptDiff is how an upgrade changes it, as the lines of a unified diff.
	Prompt     *promptagent.Source `json:"prompt,omitempty"`
	PromptDiff []string            `json:"prompt_diff,omitempty"`
	// Build is what the module says it was built from, if it says and that can be read.
	Build *buildinfo.Summary `json:"build,omitempty"`
	// Flows are those that it would add to the marketplace, through its own sinks or those of others.
	Flows []flows.Flow `json:"flows"`
	// Notes are whatever else the operator should know.
	Notes []string `json:"notes"`

	request Request
	wasm    []byte
	// tag is what was looked up, if anything was, and mustTrust says that it needs a trusted signer.
	tag       string
	mustTrust bool
	binding   store.Binding
	// generation is that of the marketplace for which it was made.
	generation int64
	// claim is what its manifest says of the module.
	claim string
	// reviews came with the module, and reviewers are the names under require_review.
	reviews   signing.Set
	reviewers []string
	// agent is the plugin under its grants, once those are decided.
	agent *roster.Agent
}

// Target is a role that an agent hands conversations to, and where that leads today.
type Target struct {
	Role  string `json:"role"`
	Agent string `json:"agent"`
}

// NeedsConsent reports whether the plan gives an agent anything that the operator has not agreed to.
func (p *Plan) NeedsConsent() bool {
	return p.Action == ActionInstall || p.Action != ActionShare && p.Changes.Widens()
}

// Apply carries out a plan, unless the marketplace has since changed in a way that forbids it.
func (m *Market) Apply(ctx context.Context, plan *Plan, by string) error {
	return m.change(ctx, map[string][]byte{plan.To.Digest: plan.wasm}, func(market *store.Market) ([]trail.Event, error) {
		return plan.apply(market, by)
	})
}

func (p *Plan) apply(market *store.Market, by string) ([]trail.Event, error) {
	if p.Action == ActionNone {
		return nil, nil
	}
	if err := cmp.Or(unmoved(market, p.Name, p.From), p.permitted(market), p.reviewed(market), p.mayTry(market)); err != nil {
		return nil, err
	}
	events := keepReviews(market, p.Name, p.To.Digest, trust.Reviews(market, p.To.Digest, p.reviews), by)
	if p.Action == ActionReview {
		return events, nil
	}
	if p.Action == ActionShare {
		changed, err := p.reshare(market, by)
		return append(events, changed...), err
	}
	binding := market.Bindings[p.Name]
	if binding != p.binding {
		return nil, conflict(p.Name)
	}
	if p.startsAfresh() {
		binding.Epoch++
	}
	// An unsigned version does not free the name for anyone to take.
	binding.Signer = cmp.Or(p.To.Signer, binding.Signer)
	market.Bindings[p.Name] = binding
	if p.tag != "" {
		market.Tags[p.tag] = p.To.Manifest
	}
	if p.To.Act = store.ActBy(by); p.Share > 0 {
		return append(events, p.beginTrial(market)...), nil
	}
	market.Agents[p.Name] = market.Agents[p.Name].With(p.To)
	p.To = market.Agents[p.Name].Current()
	return append(events, versionEvent(p.Action, p.Name, by, p.To)...), nil
}

// startsAfresh reports whether the plugin is a stranger to whatever was kept under its name.
func (p *Plan) startsAfresh() bool {
	return p.Action == ActionInstall && p.binding.Signer == "" && !p.request.KeepData
}

// admissible holds the rules that need no knowledge of what is in the module, whose name may be empty.
func (p *Plan) admissible(market *store.Market, name string) error {
	if !p.request.AllowMovedTag {
		if err := checkTag(market, p.tag, p.To.Manifest); err != nil {
			return err
		}
	}
	_, unreviewed := trust.Required(market, p.reviewers, p.To.Digest, p.reviews)
	module := trust.Module{Digest: p.To.Digest, Signer: p.To.Signer, Waived: p.To.Waived || !p.mustTrust, Name: name}
	return cmp.Or(checkTrust(market, p.To.Source, module), reviewRefusal(p.To.Source, unreviewed))
}

func (p *Plan) reviewed(market *store.Market) error {
	return reviewRefusal(p.To.Source, p.agent.CheckReview(market, p.reviewers))
}

func (p *Plan) permitted(market *store.Market) error {
	claimed := p.Name
	if p.request.NewSigner {
		claimed = ""
	}
	err := p.admissible(market, claimed)
	if err == nil && p.From.Serial != 0 && !p.request.AllowDowngrade {
		err = checkOrder(p.Name, market.Agents[p.Name], p.To)
	}
	return err
}

// changesNothing reports whether To is From again, from the same place and on the same terms.
func (p *Plan) changesNothing() bool {
	return p.From.Serial != 0 && reflect.DeepEqual(pinOf(p.From), pinOf(p.To))
}
