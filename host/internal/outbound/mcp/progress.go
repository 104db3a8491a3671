package mcp

import (
	"context"
	"crypto/rand"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/time/rate"

	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/text/terminal"
)

// What a call reports beyond these is dropped.
const (
	progressPerSec    = 10
	progressInABurst  = 32
	maxProgressLength = 200
)

// Progress is a tool's word on how a call is going. Total is zero if it is not known.
type Progress struct {
	Tool     string  `json:"tool"`
	Progress float64 `json:"progress"`
	Total    float64 `json:"total,omitempty"`
	Message  string  `json:"message,omitempty"`
}

// followProgress returns the token under which a call's progress is passed on, until stop has returned.
// It is empty if nobody listens. A queue keeps a slow listener from holding up a shared connection.
func (s *server) followProgress(request Request) (token string, stop func()) {
	if request.Progress == nil {
		return "", func() {}
	}
	token = rand.Text()
	queue, stopped := make(chan Progress, progressInABurst), make(chan struct{})
	s.progress.Store(token, queue)
	allowance := rate.NewLimiter(progressPerSec, progressInABurst)
	tell := func(progress Progress) {
		if progress.Tool = request.Name; allowance.Allow() {
			progress.Message = terminal.Line(validate.Shorten(s.scrub(progress.Message), maxProgressLength))
			request.Progress(progress)
		}
	}
	var telling sync.WaitGroup
	telling.Go(func() {
		for {
			select {
			case progress := <-queue:
				tell(progress)
			case <-stopped:
				for range len(queue) {
					tell(<-queue)
				}
				return
			}
		}
	})
	return token, func() {
		s.progress.Delete(token)
		close(stopped)
		telling.Wait()
	}
}

func (s *server) onProgress(_ context.Context, note *mcp.ProgressNotificationClientRequest) {
	if note.Params == nil {
		return
	}
	token, _ := note.Params.ProgressToken.(string)
	if queue, ok := s.progress.Load(token); ok {
		select {
		case queue.(chan Progress) <- Progress{Progress: note.Params.Progress, Total: note.Params.Total, Message: note.Params.Message}:
		default:
		}
	}
}
