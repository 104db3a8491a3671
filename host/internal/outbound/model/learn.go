package model

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/baton/baton/abi"
)

const (
	maxShapes = 64
	// checkTimeout is ample for a refusal, which comes before the model does any work.
	checkTimeout = 5 * time.Second
)

// shape is all of a request but its content. A provider may refuse a parameter only beside another,
// so a lesson holds for one shape.
type shape struct {
	tools, requireTool, schema, stream bool
	maxTokens                          int
}

func shapeOf(r Request, stream bool) shape {
	return shape{len(r.Tools) > 0, r.RequireTool, present(r.ResponseSchema), stream, r.MaxTokens}
}

// lesson holds the adjustments that a provider has proved to need, and those that it does without.
type lesson struct{ needed, accepted adjustment }

// learn follows a call that succeeded with some adjustments made and others still open. That success
// proves nothing about other calls, since the caller's content may have caused the refusal. So an
// adjustment is kept only if, without it, the provider also refuses a request in the host's own words.
func (c *Client) learn(ctx context.Context, s shape, made, open adjustment) (spent Usage) {
	known, _ := c.lessons.Get(s)
	learnt := lesson{known.needed, known.accepted | open}
	for rest := made &^ (known.needed | known.accepted | ofMessages); rest != 0; rest &^= rest.first() {
		usage, err := c.check(ctx, s, made&^rest.first())
		spent = spent.Add(usage)
		if failure, ok := errors.AsType[*Error](err); ok {
			if named, guess := suspects(failure); named&rest.first() != 0 || guess {
				learnt.needed |= rest.first()
			}
		} else if err == nil {
			learnt.accepted |= rest.first()
		}
	}
	if learnt != known {
		c.learning.Lock()
		defer c.learning.Unlock()
		known, _ = c.lessons.Get(s)
		c.lessons.Add(s, lesson{known.needed | learnt.needed, known.accepted | learnt.accepted})
	}
	return spent
}

// check sends a small request of that shape, once.
func (c *Client) check(ctx context.Context, s shape, made adjustment) (Usage, error) {
	const schema = `{"type":"object","properties":{"ok":{"type":"boolean"}},"required":["ok"],"additionalProperties":false}`
	request := Request{
		Messages:    []abi.ChatMessage{{Role: abi.RoleUser, Content: `Answer with this JSON alone: {"ok":true}`}},
		RequireTool: s.requireTool,
		MaxTokens:   s.maxTokens,
	}
	if s.tools {
		request.Tools = []abi.Tool{{Function: abi.Function{Name: "answer", Description: "Gives the answer.", Parameters: json.RawMessage(schema)}}}
	}
	if s.schema {
		request.ResponseSchema = json.RawMessage(schema)
	}
	var onText func(string)
	if s.stream {
		onText = func(string) {}
	}
	ctx, cancel := context.WithTimeout(ctx, min(checkTimeout, c.settings.Timeout))
	defer cancel()
	a := c.newAnswer(request, onText)
	x := &exchange{made: made}
	err := c.attempt(ctx, x, request, a)
	if ctx.Err() != nil {
		err = ctx.Err()
	}
	usage, _ := a.usage(request, err == nil || x.leftUnanswered(ctx))
	return usage, err
}

// Advice returns what the calls so far suggest that the operator should set, each as a sentence.
func (c *Client) Advice() (advice []string) {
	var needed adjustment
	for _, l := range c.lessons.Values() {
		needed |= l.needed
	}
	for a, text := range map[adjustment]string{
		switchAPI:       "it refuses Chat Completions, so calls go through the Responses API; set `api: responses`",
		stopReasoning:   "it takes these calls only with reasoning off; set `extra: {reasoning_effort: none}`",
		dropTemperature: "it refuses the temperature, so calls go without; remove `temperature`",
		dropInclude:     "it refuses include, so calls go without; set `omit: [include]`",
		dropCap:         "it refuses the cap on tokens, so calls go without; lower `max_tokens`, or name the parameter under `omit`",
	} {
		if needed&a != 0 {
			advice = append(advice, text)
		}
	}
	saw := false
	for range c.sawUnopened.Range {
		saw = true
	}
	if saw && !knownUnopened(c.settings) {
		advice = append(advice, "its thoughts have no opening tag, so the first stream after a start may show them to the user; set `thoughts: unopened`")
	}
	slices.Sort(advice)
	return advice
}
