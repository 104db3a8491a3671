package openai

import (
	"errors"
	"net/http"
	"strconv"
	"strings"

	"github.com/baton/baton/host/internal/server/wire"
)

// refusal is a wire.Error that names the parameter at fault.
type refusal struct {
	error
	param string
}

func (r *refusal) Unwrap() error { return r.error }

func refuse(status int, code, param, format string, args ...any) error {
	return &refusal{error: wire.Errorf(status, code, format, args...), param: param}
}

func invalid(param, format string, args ...any) error {
	return refuse(http.StatusBadRequest, "invalid_request", param, format, args...)
}

func unsupported(param, why string) error {
	return refuse(http.StatusBadRequest, "unsupported_parameter", param, "%s is not supported: %s", param, why)
}

// aboutInput words the refusal of a chat's messages for a request that calls them input.
func aboutInput(err error) error {
	refused, ok := errors.AsType[*refusal](err)
	if !ok || !strings.HasPrefix(refused.param, "messages") {
		return err
	}
	status, code := wire.Status(err)
	return refuse(status, code, "input"+strings.TrimPrefix(refused.param, "messages"), "%s", strings.Replace(err.Error(), "messages[", "input[", 1))
}

type errorBody struct {
	Error errorDetail `json:"error"`
}

type errorDetail struct {
	Message string  `json:"message"`
	Type    string  `json:"type"`
	Param   *string `json:"param"`
	Code    string  `json:"code"`
}

// WriteError answers with an error in OpenAI's shape, for a request that started no turn.
func WriteError(w http.ResponseWriter, status int, code, message string) {
	writeError(w, &wire.Error{Status: status, Code: code, Message: message}, false)
}

// writeError also tells the official clients whether to retry. They send no idempotency key, so
// they may only while no agent has acted.
func writeError(w http.ResponseWriter, err error, acted bool) {
	status, body := describe(err)
	passing := status == http.StatusRequestTimeout || status == http.StatusTooManyRequests || status > http.StatusInternalServerError
	w.Header().Set("X-Should-Retry", strconv.FormatBool(passing && !acted))
	wire.WriteJSON(w, status, body)
}

func describe(err error) (int, errorBody) {
	status, code := wire.Status(err)
	detail := errorDetail{Message: wire.Message(err), Type: "invalid_request_error", Code: code}
	if refused, ok := errors.AsType[*refusal](err); ok && refused.param != "" {
		detail.Param = &refused.param
	}
	switch {
	case status == http.StatusUnauthorized:
		detail.Type = "authentication_error"
	case status == http.StatusForbidden:
		detail.Type = "permission_error"
	case status == http.StatusTooManyRequests:
		detail.Type = "rate_limit_error"
	case status >= http.StatusInternalServerError:
		detail.Type = "server_error"
	}
	return status, errorBody{detail}
}
