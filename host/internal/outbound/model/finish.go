package model

import "strings"

// finish is how an answer ended. Of two reports on one answer, the greater holds.
type finish int

const (
	unfinished finish = iota
	finishStop
	finishLength
	finishError
	finishGarbled
	finishFiltered
)

// finishOf reads a finish reason. Gateways pass on each provider's own spelling, some after a prefix.
func finishOf(reason string) finish {
	switch reason = strings.ReplaceAll(strings.ToLower(reason), "-", "_"); {
	case reason == "":
		return unfinished
	case containsAny(reason, "malformed", "unexpected_tool_call"):
		return finishGarbled
	case containsAny(reason, "content_filter", "safety", "prohibited_content", "recitation", "blocklist", "sensitive"):
		return finishFiltered
	case containsAny(reason, "length", "max_", "maxtokens", "limit", "context_window", "incomplete", "truncat"):
		return finishLength
	case containsAny(reason, "error", "abort", "insufficient_system_resource"):
		return finishError
	}
	return finishStop
}
