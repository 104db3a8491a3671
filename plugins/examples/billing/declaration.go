package main

import (
	"github.com/baton/baton/abi"
	"github.com/baton/baton/plugins/examples/internal/desk"
)

var identity = abi.Identity{
	Name: "billing", Version: "1.0.0", Vendor: desk.Vendor,
	Description: "Invoices, payments, refunds and cancelling a subscription.",
	Needs:       abi.Needs{Model: true, KV: true, Context: []string{"account_id"}},
}

var scope = abi.Scope{Topics: []abi.Topic{
	{Topic: "cancellation", Description: "Cancelling, stopping or not renewing the subscription", Examples: []string{
		"cancel my plan", "how do I unsubscribe?", "please stop renewing us", "we are leaving, terminate the contract",
		"turn off auto-renewal", "is there a fee for cancelling the subscription early?", "I no longer need the service and wish to quit",
		"can the subscription be ended today?", "close it down and stop charging me", "we decided to discontinue our membership",
		"how much notice must we give to cancel?", "I do not want to be a customer any more", "stop the recurring payments",
	}},
	{Topic: "refunds", Description: "Refunds, credits and wrong or double charges", Examples: []string{
		"refund my last invoice", "I was charged twice", "undo that payment", "give me my money back", "what is your refund policy?",
		"you overcharged us", "can I be reimbursed for a month we never used?", "there is a duplicate charge on my bank statement",
		"I dispute this charge and expect a credit", "has the amount been refunded yet?",
		"you debited the wrong amount", "do we get a partial refund for unused days?", "reverse the fee you took by mistake",
	}},
	{Topic: "invoices", Description: "Finding invoices, receipts and past payments", Examples: []string{
		"show my invoices", "where is the receipt for March?", "what did I pay in the previous month?", "I need a VAT invoice for our accountant",
		"do we owe anything?", "explain the amount on my latest bill", "list our billing history", "is there an unpaid or overdue balance?",
		"how much have we spent so far?", "does the bill include tax?",
		"download a PDF statement", "put our company name on the invoice", "what was this charge for?",
	}},
	{Topic: "billing_cycle", Description: "When and how much the subscription is billed", Examples: []string{
		"when is the next charge due?", "do you bill monthly or yearly?", "what is my renewal date?", "how much does my subscription cost?",
		"on which day are we billed?", "can we pay annually?", "when does the billing period start?", "what price am I paying each month?",
		"when will the money be taken?",
		"how frequently do payments go out?", "will the price rise at renewal?", "is there a discount for paying upfront?",
	}},
	{Topic: "payment_method", Description: "The card on file and failed payments", Examples: []string{
		"update my credit card", "which card do you have on file?", "the payment failed", "our Visa has expired",
		"can I pay by bank transfer or PayPal?", "change the payment method", "the bank declined the transaction", "use a different debit card",
		"do you take Mastercard or direct debit?", "edit my billing details", "why did the card not go through?",
	}},
}}

var transfers = abi.Transfers{
	Transfers: []abi.Transfer{desk.ToAccount, desk.ToTechSupport},
	Otherwise: abi.TargetRouter,
	Done:      "The user's billing question is settled, and they have thanked us or said goodbye.",
}

// moneyCues only say that a message is about paying. What else it says decides between the past and the future.
var moneyCues = []string{"invoice*", "receipt*", "bill", "bills", "billing", "charge*", "paid", "unpaid", "pay", "paying", "owe", "spent", "vat"}

// rules are tried in order. Keys come first: a question about them often mentions cancelling.
var rules = []desk.Rule{
	{To: "account", Cues: []string{"key", "keys"}},
	{Topic: "invoices", Cues: []string{"invoice*", "receipt*"}, With: desk.GoodsElsewhere.Cues},
	desk.GoodsElsewhere,
	{Topic: "cancellation", Firm: true, Cues: []string{"close", "delete"}, With: []string{"my account", "our account"}},
	{Topic: "refunds", Cues: []string{"refund*", "money back", "reimburs*", "twice", "double", "duplicate*", "overcharg*", "dispute*", "undo that payment"}},
	{Topic: "cancellation", Cues: []string{
		"cancel*", "uncancel", "unsubscrib*", "terminat*", "discontinu*", "quit", "end my", "end our", "end the", "ended", "stop renew*", "stop charg*", "stop my", "auto renew*",
	}},
	{Topic: "payment_method", Cues: []string{"card", "cards", "visa", "paypal", "payment method*", "bank transfer", "declined", "payment failed"}},
	{Topic: "billing_cycle", Cues: []string{"billed", "next charge", "next payment", "next bill", "next invoice", "renew*", "monthly", "yearly", "annual*", "billing period", "billing cycle", "each month", "be taken"}},
	{Topic: "invoices", Cues: moneyCues, With: []string{"was", "were", "did", "last", "previous", "latest", "owe", "unpaid", "overdue", "history"}},
	{Topic: "billing_cycle", Cues: moneyCues, With: []string{
		"when", "date", "dates", "day", "days", "due", "next", "upcoming", "schedule*", "often", "frequen*", "a month", "per month", "every month",
	}},
	{Topic: "billing_cycle", Firm: true, Cues: []string{"how much is", "how much does"}, With: []string{"my plan", "our plan", "subscription"}},
	{Topic: "invoices", Cues: moneyCues},
	{To: "account", Cues: desk.AccountCues},
	{To: "tech-support", Cues: desk.TechCues},
	{Topic: "billing_cycle", Cues: []string{"subscription*", "payment*"}},
}
