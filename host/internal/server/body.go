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
	"time"
	"unicode/utf8"

	"github.com/baton/baton/abi/validate"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/ledger"
	"github.com/baton/baton/host/internal/server/wire"
)

// fileFields says where a route's body has attachments. They are held beside it, and do not count against server.body_size.
type fileFields struct {
	// paths are as wire.Lifter takes them.
	paths []string
	// resent is set if the body also has the files of earlier messages.
	resent bool
}

const (
	// A client has server.client_timeout anew for each uploadStep of attachments.
	uploadStep = 1 << 20
	// leastHistory is the room for a history's files however low the limits are, since a refused file stays in it.
	leastHistory = 64 << 20
)

// room returns how many bytes the files may add to a body, and the refusal of more.
func (f fileFields) room(limits config.AttachmentLimits, uploads *wire.Uploads) (int64, error) {
	if !f.resent {
		return wire.Encoded(limits.MessageSize), uploads.TooLarge()
	}
	most := max(leastHistory, wire.Encoded(limits.ConversationSize+limits.MessageSize))
	return most, wire.Errorf(http.StatusRequestEntityTooLarge, "too_large", "a chat may have %d MiB with its attachments; start a new one without them", most>>20)
}

// readBody reads the whole body before any handler runs, so that no protocol has to bound it.
func (s *Server) readBody(c *call, memory *ledger.Reservation, fields fileFields) error {
	r := c.request
	if r.ContentLength == 0 && fields.paths == nil {
		return nil
	}
	if encoding := r.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return wire.Errorf(http.StatusUnsupportedMediaType, "unsupported_encoding", "send the body uncompressed")
	}
	body, err := s.receive(c, memory, fields)
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return wire.Errorf(http.StatusRequestTimeout, "too_slow", "the request did not arrive within %s (server.client_timeout)", s.settings.ClientTimeout)
	case errors.As(err, new(*wire.Error)):
		return err
	case err != nil:
		return wire.Invalid("the body was cut short; send it again")
	}
	c.body = bytes.TrimPrefix(body, []byte("\ufeff"))
	switch {
	case !utf8.Valid(c.body):
		return wire.Invalid("the body is not UTF-8; convert it first")
	case validate.TooDeep(c.body):
		return wire.Invalid("the body's JSON is nested more than %d deep", validate.MaxDepth)
	}
	return nil
}

// receive returns the body without its files, which it leaves in the call's context.
func (s *Server) receive(c *call, memory *ledger.Reservation, fields fileFields) (body []byte, err error) {
	r, limit := c.request, int64(s.settings.BodySize)
	tooLarge := func() error {
		return wire.Errorf(http.StatusRequestEntityTooLarge, "too_large", "a request's body may have %s (server.body_size)", s.settings.BodySize)
	}
	uploads := wire.NewUploads(s.config.Attachments.MessageSize, memory)
	c.ctx = wire.WithUploads(c.ctx, uploads)
	lifter, chunk := wire.Lifter{Paths: fields.paths, Into: uploads}, make([]byte, min(uint64(r.ContentLength), smallBody/2)+1)
	var sent int64
	for {
		if size := max(sent, r.ContentLength); size > limit && fields.paths == nil || int64(len(body)) > limit {
			return nil, tooLarge()
		} else if size > limit {
			if room, refusal := fields.room(s.config.Attachments, uploads); size > limit+room {
				return nil, refusal
			}
		}
		if !uploads.Reserve(len(body)) {
			return nil, overloaded("too many large requests are in progress; try again shortly")
		}
		if errors.Is(err, io.EOF) {
			return body, nil
		}
		var n int
		if n, err = r.Body.Read(chunk); err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		body, sent = lifter.Append(body, chunk[:n]), sent+int64(n)
		// Not at the end, where net/http has lifted the deadline to watch for a hang-up.
		if err == nil && sent > limit && sent%uploadStep < int64(n) {
			_ = http.NewResponseController(c.response.ResponseWriter).SetReadDeadline(time.Now().Add(s.settings.ClientTimeout))
		}
	}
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
	c.heeded.body = true
	decoder := json.NewDecoder(bytes.NewReader(c.body))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if err == nil {
		if len(bytes.TrimSpace(c.body[decoder.InputOffset():])) > 0 {
			return wire.Invalid("the body goes on after its JSON object; send one")
		}
		return nil
	}
	mistyped, isMistyped := errors.AsType[*json.UnmarshalTypeError](err)
	unknown, isUnknown := strings.CutPrefix(err.Error(), "json: unknown field ")
	switch {
	case isUnknown:
		return wire.Invalid("unknown field %.60s; the fields are %s", unknown, fieldsOf(into))
	case isMistyped && mistyped.Field != "":
		return wire.Invalid("%.60s cannot be a JSON %.10s; see /openapi.json", mistyped.Field, mistyped.Value)
	case isMistyped || errors.Is(err, io.EOF):
		return wire.Invalid("the body must be a JSON object; the fields are %s", fieldsOf(into))
	}
	return wire.Invalid("the body is not JSON: %v", err)
}

func fieldsOf(pointer any) string {
	var names []string
	for _, field := range reflect.VisibleFields(reflect.TypeOf(pointer).Elem()) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.Type == reflect.TypeFor[[]attachment]() {
			name += " (each with " + fieldsOf(new(attachment)) + ")"
		}
		if name != "" {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}
