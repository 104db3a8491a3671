package a2a

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/server/wire"
	"github.com/baton/baton/host/internal/storage/record"
)

// metadataKey is where Baton's own fields go in the protocol's metadata, both ways.
const metadataKey = "baton"

// task is a message, the turn that it started, and those that its approvals did.
type task struct {
	a2a.TaskInfo
	message *a2a.Message
	turns   []*record.Turn
	// staff has the replies and hand-backs around it, which are no tasks themselves.
	staff     []*record.Turn
	downloads *wire.Downloads

	state a2a.TaskState
	// why explains any state but completed, and at is when the state began.
	why string
	at  time.Time
	// wasRunning is set if the task's first turn ended while the caller waited.
	wasRunning bool
	// resent is set if the caller has sent this answer to its question before.
	resent bool
}

// taskKey is the idempotency key of a message's turn, and the end of its task's id. A task thus has
// its id before its turn has a number, and a message that is sent again is not run again.
func taskKey(messageID string) string {
	sum := sha256.Sum256([]byte(messageID))
	return "a2a-" + hex.EncodeToString(sum[:12])
}

func splitTaskID(id a2a.TaskID) (conversation, key string) {
	i := strings.LastIndexByte(string(id), '.')
	return string(id[:max(i, 0)]), string(id[i+1:])
}

func (p *peer) newTask(conversation, messageID, text string, with record.Enclosed) *task {
	info := a2a.TaskInfo{ContextID: conversation, TaskID: a2a.TaskID(conversation + "." + taskKey(messageID))}
	t := &task{TaskInfo: info, state: a2a.TaskStateWorking, at: time.Now(), downloads: p.downloads}
	t.message = a2a.NewMessageForTask(a2a.MessageRoleUser, info, t.partsOf(text, with.Data, with.Attachments)...)
	t.message.ID = messageID
	return t
}

// states leaves completed for work that was done. An escalated request is with a person, and a peer
// must not take it for settled.
var states = map[string]a2a.TaskState{
	record.StatusOK:              a2a.TaskStateCompleted,
	record.StatusUnrouted:        a2a.TaskStateRejected,
	record.StatusBlocked:         a2a.TaskStateRejected,
	record.StatusEscalated:       a2a.TaskStateRejected,
	record.StatusPendingApproval: a2a.TaskStateAuthRequired,
	record.StatusFailed:          a2a.TaskStateFailed,
	record.StatusWorking:         a2a.TaskStateRejected,
}

func (t *task) add(turn *record.Turn) {
	t.turns = append(t.turns, turn)
	t.state, t.why, t.at = states[turn.Result.Status], turn.Result.Text, turn.At
	if pending := turn.Result.Approval; pending != nil && pending.By == config.ByUser {
		t.state = a2a.TaskStateInputRequired
	}
}

// waits reports whether the task waits for an approver, or for its user.
func (t *task) waits() bool {
	return t.state == a2a.TaskStateAuthRequired || t.state == a2a.TaskStateInputRequired
}

func (t *task) result() record.Result { return t.turns[len(t.turns)-1].Result }

// view is the task as the protocol has it. Each turn's answer is an artifact, and the staff's come last.
func (t *task) view(historyLength *int, withArtifacts bool) *a2a.Task {
	view := &a2a.Task{ID: t.TaskID, ContextID: t.ContextID, Status: a2a.TaskStatus{State: t.state}}
	if !t.at.IsZero() {
		view.Status.Timestamp = new(t.at)
	}
	if historyLength == nil || *historyLength > 0 {
		view.History = []*a2a.Message{t.message}
	}
	if len(t.turns) == 0 {
		return view
	}
	view.SetMeta(metadataKey, details{Result: t.result()})
	if t.state != a2a.TaskStateCompleted && t.state != a2a.TaskStateWorking {
		view.Status.Message = a2a.NewMessageForTask(a2a.MessageRoleAgent, t.TaskInfo, a2a.NewTextPart(t.why))
		view.Status.Message.ID = fmt.Sprintf("%s.%d.%s", t.TaskID, len(t.turns), t.state)
	}
	if withArtifacts {
		for i, turn := range t.turns {
			view.Artifacts = append(view.Artifacts, &a2a.Artifact{ID: artifactID(i), Parts: t.answerOf(turn.Result)})
		}
		for _, turn := range t.staff {
			artifact := &a2a.Artifact{ID: a2a.ArtifactID(fmt.Sprintf("staff-%d", turn.Result.Turn)), Parts: t.answerOf(turn.Result)}
			artifact.SetMeta(metadataKey, map[string]any{"turn": turn.Result.Turn, "cause": turn.Cause})
			view.Artifacts = append(view.Artifacts, artifact)
		}
	}
	return view
}

// details is a turn's result without the text and data that its artifact has.
type details struct {
	record.Result
	Text *string   `json:"text,omitempty"`
	Data *struct{} `json:"data,omitempty"`
}

func artifactID(index int) a2a.ArtifactID { return a2a.ArtifactID(fmt.Sprintf("answer-%d", index+1)) }
