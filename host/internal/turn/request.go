package turn

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/outbound/mcp"
	"github.com/baton/baton/host/internal/policy"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/text/media"
	"github.com/baton/baton/host/internal/turn/attach"
)

// The messages that the host answers itself.
const (
	// ResetMessage clears the pointer and the agents' states. Their histories stay.
	ResetMessage = "/reset"
	// ForgetMessage also leaves agents nothing to read of the conversation so far. The trail stays.
	ForgetMessage = "/forget"
)

// IsCommand reports whether a message is one of those.
func IsCommand(message string) bool {
	message = strings.TrimSpace(message)
	return message == ResetMessage || message == ForgetMessage
}

const (
	// maxID is the longest conversation id, user id or idempotency key, in bytes.
	maxID = 200
	// maxContext bounds a request's context, and its secrets, in bytes.
	maxContext = 32 << 10
	// MaxData bounds a request's data, in bytes.
	MaxData = 32 << 10
)

// The errors of a turn that did not happen. Nothing of it is stored but what guests had done.
var (
	// ErrInvalid is a request that can never succeed as it is.
	ErrInvalid = errors.New("invalid request")
	// ErrTooLarge is a message or context over its limit.
	ErrTooLarge = errors.New("request too large")
	// ErrUnknownAgent is a request that names an agent which is not serving.
	ErrUnknownAgent = errors.New("unknown agent")
	// ErrNotOwner is a request for a conversation of another API key.
	ErrNotOwner = errors.New("no such conversation")
	// ErrConflict is a request at odds with what is stored: another user's conversation, an
	// idempotency key used for another request, or an approval that is no longer pending.
	ErrConflict = errors.New("conflict")
	// ErrOvertaken is the ErrConflict of a request whose parent had to be the latest turn.
	ErrOvertaken = fmt.Errorf("%w: another turn came first", ErrConflict)
	// ErrClosed is a request to a host that is shutting down.
	ErrClosed = errors.New("the host is closed")
)

// Request is one user message, or the user's decision.
type Request struct {
	// Conversation is created by its first turn.
	Conversation string
	Message      string
	// Data is JSON from the application, such as a click on a widget. With it or an attachment, Message may be empty.
	Data        json.RawMessage
	Attachments []media.File
	// Staff makes this a person's turn in an escalated conversation, and not the user's.
	Staff *Staff
	// User defaults to the conversation's user, and in a new one to its id.
	User string
	// Agent names the agent that must take the turn.
	Agent string
	// Context is what the calling application says of the user.
	Context map[string]json.RawMessage
	// Secrets holds this turn's values for the secrets declared without `env`. They are never stored.
	Secrets map[string]string

	// Decision answers the question that the host has put to the user, whatever the message says. Approval,
	// if set, names the question that is meant.
	Decision policy.Answer
	Approval string
	// Background returns the status "accepted" as soon as the turn is sure to end. Its Observer is not used.
	Background bool

	// Owner is the caller's API key. Empty is the operator, who reaches every conversation.
	Owner string
	// Org, which goes with no Owner, holds the operator to the conversations of the organisation with this id, and
	// begins a new one there.
	Org string
	// IdempotencyKey makes a repeated request return the first one's result.
	IdempotencyKey string
	// MessageID is the caller's own name for the message, and is kept with the turn.
	MessageID string

	Position Position
	Observer Observer

	// files are the Attachments, once they have been checked.
	files []attach.File
}

// Position says which turn a request follows, for a client that holds the history itself and may edit
// it. The zero value follows the latest.
type Position struct {
	// Parent branches from that turn, or from the beginning if zero.
	Parent *int
	// NoBranch gives ErrOvertaken unless Parent is still the latest turn.
	NoBranch bool
	// Shown, if set, is the last answer that the client holds. Its user can decide only an approval that this names.
	Shown *string
	// Fork starts a new conversation where a turn of another left off, without its history.
	Fork *record.Turn
	// ResumeKey gives the key under which the store finds this turn again.
	ResumeKey func(record.Result) string
}

// Observer follows a turn as it runs. Its functions are optional, are called one at a time, and hold
// up the turn while they run.
type Observer struct {
	// Text gets the answer in pieces that add up to the result's text. The agent is empty for the
	// host's own words.
	Text func(agent, text string)
	// Event gets each event but the last as it is recorded, with a payload from package record.
	Event func(kind, agent string, payload any)
	// Progress gets what a tool says of a call that is running. It is not recorded.
	Progress func(agent string, progress mcp.Progress)
}

// owner is that of a conversation which the request begins.
func (r *Request) owner() string {
	if r.Owner != "" {
		return r.Owner
	}
	return store.OwnerIn(r.Org, "")
}

