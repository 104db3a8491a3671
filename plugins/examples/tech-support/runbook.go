package main

import (
	"strings"
	"time"

	"github.com/baton/baton/plugins/examples/internal/desk"
)

// statusCodes explains the API's errors. Each is also known by a phrase.
var statusCodes = []struct{ code, phrase, advice string }{
	{"400", "bad request", "the request is malformed. The response's \"field\" names the part at fault"},
	{"401", "unauthori*", "the key is missing, revoked or mistyped. Send it as \"Authorization: Bearer KEY\""},
	{"403", "forbidden", "the key is valid, but your tier does not include that endpoint"},
	{"404", "not found", "the path or the id is wrong. Paths start with /v2/"},
	{"429", "rate limit*", "you sent over 20 requests a second. Wait for as long as Retry-After says, then back off"},
	{"500", "internal server", "the fault is ours. Retry with the same Idempotency-Key"},
	{"502", "bad gateway", "a gateway lost the connection. Retry after a second"},
	{"503", "unavailable", "the region is overloaded or in maintenance. Retry with backoff"},
	{"504", "gateway timeout", "the request ran for over 30 seconds. Ask for smaller pages"},
}

// runbook lists, for each kind of fault, what to try in order.
var runbook = []struct {
	topic string
	steps []string
}{
	{"errors", []string{
		"Find the response's HTTP status code and tell me it, or else repeat the request with curl, to rule out your client.",
		"Try the request with the staging key, to rule out your production data.",
	}},
	{"performance", []string{
		"Reuse connections: a new TLS handshake for each request adds about 200 ms.",
		"Ask for at most 100 items a page.",
		"Call the region nearest to your servers.",
	}},
	{"webhooks", []string{
		"Check that your endpoint is public, and answers 2xx within 10 seconds: otherwise we send the event again.",
		"Verify the signature against the raw body, before parsing it.",
		"Resend one event from Settings > Webhooks, and read the response recorded there.",
	}},
	{"sdk", []string{
		"Check that you have Python 3.10 or Node 20, or later, and version 2 of the SDK.",
		"Install it again in an empty environment.",
		"Behind a proxy, set HTTPS_PROXY.",
	}},
}

func stepsFor(topic string) []string {
	for _, entry := range runbook {
		if entry.topic == topic {
			return entry.steps
		}
	}
	return nil
}

func regionIn(said desk.Words) string {
	switch {
	case said.Has("eu", "europe*"):
		return "eu"
	case said.Has("usa", "america*", "the us", "us region", "united states") || len(said) <= 2 && said.Has("us"):
		return "us"
	}
	return ""
}

// status reports on one region, or on both if region is empty.
func status(region string, today time.Time) string {
	var lines []string
	if region != "us" {
		lines = append(lines, "The EU region is up; it was slow for 40 minutes on "+desk.Day(today.AddDate(0, 0, -2))+".")
	}
	if region != "eu" {
		lines = append(lines, "The US region is up, with maintenance planned for "+desk.Day(today.AddDate(0, 0, 6))+" at 02:00 UTC.")
	}
	return strings.Join(lines, " ")
}
