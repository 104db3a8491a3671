package model

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/baton/baton/abi/validate"
)

// The causes of an [Error], for [errors.Is].
var (
	ErrDown             = errors.New("the model is unavailable")
	ErrTimeout          = errors.New("the model timed out")
	ErrRateLimited      = errors.New("the model's provider is limiting the rate of calls")
	ErrQuota            = errors.New("the account with the model's provider is out of quota")
	ErrKeyRefused       = errors.New("the model's provider refused the API key")
	ErrUnknownModel     = errors.New("the provider does not know the model")
	ErrToolsUnsupported = errors.New("the model cannot call tools")
	ErrContextTooLong   = errors.New("the prompt is too long for the model's context")
	ErrRejected         = errors.New("the model's provider rejected the request")
	ErrFiltered         = errors.New("the provider's content filter stopped the answer")
	ErrCutShort         = errors.New("the model's answer was cut short")
	ErrTooLarge         = errors.New("the model's answer is too large")
	ErrMalformed        = errors.New("the model's server does not speak OpenAI's protocol")
	ErrGarbled          = errors.New("the model wrote a tool call that cannot be read")

	// errEmpty asks for a retry, and never leaves the package.
	errEmpty = errors.New("the model's answer is empty")
)

var nextSteps = map[error]string{
	ErrDown:             "check that its server is running, and its base_url",
	ErrTimeout:          "raise its timeout, or use a faster model",
	ErrRateLimited:      "try again later, or raise the limit with the provider",
	ErrQuota:            "check the account's plan and billing",
	ErrUnknownModel:     "check its name, and that base_url ends where the API starts (often /v1)",
	ErrToolsUnsupported: "use a model that can (llama.cpp needs --jinja and a template with tools, vLLM needs --enable-auto-tool-choice and --tool-call-parser)",
	ErrContextTooLong:   "lower history.last, or give the model a larger context",
	ErrRejected:         "check that the model and its chat template suit the request",
	ErrFiltered:         "reword the request, or review the provider's filter",
	ErrCutShort:         "try again, and check any proxy in front of the model",
	ErrTooLarge:         "set its max_tokens",
	ErrMalformed:        "check that base_url ends where the API starts (often /v1)",
	ErrGarbled:          "try again, or use a stronger model",
}

const maxDetail = 400

// Error is a failed call. It holds no API key.
type Error struct {
	// Cause is one of this package's Err values.
	Cause error
	// Status is the HTTP status, or zero.
	Status int
	// Detail is what the provider or the network said, on one short line.
	Detail string
	// RetryAfter is the pause that the provider asked for, or zero.
	RetryAfter time.Duration

	model, address, nextStep string
	// named are the adjustments whose parameters the provider's words name.
	named adjustment
	// passing marks a fault of this one answer, which the same request may not meet again.
	passing bool
}

// Error is for the operator: it names the model, its address, the cause and the next step.
func (e *Error) Error() string {
	return fmt.Sprintf("%s at %s: %s", e.model, e.address, e.sentence(e.Detail))
}

func (e *Error) Unwrap() error { return e.Cause }

// Public is for a plugin. It leaves out the address, and the provider's words unless they are
// about the request: the others may describe the operator's account or network.
func (e *Error) Public() string {
	if e.Cause == ErrRejected || e.Cause == ErrContextTooLong || e.Cause == ErrTimeout {
		return e.sentence(e.Detail)
	}
	return e.sentence("")
}

func (e *Error) sentence(detail string) string {
	var facts []string
	if e.Status != 0 {
		facts = append(facts, fmt.Sprintf("HTTP %d", e.Status))
	}
	if detail != "" {
		facts = append(facts, detail)
	}
	if e.RetryAfter >= time.Second {
		facts = append(facts, "retry after "+e.RetryAfter.Round(time.Second).String())
	}
	if len(facts) == 0 {
		return fmt.Sprintf("%v; %s", e.Cause, e.nextStep)
	}
	return fmt.Sprintf("%v (%s); %s", e.Cause, strings.Join(facts, ": "), e.nextStep)
}

// describe makes a failure fit to leave the package. Every error passes through it.
func (c *Client) describe(e *Error) *Error {
	e.model, e.address, e.nextStep = c.settings.Name, redact(c.address, c.key), nextSteps[e.Cause]
	e.Detail = oneLine(redact(e.Detail, c.key))
	if e.Cause == ErrKeyRefused {
		switch {
		case c.settings.APIKeyEnv == "":
			e.nextStep = "set api_key_env to the name of the variable that holds the key"
		case c.key == "":
			e.nextStep = "set $" + c.settings.APIKeyEnv + ", which is empty"
		default:
			e.nextStep = "check the key in $" + c.settings.APIKeyEnv
		}
	}
	return e
}

// redact removes each word that shares a run of characters with the key. That also catches a key
// which the provider has masked in the middle, cut short or escaped.
func redact(text, key string) string {
	const run = 8
	if key == "" {
		return text
	}
	if len(key) < run { // a placeholder for a local server, such as "x", is part of many a word
		return regexp.MustCompile(`(^|\W)`+regexp.QuoteMeta(strings.ToValidUTF8(key, ""))+`($|\W)`).ReplaceAllString(text, "$1[redacted]$2")
	}
	words := strings.Split(text, " ")
	for i, word := range words {
		unescaped, _ := url.PathUnescape(word)
		for at := 0; at+run <= len(key); at++ {
			if part := key[at : at+run]; strings.Contains(word, part) || strings.Contains(unescaped, part) {
				words[i] = "[redacted]"
				break
			}
		}
	}
	return strings.ReplaceAll(strings.Join(words, " "), key, "[redacted]")
}

func oneLine(text string) string {
	text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " ")
	return strings.ToValidUTF8(validate.Shorten(text, maxDetail), "")
}
