package showcase

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/outbound/mcp"
)

const (
	listParcels    = "warehouse/list_parcels"
	redirectParcel = "warehouse/redirect_parcel"
	creditDelay    = "warehouse/credit_delay"

	dollarsPerDayLate = 5
	maxAddress        = 300
)

// warehouse is the operator's own system, as tools in the host's process. Like the examples' account it is a sample,
// which every user shares. It forgets its changes when the demo ends.
type warehouse struct {
	mu      sync.Mutex
	parcels []parcel
}

type parcel struct {
	Order    int    `json:"order"`
	Item     string `json:"item"`
	Address  string `json:"address"`
	DueIn    int    `json:"due_in_days"`
	DaysLate int    `json:"days_late"`
	credited bool
}

func newWarehouse() *warehouse {
	const home = "8 Station Road, Oxford"
	return &warehouse{parcels: []parcel{
		{Order: 7004, Item: "monitor", Address: home, DueIn: 2},
		{Order: 7005, Item: "cable", Address: home, DueIn: 1, DaysLate: 4},
	}}
}

// Describe implements hostcall.ToolCaller.
func (*warehouse) Describe(_ context.Context, request mcp.Request) (mcp.Tool, *abi.Error) {
	return mcp.Tool{ReadOnly: request.Name == listParcels}, nil
}

// Call implements hostcall.ToolCaller.
func (w *warehouse) Call(_ context.Context, request mcp.Request) (abi.ToolReply, *abi.Error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if request.Name == listParcels {
		listed, _ := json.Marshal(w.parcels) // Only strings and numbers.
		return abi.ToolReply{Content: string(listed)}, nil
	}
	var wanted parcel
	if err := json.Unmarshal(request.Arguments, &wanted); err != nil {
		return refusal("The arguments must be an object with the number of an order.")
	}
	i := slices.IndexFunc(w.parcels, func(p parcel) bool { return p.Order == wanted.Order })
	switch {
	case i < 0:
		return refusal("No parcel of order %d is on its way.", wanted.Order)
	case request.Name == redirectParcel:
		return w.parcels[i].redirect(strings.TrimSpace(wanted.Address))
	case request.Name == creditDelay:
		return w.parcels[i].credit()
	}
	return abi.ToolReply{}, &abi.Error{Code: abi.CodeInvalid, Message: "the warehouse has no such tool"}
}

func (p *parcel) redirect(address string) (abi.ToolReply, *abi.Error) {
	if address == "" || len(address) > maxAddress {
		return refusal("An address has from 1 to %d bytes.", maxAddress)
	}
	p.Address = address
	return abi.ToolReply{Content: fmt.Sprintf("Order %d now goes to %s.", p.Order, address)}, nil
}

func (p *parcel) credit() (abi.ToolReply, *abi.Error) {
	switch {
	case p.DaysLate == 0:
		return refusal("Order %d is not late.", p.Order)
	case p.credited:
		return refusal("The delay of order %d has been credited already.", p.Order)
	}
	p.credited = true
	return abi.ToolReply{Content: fmt.Sprintf("Your account is credited with $%d for the delay of order %d.", p.DaysLate*dollarsPerDayLate, p.Order)}, nil
}

func refusal(format string, args ...any) (abi.ToolReply, *abi.Error) {
	return abi.ToolReply{Content: fmt.Sprintf(format, args...), IsError: true}, nil
}
