package router

import (
	"context"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/outbound/model"
)

var tracer = otel.Tracer("github.com/baton/baton/host/internal/router")

// completeTraced gives the router's model call a span like an agent's.
func completeTraced(ctx context.Context, completer model.Completer, request model.Request) (model.Reply, error) {
	ctx, span := tracer.Start(ctx, "model call")
	defer span.End()
	reply, err := completer.Complete(ctx, request, nil)
	span.SetAttributes(attribute.String("baton.agent", abi.TargetRouter),
		attribute.Int("gen_ai.usage.input_tokens", reply.Usage.In), attribute.Int("gen_ai.usage.output_tokens", reply.Usage.Out))
	if err != nil {
		span.SetStatus(codes.Error, "no answer")
	}
	return reply, err
}
