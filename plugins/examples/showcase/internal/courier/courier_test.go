//go:build !wasip1

package courier

import (
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/plugins/examples/internal/desktest"
	"github.com/baton/baton/plugins/sdk/go/batontest"
)

// open gives the agent a warehouse that answers a write with the call itself.
func open(t *testing.T, release Release) *batontest.Host {
	host := batontest.New(t, release.Agent())
	host.Tool = func(request abi.ToolRequest) (abi.ToolReply, error) {
		if request.Name == listParcels {
			return abi.ToolReply{Content: `[{"order":7004,"item":"monitor"},{"order":7005,"item":"cable","days_late":4}]`}, nil
		}
		return abi.ToolReply{Content: request.Name + string(request.Arguments)}, nil
	}
	return host
}

func TestRedirectsOnceItHasAParcelAndAnAddress(t *testing.T) {
	const redirected = `reply: warehouse/redirect_parcel{"address":"12 High Street, Leeds","order":7004}`
	desktest.Play(t, open(t, Release{Version: "1.0.0"}),
		"Can you send the monitor to 12 High Street, Leeds instead?", redirected,
		"I need to change the delivery address", "reply: Which parcel?",
		"the monitor", "reply: What is the new address",
		"12 High Street, Leeds", redirected,
		"redirect order 7005", "reply: What is the new address",
		"never mind", "reply: changed nothing",
		"where is my parcel with the keyboard?", "reply: was delivered 6 days ago",
		"cancel my order", "reply: cannot be cancelled",
		"I was charged twice", "transfer: billing")
}

func TestOnlyTheNewVersionOffersTheCredit(t *testing.T) {
	const credited = `reply: warehouse/credit_delay{"order":7005}`
	desktest.Play(t, open(t, Release{Version: "1.0.0"}),
		"where is order 7005?", "reply: 4 days late",
		"yes", "reply: on its way",
		"I want compensation for the monitor", "reply: on time",
		"I want compensation", credited)
	desktest.Play(t, open(t, Release{Version: "1.1.0", OffersCredit: true}), "where is my parcel?", "reply: Shall I ask for a credit", "yes please", credited)
}

func TestSaysSoWithoutTheWarehouse(t *testing.T) {
	desktest.Play(t, batontest.New(t, Release{Version: "1.0.0"}.Agent()), "where is my parcel?", "reply: cannot reach the warehouse")
}

func TestRepeatsWhyAWriteWasDenied(t *testing.T) {
	host := open(t, Release{Version: "1.0.0"})
	warehouse := host.Tool
	host.Tool = func(request abi.ToolRequest) (abi.ToolReply, error) {
		if request.Name == creditDelay {
			return abi.ToolReply{}, abi.Errorf(abi.CodeDenied, "the call was not approved: a storm: nobody's fault")
		}
		return warehouse(request)
	}
	desktest.Play(t, host, "I want compensation", "reply: changed nothing", "why not?", "reply: reason: a storm: nobody's fault")
}
