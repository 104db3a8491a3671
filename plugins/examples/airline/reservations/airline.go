package main

import (
	"fmt"
	"slices"
	"strings"
	"sync"
)

// The airline has one flight.
const (
	flight    = "XA204"
	departure = "Lisbon to Oslo, at 14:35 from gate B7"
)

var cabin = strings.Fields("12A 12B 12C 12D 13A 13B 13C 13D 14A 14B 14C 14D")

type booking struct{ number, customer, seat, bags string }

type airline struct {
	mu       sync.Mutex
	bookings []*booking
	// reports has the id of the call that filed each report of damage.
	reports []string
}

func newAirline() *airline {
	return &airline{bookings: []*booking{
		{number: "K7QX2M", customer: "customer-17", seat: "13B", bags: "One bag, tag XA551203, delivered on belt 4 after the outward flight."},
		{number: "P3VD8R", customer: "customer-42", seat: "12A", bags: "One bag, tag XA551377, left behind. It comes on tomorrow's flight."},
	}}
}

// bookingRef is how a call names a booking.
type bookingRef struct {
	Customer string `json:"customer" jsonschema:"Who is asking."`
	Booking  string `json:"booking" jsonschema:"The booking number, of six letters and digits."`
}

// find answers alike for a booking that is another's and for one that does not exist.
func (a *airline) find(ref bookingRef) (*booking, error) {
	for _, b := range a.bookings {
		if b.number == normal(ref.Booking) && b.customer == ref.Customer {
			return b, nil
		}
	}
	return nil, fmt.Errorf("this customer has no booking %.20q; ask them to check the number", ref.Booking)
}

func (a *airline) freeSeats() []string {
	return slices.DeleteFunc(slices.Clone(cabin), func(seat string) bool {
		return slices.ContainsFunc(a.bookings, func(b *booking) bool { return b.seat == seat })
	})
}

// normal reads a code as people type it.
func normal(code string) string { return strings.ToUpper(strings.Join(strings.Fields(code), "")) }
