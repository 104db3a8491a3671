package hostcall

import (
	"context"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/outbound/model"
	"github.com/baton/baton/host/internal/turn/prompt"
)

var tracer = otel.Tracer("github.com/baton/baton/host/internal/turn/hostcall")

func (s *Seam) model(ctx context.Context, request abi.ModelRequest) (_ abi.ModelReply, refusal *abi.Error) {
	agent := s.Agent
	if agent.Model == nil {
		return abi.ModelReply{}, refuse(abi.CodeUnavailable, "no model is configured; the operator sets one under `model` in baton.yaml")
	}
	var onText func(string)
	if request.Stream {
		// Text past the turn's limit is not shown; the guest still gets it in the reply.
		onText = func(text string) { _ = s.Emit(text) }
	}
	briefing := prompt.Briefing{
		Agent: agent.Name, Scope: agent.Plugin.Scope, Transfers: agent.Plugin.Transfers, Turn: s.Turn, Now: time.Now(),
		Duty: s.Duty, LastCall: min(s.Budget.modelCallsLeft(), s.Narrowing.modelCallsLeft()) == 1,
	}
	if request.Transfers && !s.Turn.Delegated {
		briefing.Advice = s.Router.Advise(s.Query)
	}
	var answer prompt.Answer
	s.Place.StepAside(ctx, func() { answer, refusal = prompt.Ask(ctx, meteredModel{s}, briefing, request, onText) })
	s.Answered(answer)
	return answer.ModelReply, refusal
}

// meteredModel is the agent's model, with each call held to the budgets and charged to them.
type meteredModel struct{ *Seam }

func (m meteredModel) Complete(ctx context.Context, request model.Request, onText func(string)) (model.Reply, error) {
	if refusal := m.affordModelCall(ctx); refusal != nil {
		return model.Reply{}, refusal
	}
	ctx, span := tracer.Start(ctx, "model call")
	defer span.End()
	reply, err := m.Agent.Model.Complete(ctx, request, onText)
	m.Budget.Spend(m.Agent.Name, reply.Usage)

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

func (s *Seam) affordModelCall(ctx context.Context) *abi.Error {
	name := s.Agent.Name
	if daily := s.Agent.Settings.Limits.TokensPerDay; daily > 0 {
		stored, err := s.services.Store.TokensToday(ctx, name)
		if err != nil {
			return refuse(abi.CodeUnavailable, "today's token budget cannot be read")
		}
		if now := s.Budget.SpentBy(name); stored+int64(now.In+now.Out) >= int64(daily) {
			return refuse(abi.CodeLimit, "%s has spent its %d tokens for today, UTC (limits.tokens_per_day)", name, daily)
		}
	}
	if refusal := s.Narrowing.reserveModelCall(); refusal != nil {
		return refusal
	}
	return s.Budget.reserveModelCall()
}
