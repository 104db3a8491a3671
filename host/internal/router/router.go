// Package router decides which agent takes a message. Call [Train] once for a set of agents, then
// [Router.Route] for each message that has no owner yet.
//
// There are three tiers. The local one is a linear classifier over the agents' declarations, and
// needs no network. Embeddings, when configured, are blended with it. A model is asked only about
// what those two leave in doubt. [Router.Match] and [Router.Watch] use the local tier alone.
//
// Training ends with a rehearsal, in which the marketplace routes its own examples as if it had never
// seen them. That measures where "nobody" begins, how much the embeddings count, and what a confidence means.
package router

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/outbound/model"
	"github.com/baton/baton/host/internal/storage/record"
)

// Profile is what the router knows of one agent.
type Profile struct {
	Name        string
	Description string
	Topics      []abi.Topic
	// Examples are the operator's, for an agent that declares too little.
	Examples  []string
	Transfers []Row
	Otherwise Row
	Declared  bool
}

// Row is one row of a transfer table.
type Row struct {
	When     string
	Examples []string
	// Role is the target as the vendor wrote it.
	Role string
	// Agent is what Role resolves to, or "" for the router or a human.
	Agent string
	// Human is set when the operator resolves Role to a human.
	Human bool
}

// Embedder turns texts into vectors, one for each text. Name identifies the model in the cache.
type Embedder interface {
	Embed(ctx context.Context, texts []string) ([][]float32, error)
	Name() string
}

// A Label is a user's message, and the agent that the operator says it belongs to, or "" for nobody.
type Label struct{ Text, Agent string }

// MaxLabels is how many labels are read.
const MaxLabels = 5000

// Options turns the upper tiers on. The zero value is the local tier alone.
type Options struct {
	// Labels are learnt beside the declarations. One for an agent that is not there is ignored.
	Labels []Label
	// UseModel is one of config.UseModel*; "" means unsure.
	UseModel string
	Model    model.Completer
	Embedder Embedder
	// CacheDir keeps the vectors of declarations between runs; "" keeps none.
	CacheDir string
	// Previous, which may be nil, lends what it learnt of large declarations, and its labels' vectors. The result is the same without it.
	Previous *Router
	// Turns, if set, has training take turns on one processor with other work.
	Turns Turns
}

// Turns shares a processor. Yield returns when training may go on, and Rest says that it has ended.
type Turns interface {
	Yield()
	Rest()
}

// Query is a message to route, with what is known of its conversation.
type Query struct {
	Message string
	// Task is the task of the envelope that came with the message, if any.
	Task string
	// Current is the agent that the pointer names, if any.
	Current string
	// Recent holds the last exchanges, oldest first. Three are enough.
	Recent []Exchange
	// SecondTry says that the message before found no agent, so the user has been told what is on offer.
	SecondTry bool
	// Exclude names agents that must not be chosen.
	Exclude []string
	// Meter, if set, wraps the model's client.
	Meter func(model.Completer) model.Completer
}

// Exchange is one earlier turn: what the User said, which Agent took it, and its Reply.
type Exchange struct{ User, Agent, Reply string }

// The values of [Decision.Tier].
const (
	TierLocal      = "local"
	TierEmbeddings = "embeddings"
	TierModel      = "model"
)

// The trail stores decisions, so record defines their shape.
type (
	// Decision says who takes a message, and why.
	Decision = record.Decision
	// Candidate is an agent that a message may belong to.
	Candidate = record.Candidate
)

// Router routes messages among a fixed set of agents. It is safe for concurrent use, and holds
// nothing that needs closing.
type Router struct {
	profiles []Profile // sorted by name
	byName   map[string]int
	local    *classifier
	scale    scale
	// labelled has the agent of each label, by its labelKey.
	labelled    map[string]int
	apart       []*apart // by agent; nil for most
	options     Options
	embeddings  *embeddings // nil if none are configured
	modelOutage outage
}

