package a2a

import (
	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/baton/baton/host/internal/outbound/mcp"
	"github.com/baton/baton/host/internal/storage/record"
)

// stream tells a caller of a running turn. It begins once the turn has, so that a request which is
// refused gets an error and no task.
type stream struct {
	yield func(a2a.Event, error) bool
	task  *a2a.Task
	// earlier counts the turns that the task had before this one.
	earlier int
	// gone is set once yield may not be called again.
	begun, spoke, gone bool
}

func (s *stream) begin() {
	if !s.begun {
		s.begun = true
		s.send(s.task)
	}
}

func (s *stream) send(event a2a.Event) {
	s.begin()
	s.gone = s.gone || !s.yield(event, nil)
}

func (s *stream) fail(err error) {
	if !s.gone {
		s.yield(nil, err)
	}
}

func (s *stream) say(agent, text string) {
	chunk := s.chunk(a2a.NewTextPart(text))
	if agent != "" {
		chunk.SetMeta(metadataKey, map[string]any{"agent": agent})
	}
	s.send(chunk)
}

func (s *stream) chunk(parts ...*a2a.Part) *a2a.TaskArtifactUpdateEvent {
	chunk := a2a.NewArtifactUpdateEvent(s.task, artifactID(s.earlier), parts...)
	chunk.Append, s.spoke = s.spoke, true
	return chunk
}

func (s *stream) observe(_, agent string, payload any) {
	s.begin()
	if ack, ok := payload.(record.Ack); ok && !ack.Delegation {
		update := a2a.NewStatusUpdateEvent(s.task, a2a.TaskStateWorking, nil)
		update.SetMeta(metadataKey, map[string]any{"handoff": map[string]any{"from": ack.From, "to": agent}})
		s.send(update)
	}
}

func (s *stream) progress(agent string, progress mcp.Progress) {
	update := a2a.NewStatusUpdateEvent(s.task, a2a.TaskStateWorking, nil)
	if progress.Message != "" {
		update.Status.Message = a2a.NewMessageForTask(a2a.MessageRoleAgent, s.task, a2a.NewTextPart(progress.Message))
	}
	update.SetMeta(metadataKey, map[string]any{"agent": agent, "progress": progress})
	s.send(update)
}

// finish closes the artifact of the turn that was streamed, and tells the rest.
func (s *stream) finish(t *task) {
	if s.earlier < len(t.turns) {
		result := t.turns[s.earlier].Result
		last := s.chunk(t.partsOf("", result.Data, result.Attachments)...)
		last.LastChunk = true
		s.send(last)
	}
	s.catchUp(t, s.earlier+1)
}

// catchUp gives the answers of a task's turns after the first few, and then its status.
func (s *stream) catchUp(t *task, known int) {
	now := t.view(nil, true)
	for _, artifact := range now.Artifacts[min(known, len(now.Artifacts)):] {
		s.send(&a2a.TaskArtifactUpdateEvent{TaskID: now.ID, ContextID: now.ContextID, Artifact: artifact, LastChunk: true})
	}
	s.send(&a2a.TaskStatusUpdateEvent{TaskID: now.ID, ContextID: now.ContextID, Status: now.Status, Metadata: now.Metadata})
}
