package main

import (
	"slices"
	"strconv"
	"strings"

	"github.com/baton/baton/plugins/examples/internal/desk"
	baton "github.com/baton/baton/plugins/sdk/go"
)

const signInHelp = "To reset a password, or if you are locked out, use \"Forgot password\" on the sign-in page. " +
	"Two-factor authentication, its recovery codes and your email address are under Settings > Profile. Single sign-on comes with the Business tier."

// byRules answers without a model.
func (a *account) byRules() baton.Outcome {
	said := desk.Read(a.turn.Message)
	asked := a.Asked
	a.Asked = change{}
	verb, noun, _ := strings.Cut(asked.Action, "_")
	switch {
	case asked.Target != "" && said.Confirms(verb, noun, asked.Target):
		return desk.Answer(a.commit(asked))
	case asked.Action != "" && said.Declines(verb):
		return baton.Reply("All right, I have changed nothing.")
	case asked.Action != "" && asked.Target == "" && len(said) <= 6 && a.target(asked.Action, said) != "":
		return a.propose(asked.Action, said)
	case said.Farewell():
		return baton.Done(desk.Goodbye)
	}

	topic, to := "members", ""
	if address(a.turn.Message) == "" || !said.Has("add", "invite", "remove") {
		topic, to = desk.Place(a.turn, said, rules)
	}
	switch topic {
	case "api_keys":
		return a.aboutKeys(said)
	case "members":
		return a.aboutMembers(said)
	case "plan_tier":
		if a.target(setTier, said) != "" && said.Has("upgrad*", "downgrad*", "switch", "move", "change") {
			return a.propose(setTier, said)
		}
		a.Asked.Action = setTier
		return baton.Reply(a.tierList() + " Name one to switch to it.")
	case "sign_in":
		return baton.Reply(signInHelp)
	}
	if to != "" {
		return a.handover().Send(a.turn, to)
	}
	return baton.Reply("I can list, rotate or revoke API keys, invite or remove members, change your tier, or help you sign in. Which do you need?")
}

func (a *account) aboutKeys(said desk.Words) baton.Outcome {
	switch {
	case said.Has("rotat*", "regenerat*", "leak*", "compromis*", "exposed", "replace"):
		return a.propose(rotateKey, said)
	case said.Has("revoke", "delete", "remove", "disable"):
		return a.propose(revokeKey, said)
	case said.Has("create", "new", "another", "generate", "get an"):
		return a.propose(createKey, said)
	case said.Has("stop*", "cancel*", "expir*", "valid", "after", "happen*", "still", "keep", "surviv*", "then"):
		when := "at the end of the last month that you paid for"
		if day, known := a.planEnd(); known {
			when = "after " + desk.Day(day) + ", when your plan ends"
		}
		return baton.Reply("Once you cancel, your API keys stop working " + when + ". Until then they work as usual. That applies to " + a.keyList() + ".")
	}
	return baton.Reply("Your active API keys: " + a.keyList() + ".")
}

func (a *account) aboutMembers(said desk.Words) baton.Outcome {
	switch {
	case said.Has("remove", "delete", "kick", "left the"):
		return a.propose(removeMember, said)
	case said.Has("invit*", "add", "give"):
		return a.propose(inviteMember, said)
	case said.Has("admin*", "role*", "permission*", "owner*"):
		return baton.Reply("Roles are changed by the owner, " + owner + ", under Settings > Members. " + a.memberList())
	}
	return baton.Reply(a.memberList())
}

// propose asks for what a change still lacks: its target, or the user's yes.
func (a *account) propose(action string, said desk.Words) baton.Outcome {
	c := change{action, a.target(action, said)}
	if c.Target == "" {
		a.Asked = c
		switch action {
		case inviteMember:
			return baton.Reply("What is their email address?")
		case removeMember:
			return baton.Reply("Which address should I remove? " + a.memberList())
		}
		return baton.Reply("Which key? You have " + a.keyList() + ".")
	}
	if next, refusal := a.apply(c, a.turn.ID); next == nil {
		return baton.Reply(refusal)
	}
	a.Asked = c
	switch action {
	case createKey:
		return baton.Replyf("Shall I create a key named %s?", c.Target)
	case rotateKey:
		return baton.Replyf("Shall I rotate the %s key? The old one stops working at once.", c.Target)
	case revokeKey:
		return baton.Replyf("Shall I revoke the %s key? It stops working at once.", c.Target)
	case inviteMember:
		return baton.Replyf("Shall I invite %s?", c.Target)
	case removeMember:
		return baton.Replyf("Shall I remove %s?", c.Target)
	}
	return baton.Replyf("Shall I move you from %s to %s?", a.Tier, c.Target)
}

// target finds in a message what an action is to be done to.
func (a *account) target(action string, said desk.Words) string {
	switch action {
	case inviteMember, removeMember:
		return address(a.turn.Message)
	case setTier:
		for _, t := range tiers {
			if t.name != a.Tier && said.Has(strings.ToLower(t.name)) {
				return t.name
			}
		}
	case createKey:
		if i := slices.IndexFunc(said, func(word string) bool { return word == "named" || word == "called" }); i >= 0 && i+1 < len(said) {
			return said[i+1]
		}
		for n := len(a.Keys) + 1; ; n++ {
			if name := "key" + strconv.Itoa(n); !slices.ContainsFunc(a.Keys, func(k key) bool { return k.Name == name }) {
				return name
			}
		}
	default:
		ordinals := [maxKeys]string{"first", "second", "third", "fourth", "fifth"}
		for i, k := range a.Keys {
			if said.Has(k.Name, k.Ending, ordinals[i]) {
				return k.Name
			}
		}
	}
	return ""
}

func address(message string) string {
	for word := range strings.FieldsSeq(message) {
		if word = strings.Trim(word, `.,;:!?<>()"'`); isAddress(word) {
			return desk.Clip(word, 80)
		}
	}
	return ""
}
