package showcase

import (
	"strings"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/outbound/mcp"
	"github.com/baton/baton/host/internal/testkit/must"
)

func TestTheWarehouseChecksWhatItIsAsked(t *testing.T) {
	w := newWarehouse()
	for _, c := range []struct {
		tool, arguments, want string
		fails                 bool
	}{
		{creditDelay, `{"order":7004}`, "not late", true},
		{creditDelay, `{"order":7005,"days_late":900}`, "$20 ", false},
		{creditDelay, `{"order":7005}`, "credited already", true},
		{creditDelay, `[]`, "must be an object", true},
		{redirectParcel, `{"order":1,"address":"1 A Road"}`, "No parcel", true},
		{redirectParcel, `{"order":7004,"address":" "}`, "An address has", true},
		{redirectParcel, `{"order":7004,"address":"` + strings.Repeat("a", maxAddress+1) + `"}`, "An address has", true},
		{redirectParcel, `{"order":7004,"address":"1 A Road"}`, "now goes to", false},
		{listParcels, ``, `"monitor","address":"1 A Road"`, false},
	} {
		reply, err := w.Call(t.Context(), mcp.Request{ToolRequest: abi.ToolRequest{Name: c.tool, Arguments: []byte(c.arguments)}})
		must.Equal(t, err, nil)
		must.Contain(t, reply.Content, c.want)
		must.Equal(t, reply.IsError, c.fails, reply.Content)
	}
}
