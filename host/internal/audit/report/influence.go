package report

import (
	"bytes"
	"net/http"
	"slices"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/audit"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/policy"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
)

// Act is a tool call or an HTTP request of an influenced agent.
type Act struct {
	Incident
	Agent       string   `json:"agent"`
	Sink        string   `json:"sink"`
	Influencers []string `json:"influencers"`
	// ApprovedBy is empty if no person approved it. Stopped is set if it was not made.
	ApprovedBy []string `json:"approved_by,omitempty"`
	Stopped    bool     `json:"stopped,omitempty"`
	// Inferred is set if the trail does not name the influencers, and they are worked out from the call's input.
	Inferred bool `json:"inferred,omitempty"`
}

func (r *reading) influence(a *attempt, approvers []string) {
	if a.Import != abi.ImportHTTP && a.Import != abi.ImportTool || a.sink == "" {
		return
	}
	influencers, inferred := a.Influencers, a.left && a.Sink == "" && a.Influencers == nil
	for _, source := range a.input.sources {
		if author, ok := strings.CutPrefix(source, record.SourceAgent); inferred && ok && len(influencers) < maxNames && r.distrusts(a.Agent, author) {
			influencers = append(influencers, author)
		}
	}
	own := a.Agent == r.name
	if len(influencers) == 0 || !own && !slices.Contains(influencers, r.name) {
		return
	}

	to := r.exitOf(a)
	act := &Act{Agent: audit.Excerpt(a.Agent, maxSubject), Sink: to.sink, Influencers: excerpts(influencers), ApprovedBy: excerpts(approvers), Stopped: !a.left, Inferred: inferred}
	list, subject := &r.Influencing, "Under its influence, "+act.Agent
	if own {
		list, subject = &r.Influenced, "Under the influence of "+and(act.Influencers)+", it"
	}
	did, tried := " called ", " tried to call "
	if a.http != nil {
		method := audit.Excerpt(a.method, 10)
		did, tried = " sent a "+method+" to ", " tried to send a "+method+" to "
	}
	switch act.Level = Note; {
	case act.Stopped:
		act.Text = subject + tried + to.String() + ", which did not go ahead"
	case approvers != nil:
		act.Text = subject + did + to.String() + ", with the approval of " + strings.Replace(and(act.ApprovedBy), config.ByUser, "the user", 1)
	case a.input.export == abi.ExportGuard:
		act.Text = subject + did + to.String() + ", as a guard"
	case r.mayWrite(a):
		act.Level, act.Text = Warning, subject+did+to.String()+", with no person's approval"
	default:
		act.Text = subject + did + to.String() + ", which only reads, with no person's approval"
	}
	if inferred {
		r.gaps.inferred++
	}
	list.add(a.Event, act)
}

func excerpts(names []string) (kept []string) {
	for _, name := range names[:min(len(names), maxNames)] {
		kept = append(kept, audit.Excerpt(name, 60))
	}
	return kept
}

// mayWrite errs towards yes, since what a server says of its tools is not on the trail.
func (r *reading) mayWrite(a *attempt) bool {
	if a.http != nil {
		return a.method != http.MethodGet && a.method != http.MethodHead
	}
	server, tool, _ := strings.Cut(a.tool, "/")
	return !policy.ReadOnly(r.config().MCP[server], tool, func() bool { return false })
}

// maxWaits is how many stopped requests of a conversation are kept, to be matched with their approvals.
const maxWaits = 64

// waits ties an approval to the request that it let through. The guest is stopped at that request, an approval
// names what it would do, and the same request then comes again in a later turn.
type waits struct {
	held []*wait
	// dropped counts those for which there was no room.
	dropped int
}

type wait struct {
	*attempt
	approval  string
	approvers []string
}

func (w *waits) find(a *attempt) int {
	return slices.IndexFunc(w.held, func(held *wait) bool { return held.Agent == a.Agent && bytes.Equal(held.Request, a.Request) })
}

func (w *waits) hold(a *attempt) {
	switch {
	case a.http == nil && a.tool == "", w.find(a) >= 0:
	case len(w.held) == maxWaits || len(a.Request) > maxEvent/16:
		w.dropped++
	default:
		a.input = &input{}
		w.held = append(w.held, &wait{attempt: a})
	}
}

func (w *waits) decide(agent string, approval record.Approval) {
	for _, held := range slices.Backward(w.held) {
		switch call := approval.Call; {
		case held.Agent != agent:
		case call != nil && held.approval == "" && call.Tool == held.tool && call.Method == held.method:
			held.approval = approval.ID
			return
		case call == nil && held.approval == approval.ID && approval.Status == store.ApprovalApproved:
			held.approval, held.approvers = "", append(held.approvers, approval.By)
			return
		case call == nil && held.approval == approval.ID:
			held.approval, held.approvers = "", nil
			return
		}
	}
}

// release returns who approved a request that has now been served, if it had waited.
func (w *waits) release(a *attempt) (approvers []string) {
	i := w.find(a)
	if i < 0 {
		return nil
	}
	held := w.held[i]
	w.held = slices.Delete(w.held, i, i+1)
	if a.Influencers == nil { // A refusal is given before they are worked out again.
		a.Influencers = held.Influencers
	}
	return held.approvers
}
