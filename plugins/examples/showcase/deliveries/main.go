// Deliveries follows parcels through the operator's tools. This is its first version.
package main

import (
	"github.com/baton/baton/plugins/examples/showcase/internal/courier"
	baton "github.com/baton/baton/plugins/sdk/go"
)

func init() { baton.Serve(courier.Release{Version: "1.0.0"}.Agent()) }

func main() {}
