package hostcall

import (
	"context"
	"errors"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/outbound/model"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/turn/budget"
	"github.com/baton/baton/host/internal/turn/prompt"
)

var tracer = otel.Tracer("github.com/baton/baton/host/internal/turn/hostcall")

func (d *Dispatcher) model(ctx context.Context, request abi.ModelRequest) (_ abi.ModelReply, refusal *abi.Error) {
	agent := d.Agent
	if agent.Model == nil {
		return abi.ModelReply{}, abi.Errorf(abi.CodeUnavailable, "no model is configured; the operator sets one under `model` in baton.yaml")
	}
	if d.Judging != nil {
		request.Transfers, request.Stream = false, false
	}
	var onText func(string)
	if request.Stream {
		// Text past the turn's limit is not shown; the guest still gets it in the reply.
		onText = func(text string) { _ = d.Emit(text) }
	}
	briefing := prompt.Briefing{
		Agent: agent.Name, Scope: agent.Scope, Transfers: agent.Transfers, Turn: d.Turn, Now: time.Now(),
		Duty: prompt.Duty(d.Frame.Duty), LastCall: d.Budget.ModelCallsLeft(d.Spender, d.Task) == 1,
		PassedTo: d.PassedTo, Judging: d.Judging, Holds: d.Vault.Holds(Party(agent)),
	}
	// The classifier reads the whole message, of which a part has been answered if the turn has come back.
	if request.Transfers && !d.Turn.Delegated && len(d.PassedTo) == 0 {
		briefing.Advice = d.Router.Advise(d.Query)
	}
	request.Tools = d.withoutBound(d.described(ctx, request.Tools))
	briefing.Files, briefing.FileLimits, briefing.Reads = &modelFiles{Dispatcher: d}, d.services.Config.Attachments, agent.Settings.Model.Reads()
	if d.Task.Denies(abi.ImportAttachment) {
		briefing.Reads = nil
	}
	defer d.Slot.Repay()
	var answer prompt.Answer
	d.Slot.StepAside(ctx, func() { answer, refusal = prompt.Ask(ctx, meteredModel{d}, briefing, request, onText) })
	if d.DoubtsNothing {
		answer.Doubts = nil
	}
	d.Drafts.Latest = record.Draft{Outcome: answer.Outcome, Doubts: answer.Doubts, Loop: answer.Loop, CutOff: answer.CutOff}
	if answer.Outcome != nil && answer.Outcome.Kind == abi.KindTransfer {
		d.Drafts.Transfer = d.Drafts.Latest
	}
	return answer.ModelReply, refusal
}

func (d *Dispatcher) account() budget.Account {
	return budget.Account{
		Agent: d.Agent.Name, Vendor: d.Agent.Identity.Vendor, Build: d.Agents.BuildOf(d.Agent), Owner: d.Who.Owner,
		TokensPerDay: d.Agent.Settings.Limits.TokensPerDay, OrgTokensPerDay: d.Agents.Organisation().TokensPerDay, MaxTokens: d.Agent.Settings.Model.MaxTokens,
	}
}

// meteredModel is the agent's model, with each call held to the budgets and charged to them.
type meteredModel struct{ *Dispatcher }

func (m meteredModel) Complete(ctx context.Context, request model.Request, onText func(string)) (model.Reply, error) {
	if refusal := m.Budget.ReserveModelCall(m.Spender, m.Task); refusal != nil {
		return model.Reply{}, refusal
	}
	ctx, span := tracer.Start(ctx, "model call")
	defer span.End()
	settings := &m.Agent.Settings
	reply, err := m.services.Meter.Wrap(m.account(), m.Agent.Model).Complete(ctx, request, onText)
	if errors.Is(err, budget.ErrOrgSpent) {
		m.Budget.NoteOrgSpent()
	}
	if errors.Is(err, model.ErrNotSent) {
		m.Slot.Stop(err) // That is no fault of the guest's, which would fail if it went on.
	}
	if reply.Usage.Calls > 0 {
		m.noteSent(settings.Model.Sink(), textSize(request))
	}
	m.Budget.SettleModelCall(m.Spender, reply.Usage)

	span.SetAttributes(
		attribute.String("baton.agent", m.Agent.Name),
		attribute.String("gen_ai.request.model", m.Agent.Settings.Model.Name),
		attribute.Int("gen_ai.usage.input_tokens", reply.Usage.In),
		attribute.Int("gen_ai.usage.output_tokens", reply.Usage.Out),
	)
	if err != nil {
		span.SetStatus(codes.Error, "the model failed")
	}
	return reply, err
}

// textSize counts what an agent can put words in.
func textSize(request model.Request) (size int) {
	for _, message := range request.Messages {
		size += len(message.Content)
		for _, call := range message.ToolCalls {
			size += len(call.Function.Arguments)
		}
	}
	for _, file := range request.Files {
		size += len(file.Body)
	}
	for _, tool := range request.Tools {
		size += len(tool.Function.Description) + len(tool.Function.Parameters)
	}
	return size
}
