package courier

import (
	"github.com/baton/baton/abi"
	"github.com/baton/baton/plugins/examples/internal/desk"
)

// The tools of the operator's warehouse.
const (
	listParcels    = "warehouse/list_parcels"
	redirectParcel = "warehouse/redirect_parcel"
	creditDelay    = "warehouse/credit_delay"
)

// The topics of the scope.
const (
	tracking    = "tracking"
	redirecting = "redirecting"
	lateness    = "lateness"
)

var scope = abi.Scope{Topics: []abi.Topic{
	{Topic: tracking, Description: "Where a parcel is, and when it will arrive", Examples: []string{
		"where is my parcel?", "track order 7004", "when will my package arrive?", "has the monitor been dispatched?",
		"my order has not arrived yet", "what is the status of my delivery?", "I am still waiting for the cable", "where is my order?",
		"cancel my order",
	}},
	{Topic: redirecting, Description: "Sending a parcel that is on its way to another address", Examples: []string{
		"redirect my parcel", "deliver order 7004 to 12 High Street, Leeds", "change the delivery address",
		"send the package somewhere else", "I gave the wrong address for my order", "I have moved, so the parcel must go to my new address",
	}},
	{Topic: lateness, Description: "A credit for a parcel that is late", Examples: []string{
		"I want compensation for the late parcel", "my delivery is late", "order 7005 is overdue", "can I have a credit for the delay?",
		"the package was delayed by days",
	}},
}}

var transfers = abi.Transfers{
	Transfers: []abi.Transfer{desk.ToBilling},
	Otherwise: abi.TargetRouter,
	Done:      "The user knows where the parcel is, and has thanked us or said goodbye.",
}

var creditCues = []string{"compensat*", "credit for", "a credit", "the credit", "voucher"}

var rules = []desk.Rule{
	{Topic: lateness, Cues: creditCues},
	{Topic: tracking, Firm: true, Cues: []string{"cancel*"}, With: desk.GoodsElsewhere.Cues},
	{To: abi.TargetRouter, Firm: true, Cues: desk.RefundCues, With: []string{"keyboard*", "headset*", "webcam*", "7001", "7002", "7003"}},
	{To: "billing", Cues: desk.BillingCues},
	{To: abi.TargetRouter, Cues: []string{"return*", "damaged", "faulty", "buy"}},
	{Topic: redirecting, Cues: []string{"redirect*", "delivery address", "shipping address", "wrong address", "new address", "another address", "somewhere else"}},
	{Topic: lateness, Cues: []string{"late", "delay*", "overdue"}},
	{Topic: tracking, Cues: []string{"parcel*", "package*", "track*", "dispatch*", "my order", "my delivery", "7004", "7005", "monitor", "cable"}},
}
