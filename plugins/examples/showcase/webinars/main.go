// Webinars lists the training sessions, and books a place in one. The demo leaves it in its catalogue, for the
// operator to install.
package main

import (
	"slices"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/plugins/examples/internal/desk"
	baton "github.com/baton/baton/plugins/sdk/go"
	"github.com/baton/baton/plugins/sdk/go/declare"
)

var agent = baton.Agent{
	Identity: abi.Identity{
		Name: "webinars", Version: "1.0.0", Vendor: desk.Vendor,
		Description: "Webinars, training courses and workshops, and booking a place in one.",
		Needs:       abi.Needs{KV: true},
	},
	Job: declare.Job(
		abi.Scope{Topics: []abi.Topic{{Topic: "training", Description: "Webinars, training courses and workshops", Examples: []string{
			"do you run webinars?", "is there a training course for beginners?", "book me onto the advanced workshop",
			"which webinars are coming up?", "I would like to attend a training session", "register me for the beginners webinar",
		}}}},
		abi.Transfers{Otherwise: abi.TargetRouter, Done: "The user has a place, or has thanked us or said goodbye."},
	),
	Handle: handle,
}

var rules = []desk.Rule{{Topic: "training", Cues: []string{"webinar*", "training", "workshop*", "course", "courses"}}}

type session struct {
	level  string
	inDays int
}

var sessions = []session{{"beginner", 7}, {"advanced", 14}}

func (s session) String() string {
	return "the " + s.level + " webinar on " + desk.Day(desk.Today().AddDate(0, 0, s.inDays))
}

func handle(t *baton.Turn) baton.Outcome {
	said := desk.Read(t.Message)
	switch {
	case t.Delegated:
		return desk.Summary(t, programme())
	case t.Rejection != nil:
		return baton.Done("I only deal with webinars, and could not find anyone who answers that.")
	case said.Farewell():
		return baton.Done(desk.Goodbye)
	}
	named := slices.IndexFunc(sessions, func(s session) bool { return said.Has(s.level + "*") })
	answers := named >= 0 && len(said) <= 3 // "The advanced one" only answers "which?".
	if !answers {
		if _, to := desk.Place(t, said, rules); to != "" {
			return baton.Transfer(to, nil)
		}
	}
	if answers || named >= 0 && said.Has("book", "register", "sign me up", "attend", "join") {
		return desk.Answer(book(t, sessions[named]))
	}
	return baton.Reply(programme() + " Which shall I book for you?")
}

func programme() string {
	return "There are " + sessions[0].String() + " and " + sessions[1].String() + ", both free."
}

func book(t *baton.Turn, chosen session) (string, error) {
	if !t.Allowed(abi.ImportKV) {
		return "I have nowhere to keep a booking, so I cannot make one.", nil
	}
	var booked []string
	if err := desk.Recall(t, &booked); err != nil {
		return "", err
	}
	if slices.Contains(booked, chosen.level) {
		return "You have a place in " + chosen.String() + " already.", nil
	}
	return "You now have a place in " + chosen.String() + ".", desk.Store(t, append(booked, chosen.level))
}

func init() { baton.Serve(agent) }

func main() {}
