// Deliveries-next is the second version of deliveries, for a trial beside the first. It offers the credit for a late
// parcel without being asked.
package main

import (
	"github.com/baton/baton/plugins/examples/showcase/internal/courier"
	baton "github.com/baton/baton/plugins/sdk/go"
)

func init() { baton.Serve(courier.Release{Version: "1.1.0", OffersCredit: true}.Agent()) }

func main() {}
