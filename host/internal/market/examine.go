package market

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/agents/loader"
	"github.com/baton/baton/host/internal/agents/roster"
	"github.com/baton/baton/host/internal/agents/trust"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/devkit/promptagent"
	"github.com/baton/baton/host/internal/router/overlap"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/registry"
)

// areaAdmission is the area of the changes that the operator makes, and no declaration shows.
const areaAdmission = "admission"

// examine fills in what the operator reads before consenting.
func (m *Market) examine(ctx context.Context, market *store.Market, p *Plan, plugin *registry.Plugin) error {
	p.Vendor, p.Description, p.SignerName = plugin.Identity.Vendor, plugin.Identity.Description, market.Keys[p.To.Signer].Name
	p.Topics, p.Changes, p.Notes = append([]abi.Topic{}, plugin.Scope.Topics...), registry.Changes{}, []string{}
	p.Prompt, p.Guards, p.Remote = promptagent.Decompile(plugin.Wasm), plugin.Guards, plugin.Remote
	if build, err := plugin.Build(); err == nil {
		p.Build = build
	} else if p.From.Serial == 0 { // An upgrade has this among its changes.
		p.Notes = append(p.Notes, "what it says it was built from is unreadable: "+err.Error())
	}
	for _, difference := range plugin.Belies(p.claim) {
		p.Notes = append(p.Notes, "it is not what a catalogue shows of it: "+difference)
	}
	earlier := m.predecessor(ctx, market, p, plugin)
	grant := m.grant
	if p.Remote != nil {
		grant = m.grantRemote
	}
	if err := grant(p, market, plugin); err != nil {
		return err
	}
	entry := loader.InstalledEntry(p.Name, p.To, plugin)
	entry.Origin.Reviews, p.Reviewers = p.reviews, reviewersOf(market, p.To.Digest, p.reviews)
	var err error
	if p.agent, err = roster.Vet(entry, m.cfg); err != nil {
		return refuse(CodeSettings, "%s could not serve: %v", p.Name, err)
	}
	if err := p.reviewed(market); err != nil {
		return err
	}
	if p.To.Review, err = m.conform(ctx, p, plugin); err != nil {
		return err
	}
	p.Checks = roster.Verdict(p.To.Review)
	if p.From.Serial != 0 {
		p.compare(market, earlier, plugin)
	}
	if p.changesNothing() && p.Checks == roster.Verdict(p.From.Review) {
		p.Action, p.To = ActionNone, p.From
		if len(newReviews(market, p.To.Digest, trust.Reviews(market, p.To.Digest, p.reviews))) > 0 {
			p.Action = ActionReview
		}
	}
	if tried := market.OnTrial(p.Name); p.Share > 0 && reflect.DeepEqual(pinOf(tried), pinOf(p.To)) && p.Checks == roster.Verdict(tried.Review) {
		p.Action, p.To = ActionShare, tried
	}
	m.annotate(ctx, market, p)
	p.Notes = append(p.Notes, m.orgNotes(market, p)...)
	return m.foresee(ctx, p, plugin)
}

// predecessor returns the declarations of the version being replaced, without its module. If that
// cannot be loaded it has none, so that all of the new one counts as widening.
func (m *Market) predecessor(ctx context.Context, market *store.Market, p *Plan, plugin *registry.Plugin) *registry.Plugin {
	blank := &registry.Plugin{Name: p.From.Plugin, Version: p.From.Version, Mode: registry.ModeRouted}
	switch serving := m.agents.Roster().Loaded(p.Name); {
	case p.From.Digest == plugin.Digest:
		return plugin
	case serving != nil && serving.Digest == p.From.Digest:
		return serving.Plugin
	case p.From.Serial == 0 || market.Revoked(p.From.Digest, p.From.Signer) != "":
		return blank
	}
	earlier, err := m.loadKept(ctx, p.Name, p.From)
	if err != nil {
		return blank
	}
	_ = earlier.Module.Close()
	return earlier
}

func (m *Market) grant(p *Plan, market *store.Market, plugin *registry.Plugin) (err error) {
	g := granter{cfg: m.cfg, name: p.Name, Choices: p.request.Choices, had: m.grantsToCarry(market, p)}
	for _, version := range market.Agents[p.Name] {
		g.refused = append(g.refused, version.Withheld...)
	}
	var withheld map[registry.Need]string
	if pin := p.request.pin; pin != nil {
		p.To.Grants = pin.Grants
		if err := m.cfg.CheckGrants(pin.Grants); err != nil && m.cfg.Agents[p.Name].Grants == nil {
			return refuse(CodeSettings, "the grants of %s do not suit this configuration: %v", p.Name, err)
		}
	} else if p.To.Grants, withheld, err = g.decide(plugin.Identity.Needs); err != nil {
		return err
	}
	p.To.Withheld = g.leftOut(plugin.Identity.Needs, p.To.Grants)
	p.Rights = g.rights(plugin.Identity.Needs, p.To.Grants, withheld)
	return nil
}

// newTerms lists how the operator's side of an upgrade differs.
func (p *Plan) newTerms(market *store.Market) (changes registry.Changes) {
	add := func(subject string, widens bool, words string) {
		changes = append(changes, registry.Change{Area: areaAdmission, Kind: registry.Changed, Subject: subject, Widens: widens, Words: words})
	}
	if from, to := p.From.Signer, p.To.Signer; from != to {
		add("signer", true, fmt.Sprintf("was %s, and is %s", signedBy(market, from), signedBy(market, to)))
	}
	if p.To.Waived && !p.From.Waived {
		add("trust", true, "is let in without a trusted signature")
	}
	if !includes(p.From.Grants, p.To.Grants) {
		add("grants", true, "is granted more than before")
	} else if !includes(p.To.Grants, p.From.Grants) {
		add("grants", false, "is granted less than before")
	}
	if from, to := roster.Verdict(p.From.Review), p.Checks; from != to {
		// To skip the checks that it failed would let it keep conversations again.
		add("checks", from == roster.ChecksFailed && to == roster.ChecksUnverified, fmt.Sprintf("its checks were %s, and are %s", from, to))
	}
	return changes
}

