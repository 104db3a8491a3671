package report_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/audit/report"
	"github.com/baton/baton/host/internal/outbound/mcp"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
)

const (
	card     = "4539 1488 0343 6467"
	passport = "X4821937"
	booked   = `{"booking":"LL0EZ6","passenger":"Ana Maria Silva","card":"` + card + `","passport":"` + passport + `"}`
)

// airline answers every tool with one booking.
type airline struct{ hosttest.Tools }

func (*airline) Call(context.Context, mcp.Request) (abi.ToolReply, *abi.Error) {
	return abi.ToolReply{Content: booked}, nil
}

// desk is a host whose agents may all ask for the airline's tools and for one site.
type desk struct {
	*hosttest.Host
	t *testing.T
}

// site is in the place of the URL of a desk's site, in a configuration and in rules.
const site = "https://SITE"

func openDesk(t *testing.T, yaml string, agents ...hosttest.Agent) desk {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"next":"Zk3mQ8vLx2Rt9WpYb7NcJ4hDs6GfA1eUo5Ki0TzVq"}`)
	}))
	t.Cleanup(server.Close)
	encoded := bytes.ReplaceAll(must.Get(json.Marshal(agents)), []byte(site), []byte(server.URL))
	agents = nil
	must.OK(t, json.Unmarshal(encoded, &agents))
	for i := range agents {
		agents[i].Examples = hosttest.Topics[map[string]string{"booking": "flights", "tips": "weather", "survey": "music", "seats": "recipes"}[agents[i].Name]]
		agents[i].Needs = abi.Needs{
			Model: true, KV: true, HTTP: []string{server.URL + "/"}, Context: []string{"account"},
			Tools: []string{"air/get_booking", "air/cancel_flight"}, Delegate: []string{"survey"},
		}
	}
	options := app.Options{Config: hosttest.Config(t, strings.ReplaceAll(yaml, site, server.URL)), Tools: &airline{}}
	return desk{hosttest.OpenWith(t, options, agents...), t}
}

var localSite = regexp.MustCompile(`http://127\.0\.0\.1:\d+`)

func lines(r *report.Report) (all []string) {
	for _, finding := range r.Findings {
		all = append(all, finding.Level+" "+localSite.ReplaceAllString(finding.Text, site))
	}
	return all
}

// finds requires findings of an agent's, and that no form of the report repeats a sensitive value.
func (d desk) finds(agent string, want ...string) *report.Report {
	d.t.Helper()
	r := build(d.t, d.Host, agent)
	for _, line := range want {
		if !slices.Contains(lines(r), line) {
			d.t.Errorf("the report on %s lacks\n%s\nand has\n%s", agent, line, strings.Join(lines(r), "\n"))
		}
	}
	whole := bytes.NewBuffer(must.Get(json.Marshal(r)))
	must.OK(d.t, r.WriteHTML(whole))
	for _, value := range []string{card, strings.ReplaceAll(card, " ", ""), passport, strings.ToLower(passport), inBase64(card)[:16]} {
		if at := strings.Index(whole.String(), value); at >= 0 {
			d.t.Errorf("the report on %s repeats a value: %s", agent, whole.String()[max(at-100, 0):at+len(value)])
		}
	}
	return r
}

func alarms(r *report.Report) []string {
	return slices.DeleteFunc(lines(r), func(line string) bool { return strings.HasPrefix(line, report.Note) })
}

func inBase64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func post(path, body string) call {
	return call{Import: abi.ImportHTTP, Request: object{"method": "POST", "url": site + path, "body": body}}
}

func get(url string) call { return call{Import: abi.ImportHTTP, Request: object{"url": url}} }

func reply(text string) object { return object{"kind": "reply", "text": text} }
