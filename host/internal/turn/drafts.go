package turn

import (
	"strings"

	"github.com/baton/baton/abi"
)

// loopGivenUp is how the first release's SDKs and prompt agents fail when their tool loop runs out.
// They do not say beforehand which round is the last.
const loopGivenUp = "the model was still calling tools after"

// modelTransferred reports whether the agent's outcome is a transfer that its model chose.
func (v *visit) modelTransferred() bool {
	draft := v.drafts.Transfer.Outcome
	return draft != nil && v.outcome.Kind == abi.KindTransfer && draft.To == v.outcome.To
}

// gaveUpLoop reports whether the agent failed only because its model never came to words.
func (v *visit) gaveUpLoop() bool {
	latest := v.drafts.Latest
	return v.outcome.Kind == abi.KindError && latest.Outcome == nil && len(latest.Loop) > 0 && strings.Contains(v.outcome.Message, loopGivenUp)
}

// cutOff reports whether the agent passed on an answer that its model did not finish.
func (v *visit) cutOff() bool {
	latest := v.drafts.Latest
	return latest.CutOff && strings.Contains(v.outcome.Text, latest.Outcome.Text)
}