func (r *Request) check(cfg *config.Config) error {
	if err := CheckID("conversation", r.Conversation); err != nil {
		return err
	}
	if strings.HasPrefix(r.Conversation, "@") {
		return fmt.Errorf("%w: a conversation id cannot start with @", ErrInvalid)
	}
	for what, id := range map[string]string{"user": r.User, "idempotency key": r.IdempotencyKey, "message": r.MessageID} {
		if err := CheckID(what, id); id != "" && err != nil {
			return err
		}
	}
	if err := r.checkData(); err != nil {
		return err
	}
	switch limit := int(cfg.Turn.MessageSize); {
	case len(r.Message) > limit:
		return fmt.Errorf("%w: the message has %d bytes, and the limit is %d (turn.message_size)", ErrTooLarge, len(r.Message), limit)
	case r.Decision != "" && r.Decision != policy.Approve && r.Decision != policy.Deny:
		return fmt.Errorf(`%w: a decision is "approve" or "deny"`, ErrInvalid)
	case r.Approval != "" && r.Decision == "":
		return fmt.Errorf("%w: an approval's id goes with a decision", ErrInvalid)
	case r.Decision != "" && r.Encloses():
		return fmt.Errorf("%w: no agent reads a decision, so send the data or attachments in a message of their own", ErrInvalid)
	case r.Staff != nil && r.Staff.HandBack == nil && r.isEmpty():
		return fmt.Errorf("%w: the reply is empty; write its text", ErrInvalid)
	case r.isEmpty() && r.Decision == "" && r.Staff == nil:
		return fmt.Errorf("%w: the message is empty; say what the agents should help with", ErrInvalid)
	case !utf8.ValidString(r.Message):
		return fmt.Errorf("%w: the message is not UTF-8; convert it first", ErrInvalid)
	}
	if err := r.checkExtras(cfg); err != nil {
		return err
	}
	return r.checkAttachments(cfg.Attachments)
}

// Encloses reports whether data or a file comes with the message. Such a message is for the agents, whatever its words.
func (r *Request) Encloses() bool { return len(r.Data) > 0 || len(r.Attachments) > 0 }

func (r *Request) isEmpty() bool { return strings.TrimSpace(r.Message) == "" && !r.Encloses() }

func (r *Request) checkData() error {
	if len(r.Data) == 0 {
		return nil
	}
	if len(r.Data) > MaxData {
		return fmt.Errorf("%w: data has %d bytes, and the limit is %d KiB; send a larger document as an attachment", ErrTooLarge, len(r.Data), MaxData>>10)
	}
	var parsed any
	if err := validate.Decode(r.Data, &parsed); err != nil {
		return fmt.Errorf("%w: data cannot be read: %w", ErrInvalid, err)
	}
	if parsed == nil {
		r.Data = nil
	}
	return nil
}

func (r *Request) checkExtras(cfg *config.Config) error {
	size := 0
	for key, value := range r.Context {
		if size += len(key) + len(value); size <= maxContext && (!utf8.Valid(value) || !json.Valid(value)) {
			return fmt.Errorf("%w: context key %.40q does not hold JSON", ErrInvalid, key)
		}
	}
	for name, value := range r.Secrets {
		if !cfg.CallerGives(name) {
			return fmt.Errorf("%w: %.40q is not a secret that a caller gives; the operator declares one under `secrets`, without `env`, or as a token_secret", ErrInvalid, name)
		}
		size += len(value)
	}
	if size > maxContext {
		return fmt.Errorf("%w: context and secrets may have %d KiB together", ErrTooLarge, maxContext>>10)
	}
	return nil
}

// CheckID returns an ErrInvalid unless id can name a conversation or a user.
func CheckID(what, id string) error {
	switch {
	case id == "":
		return fmt.Errorf("%w: the %s id is empty", ErrInvalid, what)
	case len(id) > maxID:
		return fmt.Errorf("%w: the %s id is longer than %d bytes", ErrInvalid, what, maxID)
	case !utf8.ValidString(id) || strings.ContainsFunc(id, unicode.IsControl):
		return fmt.Errorf("%w: the %s id must be text without control characters", ErrInvalid, what)
	}
	return nil
}

// fingerprint tells a repeat of this request from another under the same idempotency key.
func (r *Request) fingerprint() string {
	if r.IdempotencyKey == "" {
		return ""
	}
	fields := []any{r.Message, r.Agent, r.Context}
	if r.Decision != "" {
		fields = append(fields, r.Decision, r.Approval)
	}
	if r.Data != nil || r.Staff != nil {
		fields = append(fields, r.Data, r.Staff.subject())
	}
	for _, file := range r.files {
		fields = append(fields, file.Digest, file.Name)
	}
	encoded, _ := json.Marshal(fields) // The context and the data were checked.
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:16])
}

// IsCallersFault reports whether err is one of this package's errors, which trying again cannot mend.
func IsCallersFault(err error) bool {
	return slices.ContainsFunc([]error{ErrInvalid, ErrTooLarge, ErrUnknownAgent, ErrNotOwner, ErrConflict},
		func(kind error) bool { return errors.Is(err, kind) })
}

// EncodeContext returns Go values as a request's Context. The error is ErrInvalid.
func EncodeContext(values map[string]any) (map[string]json.RawMessage, error) {
	encoded := make(map[string]json.RawMessage, len(values))
	for key, value := range values {
		var err error
		if encoded[key], err = json.Marshal(value); err != nil {
			return nil, fmt.Errorf("%w: context key %.40q: %w", ErrInvalid, key, err)
		}
	}
	return encoded, nil
}
