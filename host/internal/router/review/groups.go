package review

import (
	"cmp"
	"slices"

	"github.com/baton/baton/host/internal/router"
)

// How many different wordings are compared: in all, and of those that one user brought in.
const (
	maxWordings       = 2000
	maxWordingsOfUser = 50
)

// A Message is one miss, with the Words that the router would learn of it.
type Message struct {
	Miss
	Words, User string
}

// A Group is the copies and near copies of a message.
type Group struct {
	// Shown is the position of the message that stands for them, and Others those of some other wordings.
	Shown  int
	Others []int
	// Agent is the proposal, and is "" for nobody.
	Agent, Why      string
	Messages, Users int

	witnessed bool
	// agreeing counts the users whose messages speak for the proposal. onlyUser is set if that is one.
	agreeing int
	onlyUser string
}

// A wording is the copies of one text.
type wording struct {
	words    string
	now      router.Decision
	messages []proposed
}

type proposed struct {
	proposal
	position, wording int
	user              string
}

// Groups returns the groups among messages that r has something to learn from, the most instructive first. Whatever is
// like a text in decided is left out. vendorOf names the vendor of an agent. It reports whether every wording was compared.
func Groups(r *router.Router, messages []Message, decided []string, vendorOf func(agent string) string) (_ []Group, whole bool) {
	wordings, whole := instructive(r, messages)
	if len(wordings) == 0 {
		return nil, whole
	}
	slices.SortStableFunc(wordings, func(a, b *wording) int { return cmp.Compare(len(b.messages), len(a.messages)) })
	texts := slices.Clone(decided)
	for _, w := range wordings {
		texts = append(texts, w.words)
	}
	// Each wording joins the first leader that it is like, so no chain of small changes links unlike texts.
	alike, leaders, members := nearCopies(r, texts), make([]int, len(decided)), map[int][]proposed{}
	for i := range leaders {
		leaders[i] = i
	}
	for i, w := range wordings {
		leader := len(decided) + i
		if at := slices.IndexFunc(leaders, func(other int) bool { return alike(leader, other) }); at >= 0 {
			leader = leaders[at]
		} else {
			leaders = append(leaders, leader)
		}
		for _, m := range w.messages {
			m.wording = i
			members[leader] = append(members[leader], m)
		}
	}
	var groups []Group
	for _, leader := range leaders[len(decided):] {
		groups = append(groups, groupOf(members[leader]))
	}
	return ranked(groups, vendorOf), whole
}

// instructive sorts messages by their wording, without the follow-ups and those that r now places as proposed.
func instructive(r *router.Router, messages []Message) (wordings []*wording, whole bool) {
	byKey, brought, whole := map[string]*wording{}, map[string]int{}, true
	for position, m := range messages {
		key := router.Canonical(m.Words)
		w := byKey[key]
		if w == nil {
			w = &wording{words: m.Words, now: r.RouteLocally(m.Words)}
			byKey[key] = w
		}
		p, teaches := m.propose(w.now)
		if !teaches || IsFollowUp(r, m.Words, m.Midway) {
			continue
		}
		if len(w.messages) == 0 {
			if len(wordings) == maxWordings || brought[m.User] == maxWordingsOfUser {
				whole = false
				continue
			}
			wordings = append(wordings, w)
			brought[m.User]++
		}
		w.messages = append(w.messages, proposed{proposal: p, position: position, user: m.User})
	}
	return wordings, whole
}

// groupOf proposes what the most users' messages speak for. What agents did counts before the router's guesses.
func groupOf(members []proposed) Group {
	const mostOthers = 3
	type option struct {
		agent     string
		witnessed bool
	}
	users, votes := map[string]bool{}, map[option]map[string]bool{}
	for _, m := range members {
		o := option{m.agent, m.witnessed}
		if votes[o] == nil {
			votes[o] = map[string]bool{}
		}
		users[m.user], votes[o][m.user] = true, true
	}
	agreeing := func(m proposed) int { return len(votes[option{m.agent, m.witnessed}]) }
	best := slices.MaxFunc(members, func(a, b proposed) int {
		return cmp.Or(trueLast(a.witnessed, b.witnessed), cmp.Compare(agreeing(a), agreeing(b)))
	})
	g := Group{Shown: best.position, Agent: best.agent, Why: best.why, Messages: len(members), Users: len(users), witnessed: best.witnessed, agreeing: agreeing(best)}
	if g.agreeing == 1 {
		g.onlyUser = best.user
	}
	for i, m := range members {
		if m.wording != best.wording && (i == 0 || m.wording != members[i-1].wording) && len(g.Others) < mostOthers {
			g.Others = append(g.Others, m.position)
		}
	}
	return g
}

func trueLast(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

// perRound is how many groups one vendor, or one user alone, has in the list before the others have had their turn.
const perRound = 3

// ranked orders groups by how many users speak for them, in rounds.
func ranked(groups []Group, vendorOf func(agent string) string) []Group {
	slices.SortFunc(groups, func(a, b Group) int {
		return cmp.Or(cmp.Compare(b.agreeing, a.agreeing), trueLast(b.witnessed, a.witnessed), cmp.Compare(b.Users, a.Users), cmp.Compare(a.Shown, b.Shown))
	})
	type place struct {
		vendor string
		round  int
	}
	taken, ofUser, round := map[place]int{}, map[string]int{}, map[int]int{}
	for _, g := range groups {
		var at place
		if g.Agent != "" {
			at.vendor = vendorOf(g.Agent)
		}
		if g.agreeing == 1 {
			at.round = ofUser[g.onlyUser] / perRound
			ofUser[g.onlyUser]++
		}
		for taken[at] == perRound {
			at.round++
		}
		taken[at]++
		round[g.Shown] = at.round
	}
	slices.SortStableFunc(groups, func(a, b Group) int { return cmp.Compare(round[a.Shown], round[b.Shown]) })
	return groups
}