// Train builds a router. The result does not depend on the order of profiles, which the caller must
// not change afterwards. It fails on a blank or repeated name, or when ctx ends; embeddings that
// are down are no error.
func Train(ctx context.Context, profiles []Profile, options Options) (*Router, error) {
	previous := options.Previous
	options.Previous = nil // or each router would keep all before it
	r := &Router{profiles: slices.Clone(profiles), byName: map[string]int{}, options: options}
	slices.SortFunc(r.profiles, func(a, b Profile) int { return strings.Compare(a.Name, b.Name) })
	for i, p := range r.profiles {
		if _, repeated := r.byName[p.Name]; repeated || p.Name == "" {
			return nil, fmt.Errorf("train the router: the agent name %q is blank or repeated; give each agent its own", p.Name)
		}
		r.byName[p.Name] = i
	}
	labels := r.takeLabels(options.Labels)
	c := newCorpus(r.profiles, labels, options.Turns)
	for a, p := range r.profiles {
		r.apart = append(r.apart, learnApart(ctx, p, c.scopes[a], c.tables[a], previous, options.Turns))
	}
	r.local = learn(ctx, c, r.apart)
	rehearsed := rehearse(ctx, r.profiles, labels, options.Turns)
	if r.scale, _ = rehearsed.measure(0); options.Turns != nil {
		options.Turns.Rest()
	}
	if options.Embedder != nil && len(profiles) > 0 {
		r.embeddings = startEmbeddings(ctx, options, c.scopes, rehearsed, previous)
	}
	if err := ctx.Err(); err != nil {
		return nil, fmt.Errorf("train the router: %w", err)
	}
	return r, nil
}

// Route chooses the agent for a message. It always decides: a tier that is down is named in the notes, and the one
// below serves.
func (r *Router) Route(ctx context.Context, q Query) Decision {
	s := r.readQuery(q)
	if d, ok := r.asLabelled(s); ok {
		return d
	}
	d, read := r.place(ctx, s)
	// Words on no topic weaken a text, so a wordy task may hide a plain message, or the other way round.
	if d.Agent == "" && q.Task != "" {
		for _, part := range []string{q.task(), q.Message} {
			if alone, readAlone := r.place(ctx, r.readQuery(Query{Message: part, Exclude: q.Exclude})); alone.Agent != "" {
				d, read = alone, readAlone
				break
			}
		}
	}
	if r.wantsModel(d) {
		return r.consult(ctx, s, read, d)
	}
	return d
}

// place decides with the tiers below the model.
func (r *Router) place(ctx context.Context, s situation) (Decision, reading) {
	read := r.readLocally(s)
	if s.current != nobody && (s.isFollowUp() || s.picksFrom(s.last().Reply)) {
		return followUp(s.Current), read
	}
	err := r.blendEmbeddings(ctx, s, &read)
	d := r.decide(s, read)
	if err != nil {
		d.Notes = []string{"the local tier served alone, because embeddings are down: " + describe(err)}
	}
	return d, read
}

// RouteLocally routes a conversation's first message with the local tier alone, at no network call.
func (r *Router) RouteLocally(message string) Decision {
	s := r.readQuery(Query{Message: message})
	if d, ok := r.asLabelled(s); ok {
		return d
	}
	return r.decide(s, r.readLocally(s))
}

// IsFollowUp reports whether a message names nothing, as "yes" and "the second one" do.
func IsFollowUp(message string) bool { return readMessage(message).isFollowUp() }

// Likeness returns how alike each two of some texts are in their words, from 0 to 1.
func (r *Router) Likeness(texts []string) func(i, j int) float64 {
	vectors := make([]map[uint64]float32, len(texts))
	for i, text := range texts {
		vectors[i] = r.local.weigh(terms(split(text), false))
	}
	return func(i, j int) (likeness float64) {
		for hash, value := range vectors[i] {
			likeness += float64(value * vectors[j][hash])
		}
		return min(likeness, 1)
	}
}

// index returns an agent's position in profiles, or nobody.
func (r *Router) index(name string) int {
	if i, ok := r.byName[name]; ok {
		return i
	}
	return nobody
}

// name undoes index.
func (r *Router) name(agent int) string {
	if agent == nobody {
		return ""
	}
	return r.profiles[agent].Name
}

const nobody = -1
