package server

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/ledger"
	"github.com/baton/baton/host/internal/server/openai"
	"github.com/baton/baton/host/internal/server/wire"
)

// readBody reads the whole body before any handler runs, so that no protocol has to bound it.
func (s *Server) readBody(c *call, memory *ledger.Reservation, attachments bool) error {
	r, limit := c.request, int64(s.settings.BodySize)
	if r.ContentLength == 0 {
		return nil
	}
	if encoding := r.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return wire.Errorf(http.StatusUnsupportedMediaType, "unsupported_encoding", "send the body uncompressed")
	}
	sent := &io.LimitedReader{R: r.Body, N: limit + 1}
	source := io.Reader(sent)
	if attachments {
		sent.N, source = max(limit, openai.MaxBodyWithAttachments)+1, openai.WithoutAttachments(sent)
	}
	var body bytes.Buffer
	var err error
	fits := r.ContentLength < sent.N
	if fits {
		body.Grow(int(min(max(r.ContentLength, 0), smallBody)) + bytes.MinRead)
		_, err = body.ReadFrom(io.LimitReader(source, min(smallBody, limit)+1))
	}
	// Memory is reserved as the body arrives, so that a slow one holds little.
	for room := int64(smallBody); err == nil && int64(body.Len()) > room && room < limit; {
		if room = min(2*room, limit); !memory.TryReserve(room) {
			return overloaded("too many large requests are in progress; try again shortly")
		}
		_, err = body.ReadFrom(io.LimitReader(source, room+1-int64(body.Len())))
	}
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return wire.Errorf(http.StatusRequestTimeout, "too_slow", "the request did not arrive within %s (server.client_timeout)", s.settings.ClientTimeout)
	case err != nil:
		return invalid("the body was cut short; send it again")
	case attachments && (!fits || sent.N == 0):
		return wire.Errorf(http.StatusRequestEntityTooLarge, "too_large", "a chat may have %d MiB with its attachments; start a new one without them", openai.MaxBodyWithAttachments>>20)
	case !fits || int64(body.Len()) > limit:
		return wire.Errorf(http.StatusRequestEntityTooLarge, "too_large", "a request's body may have %s (server.body_size)", s.settings.BodySize)
	}
	c.body = bytes.TrimPrefix(body.Bytes(), []byte("\ufeff"))
	switch {
	case !utf8.Valid(c.body):
		return invalid("the body is not UTF-8; convert it first")
	case validate.TooDeep(c.body):
		return invalid("the body's JSON is nested more than %d deep", validate.MaxDepth)
	}
	return nil
}

// forwarded is the request for a handler that reads the body itself.
func (c *call) forwarded() *http.Request {
	// A copy, since net/http goes on looking at the original's body.
	r := c.request.WithContext(c.ctx)
	r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(c.body)), int64(len(c.body))
	return r
}

// decode reads the body into a struct. A field that the struct lacks is refused, so that a misspelt
// one is not ignored.
func (c *call) decode(into any) error {
	decoder := json.NewDecoder(bytes.NewReader(c.body))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if err == nil {
		if len(bytes.TrimSpace(c.body[decoder.InputOffset():])) > 0 {
			return invalid("the body goes on after its JSON object; send one")
		}
		return nil
	}
	mistyped, isMistyped := errors.AsType[*json.UnmarshalTypeError](err)
	unknown, isUnknown := strings.CutPrefix(err.Error(), "json: unknown field ")
	switch {
	case isUnknown:
		return invalid("unknown field %.60s; the fields are %s", unknown, fieldsOf(into))
	case isMistyped && mistyped.Field != "":
		return invalid("%.60s cannot be a JSON %.10s; see /openapi.json", mistyped.Field, mistyped.Value)
	case isMistyped || errors.Is(err, io.EOF):
		return invalid("the body must be a JSON object; the fields are %s", fieldsOf(into))
	}
	return invalid("the body is not JSON: %v", err)
}

func fieldsOf(pointer any) string {
	var names []string
	for field := range reflect.TypeOf(pointer).Elem().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		names = append(names, name)
	}
	return strings.Join(names, ", ")
}
