package a2a_test

import (
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/turn"
)

func TestTheStaffsTurnsAreArtifactsOfTheTasksAroundThem(t *testing.T) {
	t.Parallel()
	host := hosttest.Open(t, "entry: weather\nstaff: true\nreplies: {escalated: Wait., with_staff: Passed on., handed_back: Back.}", agents...)
	p := connect(t, host, "")
	escalated := p.send(message("c", "get me a person"))
	host.Run(turn.Request{Message: "One.", Staff: &turn.Staff{}})
	host.Run(turn.Request{Message: "Two.", Staff: &turn.Staff{}})
	polled := p.get(escalated.ID)
	must.Equal(t, describe(polled), "task rejected | Wait. | One. | Two.")
	must.Equal(t, polled.Artifacts[2].Metadata["baton"], any(object{"turn": 3.0, "cause": "reply"}))
	must.Equal(t, describe(p.send(message("c", "thanks"))), "task rejected | Passed on. | One. | Two.")

	host.Run(turn.Request{Staff: &turn.Staff{HandBack: &turn.HandBack{}}})
	events := must.Get(drain(p.SendStreamingMessage(t.Context(), message("c", rain)), nil))
	must.Equal(t, events[len(events)-2:], []string{"staff-5 append=false last=true Back.", "completed"})
	must.Equal(t, describe(p.send(message("c", "really?"))), "task completed | re: really?")
	must.Equal(t, must.Get(p.ListTasks(t.Context(), &a2a.ListTasksRequest{ContextID: "c"})).TotalSize, 4)
}
