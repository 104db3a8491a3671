package turn

import (
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/prompt"
)

// loopGivenUp is how the first release's SDKs and prompt agents fail when their tool loop runs out.
// They do not say beforehand which round is the last.
const loopGivenUp = "the model was still calling tools after"

// drafts is what an agent's model wrote during one call of its handler.
type drafts struct {
	latest prompt.Answer
	doubts []prompt.Doubt
}

func (d *drafts) add(answer prompt.Answer) {
	d.latest, d.doubts = answer, append(d.doubts, answer.Doubts...)
}

// modelTransferred reports whether the agent's outcome is a transfer that its model chose.
func (v *visit) modelTransferred() bool {
	draft := v.drafts.latest.Outcome
	return draft != nil && draft.Kind == abi.KindTransfer && v.outcome.Kind == abi.KindTransfer && draft.To == v.outcome.To
}

// gaveUpLoop reports whether the agent failed only because its model never came to words.
func (v *visit) gaveUpLoop() bool {
	return v.outcome.Kind == abi.KindError && len(v.drafts.latest.Loop) > 0 && strings.Contains(v.outcome.Message, loopGivenUp)
}

// cutOff reports whether the agent passed on an answer that its model did not finish.
func (v *visit) cutOff() bool {
	latest := v.drafts.latest
	return latest.CutOff && strings.Contains(v.outcome.Text, latest.Outcome.Text)
}
