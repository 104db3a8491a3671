package capability

import (
	"context"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/model"
	"github.com/baton/baton/host/internal/prompt"
)

var tracer = otel.Tracer("github.com/baton/baton/host/internal/capability")

func (s *Seam) model(ctx context.Context, request abi.ModelRequest) (reply abi.ModelReply, refusal *abi.Error) {
	agent := s.Agent
	if agent.Model == nil {
		return abi.ModelReply{}, refuse(abi.CodeUnavailable, "no model is configured; the operator sets one under `model` in baton.yaml")
	}
	if refusal := s.affordModelCall(ctx); refusal != nil {
		return abi.ModelReply{}, refusal
	}

	ctx, span := tracer.Start(ctx, "model call")
	defer span.End()
	var onText func(string)
	if request.Stream {
		// Text past the turn's limit is not shown; the guest still gets it in the reply.
		onText = func(text string) { _ = s.Emit(text) }
	}
	briefing := prompt.Briefing{Agent: agent.Name, Scope: agent.Plugin.Scope, Transfers: agent.Plugin.Transfers, Turn: s.Turn, Now: time.Now()}
	var usage model.Usage
	s.Place.StepAside(ctx, func() { reply, usage, refusal = prompt.Ask(ctx, agent.Model, briefing, request, onText) })
	s.Budget.Spend(agent.Name, usage)

	span.SetAttributes(
		attribute.String("baton.agent", agent.Name),
		attribute.String("gen_ai.request.model", agent.Settings.Model.Name),
		attribute.Int("gen_ai.usage.input_tokens", usage.In),
		attribute.Int("gen_ai.usage.output_tokens", usage.Out),
	)
	if refusal != nil {
		span.SetStatus(codes.Error, string(refusal.Code))
	}
	return reply, refusal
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
