package main

import (
	"cmp"
	"fmt"
	"hash/adler32"
	"slices"
	"strings"

	"github.com/baton/baton/plugins/examples/internal/desk"
)

const maxKeys = 5

// workspace is the account's settings.
type workspace struct {
	Tier    string   `json:"tier"`
	Keys    []key    `json:"keys"`
	Members []string `json:"members"`
}

// key holds only the end of its secret, which is all that a chat should show.
type key struct {
	Name   string `json:"name"`
	Ending string `json:"ending"`
}

type tier struct {
	name         string
	seats, calls int
}

var tiers = []tier{{"Starter", 2, 10_000}, {"Team", 5, 100_000}, {"Business", 25, 2_000_000}}

const owner = "owner@example.com"

func sampleWorkspace() *workspace {
	return &workspace{
		Tier:    "Team",
		Keys:    []key{{"production", "9f2c"}, {"staging", "41d7"}},
		Members: []string{owner, "dev@example.com", "ops@example.com"},
	}
}

func findTier(name string) (tier, bool) {
	i := slices.IndexFunc(tiers, func(t tier) bool { return strings.EqualFold(t.name, name) })
	return tiers[max(i, 0)], i >= 0
}

func (w *workspace) tier() tier {
	t, _ := findTier(w.Tier)
	return t
}

func (w *workspace) keyList() string {
	names := make([]string, len(w.Keys))
	for i, k := range w.Keys {
		names[i] = k.Name + " (ending " + k.Ending + ")"
	}
	return desk.List(names)
}

func (w *workspace) memberList() string {
	return fmt.Sprintf("%d of your %d seats are taken: %s.", len(w.Members), w.tier().seats, desk.List(w.Members))
}

func (w *workspace) tierList() string {
	offers := make([]string, len(tiers))
	for i, t := range tiers {
		offers[i] = fmt.Sprintf("%s (%d seats, %d API calls a month)", t.name, t.seats, t.calls)
	}
	return "You are on the " + w.Tier + " tier. The tiers are " + desk.List(offers) + "."
}

// The values of change.Action.
const (
	createKey    = "create_key"
	rotateKey    = "rotate_key"
	revokeKey    = "revoke_key"
	inviteMember = "invite_member"
	removeMember = "remove_member"
	setTier      = "set_tier"
)

// change is one edit of a workspace. Target is a key's name, an email address or a tier.
type change struct {
	Action string `json:"action"`
	Target string `json:"target"`
}

const changeSchema = `{"type":"object","required":["action","target"],"properties":{
"action":{"enum":["create_key","rotate_key","revoke_key","invite_member","remove_member","set_tier"]},
"target":{"type":"string","description":"a key's name, an email address or a tier"}}}`

// apply returns the changed workspace, or nil, and what to tell the user either way. A new key's
// ending comes from the turn's id, so a turn that is run again makes the same key.
func (w *workspace) apply(c change, turnID string) (*workspace, string) {
	next := &workspace{w.Tier, slices.Clone(w.Keys), slices.Clone(w.Members)}
	target := strings.ToLower(desk.Clip(c.Target, 80))
	k := slices.IndexFunc(w.Keys, func(k key) bool { return k.Name == target })
	m := slices.Index(w.Members, target)
	fresh := key{target, fmt.Sprintf("%04x", adler32.Checksum([]byte(turnID+target))>>16)}
	switch c.Action {
	case createKey:
		if k >= 0 || target == "" || len(w.Keys) >= maxKeys {
			return nil, fmt.Sprintf("A key needs a name of its own, and you can have %d. You have %s.", maxKeys, w.keyList())
		}
		next.Keys = append(next.Keys, fresh)
		return next, "The new key " + target + " ends in " + fresh.Ending + ". Copy it from Settings > API keys."
	case rotateKey, revokeKey:
		if k < 0 {
			return nil, "There is no such key. You have " + w.keyList() + "."
		}
		if c.Action == revokeKey {
			next.Keys = slices.Delete(next.Keys, k, k+1)
			return next, "The " + target + " key is revoked."
		}
		next.Keys[k] = fresh
		return next, "The " + target + " key now ends in " + fresh.Ending + ". Copy it from Settings > API keys."
	case inviteMember:
		if m >= 0 || !isAddress(target) || len(w.Members) >= w.tier().seats {
			return nil, "An invitation needs a new email address and a free seat. " + w.memberList()
		}
		next.Members = append(next.Members, target)
		return next, next.memberList()
	case removeMember:
		if m < 0 || target == owner {
			return nil, "I can remove any member but the owner. " + w.memberList()
		}
		next.Members = slices.Delete(next.Members, m, m+1)
		return next, next.memberList()
	case setTier:
		t, found := findTier(target)
		if !found || t.name == w.Tier {
			return nil, w.tierList()
		}
		if len(w.Members) > t.seats {
			return nil, fmt.Sprintf("%s has %d seats and you have %d members, so remove some first.", t.name, t.seats, len(w.Members))
		}
		next.Tier = t.name
		return next, "You are now on the " + t.name + " tier."
	}
	return nil, "There is no action named " + cmp.Or(desk.Clip(c.Action, 40), `""`) + "."
}

func isAddress(text string) bool {
	name, domain, _ := strings.Cut(text, "@")
	return name != "" && strings.Contains(domain, ".")
}
