package server

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"github.com/labstack/echo/v4"

	"github.com/baton/baton/host/internal/server/auth"
	"github.com/baton/baton/host/internal/server/wire"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/storage/store"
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
	body []byte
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
	_ = c.replyWith(status, errorBody(code, wire.Message(err)))
}

func errorBody(code, message string) object {
	return object{"error": object{"code": code, "message": message}}
}

func invalid(format string, args ...any) error {
	return wire.Errorf(http.StatusBadRequest, "invalid_request", format, args...)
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

func (c *call) query(name string) string { return c.echo.QueryParam(name) }

// number returns a whole number from the query, or otherwise if it is not there.
func (c *call) number(name string, otherwise, least, most int) (int, error) {
	text := c.query(name)
	if text == "" {
		return otherwise, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < least || n > most {
		return 0, invalid("%s takes a whole number from %d to %d", name, least, most)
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

// oversees reports whether the caller may see every conversation, and what passes between agents.
func (c *call) oversees() bool { return c.key.Role == auth.Auditor || c.key.Role == auth.Admin }
