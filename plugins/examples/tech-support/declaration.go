package main

import (
	"github.com/baton/baton/abi"
	"github.com/baton/baton/plugins/examples/internal/desk"
)

var identity = abi.Identity{
	Name: "tech-support", Version: "1.0.0", Vendor: desk.Vendor,
	Description: "API errors, outages, slow requests, webhooks and the SDK.",
	Needs:       abi.Needs{Model: true, Context: []string{"account_id"}},
}

var scope = abi.Scope{Topics: []abi.Topic{
	{Topic: "errors", Description: "Error codes, failing requests, crashes and bugs", Examples: []string{
		"I get a 500 internal server error", "what does status code 429 mean?", "every request fails with 401 unauthorized",
		"the endpoint returns 404 not found", "we keep hitting the rate limit", "the app crashes with an exception",
		"I think I found a bug", "the response is malformed JSON", "my calls are rejected with 403 forbidden", "something is broken in our integration",
		"why do I get a 503 or a 400 back?", "the API stopped responding properly after our deploy", "can you help me debug this stack trace?",
	}},
	{Topic: "status", Description: "Outages, incidents and maintenance", Examples: []string{
		"is the service down?", "are you having an incident right now?", "the servers are unreachable", "is any maintenance planned?",
		"what is the status of the EU region?", "was there downtime yesterday?", "the dashboard is offline and will not load",
		"the API seems to be down", "is the platform up and running?", "the website is unavailable for everyone",
	}},
	{Topic: "performance", Description: "Slow responses, latency and timeouts", Examples: []string{
		"the API is slow today", "our requests time out", "latency has doubled", "responses take several seconds",
		"how can I speed up my queries?", "the connection hangs and then drops", "performance is laggy",
		"pages take forever to load", "why is it so sluggish?", "we see timeouts under load",
	}},
	{Topic: "webhooks", Description: "Webhook and callback delivery", Examples: []string{
		"webhooks are not being delivered", "signature verification fails on the webhook", "our callback URL gets no events",
		"how do I retry a failed delivery of an event?", "we receive the same webhook notification repeatedly",
		"how do I test a webhook?", "event payloads arrive late or out of order",
	}},
	{Topic: "sdk", Description: "Installing and configuring the SDK and client libraries", Examples: []string{
		"how do I install the SDK?", "the Python client library fails to import", "npm install breaks on your package",
		"which Node version does the library need?", "my code does not compile with the new SDK", "how do I configure the client behind a proxy?",
		"is there a Java or Ruby client?", "set up the SDK in my project",
	}},
}}

var transfers = abi.Transfers{
	Transfers: []abi.Transfer{desk.ToBilling, desk.ToAccount},
	Otherwise: abi.TargetRouter,
	Done:      "The fault is mended, or the user has thanked us or said goodbye.",
}

var rules = []desk.Rule{
	{Topic: "webhooks", Cues: []string{"webhook*", "callback*", "event", "events"}},
	{Topic: "sdk", Cues: []string{"sdk", "library", "npm", "pip", "compile*", "proxy"}},
	desk.GoodsElsewhere,
	{To: "billing", Cues: desk.BillingCues},
	{Topic: "errors", Cues: []string{"400", "401", "403", "404", "429", "500", "502", "503", "504", "rate limit*"}},
	{To: "account", Cues: desk.AccountCues},
	{Topic: "performance", Cues: []string{"slow*", "timeout*", "time out", "times out", "timing out", "latency", "lag*", "hang*", "speed up", "seconds"}},
	{Topic: "status", Cues: []string{"outage*", "down", "downtime", "incident*", "maintenance", "unreachable", "offline", "region"}},
	{Topic: "errors", Cues: []string{"error*", "crash*", "bug", "exception*", "broken", "fail*", "malformed", "nothing works", "not working", "doesnt work"}},
}
