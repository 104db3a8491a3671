package desk

import (
	"cmp"

	"github.com/baton/baton/abi"
	baton "github.com/baton/baton/plugins/sdk/go"
)

// Goodbye is what an agent says when it is done.
const Goodbye = "You're welcome. Goodbye!"

// plainly is the confidence from which the classifier overrules the cues.
const plainly = 0.75

// Rule places a message that has one of its Cues, and one of With if there are any: in the agent's
// own Topic, or with the role To.
type Rule struct {
	Topic, To  string
	Cues, With []string
	// Firm is for cues that leave no doubt. The classifier weighs all words, and would take
	// "refund my keyboard" for a refund of an invoice.
	Firm bool
}

// Fits reports whether the message has the rule's cues.
func (r Rule) Fits(said Words) bool {
	return said.Has(r.Cues...) && (r.With == nil || said.Has(r.With...))
}

// Place decides without a model where a message belongs. The host's classifier says whose it is,
// and the first rule that fits decides if it is firm, or where the classifier cannot.
//
// With neither a topic nor a role, the message is the agent's but names no subject.
func Place(t *baton.Turn, said Words, rules []Rule) (topic, to string) {
	if said.WantsPerson() {
		return "", abi.TargetHuman
	}
	match, err := t.Match(t.Message)
	if err != nil {
		t.Log("warn", "going by my own rules, since match failed: "+err.Error())
	}
	var first Rule
	var own string
	for _, rule := range rules {
		if !rule.Fits(said) {
			continue
		}
		if first.Cues == nil {
			first = rule
		}
		if own = rule.Topic; own != "" {
			break
		}
	}
	switch {
	case first.Firm:
		return first.Topic, first.To
	case first.Cues == nil && said.FollowUp():
		return "", ""
	case match.Verdict == abi.VerdictMine:
		return cmp.Or(own, match.Topic), ""
	case match.Verdict == abi.VerdictTransfer && (first.Cues == nil || match.Confidence >= plainly):
		return "", match.To
	case first.Cues != nil:
		return first.Topic, first.To
	case t.Envelope != nil && len(t.History) == 0:
		return "", "" // Another agent has just judged it ours, so ask before passing it on.
	}
	return "", abi.TargetRouter
}
