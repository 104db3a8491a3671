package desk

import (
	"slices"
	"strconv"
)

// Order is a past purchase in the sample shop.
type Order struct {
	Number, Cents int
	Item          string
	// Age is the number of days since delivery.
	Age int
}

// Orders is the sample account's, newest first.
var Orders = []Order{{7003, 8900, "keyboard", 6}, {7002, 12900, "headset", 21}, {7001, 5900, "webcam", 75}}

// ReturnDays is how long after delivery an order can be refunded.
const ReturnDays = 30

// FindOrder returns the order that a message names, by its number or its item.
func FindOrder(said Words) (Order, bool) {
	i := slices.IndexFunc(Orders, func(o Order) bool { return said.Has(strconv.Itoa(o.Number), o.Item) })
	return Orders[max(i, 0)], i >= 0
}

func (o Order) String() string {
	return "order " + strconv.Itoa(o.Number) + " (" + o.Item + ", " + Dollars(o.Cents) + ")"
}

// OrderList names every order.
func OrderList() string {
	names := make([]string, len(Orders))
	for i, o := range Orders {
		names[i] = o.String()
	}
	return List(names)
}
