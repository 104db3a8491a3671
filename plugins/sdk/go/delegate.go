package baton

import (
	"encoding/json"
	"fmt"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/plugins/sdk/go/internal/calls"
)

// Task is work for a role in the agent's [abi.Needs.Delegate]. Its envelope needs
// [Envelope.Returns].
type Task struct {
	To       string
	Envelope *Envelope
}

// Delegate runs tasks side by side, and returns one result for each, in order. A task that failed
// has an Error and a nil Result; err means that the host ran none of them.
func (t *Turn) Delegate(tasks ...Task) ([]abi.TaskResult, error) {
	request := abi.DelegateRequest{Tasks: make([]abi.Task, len(tasks))}
	for i, task := range tasks {
		envelope, err := json.Marshal(task.Envelope)
		if err != nil {
			return nil, fmt.Errorf("delegate to %s: %w", task.To, err)
		}
		request.Tasks[i] = abi.Task{To: task.To, Envelope: envelope}
	}
	reply, err := calls.Call[abi.DelegateReply](t.host.Delegate, request)
	return reply.Results, err
}

// Completed answers a delegated task with a value in the envelope's return format. It reports
// nothing as changed or unverified; [Result] can.
func Completed(value any) Outcome { return Result(abi.StatusDone, value, nil, nil) }

// Blocked answers a delegated task that cannot be done.
func Blocked(why string) Outcome { return Result(abi.StatusBlocked, why, nil, nil) }

// NeedsDecision answers a delegated task with a question, which the caller can put to the user.
func NeedsDecision(question string) Outcome {
	return Result(abi.StatusNeedsDecision, question, nil, nil)
}

// Result answers a delegated task in full, with what the agent changed and what it did not verify.
func Result(status string, value any, changed, unverified []string) Outcome {
	result := abi.Result{Status: status, Changed: stated(changed), Unverified: stated(unverified)}
	o := Outcome{Kind: abi.KindResult}
	var err error
	if result.Value, err = json.Marshal(value); err == nil {
		o.Result, err = json.Marshal(result)
	}
	if err != nil {
		return Fail(fmt.Errorf("write the result: %w", err))
	}
	return o
}
