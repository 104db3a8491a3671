package market

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/registry"
	"github.com/baton/baton/registry/oci"
	"github.com/baton/baton/sandbox"
)

// Request asks for a plugin to be admitted. Each flag lifts one rule, for this admission alone.
type Request struct {
	// Source is a file, a reference, or a2a: and a URL.
	Source string
	// Name is the agent's, if it is not to be the plugin's own.
	Name string
	Choices

	// AllowUntrusted admits a plugin that no trusted key has signed. Nothing admits a revoked one.
	AllowUntrusted bool
	AllowMovedTag  bool
	AllowDowngrade bool
	// NewSigner binds the name to the plugin's key in place of another, as one vendor's, data and all.
	NewSigner bool
	// KeepData lets a new agent read what an unsigned one, or a file in the plugins folder, kept under
	// its name.
	KeepData bool
	// SkipChecks leaves out the conformance check, and so admits the plugin as unverified.
	SkipChecks bool
	// Share, unless zero, makes an upgrade gradual: the version gets that percentage of the new conversations.
	Share int
	// Consent, unless zero, is to an earlier plan of this request. [Market.ApplyAgreed] holds the new one to it.
	Consent Consent

	upgrade bool
	// pin is set by a sync. It decides the bytes, the signer and the grants.
	pin *pin
}

// PlanInstall fetches, checks and describes a new agent. To install what is installed is no error.
func (m *Market) PlanInstall(ctx context.Context, request Request) (*Plan, error) {
	market, err := m.store.Market(ctx)
	if err != nil {
		return nil, err
	}
	from, err := parseSource(request.Source)
	if err != nil {
		return nil, err
	}
	return m.plan(ctx, market, from, request)
}

// PlanUpgrade is PlanInstall for another version of an installed agent. Without a Source, it takes
// the highest version from where the agent came.
func (m *Market) PlanUpgrade(ctx context.Context, request Request) (*Plan, error) {
	request.upgrade = true
	market, err := m.store.Market(ctx)
	if err != nil {
		return nil, err
	}
	var from source
	switch versions := market.Agents[request.Name]; {
	case versions == nil && (request.Name != "" || request.Source == ""):
		err = notInstalled(request.Name)
	case request.Source != "":
		from, err = parseSource(request.Source)
	default:
		if from, err = m.recordedSource(versions.Current().Source); err == nil && from.file == "" && from.card == nil {
			from.ref, err = oci.Newest(ctx, from.ref, m.Registry)
		}
	}
	if err != nil {
		return nil, named(err)
	}
	return m.plan(ctx, market, from, request)
}

func (m *Market) plan(ctx context.Context, market *store.Market, from source, request Request) (*Plan, error) {
	if request.Name != "" {
		if err := validate.Name(request.Name); err != nil {
			return nil, invalid("an agent cannot be called that: %v", err)
		}
	}
	got, err := m.obtain(ctx, market, from, request)
	if err == nil {
		err = request.Consent.checkModule(m.describe(from), got)
	}
	if err != nil {
		return nil, err
	}
	p := &Plan{
		Name: request.Name, Share: request.Share, To: store.Version{Digest: got.digest, Manifest: got.manifest, Source: m.describe(from)},
		request: request, wasm: got.wasm, tag: m.tagOf(from), mustTrust: from.file == "" && from.card == nil || m.cfg.RequireSignatures,
		claim: got.claim, reviews: got.reviews, reviewers: m.cfg.RequireReview, generation: market.Generation,
	}
	// Nothing is compiled, let alone run, for a stranger.
	if err := cmp.Or(p.takeSigner(market, got), p.admissible(market, ""), p.checkBytes()); err != nil {
		return nil, err
	}
	plugin, err := m.load(ctx, p, cmp.Or(market.Agents[p.Name].Current().Plugin, from.baseName()))
	if err != nil {
		return nil, err
	}
	defer plugin.Module.Close()

	p.Name = cmp.Or(p.Name, plugin.Name)
	p.From, p.binding = market.Agents[p.Name].Current(), market.Bindings[p.Name]
	p.To.Plugin, p.To.Version = plugin.Name, plugin.Version
	// With the name known, its key may prove to be among the signers.
	if err := cmp.Or(p.checkKind(), p.takeSigner(market, got), m.chooseAction(market, p), p.permitted(market), p.mayTry(market)); err != nil {
		return nil, err
	}
	return p, m.examine(ctx, market, p, plugin)
}

