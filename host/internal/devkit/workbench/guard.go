package workbench

import (
	"slices"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/config"
	"github.com/baton/baton/host/internal/devkit/toolchain"
	"github.com/baton/baton/sandbox/wat"
)

// standIn names the agent that answers what a guard has let pass, where no other does.
const standIn = "stand-in"

const standInSource = `(import "baton_v1" "write" (func $write (param i32 i32)))
(memory (export "memory") 1)
(data (i32.const 0) "{\"kind\":\"done\",\"text\":\"It reached me.\"}")
(func (export "baton_handle") (param i32) (call $write (i32.const 0) (i32.const 39)))`

// PlaceGuard gives a plugin that only guards something to judge, before the host opens. Unless the vendor has
// placed it, it stands at every message, and unless there is a fallback, a stand-in is that.
func (b *Bench) PlaceGuard(name string) error {
	cfg := b.Config
	if !slices.ContainsFunc(cfg.Guards, func(guard config.Guard) bool { return guard.Plugin == name }) {
		cfg.Guards = append(slices.Clone(cfg.Guards), config.Guard{Plugin: name, At: []string{abi.AtMessage}})
	}
	if cfg.Fallback != "" {
		return nil
	}
	if cfg.Fallback = standIn; name == standIn {
		cfg.Fallback += "-agent"
	}
	if b.neighbours == 0 && cfg.Entry == "" {
		cfg.Entry = cfg.Fallback // The router would spend a model call on a choice of one.
	}
	return toolchain.Replace(b.servedPath(cfg.Fallback+".wasm"), wat.MustAssemble(standInSource))
}
