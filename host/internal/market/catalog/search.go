package catalog

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/baton/baton/host/internal/app/labels"
	"github.com/baton/baton/host/internal/router"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/registry"
	"github.com/baton/baton/registry/oci"
)

const (
	// DefaultLimit and MaxLimit are numbers of plugins in an answer.
	DefaultLimit, MaxLimit = 10, 200
	// The plugins share so many bytes of declarations, so that many take about as long as few. A search trains on
	// some of them, and a suggestion on all.
	searchedBytes, suggestedBytes, leastBytes = 2 << 20, 1 << 20, 1 << 10
	// rivals is how many plugins are weighed beside those that are asked for, or for one message. shownMessages is
	// how many are quoted for each.
	rivals, shownMessages = 10, 3
)

// Held is an agent that the host has. Its Source is zero unless it came from a registry or a layout.
type Held struct {
	Agent, Version, Digest string
	Source                 oci.Reference
}

// Found is a plugin that suits a search. All but Reference, Digest and Installed is its publisher's word.
type Found struct {
	// Reference is what `baton install` takes, and Digest that of the module.
	Reference   string          `json:"reference"`
	Digest      string          `json:"digest"`
	Name        string          `json:"name"`
	Version     string          `json:"version"`
	Vendor      string          `json:"stated_vendor,omitempty"`
	Description string          `json:"description,omitempty"`
	Guards      bool            `json:"guards,omitempty"`
	Topic       string          `json:"topic,omitempty"`
	Needs       []registry.Need `json:"needs"`
	// Undeclared is set if it was published without its declaration, so that its needs are unknown.
	Undeclared bool `json:"undeclared,omitempty"`
	// Installed is the agent that has this module, or another from the same repository.
	Installed *Installed `json:"installed,omitempty"`

	// Messages counts the unclaimed ones that it would take, and Users their senders. Examples are some of them, masked.
	Messages int      `json:"messages,omitempty"`
	Users    int      `json:"users,omitempty"`
	Examples []string `json:"examples,omitempty"`
}

// Result is the answer to a search.
type Result struct {
	Plugins []Found `json:"plugins"`
	Shelves []State `json:"catalog"`
	// Unrouted counts the messages that nobody takes, and Partial is set if a limit left some out.
	Unrouted *int `json:"unrouted,omitempty"`
	Partial  bool `json:"partial,omitempty"`
}

// Warnings tells what could not be searched, or only as it once was.
func (r Result) Warnings() []string {
	warnings := []string{}
	for _, shelf := range r.Shelves {
		if shelf.Down != "" && shelf.ReadAt.IsZero() {
			warnings = append(warnings, fmt.Sprintf("%s was not searched: %s", shelf.Shelf, shelf.Down))
		} else if shelf.Down != "" {
			warnings = append(warnings, fmt.Sprintf("%s is shown as it was at %s: %s", shelf.Shelf, shelf.ReadAt.Format("2006-01-02 15:04 MST"), shelf.Down))
		}
		for _, problem := range shelf.Problems {
			warnings = append(warnings, fmt.Sprintf("in %s: %s", shelf.Shelf, problem))
		}
	}
	return warnings
}

// Installed is the host's copy of a plugin.
type Installed struct {
	Agent   string `json:"agent"`
	Version string `json:"version,omitempty"`
	// Same is set if it is the very module that is on offer.
	Same bool `json:"same"`
}

func (o offer) found(topic string, held []Held) Found {
	id := o.Claim.Identity
	found := Found{
		Reference: o.Reference.String(), Digest: o.Digest, Name: id.Name, Version: id.Version, Vendor: id.Vendor, Description: id.Description,
		Guards: o.Claim.Guards, Topic: topic, Needs: registry.DescribeNeeds(id.Needs), Undeclared: o.Undeclared,
	}
	for _, h := range held {
		from, to := h.Source, o.Reference
		// One layout may hold several plugins.
		sibling := from.Registry == to.Registry && from.Repository == to.Repository && from.Layout == to.Layout && (to.Layout == "" || h.Agent == id.Name)
		if same := h.Digest == o.Digest; same || sibling && found.Installed == nil {
			found.Installed = &Installed{Agent: h.Agent, Version: h.Version, Same: same}
		}
	}
	return found
}

