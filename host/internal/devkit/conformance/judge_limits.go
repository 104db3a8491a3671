package conformance

import (
	"cmp"
	"fmt"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/sandbox"
)

var fixByEnd = map[string]string{
	sandbox.KindTimeout:        "End each call within limits.timeout: do not sleep or wait for long.",
	sandbox.KindOutOfFuel:      "Do less work in a call than limits.cpu allows: look for an endless loop, and move set-up into initialisation.",
	sandbox.KindOutOfMemory:    "Use less memory in a call than limits.memory allows.",
	sandbox.KindAnswerTooLarge: "Write a smaller answer.",
}

// judgeLimits fails a plugin that the sandbox had to stop, or whose answer could not be read, on any message.
func judgeLimits(st *stage, probes []*probe) Result {
	result := Result{Name: "limits", Status: Failed}
	var fuel uint64
	var blocked obstacle
	for _, p := range probes {
		if p.witness == nil {
			result.Status, result.Message, result.Fix = Skipped, notSent.reason, notSent.fix
			return result
		}
		fuel = max(fuel, p.fuel)
		if found := st.obstacleTo(p.witness); found.model && p.purpose != awkward {
			blocked = found
		}
		switch failure := p.failure(); {
		case p.crash != nil:
			result.Message, result.Details = fmt.Sprintf("on %s, %s", quote(p.message), p.crash[0]), p.crash[1:]
			result.Fix = cmp.Or(fixByEnd[p.stopped], "Mend the crash. Any text can be a message, and any import can answer with an error.")
			return result
		case failure != nil && failure.Code != abi.CodeAgentError:
			result.Message = fmt.Sprintf("on %s, it %s", quote(p.message), p.did())
			result.Fix = "End every call of baton_handle by writing one valid outcome."
			return result
		}
	}
	if blocked.model {
		result.Status, result.Message, result.Fix = Skipped, blocked.reason, blocked.fix
		return result
	}
	return st.withinLimits(result.Name, fmt.Sprint(len(probes), " turns"), fuel)
}

// withinLimits is a check that passed, in which the heaviest call used that much fuel.
func (st *stage) withinLimits(name, what string, fuel uint64) Result {
	agent := st.agent()
	share := 100*fuel/max(1, sandbox.FuelFor(agent.Settings.Limits.CPU)) + 1
	result := Result{Name: name, Status: Passed, Message: fmt.Sprintf("%s ran within the limits; the heaviest call used under %d%% of limits.cpu", what, share)}
	if agent.Rights.Model && agent.Model == nil {
		result.Details = []string{"No model is configured, so these checks saw only what it does without one."}
	}
	return result
}
