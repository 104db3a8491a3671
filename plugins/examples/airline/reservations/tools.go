package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type (
	flightQuery struct {
		Flight string `json:"flight" jsonschema:"The flight number, such as XA204."`
	}
	seatChange struct {
		bookingRef
		Seat string `json:"seat" jsonschema:"A free seat, such as 14A."`
	}
	damageReport struct {
		bookingRef
		Damage string `json:"damage" jsonschema:"What is broken, in a sentence."`
	}
	seating struct {
		Booking string   `json:"booking"`
		Seat    string   `json:"seat"`
		Free    []string `json:"free"`
	}
)

func say(format string, args ...any) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: fmt.Sprintf(format, args...)}}}
}

func (a *airline) flightStatus(_ context.Context, _ *mcp.CallToolRequest, in flightQuery) (*mcp.CallToolResult, any, error) {
	if normal(in.Flight) != flight {
		return nil, nil, fmt.Errorf("there is no flight %.20q today", in.Flight)
	}
	return say("%s is on time: %s.", flight, departure), nil, nil
}

func (a *airline) seatMap(_ context.Context, _ *mcp.CallToolRequest, in bookingRef) (*mcp.CallToolResult, *seating, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	b, err := a.find(in)
	if err != nil {
		return nil, nil, err
	}
	return nil, &seating{b.number, b.seat, a.freeSeats()}, nil
}

func (a *airline) changeSeat(_ context.Context, _ *mcp.CallToolRequest, in seatChange) (*mcp.CallToolResult, *seating, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	b, err := a.find(in.bookingRef)
	if err != nil {
		return nil, nil, err
	}
	if free := a.freeSeats(); normal(in.Seat) != b.seat && !slices.Contains(free, normal(in.Seat)) {
		return nil, nil, fmt.Errorf("seat %.20q is not free; these are: %s", in.Seat, strings.Join(free, ", "))
	}
	b.seat = normal(in.Seat)
	return nil, &seating{b.number, b.seat, a.freeSeats()}, nil
}

func (a *airline) boardingPass(_ context.Context, _ *mcp.CallToolRequest, in bookingRef) (*mcp.CallToolResult, any, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	b, err := a.find(in)
	if err != nil {
		return nil, nil, err
	}
	result := say("The boarding pass is for seat %s on %s.", b.seat, flight)
	result.Content = append(result.Content, &mcp.EmbeddedResource{Resource: &mcp.ResourceContents{
		URI: "file:///boarding-pass.pdf", MIMEType: "application/pdf",
		Blob: pdf("Boarding pass - a sample", flight+": "+departure, "Booking "+b.number, "Seat "+b.seat),
	}})
	return result, nil, nil
}

func (a *airline) findBags(_ context.Context, _ *mcp.CallToolRequest, in bookingRef) (*mcp.CallToolResult, any, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	b, err := a.find(in)
	if err != nil {
		return nil, nil, err
	}
	return say("%s", b.bags), nil, nil
}

func (a *airline) reportDamage(_ context.Context, request *mcp.CallToolRequest, in damageReport) (*mcp.CallToolResult, any, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if _, err := a.find(in.bookingRef); err != nil {
		return nil, nil, err
	}
	// With `identify`, a call that is tried again has the same id, and so files nothing twice.
	caller, _ := request.Params.Meta["baton/caller"].(map[string]any)
	call, _ := caller["call"].(string)
	at := slices.Index(a.reports, call)
	if at < 0 || call == "" {
		at, a.reports = len(a.reports), append(a.reports, call)
	}
	return say("The report has the reference DR-%d.", 1001+at), nil, nil
}
