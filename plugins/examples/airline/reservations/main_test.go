package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestEachCustomerHasOnlyTheirOwnBooking(t *testing.T) {
	near, far := mcp.NewInMemoryTransports()
	if _, err := newServer().Connect(t.Context(), far, nil); err != nil {
		t.Fatal(err)
	}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), near, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()

	const mine, theirs = `{"customer":"customer-17","booking":"k7q x2m"`, `{"customer":"customer-17","booking":"P3VD8R"`
	for _, c := range []struct{ tool, arguments, call, want string }{
		{"seat_map", theirs + "}", "", "has no booking"},
		{"boarding_pass", theirs + "}", "", "has no booking"},
		{"find_bags", theirs + "}", "", "has no booking"},
		{"change_seat", theirs + `,"seat":"14A"}`, "", "has no booking"},
		{"report_damage", theirs + `,"damage":"A wheel."}`, "", "has no booking"},
		{"change_seat", mine + `,"seat":"12A"}`, "", "is not free"},
		{"change_seat", mine + `,"seat":"14a"}`, "", `"seat":"14A"`},
		{"boarding_pass", mine + "}", "", "seat 14A"},
		{"report_damage", mine + `,"damage":"A wheel."}`, "a", "DR-1001"},
		{"report_damage", mine + `,"damage":"A strap."}`, "b", "DR-1002"},
		{"report_damage", mine + `,"damage":"A wheel."}`, "a", "DR-1001"},
		{"flight_status", `{"flight":"xa 204"}`, "", "on time"},
	} {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{
			Name: c.tool, Arguments: json.RawMessage(c.arguments), Meta: mcp.Meta{"baton/caller": map[string]string{"call": c.call}},
		})
		if err != nil {
			t.Fatal(err)
		}
		if got := result.Content[0].(*mcp.TextContent).Text; !strings.Contains(got, c.want) {
			t.Errorf("%s %s: got %s, want %s", c.tool, c.arguments, got, c.want)
		}
	}
}
