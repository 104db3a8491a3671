package a2a_test

import (
	"fmt"
	"sync"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/modeltest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/turn"
)

func decide(t *testing.T, host *hosttest.Host, task *a2a.Task, approve bool) error {
	_, err := host.Turns.Decide(t.Context(), turn.Decision{ID: resultOf(t, task).Approval.ID, Approve: approve})
	return err
}

func TestASubscriberHearsADecisionMadeOnAnotherReplica(t *testing.T) {
	t.Parallel()
	one, other := replicas(t, gated)
	p := connect(t, one, "key")
	task, waiting := p.send(message("", baking)), one.Config.Replies.PendingApproval
	var once sync.Once
	subscription := &a2a.SubscribeToTaskRequest{ID: task.ID}
	got, err := drain(p.SubscribeToTask(t.Context(), subscription), func(a2a.Event) {
		once.Do(func() { must.Equal(t, decide(t, other, task, true), nil, "deciding") })
	})
	must.Equal(t, err, nil, "error")
	must.Equal(t, got[0], "task auth_required | "+waiting, "first event")
	must.Equal(t, got[len(got)-2:], []string{"answer-2 append=false last=true re: " + baking, "completed"}, "last events")
	must.Equal(t, describe(p.get(task.ID)), "task completed | "+waiting+" | re: "+baking, "task")

	_, err = drain(p.SubscribeToTask(t.Context(), subscription), nil)
	must.Be(t, err, a2a.ErrUnsupportedOperation)
	_, err = p.CancelTask(t.Context(), &a2a.CancelTaskRequest{ID: task.ID})
	must.Be(t, err, a2a.ErrTaskNotCancelable)
}

func TestAWaitingTaskEndsAsItsApprovalDoes(t *testing.T) {
	t.Parallel()
	host := hosttest.Open(t, gated, agents...)
	p := connect(t, host, "key")

	denied := p.send(message("", baking))
	must.Equal(t, decide(t, host, denied, false), nil, "denying")
	must.Equal(t, p.get(denied.ID).Status.State, a2a.TaskStateRejected, "denied")

	overtaken := p.send(message("", baking))
	p.send(message(overtaken.ContextID, rain))
	must.Equal(t, p.get(overtaken.ID).Status.State, a2a.TaskStateCanceled, "overtaken")

	withdrawn := p.send(message("", baking))
	canceled, err := p.CancelTask(t.Context(), &a2a.CancelTaskRequest{ID: withdrawn.ID})
	must.Equal(t, err, nil, "canceling")
	must.Equal(t, canceled.Status.State, a2a.TaskStateCanceled, "canceled")
	must.Be(t, decide(t, host, withdrawn, true), turn.ErrConflict)
	must.Equal(t, len(host.Handled("recipes")), 0, "runs of the receiver")
}

func TestARunningTaskIsFoundOnAnotherReplica(t *testing.T) {
	t.Parallel()
	answer := make(chan struct{})
	model := modeltest.New(t, func(modeltest.Request) modeltest.Response { <-answer; return modeltest.Text("Yes.") })
	one, other := replicas(t, fmt.Sprintf("entry: weather\nmodel: {base_url: %q, name: m}\ndefaults: {grants: {model: true}}", model.URL))
	elsewhere, found := connect(t, other, "key"), make(chan string, 1)
	_, err := drain(connect(t, one, "key").SendStreamingMessage(t.Context(), message("", "think")), func(event a2a.Event) {
		switch describe(event) {
		case "task working":
			go func() {
				task, err := elsewhere.GetTask(t.Context(), &a2a.GetTaskRequest{ID: event.TaskInfo().TaskID})
				if err != nil {
					found <- err.Error()
					return
				}
				found <- describe(task)
			}()
		case "answer-1 append=false last=false Hm. ":
			close(answer)
		}
	})
	must.Equal(t, err, nil, "error")
	must.Equal(t, <-found, "task completed | Hm. re: think", "task")
}

func TestListTasksPagesThroughAContext(t *testing.T) {
	t.Parallel()
	host := hosttest.Open(t, "entry: weather", agents...)
	p := connect(t, host, "")
	for _, text := range []string{"one", "two", "crash", "four"} {
		p.send(message("c", text))
	}
	host.Say("a turn that is no task")

	var pages [][]string
	for list := (&a2a.ListTasksRequest{ContextID: "c", PageSize: 2, Status: a2a.TaskStateCompleted}); ; {
		page, err := p.ListTasks(t.Context(), list)
		must.Equal(t, err, nil, "listing")
		must.Equal(t, page.TotalSize, 3, "total")
		var texts []string
		for _, task := range page.Tasks {
			texts = append(texts, task.History[0].Parts[0].Text())
		}
		if pages, list.PageToken = append(pages, texts), page.NextPageToken; list.PageToken == "" {
			break
		}
	}
	must.Equal(t, pages, [][]string{{"four", "two"}, {"one"}}, "pages")
	for _, bad := range []a2a.ListTasksRequest{{}, {ContextID: "c", PageSize: 101}, {ContextID: "c", PageToken: "x"}} {
		_, err := p.ListTasks(t.Context(), &bad)
		must.Be(t, err, a2a.ErrInvalidParams)
	}
}