func (m *Market) annotate(ctx context.Context, market *store.Market, p *Plan) {
	note := func(when bool, format string, args ...any) {
		if when {
			p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
		}
	}
	settings := m.cfg.For(p.Name)
	_, disabled := market.Disabled[p.Name]
	_, held := market.Bindings[p.Name]
	served, _ := loader.LastServed(ctx, m.store) // Only a note depends on it.
	note(m.cfg.Agents[p.Name].Grants != nil, "agents.%s.grants in the configuration replaces the grants made here", p.Name)
	note(len(p.To.Grants.Links) > 0 && m.cfg.Links != config.LinksGranted, "its grant of links bounds nothing until the configuration has `links: granted`")
	note(p.agent.Rights.Model && settings.Model.Sink() == "", "no model is configured; once one is, it can send all that it reads to that model's provider")
	note(p.Guards && !m.isPlaced(p.Name), "it guards nothing until an entry under guards names it; what can leave is told as if it stood everywhere")
	note(!p.Guards && m.isPlaced(p.Name), "an entry under guards names it, and it is no guard, so it will fail there")
	note(*settings.History.Others, "it will read other agents' parts of a conversation, since history.others is on for it")
	note(p.Action == ActionInstall && m.cfg.Entry == p.Name, "it is the configured entry, so it will open every conversation")
	note(p.Action == ActionInstall && m.cfg.Fallback == p.Name, "it is the configured fallback, so it will get what no agent claims")
	for _, other := range p.Cosigners {
		note(market.Trusts(other), "it is also signed by %s, which does not count as its vendor", keyLabel(market, other))
	}
	strangers := slices.DeleteFunc(slices.Clone(p.Cosigners), market.Trusts)
	note(len(strangers) > 0, "it is also signed by keys that you do not trust; `baton inspect` lists them")
	tried := market.OnTrial(p.Name)
	note(tried.Serial != 0 && p.Action == ActionUpgrade, "it ends the trial of %s", label(tried))
	note(p.Share > 0 && !includes(p.To.Grants, p.From.Grants), "the current version keeps its own grants while the trial lasts, and if the host withdraws this one")
	for _, kept := range market.Agents[p.Name] {
		note(kept.Digest == p.To.Digest && kept.Withdrawn != "", "it was withdrawn from an earlier trial, since %s", kept.Withdrawn)
	}
	note(disabled, "it is disabled, and stays so until `baton enable %s`", p.Name)
	note(p.startsAfresh() && (held || served[p.Name] != ""), "it will not read what an earlier %s kept; --keep-data would let it", p.Name)
	note(p.Action == ActionInstall && p.binding.Signer != "" && p.binding.Signer != p.To.Signer,
		"it takes over the name, and what was kept under it, from %s", keyLabel(market, p.binding.Signer))
	note(p.From.Serial != 0 && p.From.Digest != p.To.Digest && p.To.Version != "" && p.From.Version == p.To.Version,
		"its bytes differ from the installed ones, though its version is the same")
}

// foresee builds the marketplace as it would be, for the agent's mode, flows, targets and overlaps.
func (m *Market) foresee(ctx context.Context, p *Plan, plugin *registry.Plugin) error {
	serving := m.agents.Roster()
	entries := []roster.Entry{loader.InstalledEntry(p.Name, p.To, plugin)}
	if entries[0].Epoch = p.binding.Epoch; p.startsAfresh() {
		entries[0].Epoch++
	}
	for _, agent := range serving.Plugins {
		if agent.Name != p.Name {
			entries = append(entries, agent.Entry)
		} else if p.Action != ActionInstall {
			entries[0].Standing = agent.Standing
		}
	}
	// Only the router's local tier is used, so the serving one will do if nothing is declared anew.
	future, err := roster.Build(ctx, entries, roster.Options{Config: m.cfg, Models: roster.NoModels, Labels: serving.Labels, Previous: serving})
	if err != nil {
		return err
	}
	agent := future.Plugin(p.Name)
	p.Mode, p.Problems = agent.Mode, append([]validate.Finding{}, agent.Problems...)
	p.Flows = m.addedFlows(serving, future, agent)
	p.Targets, p.Senders, p.Overlaps = []Target{}, []string{}, []overlap.Finding{}
	for _, role := range agent.Roles() {
		p.Targets = append(p.Targets, Target{Role: role, Agent: future.Resolve(agent, role)})
	}
	for _, sender := range future.Agents {
		leadsHere := func(role string) bool { return future.Resolve(sender, role) == p.Name }
		if slices.ContainsFunc(slices.Concat(sender.Roles(), sender.Rights.Delegate), leadsHere) {
			p.Senders = append(p.Senders, sender.Name)
		}
	}
	if future.Router == serving.Router || len(entries) == 1 {
		return nil
	}
	m.progress("looking for overlap with the other agents")
	overlapping := []string{overlap.CodeScopeCopied, overlap.CodeScopeOverlap, overlap.CodeExampleMisrouted}
	for _, finding := range overlap.Check(future.Profiles, future.Router, future.Entrances()) {
		if slices.Contains(overlapping, finding.Code) && finding.Other != "" && (finding.Agent == p.Name || finding.Other == p.Name) {
			p.Overlaps = append(p.Overlaps, finding)
		}
	}
	return nil
}
