package remote

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/registry"
	"github.com/baton/baton/sandbox"
)

// The wait before asking again about a task that is still working doubles from the first of these to the second.
const (
	firstPoll   = 100 * time.Millisecond
	slowestPoll = 5 * time.Second
)

// Call gives a remote agent an abi.Turn, and returns its answer as an abi.Outcome, for the host to check. All that
// it sends and returns follows from the input and the World's replies. The error is a *sandbox.Failure if the agent is at fault.
func Call(ctx context.Context, remote *registry.Remote, call sandbox.Call) (sandbox.Result, error) {
	var turn abi.Turn
	if err := json.Unmarshal(call.Input, &turn); err != nil {
		return sandbox.Result{}, fail(sandbox.KindTrap, "its input is not a turn: %v", err)
	}
	ctx, cancel := context.WithTimeout(ctx, call.Timeout)
	defer cancel()
	l := &line{remote: remote, world: call.World}
	outcome, err := l.converse(ctx, turn)
	switch {
	case err == nil:
		return sandbox.Result{Answer: outcome, Answered: true}, nil
	case errors.Is(ctx.Err(), context.Canceled):
		return sandbox.Result{}, fail(sandbox.KindCancelled, "the call was cancelled before %s had answered", remote.Endpoint)
	case ctx.Err() != nil:
		return sandbox.Result{}, fail(sandbox.KindTimeout, "%s did not answer in time (limits.timeout is %v)", remote.Endpoint, call.Timeout)
	}
	return sandbox.Result{}, l.blame(err)
}

func (l *line) converse(ctx context.Context, turn abi.Turn) (outcome []byte, err error) {
	defer func() {
		// The client panics on some replies, such as an error with a null among its details.
		if !l.inHost && recover() != nil {
			err = fail(KindInvalid, "its answer is not an A2A message or task")
		}
	}()
	client, at := l.client(), threadOf(l.remote, turn)
	send := func(message *a2a.Message) (a2a.SendMessageResult, error) {
		return client.SendMessage(ctx, nil, &a2a.SendMessageRequest{Tenant: l.remote.Tenant, Message: message, Config: &a2a.SendMessageConfig{HistoryLength: new(0)}})
	}
	message := messageOf(l.remote, turn, at)
	result, err := send(message)
	if message.TaskID != "" && (errors.Is(err, a2a.ErrTaskNotFound) || errors.Is(err, a2a.ErrUnsupportedOperation)) {
		// The task that asked a question has ended since, or went with its server's memory.
		message.ID, message.TaskID = digest(message.ID, "anew"), ""
		result, err = send(message)
	}
	if len(message.Parts) > 1 && errors.Is(err, a2a.ErrUnsupportedContentType) {
		result, err = send(allText(message))
	}
	for wait := firstPoll; err == nil && isWorking(result); wait = min(2*wait, slowestPoll) {
		if err = l.world.Sleep(ctx, wait); err == nil {
			result, err = client.GetTask(ctx, nil, &a2a.GetTaskRequest{Tenant: l.remote.Tenant, ID: result.TaskInfo().TaskID, HistoryLength: new(0)})
		}
	}
	if err != nil {
		return nil, err
	}
	said := readAnswer(result)
	if said.files > 0 {
		warning := abi.LogRequest{Level: "warn", Message: "the remote agent's answer had files, which are not passed on"}
		if failure := l.hostCall(ctx, abi.ImportLog, warning, &struct{}{}); failure != nil && failure.Kind == sandbox.KindTrap {
			return nil, failure
		}
	}
	if at, err = at.after(turn, result); err != nil {
		return nil, err
	}
	return said.outcome(turn, at)
}

func isWorking(result a2a.SendMessageResult) bool {
	task, isTask := result.(*a2a.Task)
	return isTask && (task.Status.State == a2a.TaskStateSubmitted || task.Status.State == a2a.TaskStateWorking)
}
