package server

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strconv"

	"github.com/labstack/echo/v4"

	"github.com/baton/baton/host/internal/server/auth"
	"github.com/baton/baton/host/internal/server/wire"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
	"github.com/baton/baton/host/internal/turn"
)

// call is one request that is being answered.
type call struct {
	echo     echo.Context
	ctx      context.Context
	id       string
	request  *http.Request
	response response
	// key is the caller's, or auth.Operator where none is needed.
	key store.Key
	// body is the whole of it, within the limits on size and nesting.
	body   []byte
	heeded heeded
}

// object is a JSON object in a reply.
type object = map[string]any

// reply answers 200 with value as JSON.
func (c *call) reply(value any) error { return c.replyWith(http.StatusOK, value) }

// replyOrFail takes the two results of the call that does a route's work.
func (c *call) replyOrFail(value any, err error) error {
	if err != nil {
		return err
	}
	return c.reply(value)
}

func (c *call) replyWith(status int, value any) error {
	encoded, err := record.Encode(value)
	if err != nil {
		return err
	}
	encoded = append(encoded, '\n')
	header := c.response.Header()
	header["Content-Type"], header["Content-Length"] = []string{"application/json"}, []string{strconv.Itoa(len(encoded))}
	c.response.WriteHeader(status)
	_, _ = c.response.Write(encoded) // A caller who has left cannot be told.
	return nil
}

func (c *call) fail(r route, err error) {
	status, code := wire.Status(err)
	if c.body == nil && c.request.ContentLength != 0 && c.request.ProtoMajor == 1 {
		// Otherwise net/http would wait for the unread body before it sent the refusal.
		c.response.Header().Set("Connection", "close")
	}
	if r.refuse != nil {
		r.refuse(&c.response, status, code, wire.Message(err))
		return
	}
	_ = c.replyWith(status, errorBody(err))
}

func errorBody(err error) object {
	_, code := wire.Status(err)
	body := object{"code": code, "message": wire.Message(err)}
	if refused, ok := errors.AsType[*turn.RefusedError](err); ok {
		body["problems"] = refused.Problems
	}
	return object{"error": body}
}

// param returns a part of the path, decoded.
func (c *call) param(name string) string {
	value := c.echo.Param(name)
	// echo matches the raw path when there is one, and leaves its escapes in.
	if decoded, err := url.PathUnescape(value); c.request.URL.RawPath != "" && err == nil {
		return decoded
	}
	return value
}

// owner returns whose data the request is about: any that it names if the caller oversees, and otherwise the caller's.
// It may be of another organisation than the caller.
func (c *call) owner() string {
	if c.oversees() || c.echo.QueryParam("owner") == c.key.Owner {
		return c.query("owner")
	}
	return c.key.Owner
}

// number returns a whole number from the query, or otherwise if it is not there.
func (c *call) number(name string, otherwise, least, most int) (int, error) {
	text := c.query(name)
	if text == "" {
		return otherwise, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < least || n > most {
		return 0, wire.Invalid("%s takes a whole number from %d to %d", name, least, most)
	}
	return n, nil
}

// limit returns the size of page that the caller asks for.
func (c *call) limit() (int, error) { return c.number("limit", store.DefaultPage, 1, store.MaxPage) }

// replyPage answers with one page of a listing, and the cursor of the next if there is one.
func replyPage[T any](c *call, name string, items []T, next string) error {
	page := object{name: append([]T{}, items...)}
	if next != "" {
		page["next"] = next
	}
	return c.reply(page)
}

// by names the caller on the trail.
func (c *call) by() string {
	if c.key.ID == "" {
		return "http"
	}
	return c.key.Name + " (" + c.key.ID + ")"
}

// mayRead reports whether the conversation is the caller's to read.
func (c *call) mayRead(conversation store.Conversation) bool {
	switch {
	case !c.reaches(conversation.Org):
		return false
	case c.key.Role == auth.Staff:
		return conversation.Escalated()
	}
	return c.oversees() || conversation.Owner == c.key.Owner
}

// reaches reports whether anything of the organisation with that id can be the caller's to see.
func (c *call) reaches(org string) bool { return c.key.Org == "" || c.key.Org == org }

// oversees reports whether the caller may see every conversation that it [call.reaches], and what passes between agents.
func (c *call) oversees() bool { return c.key.Role == auth.Auditor || c.key.Role == auth.Admin }

// isSet reads a parameter that is true or false.
func (c *call) isSet(name string) (bool, error) {
	value := c.query(name)
	if value != "" && value != "true" && value != "false" {
		return false, wire.Invalid("%s is true or false", name)
	}
	return value == "true", nil
}
