// Package abi is version 1 of the contract between Baton and its plugins, as Go types.
//
// A plugin declares an [Identity], a [Scope] and a [Transfers] table, receives a [Turn] and
// answers with an [Outcome]. It hands work on in an [Envelope]. Most plugin authors use these
// types through the Go SDK; docs/abi.md is the reference for every language.
//
// Guests link this package, so it depends on the standard library alone. Validation, which only
// the host needs, is in the validate package below it.
package abi

import "fmt"

// Module is the name under which a plugin imports the host's functions.
const Module = "baton_v1"

// The functions that a plugin exports. It needs ExportHandle, ExportGuard or both.
const (
	ExportHandle    = "baton_handle"
	ExportDescribe  = "baton_describe"
	ExportScope     = "baton_scope"
	ExportTransfers = "baton_transfers"
	ExportAccept    = "baton_accept"
	ExportGuard     = "baton_guard"
)

// The capabilities that a plugin can import, one function each.
const (
	ImportLog      = "log"
	ImportEmit     = "emit"
	ImportMatch    = "match"
	ImportModel    = "model"
	ImportHTTP     = "http"
	ImportKV       = "kv"
	ImportTool     = "tool"
	ImportDelegate = "delegate"
	// ImportAttachment is opened by the need "attachments".
	ImportAttachment = "attachment"
)

// Transfer targets that need no declaration, and that no agent may be named.
const (
	TargetRouter = "router"
	TargetHuman  = "human"
)

// Code names an error, a refusal or a failure. The host may add codes.
type Code string

// Codes in the reply to a host call.
const (
	CodeDenied      Code = "denied"
	CodeInvalid     Code = "invalid"
	CodeLimit       Code = "limit"
	CodeConflict    Code = "conflict"
	CodeUnavailable Code = "unavailable"
)

// Codes for a refused crossing.
const (
	CodeEnvelopeInvalid   Code = "envelope_invalid"
	CodeEnvelopeVague     Code = "envelope_vague"
	CodeEnvelopeUnfounded Code = "envelope_unfounded"
	CodeEnvelopeTooLarge  Code = "envelope_too_large"
	CodeTargetNotDeclared Code = "target_not_declared"
	CodeHandoffRejected   Code = "handoff_rejected"
	CodeHandoffLoop       Code = "handoff_loop"
	CodeResultInvalid     Code = "result_invalid"
	CodeApprovalRequired  Code = "approval_required"
	CodeApprovalDenied    Code = "approval_denied"
	CodeApprovalExpired   Code = "approval_expired"
	CodeFlowForbidden     Code = "flow_forbidden"
)

// Codes for an agent that failed.
const (
	CodeTrap           Code = "trap"
	CodeTimeout        Code = "timeout"
	CodeOutOfFuel      Code = "out_of_fuel"
	CodeOutOfMemory    Code = "out_of_memory"
	CodeOutcomeInvalid Code = "outcome_invalid"
	CodeAgentError     Code = "agent_error"
)

// CodeScopeBreach marks an agent that answered a message which plainly belonged to another.
const CodeScopeBreach Code = "scope_breach"

// CodeAnswerCutOff marks an answer that the model left unfinished at its cap on tokens.
const CodeAnswerCutOff Code = "answer_cut_off"

// CodeLinkRemoved marks an agent whose text had a link outside its grants, which the host took out.
const CodeLinkRemoved Code = "link_removed"

// CodeShareRefused marks an agent that shared a fact which the host did not keep.
const CodeShareRefused Code = "share_refused"

// CodeAttachmentRefused marks an agent whose outcome named an attachment that it may not send.
const CodeAttachmentRefused Code = "attachment_refused"

// Error is the host's refusal of a host call.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
}

// Errorf returns an Error with a formatted message.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return string(e.Code) + ": " + e.Message }

// Problem is one fault in something that a plugin wrote. Field is a path such as
// "claims[0].source", or empty when the fault is in the whole.
type Problem struct {
	Code   Code   `json:"code"`
	Field  string `json:"field"`
	Reason string `json:"reason"`
}
