package conformance

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/abi/validate"
)

// guardInput is a scripted turn's input for the guard.
type guardInput struct {
	At       string          `yaml:"at" enum:"message,reply,envelope,tool,http"`
	Agent    string          `yaml:"agent"`
	Text     string          `yaml:"text"`
	Envelope map[string]any  `yaml:"envelope"`
	To       string          `yaml:"to"`
	Request  json.RawMessage `yaml:"request"`
	// These go with Text.
	Data        json.RawMessage `yaml:"data"`
	Attachments []attachment    `yaml:"attachments"`

	// ready is set once it has been checked.
	ready abi.GuardInput
}

// checkGuardTurn holds a turn to what a host could give a guard, and to what a guard can answer.
func (c *conversation) checkGuardTurn(s *subject, path string, t scriptedTurn) {
	if !s.plugin.Module.Has(abi.ExportGuard) {
		c.faultf(path+".guard", "the plugin does not export %s; give the turn a `user` message", abi.ExportGuard)
	}
	for _, key := range []string{
		"user", "data", "attachments", "envelope", "expect.agent", "expect.active", "expect.to", "expect.data", "expect.share",
		"expect.attachments", "expect.envelope", "expect.call",
	} {
		if c.has(path + "." + key) {
			c.faultf(path+"."+key, "has no meaning in a turn with `guard`; remove it")
		}
	}
	c.checkGuardInput(path+".guard", t.Guard)
	c.checkAttachments(s, path+".guard", t.Guard.Attachments)
}

var keyByPlace = map[string]string{
	abi.AtMessage: "text", abi.AtReply: "text", abi.AtEnvelope: "envelope", abi.AtTool: "request", abi.AtHTTP: "request",
}

func (c *conversation) checkGuardInput(path string, g *guardInput) {
	wanted := keyByPlace[g.At]
	if wanted == "" {
		c.faultf(path+".at", "is missing; give one of message, reply, envelope, tool and http")
		return
	}
	for _, key := range []string{"text", "envelope", "request"} {
		if key != wanted && c.has(path+"."+key) {
			c.faultf(path+"."+key, "a guard at %s gets `%s` in its place", g.At, wanted)
		}
	}
	if wanted != "text" && (g.Data != nil || g.Attachments != nil) {
		c.faultf(path, "only a message and a reply have `data` and `attachments`")
	}
	g.ready = abi.GuardInput{At: g.At, Agent: g.Agent, Text: g.Text, Data: g.Data, Request: g.Request}
	if g.At != abi.AtMessage {
		g.ready.Agent = cmp.Or(g.Agent, defaultAuthor)
	}
	if fault := g.complete(); fault != "" {
		c.faultf(path+"."+wanted, "%s", fault)
	}
}

// complete adds the envelope, and says what is wrong with the thing to judge.
func (g *guardInput) complete() (fault string) {
	var tool abi.ToolRequest
	var fetch abi.HTTPRequest
	switch g.At {
	case abi.AtTool:
		if validate.Decode(g.Request, &tool) != nil || tool.Name == "" {
			return "give the tool's `name`, as server/tool, and any `arguments`"
		}
	case abi.AtHTTP:
		if validate.Decode(g.Request, &fetch) != nil || fetch.URL == "" {
			return "give the `url`, and any `method`, `headers` and `body`, as text"
		}
	case abi.AtEnvelope:
		written, err := filledEnvelope(g.Envelope)
		if err != nil {
			return err.Error()
		}
		checked, problems := validate.Envelope(written, validate.Rules{Delegation: g.Envelope["return_format"] != nil})
		if len(problems) > 0 {
			return fmt.Sprintf("the host would refuse it before any guard: %s %s", problems[0].Field, problems[0].Reason)
		}
		g.ready.Envelope, g.ready.To = &checked.Envelope, cmp.Or(g.To, defaultReceiver)
	default:
		if strings.TrimSpace(g.Text) == "" && g.Data == nil && len(g.Attachments) == 0 {
			return "is missing; give the " + g.At + " to judge"
		}
	}
	return ""
}
