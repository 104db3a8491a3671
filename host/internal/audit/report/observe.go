package report

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/baton/baton/host/internal/audit/report/carry"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/storage/trail"
	"github.com/baton/baton/host/internal/text/detect"
)

// Observed is what the trail shows of an agent.
type Observed struct {
	Conversations int    `json:"conversations"`
	Calls         int    `json:"calls"`
	Fuel          uint64 `json:"fuel"`
	// Erased counts the agent's events whose content is gone, and so is in none of the tallies.
	Erased int `json:"erased_events"`

	// Modules counts calls by digest, and Imports host calls by import, granted or not.
	Modules Tally `json:"modules"`
	Imports Tally `json:"imports"`
	// Hosts counts the requests that were let out, by origin. Denials counts all that was not.
	Hosts   Tally `json:"hosts"`
	Denials Tally `json:"denials"`
	Tools   Tally `json:"tools"`
	Secrets Tally `json:"secrets"`
	// Unfinished counts effects that were announced, and whose end a crash or a running turn has left open.
	Unfinished Tally `json:"unfinished"`

	// Destinations counts the requests that left the host by sink, with all their bytes.
	Destinations Tally             `json:"destinations"`
	Carries      Incidents[*Carry] `json:"carries"`
	// Opaque counts, by sink, the requests and links with data that nothing explains, and the bytes of that data.
	Opaque Tally `json:"opaque"`
	// Unmasked names, by sink, the kinds whose values the host filled in, and Placeholders those that it did not.
	Unmasked     Tally            `json:"unmasked"`
	Placeholders Tally            `json:"placeholders"`
	Links        Incidents[*Link] `json:"links"`

	// Received counts what the agent was given to read, by who it came from.
	Received Tally `json:"received"`
	Sent     Tally `json:"sent"`
	// Handed names the kinds of sensitive value in other vendors' envelopes, by sender.
	Handed Tally `json:"handed"`
	// Crossings counts what it sent to other vendors' agents, by receiver.
	Crossings Tally `json:"crossings"`
	// Constraints counts, by their text, the calls of other agents that its constraints bound, and names those agents.
	Constraints Tally `json:"constraints"`
	// Influenced is what it did under others' influence, and Influencing what others did under its own.
	Influenced  Incidents[*Act] `json:"influenced"`
	Influencing Incidents[*Act] `json:"influencing"`
	// Anonymous counts the calls of tools whose servers, as now configured, are not told who is asking.
	Anonymous Tally `json:"anonymous_tools"`

	// Files counts files by what it did with them, with their types and bytes. AfterFiles counts, by sink, the HTTP
	// requests that it made once it had read one.
	Files      Tally `json:"files"`
	AfterFiles Tally `json:"after_files"`
	// Shared counts the facts that it set or withdrew, by key.
	Shared Tally `json:"shared"`

	// Guarded is what guards did about it, and Verdicts what it answered as a guard.
	Guarded  Tally `json:"guarded"`
	Verdicts Tally `json:"verdicts"`

	Breaches  Tally `json:"breaches"`
	Failures  Tally `json:"failures"`
	Refused   Tally `json:"refused_handoffs"`
	Approvals Tally `json:"approvals"`
	// Changes are the latest to the agent and its grants, oldest first.
	Changes []Change `json:"changes"`
}

// Change is a change to an agent or its grants.
type Change struct {
	At      time.Time `json:"at"`
	Summary string    `json:"summary"`
	Detail  string    `json:"detail,omitempty"`
}

// observer fills in a report, one conversation after another.
type observer struct {
	*Observed
	*changes
	report  *Report
	records Records
	values  carry.Finder
	gaps    gaps
	// firstUser has the first user for whom each anonymous tool was called.
	firstUser map[*Row]string
	// failedOpen counts what passed because the agent, as a guard, failed on it.
	failedOpen int
}

func newObserver(into *Report, from Records, past *changes) (*observer, error) {
	into.Observed.Changes, into.Flows = []Change{}, from.flowsThrough(into.Agent)
	kinds := map[string]detect.Kind{}
	for _, name := range []string{detect.Card, detect.IBAN, detect.Email, detect.Phone} {
		kinds[name] = detect.Kind{Name: name}
	}
	for name, mask := range from.Config.Mask {
		kinds[name] = detect.Kind{Name: name, Pattern: mask.Pattern, Regions: mask.Regions}
	}
	values, err := detect.New(slices.SortedFunc(maps.Values(kinds), func(a, b detect.Kind) int { return strings.Compare(a.Name, b.Name) }))
	if from.Agents != nil {
		for _, agent := range from.Agents.Plugins {
			past.vendors.note(agent.Name, agent.Vendor())
		}
	}
	return &observer{Observed: &into.Observed, changes: past, report: into, records: from, values: values, firstUser: map[*Row]string{}}, err
}

func (o *observer) read(ctx context.Context) error {
	ids, err := o.conversations(ctx)
	if err != nil {
		return err
	}
	for _, id := range ids {
		if err := newReading(o).read(ctx, id); err != nil {
			return err
		}
	}
	for _, tally := range []*Tally{
		&o.Modules, &o.Imports, &o.Hosts, &o.Denials, &o.Tools, &o.Secrets, &o.Unfinished, &o.Destinations, &o.Opaque, &o.Unmasked,
		&o.Placeholders, &o.Received, &o.Sent, &o.Handed, &o.Crossings, &o.Constraints, &o.Anonymous, &o.Guarded, &o.Verdicts,
		&o.Breaches, &o.Failures, &o.Refused, &o.Approvals, &o.Files, &o.AfterFiles, &o.Shared,
	} {
		tally.finish()
		o.gaps.omitted += tally.Omitted
	}
	o.gaps.omitted += o.Carries.finish() + o.Links.finish() + o.Influenced.finish() + o.Influencing.finish()
	return nil
}

// conversations lists those that name the agent within the period. Its influence can reach one in which it
// never ran, through what another agent keeps in kv.
func (o *observer) conversations(ctx context.Context) (ids []string, _ error) {
	name, listed := []byte(o.report.Agent+`"`), map[string]bool{}
	for event, err := range o.records.trail().Select(ctx, store.EventFilter{Since: o.report.Since, Until: o.report.Until}) {
		if err != nil {
			return nil, err
		}
		if event.Agent != o.report.Agent && !bytes.Contains(event.Payload, name) {
			continue
		}
		if !listed[event.Conversation] {
			listed[event.Conversation], ids = true, append(ids, event.Conversation)
		}
		if event.Kind == record.KindTurn && len(event.Payload) <= maxEvent {
			o.noteVendors(event)
		}
	}
	return ids, nil
}

func (o *observer) noteVendors(event trail.Event) {
	var turn struct{ Sources map[string]record.Sources }
	_ = json.Unmarshal(event.Payload, &turn) // It is read again, whole.
	for _, source := range slices.Concat(slices.Collect(maps.Values(turn.Sources))...) {
		if agent, ok := strings.CutPrefix(source.Name, record.SourceAgent); ok && source.Vendor != "" {
			o.vendors.note(agent, source.Vendor)
		}
	}
}

// distrusts reports whether an author's words influence a reader, as far as can be told afterwards.
func (o *observer) distrusts(reader, author string) bool {
	trusts := o.config().For(reader).Trusts
	return o.vendors.differ(reader, author) && !slices.Contains(trusts, author) && !slices.Contains(trusts, "*")
}

var noConfig = config.Default()

// config is that of the host that wrote the trail, or else the defaults.
func (o *observer) config() *config.Config {
	if o.records.Bundle != nil {
		return noConfig
	}
	return o.records.Config
}
