//go:build !wasip1

package batontest

import (
	"fmt"

	"github.com/baton/baton/abi"
)

// Mine scripts a [Host.Match] that places every text in one of the agent's topics.
func Mine(topic string) func(string) abi.MatchReply {
	return func(string) abi.MatchReply {
		return abi.MatchReply{Verdict: abi.VerdictMine, Topic: topic, Confidence: 1}
	}
}

// Theirs scripts a [Host.Match] that sends every text to a role.
func Theirs(role string) func(string) abi.MatchReply {
	return func(string) abi.MatchReply {
		return abi.MatchReply{Verdict: abi.VerdictTransfer, To: role, Confidence: 1}
	}
}

// Script scripts a [Host.Model] that gives these replies in order, and is then unavailable.
func Script(replies ...abi.ModelReply) func(abi.ModelRequest) (abi.ModelReply, error) {
	calls := 0
	return func(abi.ModelRequest) (abi.ModelReply, error) {
		if calls++; calls > len(replies) {
			return abi.ModelReply{}, fmt.Errorf("the script has no reply for model call %d", calls)
		}
		return replies[calls-1], nil
	}
}

// Says is a reply in which the model answers the user.
func Says(text string) abi.ModelReply {
	return abi.ModelReply{
		Message: abi.ChatMessage{Role: abi.RoleAssistant, Content: text},
		Outcome: &abi.Outcome{Kind: abi.KindReply, Text: text},
	}
}

// Calls is a reply in which the model calls one of the agent's tools, with arguments in JSON.
func Calls(tool, arguments string) abi.ModelReply {
	return abi.ModelReply{Message: abi.ChatMessage{Role: abi.RoleAssistant, ToolCalls: []abi.ToolCall{{
		ID: "call-" + tool, Type: "function", Function: abi.FunctionCall{Name: tool, Arguments: arguments},
	}}}}
}
