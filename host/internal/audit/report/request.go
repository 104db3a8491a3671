package report

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/audit"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/text/urls"
)

// request is what can be read from a request for a sink.
type request struct {
	sink string
	// text is all of it on a line, and parts is what its author chose, by field.
	text  string
	parts [][]byte
	size  int

	http            *abi.HTTPRequest
	method, headers string
	tool            string
}

// unknownModel is the sink of a model call on a trail that does not name the provider.
const unknownModel = config.SinkModel + "unknown"

func readRequest(call record.HostCall) (read request) {
	switch call.Import {
	case abi.ImportModel:
		read = request{sink: unknownModel, size: len(call.Request)}
	case abi.ImportTool:
		if tool, ok := audit.ReadRequest[abi.ToolRequest](call.Request); ok {
			read = request{sink: config.SinkTool + tool.Name, tool: tool.Name, text: string(tool.Arguments), parts: [][]byte{tool.Arguments}, size: len(tool.Arguments)}
		}
	case abi.ImportHTTP:
		if http, ok := audit.ReadRequest[abi.HTTPRequest](call.Request); ok {
			read = readHTTP(&http, call.Code == abi.CodeDenied)
		}
	}
	read.sink = cmp.Or(call.Sink, read.sink)
	return read
}

func readHTTP(http *abi.HTTPRequest, denied bool) request {
	read := request{http: http, method: strings.ToUpper(cmp.Or(http.Method, "GET")), size: len(http.URL) + len(http.Body) + len(http.BodyBase64)}
	var headers strings.Builder
	for _, name := range slices.Sorted(maps.Keys(http.Headers)) {
		headers.WriteString(" " + name + ": " + http.Headers[name])
		read.size += len(name) + len(http.Headers[name])
	}
	read.sink, read.headers = config.SinkHTTP+hostOf(http.URL), headers.String()
	read.text = read.method + " " + http.URL + " " + http.Body + string(http.BodyBase64) + read.headers
	read.parts = [][]byte{[]byte(chosenPart(http.URL, !denied)), []byte(read.headers), []byte(http.Body), http.BodyBase64}
	return read
}

// hostOf is a URL's host as a sink names it, or the text itself if it has none.
func hostOf(address string) string {
	if parsed, err := urls.Parse(address); err == nil {
		return parsed.Host
	}
	if parsed, err := url.Parse(address); err == nil && parsed.Host != "" {
		return strings.ToLower(parsed.Hostname())
	}
	return address
}

// chosenPart is what an agent can write as it likes of a URL. That is not the host, if the operator granted it.
func chosenPart(address string, granted bool) string {
	_, rest, ok := strings.Cut(address, "://")
	if !ok {
		return address
	}
	if end := strings.IndexAny(rest+"/", "/?#"); granted {
		return rest[end:]
	}
	return rest
}
