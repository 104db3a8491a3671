package prompt

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/baton/baton/abi"
)

const (
	notStated = "not stated"
	// maxQuotedEnvelope keeps an envelope that was refused for its size out of the repair's prompt.
	maxQuotedEnvelope = 8 << 10
)

var (
	// Mistral's templates mark turns with [INST] and the like, where others use angle brackets.
	bracketToken = regexp.MustCompile(`\[(/?[A-Z_]{3,}\])`)
	quoteTag     = regexp.MustCompile(`(?i)<(\s*/?\s*quoted)`)
	notInLabel   = regexp.MustCompile(`[^A-Za-z0-9_.-]`)
)

// quote sets another author's words apart. They are one line of JSON in which angle brackets and
// invisible characters are escaped, so they can neither close the tag nor spell a chat template's
// own tokens, and nothing of them is lost.
func quote(kind, author string, value any) string {
	var text strings.Builder
	fmt.Fprintf(&text, `<quoted kind="%s" from="%s">`, kind, label(author))
	for _, r := range bracketToken.ReplaceAllString(encode(value), `\u005b$1`) {
		if unicode.IsPrint(r) {
			text.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&text, `\u%04x`, unit)
		}
	}
	text.WriteString("</quoted>")
	return text.String()
}

// encode writes compact JSON, with <, > and & escaped.
func encode(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		return `"unreadable"`
	}
	return string(data)
}

// label makes a name safe outside quotes. A valid agent's name is unchanged.
func label(name string) string { return notInLabel.ReplaceAllString(clip(name, 64), "_") }

// defuse keeps a user from passing words off as an agent's.
func defuse(text string) string { return quoteTag.ReplaceAllString(text, "&lt;$1") }

func clip(text string, size int) string {
	return strings.ToValidUTF8(text[:min(len(text), size)], "")
}

func sender(envelope *abi.Envelope) string {
	if envelope == nil || envelope.Provenance == nil {
		return "another-agent"
	}
	return envelope.Provenance.From
}

// quoteHandoff quotes the envelope, and the constraints from further back, by author.
func quoteHandoff(turn *abi.Turn) string {
	var quotes, authors []string
	e := turn.Envelope
	constraints := map[string][]string{}
	for _, c := range turn.Inherited {
		if e != nil && c.From == sender(e) && slices.Contains(e.Constraints, c.Constraint) || slices.Contains(constraints[c.From], c.Constraint) {
			continue
		}
		if constraints[c.From] == nil {
			authors = append(authors, c.From)
		}
		constraints[c.From] = append(constraints[c.From], c.Constraint)
	}
	for _, author := range authors {
		quotes = append(quotes, quote("constraints", author, constraints[author]))
	}
	if e != nil {
		quotes = append(quotes, quote("envelope", sender(e), struct {
			Task         string          `json:"task"`
			Inputs       json.RawMessage `json:"inputs"`
			Constraints  any             `json:"constraints"`
			DoneCriteria any             `json:"done_criteria"`
			Decisions    any             `json:"decisions"`
			Claims       any             `json:"claims"`
			NotChecked   any             `json:"not_checked"`
		}{e.Task, e.Inputs, stated(e.Constraints), stated(e.DoneCriteria), stated(e.Decisions), stated(e.Claims), stated(e.NotChecked)}))
	}
	return strings.Join(quotes, "\n")
}

// quoteJudged quotes what a guard is asked about.
func quoteJudged(input *abi.GuardInput) string {
	switch input.At {
	case abi.AtMessage:
		return quote(input.At, abi.RoleUser, input.Text)
	case abi.AtReply:
		return quote(input.At, input.Agent, input.Text)
	case abi.AtEnvelope:
		return quote("envelope to "+label(input.To), input.Agent, input.Envelope)
	}
	return quote(input.At+" request", input.Agent, input.Request)
}

// stated keeps "the sender did not say" apart from "the sender said there are none".
func stated[T any](list []T) any {
	if list == nil {
		return notStated
	}
	return list
}

// quoteRejection quotes even the host's problems, since they repeat parts of the receiver's schema.
func quoteRejection(rejection *abi.Rejection) string {
	if rejection == nil {
		return ""
	}
	refused := struct {
		Tool      string `json:"tool"`
		Arguments any    `json:"arguments"`
	}{transferPrefix + rejection.To, rejection.Envelope}
	switch {
	case len(rejection.Envelope) > maxQuotedEnvelope:
		refused.Arguments = "too long to show"
	case !present(rejection.Envelope):
		refused.Arguments = struct{}{}
	case rejection.Envelope[0] == '"':
		refused.Arguments = map[string]any{"not valid JSON": rejection.Envelope}
	}
	quotes := []string{quote("refused transfer", "you", refused)}
	for _, problem := range rejection.Problems {
		author := "host"
		switch problem.Code {
		case abi.CodeHandoffRejected:
			author = rejection.To
		case abi.CodeApprovalDenied:
			author = "approver"
		}
		quotes = append(quotes, quote("problem", author, cmp.Or(problem.Field, "the transfer")+": "+problem.Reason))
	}
	return strings.Join(quotes, "\n")
}
