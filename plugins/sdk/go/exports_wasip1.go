package baton

import "github.com/baton/baton/plugins/sdk/go/internal/guest"

//go:wasmexport baton_handle
func exportHandle(size uint32) { guest.Write(guest.Served().Handle(guest.Read(size), guest.Host{})) }
