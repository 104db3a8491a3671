package model

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// classify names an attempt's error. One that is not ours is go-openai's own refusal to send.
func classify(err error) *Error {
	var failure *Error
	if errors.As(err, &failure) {
		return failure
	}
	return &Error{Cause: ErrRejected, Detail: err.Error()}
}

// networkDetail drops the URL from a transport's error, since it may hold credentials.
func networkDetail(err error) string {
	var wrapped *url.Error
	if errors.As(err, &wrapped) {
		err = wrapped.Err
	}
	return err.Error()
}

// providerError names a provider's error. Status is zero for one inside a successful response.
func providerError(status int, body []byte) *Error {
	message, code := errorText(body)
	e := &Error{Status: status, Detail: message, named: mentioned(body)}
	text := strings.ToLower(message + " " + code)
	says := func(phrases ...string) bool { return containsAny(text, phrases...) }
	switch {
	case status >= 300 && status < 400:
		e.Cause, e.Detail = ErrMalformed, "a redirect, which is not followed"
	case bytes.Contains(body, []byte(`"failed_generation":`)):
		// Groq reports as a 400 what its own model wrote amiss.
		e.Cause, e.passing = ErrRejected, true
	case status == http.StatusUnauthorized, status == http.StatusForbidden && !says("model_not_found"),
		says("invalid_api_key", "api key not valid", "api_key_invalid", "valid api key"):
		e.Cause = ErrKeyRefused
	case status == http.StatusPaymentRequired, says("insufficient_quota", "credit balance"):
		e.Cause = ErrQuota
	case status == http.StatusTooManyRequests, says("rate_limit"):
		e.Cause = ErrRateLimited
	case status == http.StatusRequestEntityTooLarge,
		says("context_length", "context length", "context size", "context window", "prompt is too long", "maximum number of tokens", "maximum model length"):
		e.Cause = ErrContextTooLong
	case says("not support tools", "enable-auto-tool-choice", "tool-call-parser", "--jinja", "tools are not supported", "tools is not supported", "support tool use", "function calling is not"):
		e.Cause = ErrToolsUnsupported
	case status == http.StatusNotFound, says("model_not_found", "deploymentnotfound", "invalid model", "unknown model"):
		e.Cause = ErrUnknownModel
	case says("content_filter", "content management policy"):
		e.Cause = ErrFiltered
	case says("jinja", "chat template", "roles must alternate", "failed to parse", "schema conversion failed", "invalid_request_error"):
		// llama.cpp reports these as 500s, though no retry can mend them.
		e.Cause = ErrRejected
	case status == 0, status >= 500, status == http.StatusRequestTimeout, status == http.StatusConflict:
		e.Cause = ErrDown
	default:
		e.Cause = ErrRejected
	}
	return e
}

// errorText reads the shapes that providers use: {"error":{"message"}}, {"error":"..."},
// {"message"}, {"detail"}, and any of them inside an array. Anything else counts as plain text.
func errorText(body []byte) (message, code string) {
	const maxText = 4 << 10
	var value any
	if json.Unmarshal(body, &value) == nil {
		if list, ok := value.([]any); ok && len(list) > 0 {
			value = list[0]
		}
		object, _ := value.(map[string]any)
		if inner, ok := object["error"].(map[string]any); ok {
			object = inner
		}
		text := func(key string) string { s, _ := object[key].(string); return s }
		message = cmp.Or(text("message"), text("error"), text("detail"))
		code = fmt.Sprint(text("code"), " ", text("type"), " ", text("status"))
	}
	if body = bytes.TrimSpace(body); message == "" && !bytes.HasPrefix(body, []byte("<")) {
		message = string(body)
	}
	return message[:min(len(message), maxText)], code
}

func malformed(err error) *Error {
	return &Error{Cause: ErrMalformed, Detail: err.Error(), passing: true}
}

func containsAny(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// present reports whether a JSON field holds a value.
func present(field json.RawMessage) bool { return len(field) > 0 && string(field) != "null" }
