package validate

import (
	"cmp"

	"github.com/baton/baton/abi"
)

var guardAnswerKeys = []string{"verdict", "reason", "text"}

// GuardAnswer reads the answer of baton_guard at one of the places in package abi. Any problem means that
// the guard failed. Its code is agent_error if the guard said so itself, and otherwise outcome_invalid.
// Unknown fields, and those of another verdict, are dropped.
func GuardAnswer(data []byte, at string) (abi.GuardAnswer, []abi.Problem) {
	c := checker{code: abi.CodeOutcomeInvalid}
	_, o, ok := c.document(data, guardAnswerKeys)
	if !ok {
		return abi.GuardAnswer{}, c.problems
	}
	out := abi.GuardAnswer{Verdict: c.choice(o.get("verdict"), abi.VerdictAllow, abi.VerdictBlock, abi.VerdictRewrite, abi.VerdictError)}
	switch {
	case out.Verdict == abi.VerdictBlock:
		// However it words a block, that must not become a failure, which the operator may have chosen to allow.
		var lenient checker
		out.Reason, _ = lenient.text(o.get("reason"))
		out.Text, _ = lenient.text(o.get("text"))
		out.Reason = Shorten(out.Reason, maxReject)
	case out.Verdict == abi.VerdictError:
		cause, _ := new(checker).text(o.get("reason"))
		c.add(abi.CodeAgentError, "", cmp.Or(clip(cause, maxReject), "it could not judge, and gave no reason"))
	case out.Verdict != abi.VerdictRewrite:
	case at != abi.AtMessage && at != abi.AtReply:
		c.fail("verdict", `cannot be "rewrite" at %s: only a message or a reply has a text to replace; answer "allow" or "block"`, at)
	default:
		out.Text = c.filled(o.get("text"), noLimit, "give the text that takes its place")
	}
	return out, c.problems
}
