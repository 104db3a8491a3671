package turn

import (
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/turn/prompt"
)

// loopGivenUp is how the first release's SDKs and prompt agents fail when their tool loop runs out.
// They do not say beforehand which round is the last.
const loopGivenUp = "the model was still calling tools after"

// drafts is what an agent's model wrote during a visit.
type drafts struct {
	// latest is of the current call of the handler. transfer and its doubts outlast that, since an
	// agent's own code may mend a model's envelope, or copy from it.
	latest, transfer prompt.Answer
}

func (d *drafts) add(answer prompt.Answer) {
	if d.latest = answer; answer.Outcome != nil && answer.Outcome.Kind == abi.KindTransfer {
		d.transfer = answer
	}
}

// modelTransferred reports whether the agent's outcome is a transfer that its model chose.
func (v *visit) modelTransferred() bool {
	draft := v.drafts.transfer.Outcome
	return draft != nil && v.outcome.Kind == abi.KindTransfer && draft.To == v.outcome.To
}

// gaveUpLoop reports whether the agent failed only because its model never came to words.
func (v *visit) gaveUpLoop() bool {
	latest := v.drafts.latest
	return v.outcome.Kind == abi.KindError && latest.Outcome == nil && len(latest.Loop) > 0 && strings.Contains(v.outcome.Message, loopGivenUp)
}

// cutOff reports whether the agent passed on an answer that its model did not finish.
func (v *visit) cutOff() bool {
	latest := v.drafts.latest
	return latest.CutOff && strings.Contains(v.outcome.Text, latest.Outcome.Text)
}
