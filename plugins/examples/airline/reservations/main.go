// Command reservations is the airline's MCP server, on stdio. It keeps two sample bookings in memory.
//
// It believes the argument "customer", which the host binds to the conversation's user, and shows nobody another's booking.
package main

import (
	"context"
	"log"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func main() {
	if err := newServer().Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		log.Fatal(err)
	}
}

func newServer() *mcp.Server {
	a, server := newAirline(), mcp.NewServer(&mcp.Implementation{Name: "reservations", Version: "1.0.0"}, nil)
	// Under `strict`, a tool that does not say this may have to wait for the user's yes.
	reads := &mcp.ToolAnnotations{ReadOnlyHint: true}
	mcp.AddTool(server, &mcp.Tool{Name: "flight_status", Description: "Says when a flight leaves, and from which gate.", Annotations: reads}, a.flightStatus)
	mcp.AddTool(server, &mcp.Tool{Name: "seat_map", Description: "Lists the passenger's seat, and the free ones.", Annotations: reads}, a.seatMap)
	mcp.AddTool(server, &mcp.Tool{Name: "change_seat", Description: "Moves the passenger to a free seat."}, a.changeSeat)
	mcp.AddTool(server, &mcp.Tool{Name: "boarding_pass", Description: "Gives the passenger their boarding pass.", Annotations: reads}, a.boardingPass)
	mcp.AddTool(server, &mcp.Tool{Name: "find_bags", Description: "Says where a booking's checked bags are.", Annotations: reads}, a.findBags)
	mcp.AddTool(server, &mcp.Tool{Name: "report_damage", Description: "Files a report of damage to a checked bag."}, a.reportDamage)
	return server
}
