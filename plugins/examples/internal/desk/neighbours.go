package desk

import "github.com/baton/baton/abi"

// The rows by which the agents of the support desk send work to each other.
var (
	ToBilling = abi.Transfer{To: "billing", When: "Invoices, charges, refunds, payment cards, or cancelling the subscription", Examples: []string{
		"I need a copy of an invoice", "please refund that charge", "cancel the subscription", "my card was declined", "when is my next payment?",
	}}
	ToAccount = abi.Transfer{To: "account", When: "API keys, team members, the plan tier, or signing in", Examples: []string{
		"rotate my key", "what happens to our API keys?", "add a member to my team", "upgrade to a bigger plan", "I forgot the password",
	}}
	ToTechSupport = abi.Transfer{To: "tech-support", When: "Errors, outages, slow requests, webhooks, or installing the SDK", Examples: []string{
		"the API returns an error", "is there an outage?", "requests are very slow", "a webhook never arrived", "the SDK will not install",
	}}
)

// The cues for those rows.
var (
	BillingCues = []string{"invoice*", "refund*", "bill", "bills", "billed", "billing", "charge*", "subscription*", "payment*", "receipt*", "card", "money back"}
	AccountCues = []string{"key", "keys", "member*", "teammate*", "colleague*", "upgrad*", "downgrad*", "tier*", "password*", "log in", "login", "sign in", "2fa"}
	TechCues    = []string{"error*", "outage*", "webhook*", "sdk", "slow*", "timeout*", "latency", "crash*", "bug"}
)

// GoodsElsewhere passes on what is about the shop's goods, whatever it says of money. It names no
// role, since the support desk also runs without the shop.
var GoodsElsewhere = Rule{To: abi.TargetRouter, Firm: true, Cues: []string{
	"keyboard*", "headset*", "webcam*", "7001", "7002", "7003", "7004", "7005",
	"my order", "our order", "an order", "the order", "last order", "order number", "parcel*", "i bought", "i ordered", "item", "goods",
}}

// RefundCues are the ways of asking for money back, for an invoice or for goods.
var RefundCues = []string{"refund*", "money back", "reimburs*"}