func (m *Market) obtain(ctx context.Context, market *store.Market, from source, request Request) (fetched, error) {
	if from.card != nil {
		if err := m.admitsCards(request); err != nil {
			return fetched{}, err
		}
		from.granted = m.grantedURLs(market, from, request)
	}
	if request.pin != nil {
		return m.obtainPinned(ctx, market.Agents[request.Name], from, *request.pin)
	}
	if from.file == "" {
		m.progress("fetching %s", m.describe(from))
	}
	return fetch(ctx, from, m.Registry)
}

func (p *Plan) takeSigner(market *store.Market, got fetched) (err error) {
	bound := market.Bindings[p.Name].Signer
	if i := slices.Index(got.signers, bound); i >= 0 && p.request.NewSigner {
		// The key that the name is leaving goes last.
		got.signers, bound = slices.Concat(got.signers[:i], got.signers[i+1:], []string{bound}), ""
	}
	p.To.Signer, err = got.vouch(market, bound)
	p.Cosigners = slices.DeleteFunc(slices.Clone(got.signers), func(signer string) bool { return signer == p.To.Signer })
	p.To.Waived = p.request.AllowUntrusted && !market.Trusts(p.To.Signer)
	if pin := p.request.pin; pin != nil {
		p.To.Waived = pin.AllowUntrusted
	} else if p.From.Digest == p.To.Digest && p.From.Signer == p.To.Signer {
		p.To.Waived = p.To.Waived || p.From.Waived
	}
	return err
}

func (m *Market) load(ctx context.Context, p *Plan, unnamed string) (*registry.Plugin, error) {
	if pin := p.request.pin; pin != nil {
		unnamed = cmp.Or(pin.Plugin, unnamed)
	}
	plugin, err := m.agents.LoadAs(ctx, p.Name, unnamed, p.wasm)
	if err != nil && ctx.Err() == nil && !errors.Is(err, sandbox.ErrClosed) {
		return nil, refuse(CodeNotAPlugin, "%s: %v", p.To.Source, err)
	}
	return plugin, err
}

// chooseAction sets the plan's action, by what has its name now.
func (m *Market) chooseAction(market *store.Market, p *Plan) error {
	p.Action = ActionUpgrade
	switch holder := m.agents.Roster().Loaded(p.Name); {
	case p.From.Serial == 0 && p.request.upgrade:
		return unknown("no agent %s is installed; use `baton install`, or `baton upgrade NAME SOURCE` if it was installed under another name", p.Name)
	case p.From.Serial == 0 && holder != nil && holder.Origin.Source == roster.SourceFolder:
		return refuse(CodeNameTaken, "the name %s is taken by %s; delete that file, or install this plugin under another name with --as", p.Name, holder.Path)
	case p.From.Serial == 0:
		p.Action = ActionInstall
	case p.request.pin != nil, p.From.Digest == p.To.Digest:
	case !p.request.upgrade:
		return refuse(CodeNameTaken, "the name %s is taken by its version %s, %s; use `baton upgrade` for a new version of that, "+
			"or install this plugin under another name with --as", p.Name, label(p.From), signedBy(market, p.From.Signer))
	case p.From.Plugin != p.To.Plugin:
		return refuse(CodeWrongPlugin, "%s is the plugin %s, and %s is the plugin %s; check the source, or remove the agent and install this one",
			p.Name, p.From.Plugin, p.To.Source, p.To.Plugin)
	}
	return nil
}
