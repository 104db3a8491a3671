package host_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host"
)

// scriptedModel stands where a program would call a real model. It uses the shop's tool where it is
// offered, and repeats what that said.
type scriptedModel struct{}

func (scriptedModel) Complete(_ context.Context, request host.ModelRequest, _ func(string)) (host.ModelReply, error) {
	switch last := request.Messages[len(request.Messages)-1]; {
	case last.Role == abi.RoleTool:
		return host.ModelReply{Text: last.Content}, nil
	case request.Agent == "orders":
		return host.ModelReply{ToolCalls: []abi.ToolCall{{Function: abi.FunctionCall{Name: "shop_find_order", Arguments: "{}"}}}}, nil
	}
	return host.ModelReply{Text: "Your money is on its way."}, nil
}

// shop has the program's own tools.
type shop struct{}

func (shop) Call(_ context.Context, request abi.ToolRequest) (abi.ToolReply, error) {
	if request.Name != "shop/find_order" {
		return abi.ToolReply{}, errors.New("no such tool")
	}
	return abi.ToolReply{Content: "Your order is in Oslo."}, nil
}

// A host with its configuration, its model and its tools in Go. The folder has two agents: orders and refunds.
func Example() {
	ctx := context.Background()
	agents, err := host.Open(ctx, host.Options{
		Plugins: plugins,
		Data:    tempDir(),
		YAML:    "mcp: {shop: {in_process: true}}\ndefaults: {grants: {model: true, tools: [shop/find_order]}}",
		Model:   scriptedModel{},
		Tools:   shop{},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer agents.Close()

	result, err := agents.Turn(ctx, host.Request{Message: "where is my order?"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Status == host.StatusOK, result.Agent, result.Text)
	// Output: true orders Your order is in Oslo.
}

// A user who is with the staff gets a person's answer, and is then handed to an agent.
func ExampleHost_HandBack() {
	ctx, agents := context.Background(), open("staff: true\nfallback: human\nrouter: {use_model: never}")
	defer agents.Close()
	if _, err := agents.Turn(ctx, host.Request{Conversation: "c1", Message: "zebras nibbled my umbrella"}); err != nil {
		log.Fatal(err)
	}

	for waiting, err := range agents.Queue(ctx) {
		if err == nil {
			fmt.Println(waiting.Conversation, waiting.LastMessage.Text)
			_, err = agents.Reply(ctx, host.Reply{Conversation: waiting.Conversation, By: "desk", Text: "We will refund it."})
		}
		if err != nil {
			log.Fatal(err)
		}
	}

	envelope := abi.Envelope{Version: 1, Task: "Refund the umbrella.", Inputs: json.RawMessage("{}"), Constraints: []string{}}
	_, err := agents.HandBack(ctx, host.HandBack{Conversation: "c1", By: "desk", To: "refunds", Envelope: envelope})
	if refused, ok := errors.AsType[*host.RefusedError](err); ok {
		fmt.Println("mend", refused.Problems[0].Field)
	}
	envelope.DoneCriteria = []string{"The user knows when the money comes."}
	result, err := agents.HandBack(ctx, host.HandBack{Conversation: "c1", By: "desk", To: "refunds", Envelope: envelope})
	fmt.Println(result.Active, err)
	// Output:
	// c1 zebras nibbled my umbrella
	// mend done_criteria
	// refunds <nil>
}

func ExampleHost_OpenAttachment() {
	ctx, agents := context.Background(), open("")
	defer agents.Close()
	_, err := agents.Turn(ctx, host.Request{
		Conversation: "c1", Message: "I want a refund", Data: map[string]int{"order": 7003},
		Attachments: []host.File{{Name: "receipt.txt", Body: []byte("One umbrella, 12 EUR")}},
	})
	if err != nil {
		log.Fatal(err)
	}

	transcript, err := agents.Transcript(ctx, "c1")
	if err != nil {
		log.Fatal(err)
	}
	file, err := agents.OpenAttachment(ctx, "c1", transcript.Turns[0].MessageAttachments[0].ID)
	if err != nil {
		log.Fatal(err)
	}
	body, err := io.ReadAll(file)
	fmt.Printf("%s %s %s %v\n", transcript.Turns[0].MessageData, file.Type, body, err)
	// Output: {"order":7003} text/plain One umbrella, 12 EUR <nil>
}

func ExampleHost_Agents() {
	agents := open("")
	defer agents.Close()

	for _, agent := range agents.Agents() {
		fmt.Println(agent.Name, agent.Mode, agent.Needs.Tools)
	}
	// Output:
	// orders declared [shop/find_order]
	// refunds declared []
}

func ExampleHost_Turn_events() {
	agents := open("")
	defer agents.Close()

	_, err := agents.Turn(context.Background(), host.Request{
		Message: "I want a refund",
		Stream:  func(agent, text string) { fmt.Printf("%s says: %s\n", agent, text) },
		Events:  func(event host.Event) { fmt.Println(event.Kind, event.Agent) },
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// route refunds
	// refunds says: Your money is on its way.
	// host_call refunds
	// call refunds
}

func ExampleHost_Decide() {
	ctx, agents := context.Background(), open("approvals: [{to: refunds}]")
	defer agents.Close()

	held, _ := agents.Turn(ctx, host.Request{Message: "I want a refund"})
	fmt.Println(held.Status)

	for approval, err := range agents.Approvals(ctx, host.ApprovalPending) {
		if err != nil {
			log.Fatal(err)
		}
		result, err := agents.Decide(ctx, host.Decision{ID: approval.ID, Approve: true, By: "the duty manager"})
		fmt.Println(approval.To, result.Text, err)
	}

	_, err := agents.Decide(ctx, host.Decision{ID: held.Approval.ID})
	fmt.Println("too late:", errors.Is(err, host.ErrConflict))
	// Output:
	// pending_approval
	// refunds Your money is on its way. <nil>
	// too late: true
}

func ExampleHost_Transcript() {
	ctx, agents := context.Background(), open("")
	defer agents.Close()
	_, _ = agents.Turn(ctx, host.Request{User: "u-1", Message: "where is my order?"})

	for conversation, err := range agents.Conversations(ctx, "u-1") {
		if err != nil {
			log.Fatal(err)
		}
		transcript, _ := agents.Transcript(ctx, conversation.ID)
		for _, turn := range transcript.Turns {
			fmt.Println(turn.Message, turn.Text)
		}
	}
	// Output: where is my order? Your order is in Oslo.
}

func ExampleHost_Erase() {
	ctx, agents := context.Background(), open("")
	defer agents.Close()
	for _, id := range []string{"c-1", "c-2"} {
		_, _ = agents.Turn(ctx, host.Request{Conversation: id, User: "u-1", Message: "where is my order?"})
	}

	fmt.Println(agents.Erase(ctx, "c-1", "the user asked"))
	fmt.Println(agents.EraseUser(ctx, "u-1", "the account was closed"))
	_, err := agents.Transcript(ctx, "c-2")
	fmt.Println("gone:", errors.Is(err, host.ErrNotFound))
	// Output:
	// <nil>
	// 1 <nil>
	// gone: true
}

func ExampleHost_Handler() {
	agents := open("")
	defer agents.Close()
	handler, err := agents.Handler(host.HandlerOptions{Keyless: true})
	if err != nil {
		log.Fatal(err)
	}
	mux := http.NewServeMux()
	mux.Handle("/baton/", http.StripPrefix("/baton", handler))
	server := httptest.NewServer(mux)
	defer server.Close()

	response, err := http.Post(server.URL+"/baton/v1/conversations/c-1/turns", "application/json", strings.NewReader(`{"message":"where is my order?"}`))
	if err != nil {
		log.Fatal(err)
	}
	defer response.Body.Close()
	var result host.Result
	fmt.Println(json.NewDecoder(response.Body).Decode(&result), result.Text)
	// Output: <nil> Your order is in Oslo.
}

// The host asks the user before a call, and the program passes on their decision.
func ExampleHost_Turn_confirmation() {
	ctx, agents := context.Background(), open("approvals: [{tool: shop/find_order, by: user}]")
	defer agents.Close()

	held, _ := agents.Turn(ctx, host.Request{Conversation: "c1", Message: "where is my order?"})
	fmt.Println(held.Status, held.Approval.By, held.Approval.Call.Tool)

	result, err := agents.Turn(ctx, host.Request{Conversation: "c1", Decision: host.Approve, Approval: held.Approval.ID})
	fmt.Println(result.Text, err)
	// Output:
	// pending_approval user shop/find_order
	// Your order is in Oslo. <nil>
}

func ExampleHost_Await() {
	ctx, agents := context.Background(), open("")
	defer agents.Close()

	accepted, _ := agents.Turn(ctx, host.Request{Message: "where is my order?", Background: true})
	result, err := agents.Await(ctx, accepted.Conversation, accepted.Turn)
	fmt.Println(accepted.Status, result.Text, err)
	// Output: accepted Your order is in Oslo. <nil>
}

// ownOrders answers for the user whom the program named, whatever an agent asks for.
type ownOrders struct{}

func (ownOrders) Call(ctx context.Context, _ abi.ToolRequest) (abi.ToolReply, error) {
	return abi.ToolReply{Content: "The order of " + host.CallerOf(ctx).User + " is in Oslo."}, nil
}

func ExampleCallerOf() {
	ctx := context.Background()
	agents, err := host.Open(ctx, host.Options{
		Plugins: plugins, Data: tempDir(), Model: scriptedModel{}, Tools: ownOrders{},
		YAML: "mcp: {shop: {in_process: true}}\ndefaults: {grants: {model: true, tools: [shop/find_order]}}",
	})
	if err != nil {
		log.Fatal(err)
	}
	defer agents.Close()

	result, err := agents.Turn(ctx, host.Request{User: "ann", Message: "where is my order?"})
	fmt.Println(result.Text, err)
	// Output: The order of ann is in Oslo. <nil>
}
