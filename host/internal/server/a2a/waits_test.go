package a2a_test

import (
	"context"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/outbound/mcp"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
)

func openAirline(t *testing.T, rules string, tools *hosttest.Tools) (first, replica peer) {
	options := app.Options{Config: hosttest.Config(t, hosttest.Airline+"entry: flights\napprovals: "+rules), Tools: tools}
	return connect(t, hosttest.OpenWith(t, options, hosttest.Flights), "key"), connect(t, hosttest.OpenWith(t, options, hosttest.Flights), "key")
}

func answer(task *a2a.Task, text string) *a2a.SendMessageRequest {
	request := message("", text)
	request.Message.TaskID = task.ID
	return request
}

func TestATaskThatNeedsItsUsersYesRequiresInput(t *testing.T) {
	t.Parallel()
	tools := &hosttest.Tools{During: hosttest.Halfway}
	p, replica := openAirline(t, "[{tool: air/cancel_flight, by: user}]", tools)
	task := p.send(message("c", "cancel"))
	must.Equal(t, []any{task.Status.State, resultOf(t, task).Approval.Call.Tool}, []any{a2a.TaskStateInputRequired, "air/cancel_flight"})
	must.Contain(t, task.Status.Message.Parts[0].Text(), "needs your permission")
	_, err := p.SendMessage(t.Context(), answer(task, "where is my bag?"))
	must.Contain(t, err, `waits for "yes" or "no"`)
	withData := answer(task, "yes")
	withData.Message.Parts = append(withData.Message.Parts, &a2a.Part{Content: a2a.Data{Value: map[string]any{"seat": "4B"}}})
	_, err = p.SendMessage(t.Context(), withData)
	must.Contain(t, err, `waits for "yes" or "no"`)
	must.Equal(t, p.send(message("c", "thanks")).Status.State, a2a.TaskStateInputRequired)

	yes := answer(task, "yes")
	events, err := drain(replica.SendStreamingMessage(t.Context(), yes), nil)
	must.OK(t, err)
	must.Equal(t, events[1:], []string{"working", "answer-2 append=false last=false Finished.", "answer-2 append=true last=true ", "completed"})
	done := p.send(yes)
	must.Equal(t, []any{done.Status.State, len(done.Artifacts)}, []any{a2a.TaskStateCompleted, 2})
	_, err = p.SendMessage(t.Context(), answer(task, "yes"))
	must.Contain(t, err, "has ended")

	denial := answer(p.send(message("d", "cancel")), "(a button)")
	denial.Metadata = object{"baton": object{"decision": "deny"}}
	must.Equal(t, p.send(denial).Status.State, a2a.TaskStateRejected)
	cancelled, err := p.CancelTask(t.Context(), &a2a.CancelTaskRequest{ID: p.send(message("e", "cancel")).ID})
	must.OK(t, err)
	must.Equal(t, []any{cancelled.Status.State, tools.Ran()}, []any{a2a.TaskStateCanceled, "air/get_booking air/cancel_flight air/get_booking air/get_booking"})
}

func TestReturnImmediately(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	tools := &hosttest.Tools{During: func(context.Context, mcp.Request) { <-release }}
	p, replica := openAirline(t, "[]", tools)
	request := message("c", "cancel")
	request.Config = &a2a.SendMessageConfig{ReturnImmediately: true}
	task := p.send(request)
	must.Equal(t, []string{describe(task), describe(replica.get(task.ID)), describe(replica.send(request))}, []string{"task working", "task working", "task working"})
	must.Equal(t, describe(replica.send(message("c", "done?")))[:33], "task rejected | I'm still working")
	_, err := replica.GetTask(t.Context(), &a2a.GetTaskRequest{ID: "c.a2a-none"})
	must.Be(t, err, a2a.ErrTaskNotFound)

	events, err := drain(replica.SubscribeToTask(t.Context(), &a2a.SubscribeToTaskRequest{ID: task.ID}), func(event a2a.Event) {
		if _, first := event.(*a2a.Task); first {
			close(release)
		}
	})
	must.OK(t, err)
	must.Equal(t, events, []string{"task working", "answer-1 append=false last=true Found it.Finished.", "completed"})
	must.Equal(t, tools.Ran(), "air/get_booking air/cancel_flight")
}
