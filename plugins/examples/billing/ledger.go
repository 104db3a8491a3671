package main

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/baton/baton/plugins/examples/internal/desk"
)

const (
	planName = "Team"
	price    = 4900 // cents a month
	card     = "Visa ending 4242"

	graceDays   = 14
	unusedDays  = 90
	unusedCalls = 100

	policy = "A double charge is always refunded. So is any invoice within 14 days, and within 90 days one for a month with under 100 API calls."
)

// usage is the sample account's history, this month first.
var usage = [...]struct{ calls, charges int }{{8214, 1}, {37, 1}, {19480, 2}, {22051, 1}, {12, 1}}

// records is what the user has changed.
type records struct {
	Cancelled bool `json:"cancelled,omitempty"`
	// Refunded has an invoice's number once for each of its charges that was paid back.
	Refunded []int `json:"refunded,omitempty"`
}

type invoice struct {
	number, calls, charges int
	date                   time.Time
}

// ledger is the account as it stands today. It is billed on the first of each month.
type ledger struct {
	*records
	today    time.Time
	invoices [len(usage)]invoice
}

func openLedger(r *records, today time.Time) ledger {
	l := ledger{records: r, today: today}
	year, month, _ := today.Date()
	for age, used := range usage {
		l.invoices[age] = invoice{
			number: 4400 + (year-2026)*12 + int(month) - age, calls: used.calls, charges: used.charges,
			date: time.Date(year, month-time.Month(age), 1, 0, 0, 0, 0, time.UTC),
		}
	}
	return l
}

func (l *ledger) renewal() time.Time   { return l.invoices[0].date.AddDate(0, 1, 0) }
func (l *ledger) paidUntil() time.Time { return l.renewal().AddDate(0, 0, -1) }

func (l *ledger) byNumber(number int) (invoice, bool) {
	i := slices.IndexFunc(l.invoices[:], func(v invoice) bool { return v.number == number })
	return l.invoices[max(i, 0)], i >= 0
}

// find returns the invoice that a message names. named is set even if there is no such invoice.
func (l *ledger) find(said desk.Words) (v invoice, found, named bool) {
	for i, word := range said {
		// A smaller number is more likely a year or an amount.
		if number, err := strconv.Atoi(word); err == nil && (number >= 3000 || i > 0 && said[i-1] == "invoice") {
			v, found = l.byNumber(number)
			return v, found, true
		}
	}
	for month := time.January; month <= time.December; month++ {
		name := month.String()
		if slices.ContainsFunc(said, func(word string) bool { return len(word) == len(name) && strings.EqualFold(word, name) }) && !said.Has("may i", "may we", "may be") {
			i := slices.IndexFunc(l.invoices[:], func(v invoice) bool { return v.date.Month() == month })
			return l.invoices[max(i, 0)], i >= 0, true
		}
	}
	switch {
	case said.Has("twice", "double", "duplicate*", "overcharg*", "two times", "two months ago", "month before"):
		return l.invoices[2], true, true
	case said.Has("last month*", "previous month*"):
		return l.invoices[1], true, true
	case said.Has("this month*", "latest", "current", "last invoice", "last bill", "last payment", "last charge", "recent"):
		return l.invoices[0], true, true
	}
	return invoice{}, false, false
}

func (l *ledger) refunds(v invoice) (count int) {
	for _, number := range l.Refunded {
		if number == v.number {
			count++
		}
	}
	return count
}

// refundable applies the policy to one charge of an invoice.
func (l *ledger) refundable(v invoice) (ok bool, why string) {
	age := int(l.today.Sub(v.date).Hours() / 24)
	switch held := v.charges - l.refunds(v); {
	case held <= 0:
		return false, "it has been refunded already"
	case held > 1:
		return true, "it was charged twice"
	case v.charges > 1:
		return false, "its second charge has been refunded already"
	case age <= graceDays:
		return true, "it is within the 14-day window"
	case age > unusedDays:
		return false, "it is more than 90 days old"
	case v.calls < unusedCalls:
		return true, "you made only " + strconv.Itoa(v.calls) + " API calls that month"
	}
	return false, "it is past the 14-day window, and you made " + strconv.Itoa(v.calls) + " API calls that month"
}

func (v invoice) String() string {
	return strconv.Itoa(v.number) + " (" + v.date.Month().String() + ", " + desk.Dollars(price) + ")"
}

func (l *ledger) status(v invoice) string {
	switch held := v.charges - l.refunds(v); {
	case held <= 0:
		return "refunded"
	case held > 1:
		return "charged twice"
	}
	return "paid"
}

func (l *ledger) history() string {
	lines := make([]string, len(l.invoices))
	for i, v := range l.invoices {
		lines[i] = v.String() + " " + l.status(v)
	}
	return strings.Join(lines, "; ")
}

func (l *ledger) cycle() string {
	if l.Cancelled {
		return "Your " + planName + " plan is cancelled. It runs until " + desk.Day(l.paidUntil()) + ", and you will not be charged again."
	}
	return "You are billed monthly, on the 1st: " + desk.Dollars(price) + " for the " + planName + " plan, to your " + card +
		". The next charge is on " + desk.Day(l.renewal()) + "."
}
