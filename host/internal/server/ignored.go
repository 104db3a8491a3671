package server

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
)

// A warning names maxIgnored things at most, each by the first maxIgnoredName bytes of its name.
const maxIgnored, maxIgnoredName = 10, 40

// heeded is what a handler has read of its request. All the rest was ignored, and the response says so.
type heeded struct {
	// values counts, by query parameter, those that were read.
	values map[string]int
	body   bool
	// strayFields were in a body that was read, and mean nothing there.
	strayFields []string
}

// query returns a parameter's first value.
func (c *call) query(name string) string {
	c.heed(name, 1)
	return c.echo.QueryParam(name)
}

// queries returns every value of a parameter.
func (c *call) queries(name string) []string {
	values := c.echo.QueryParams()[name]
	c.heed(name, len(values))
	return values
}

func (c *call) heed(name string, values int) {
	if c.request.URL.RawQuery == "" {
		return
	}
	if c.heeded.values == nil {
		c.heeded.values = map[string]int{}
	}
	c.heeded.values[name] = values
}

// decodeKnown is [call.decode] for a route that has always taken any body, and so must go on doing so.
func (c *call) decodeKnown(into any) error {
	var fields map[string]json.RawMessage
	if json.Unmarshal(c.body, &fields) != nil || fields == nil {
		return nil //nolint:nilerr // The warning names the body.
	}
	known := strings.Split(fieldsOf(into), ", ")
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if !containsFold(known, name) {
			c.heeded.strayFields = append(c.heeded.strayFields, name)
			delete(fields, name)
		}
	}
	c.body, _ = json.Marshal(fields) // They have just been decoded.
	return c.decode(into)
}

// warnOfIgnored sets a Warning header, as RFC 7234 has it, if any part of the request has gone unread.
func (c *call) warnOfIgnored() {
	ignored := c.ignoredInQuery()
	if !c.heeded.body && len(bytes.TrimSpace(c.body)) > 0 {
		ignored = slices.Insert(ignored, 0, "the body")
	}
	for _, name := range c.heeded.strayFields {
		ignored = append(ignored, "field "+inHeader(name))
	}
	if len(ignored) > maxIgnored {
		ignored = append(ignored[:maxIgnored], fmt.Sprintf("and %d more", len(ignored)-maxIgnored))
	}
	if len(ignored) > 0 {
		c.response.Header().Set("Warning", `299 baton "ignored: `+strings.Join(ignored, ", ")+`"`)
	}
}

func (c *call) ignoredInQuery() (ignored []string) {
	if c.request.URL.RawQuery == "" {
		return nil
	}
	sent, err := url.ParseQuery(c.request.URL.RawQuery)
	if err != nil {
		ignored = append(ignored, "a malformed part of the query")
	}
	for _, name := range slices.Sorted(maps.Keys(sent)) {
		switch read := c.heeded.values[name]; {
		case read == 0:
			ignored = append(ignored, "parameter "+inHeader(name))
		case read < len(sent[name]):
			ignored = append(ignored, "a repeat of parameter "+inHeader(name))
		}
	}
	return ignored
}

// inHeader leaves a caller's text no quote, comma or control character.
func inHeader(name string) string {
	if len(name) > maxIgnoredName {
		name = name[:maxIgnoredName] + "..."
	}
	return url.QueryEscape(name)
}
