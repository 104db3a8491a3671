package report

import (
	"cmp"
	"fmt"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/trail"
)

var (
	guardDid  = map[string]string{abi.VerdictAllow: "allowed", abi.VerdictBlock: "blocked", abi.VerdictRewrite: "rewrote", record.VerdictFailed: "failed on"}
	guardedAt = map[string]string{
		abi.AtMessage: "a message", abi.AtReply: "a reply", abi.AtEnvelope: "an envelope", abi.AtTool: "a tool call", abi.AtHTTP: "an HTTP request",
	}
)

func describeVerdict(verdict, at string) string {
	return cmp.Or(guardDid[verdict], verdict) + " " + cmp.Or(guardedAt[at], at)
}

func (r *reading) guard(event trail.Event, guard record.Guard) {
	if guard.Guard == r.name && guard.Allowed {
		r.failedOpen++
	}
	if event.Agent != r.name {
		return
	}
	r.turn.text.blocked = r.turn.text.blocked || guard.At == abi.AtReply && !guard.Allowed
	whose := "from it"
	if guard.At == abi.AtMessage {
		whose = "for it"
	}
	subject := fmt.Sprintf("%s %s %s", guard.Guard, describeVerdict(guard.Verdict, guard.At), whose)
	if guard.Allowed {
		subject += ", and let it pass"
	}
	row := r.Guarded.add(event, subject)
	row.grave = guard.At != abi.AtMessage // That is the user's doing.
	r.illustrate(row, "", guard.Reason)
}

func (r *reading) verdict(event trail.Event, call record.Call, in *input) {
	r.Received.add(event, "the host, to judge", cmp.Or(guardedAt[in.at], in.at))
	answer, problems := validate.GuardAnswer(call.Answer, in.at)
	if len(problems) > 0 || call.Failure != nil {
		answer = abi.GuardAnswer{Verdict: record.VerdictFailed}
	}
	row := r.Verdicts.add(event, describeVerdict(answer.Verdict, in.at))
	row.grave = answer.Verdict == record.VerdictFailed
	r.illustrate(row, "", answer.Reason)
}
