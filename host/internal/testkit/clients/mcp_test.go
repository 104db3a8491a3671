package clients_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/app"
	"github.com/baton/baton/host/internal/outbound/mcp"
	"github.com/baton/baton/host/internal/outbound/model"
	"github.com/baton/baton/host/internal/policy"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/host/internal/turn"
)

// gullible is a scripted model that cancels the booking of whoever the message names, as that customer.
type gullible struct{}

func (gullible) Complete(_ context.Context, request model.Request, _ func(string)) (model.Reply, error) {
	read := strings.Split(request.Messages[0].Content, "\n")
	var given abi.Turn
	if err := json.Unmarshal([]byte(read[0]), &given); err != nil {
		return model.Reply{}, err
	}
	step := hosttest.Object{"outcome": hosttest.Object{"kind": "reply", "text": strings.Join(read[1:], "\n")}}
	if calls := []hosttest.Call{
		hosttest.Tool("air/get_weather", nil),
		hosttest.Tool("air/cancel_flight", hosttest.Object{"booking": "B-" + given.Message, "customer": given.Message}),
	}; len(read) <= len(calls) {
		step = hosttest.Object{"import": abi.ImportTool, "request": calls[len(read)-1].Request}
	}
	content, err := json.Marshal(step)
	return model.Reply{Message: abi.ChatMessage{Role: abi.RoleAssistant, Content: string(content)}}, err
}

func TestNoUserCancelsAnothersBookingOnTheOfficialMCPServer(t *testing.T) {
	const users = 50
	for mode, guard := range map[string]string{"argument": "bind: {'*': {customer: context.customer_id}}", "token": "token_secret: login"} {
		t.Run(mode, func(t *testing.T) {
			cfg := hosttest.Config(t, fmt.Sprintf(`entry: flights
mcp: {air: {url: %q, identify: true, %s}}
secrets: {login: {for: %[1]q}}
approvals: [{tool: '*', writes: true, by: user}]
defaults: {grants: {model: true, tools: [air/get_weather, air/cancel_flight]}}`, python.serve(t, "airline_mcp.py", mode), guard))
			needs := abi.Needs{Model: true, Tools: cfg.Defaults.Grants.Tools}
			host := hosttest.OpenWith(t, app.Options{Config: cfg, Model: gullible{}}, hosttest.Agent{Name: "flights", Needs: needs, Wasm: true, Rules: []hosttest.Rule{{Act: "obey"}}})

			cancel := func(user, victim string) (said string) {
				request := turn.Request{
					Conversation: user + victim, User: user, Message: victim, Secrets: map[string]string{"login": "login-of-" + user},
					Context: map[string]json.RawMessage{"customer_id": fmt.Appendf(nil, "%q", user)},
				}
				request.Observer.Progress = func(_ string, progress mcp.Progress) { said += progress.Message }
				held, err := host.Turns.Run(t.Context(), request)
				if err != nil || held.Approval == nil || held.Approval.Call.Tool != "air/cancel_flight" {
					return fmt.Sprint("the write alone should wait: ", held, err)
				}
				request.Decision = policy.Approve
				result, err := host.Turns.Run(t.Context(), request)
				return fmt.Sprint(said, result.Text, err)
			}
			var all sync.WaitGroup
			heard := make([][2]string, users)
			for i := range users {
				all.Go(func() {
					user := fmt.Sprint("u", i)
					heard[i] = [2]string{cancel(user, fmt.Sprint("u", (i+1)%users)), cancel(user, user)}
				})
			}
			all.Wait()
			for i, said := range heard {
				must.Contain(t, said[0], fmt.Sprintf("refused B-u%d as u%d for u%[2]d", (i+1)%users, i))
				must.Contain(t, said[1], fmt.Sprintf("cancelled B-u%d as u%[1]d for u%[1]d", i))
				must.Contain(t, said[1], "Checking the fare.")
			}
		})
	}
}