// profiles names each plugin by its reference, which no other plugin and no agent can have.
func profiles(offers []offer, shared int) (all []router.Profile, byName map[string]offer) {
	byName = map[string]offer{}
	for _, o := range offers {
		claim := registry.Claim{Scope: o.Claim.Scope}.Within(max(shared/len(offers), leastBytes))
		description := strings.ReplaceAll(o.Claim.Identity.Name, "-", " ") + ". " + o.Claim.Identity.Description
		all = append(all, router.Profile{Name: o.Reference.String(), Description: description, Topics: claim.Scope.Topics, Declared: len(claim.Scope.Topics) > 0})
		byName[o.Reference.String()] = o
	}
	return all, byName
}

func checkLimit(limit int) error {
	if limit < 1 || limit > MaxLimit {
		return fmt.Errorf("%w: the limit is a number of plugins from 1 to %d", store.ErrInvalid, MaxLimit)
	}
	return nil
}

// Search returns the plugins of that name, and then those that handle what the words are about, the best first.
// Without words it lists them all, up to the limit.
func (c *Catalog) Search(ctx context.Context, words string, held []Held, limit int) ([]Found, error) {
	if err := checkLimit(limit); err != nil {
		return nil, err
	}
	found, words := []Found{}, strings.TrimSpace(words)
	for _, o := range c.plugins {
		if len(found) < limit && (words == "" || strings.EqualFold(o.Claim.Identity.Name, words)) {
			found = append(found, o.found("", held))
		}
	}
	if words == "" {
		return found, nil
	}
	all, byName := profiles(c.plugins, searchedBytes)
	trained, err := router.Train(ctx, router.Concerned(words, all, limit+rivals), router.Options{})
	if err != nil {
		return nil, err
	}
	for _, fit := range trained.Rank(words, limit) {
		if at := slices.IndexFunc(found, func(f Found) bool { return f.Reference == fit.Agent }); at >= 0 {
			found[at].Topic = fit.Topic
		} else if len(found) < limit {
			found = append(found, byName[fit.Agent].found(fit.Topic, held))
		}
	}
	return found, nil
}

// Suggest returns the plugins that would take some of the messages, beside the agents that are serving. Those that the
// most users want come first, so that one user who repeats a message does not decide.
func (c *Catalog) Suggest(ctx context.Context, messages []labels.Unclaimed, serving []router.Profile, held []Held, limit int) ([]Found, error) {
	found := []Found{}
	if err := checkLimit(limit); err != nil || len(messages) == 0 {
		return found, err
	}
	all, byName := profiles(slices.DeleteFunc(slices.Clone(c.plugins), func(o offer) bool {
		return slices.ContainsFunc(held, func(h Held) bool { return h.Digest == o.Digest }) || o.Claim.Guards && len(o.Claim.Scope.Topics) == 0
	}), suggestedBytes)
	trained, err := router.Train(ctx, append(all, serving...), router.Options{})
	if err != nil {
		return nil, err
	}
	places, counted := map[string]int{}, map[[2]string]bool{}
	for _, message := range messages {
		for _, fit := range trained.Rank(message.Words, rivals) {
			o, onOffer := byName[fit.Agent]
			if !onOffer || !fit.Enough {
				continue
			}
			at, seen := places[fit.Agent]
			if !seen {
				at, places[fit.Agent], found = len(found), len(found), append(found, o.found(fit.Topic, held))
			}
			f := &found[at]
			if f.Messages++; !counted[[2]string{fit.Agent, message.User}] {
				counted[[2]string{fit.Agent, message.User}], f.Users = true, f.Users+1
			}
			if len(f.Examples) < shownMessages && !slices.Contains(f.Examples, message.Text) {
				f.Examples = append(f.Examples, message.Text)
			}
		}
	}
	slices.SortStableFunc(found, func(a, b Found) int { return cmp.Or(b.Users-a.Users, b.Messages-a.Messages) })
	return found[:min(len(found), limit)], nil
}
