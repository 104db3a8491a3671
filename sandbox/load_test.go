package sandbox

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/baton/baton/sandbox/wat"
)

func TestRefusals(t *testing.T) {
	const header, memory = "\x00asm\x01\x00\x00\x00", `(memory (export "memory") 1)`
	module := func(fields string) []byte { return wat.MustAssemble("(module " + fields + ")") }
	initialize := func(body string) []byte { return guest(`(func $init (export "_initialize") ` + body + `)`) }
	tests := []struct {
		name   string
		binary []byte
		want   string
	}{
		{"empty", nil, "the file is empty"},
		{"not Wasm", []byte("#!/bin/sh\necho"), "not a WebAssembly module"},
		{"text", []byte("(module)"), "text format"},
		{"component", []byte("\x00asm\x0d\x00\x01\x00"), "component"},
		{"truncated", echo[:len(echo)/2], "malformed module at byte"},
		{"huge count", []byte(header + "\x01\x05\xff\xff\xff\xff\x0f"), "4294967295 types, and the limit is"},
		{"foreign import", module(`(import "env" "system" (func))` + memory), `"env.system"`},
		{"unknown capability", module(`(import "baton_v1" "shell" (func))` + memory), "baton_v1 has read, write, log"},
		{"later ABI", module(`(import "baton_v2" "read" (func))` + memory), "this host speaks baton_v1"},
		{"the host's own hook", module(`(import "sandbox" "refuel" (func))` + memory), `"sandbox.refuel"`},
		{"imported memory", module(`(import "env" "memory" (memory 1))`), `"env.memory" is not a function`},
		{"import's signature", module(`(import "baton_v1" "read" (func (param i64)))` + memory), "(i64) -> (); it must be (i32) -> ()"},
		{"export's signature", module(memory + `(func (export "baton_handle"))`), `"baton_handle" has the signature () -> ()`},
		{"initialiser's signature", module(memory + `(func (export "_initialize") (param i32))`), `"_initialize" has the signature`},
		{"exported import", guest(`(export "baton_handle" (func $read))`), "is an import"},
		{"no memory", module(``), "does not export its memory"},
		{"memory under another name", module(`(memory (export "mem") 1)`), "does not export its memory"},
		{"large memory", module(`(memory (export "memory") 65536)`), "starts with 4096 MiB of memory, and the limit is 64 MiB"},
		{"large table", module(memory + `(table 4000000000 funcref)`), "table entries, and the limit is"},
		{"data out of range", module(memory + `(data (i32.const 65535) "ab")`), "outside the memory"},
		{"elements out of range", module(memory + `(table 1 funcref) (func $f) (elem (i32.const 1) $f)`), "outside its table"},
		{"Go program", append(module(memory+`(func (export "_start"))`), "\x00\x0b\x0ago:buildid"...), "-buildmode=c-shared"},
		{"Go for browsers", module(`(import "gojs" "runtime.wasmExit" (func (param i32)))` + memory), "GOOS=wasip1"},
		{"ill-typed", guest(exporting(`(i32.add (i64.const 1))`)), "cannot compile"},
		{"spinning _initialize", initialize(forever(`(memory.fill (i32.const 0) (i32.const 0) (i32.const 65536))`)), "_initialize did not finish: out_of_fuel"},
		{"sleeping _initialize", initialize(forever(`(call $sleep (i64.const 1000000000000))`)), "_initialize did not finish: timeout"},
		{"greedy _initialize", initialize(`(drop (memory.grow (i32.const 2000)))`), "_initialize failed: out_of_memory"},
		{"trapping start function", guest(`(func $s unreachable) (start $s)`), "the start function failed: trap"},
		{"last words", guest(`(data (i32.const 0) "\08\00\00\00\06\00\00\00oops\1b!") (func (export "_initialize")
			(drop (call $fd_write (i32.const 2) (i32.const 0) (i32.const 1) (i32.const 20))) unreachable)`), `it wrote "oops\x1b!"`},
	}
	onEngines(t, func(t *testing.T, r *Runtime) {
		keepAnswering(t, r)
		keepSmall(t)
		for _, test := range tests {
			if _, err := r.Load(t.Context(), test.binary, Limits{}); err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("%s: got %v, want %q", test.name, err, test.want)
			}
		}
		for _, limits := range []Limits{{Memory: -1}, {Concurrency: -1}, {Memory: 3 << 30}} {
			if _, err := r.Load(t.Context(), echo, limits); err == nil {
				t.Errorf("%+v was accepted", limits)
			}
		}
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		defer cancel()
		if _, err := r.Load(ctx, initialize(forever("")), Limits{}); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a load past its deadline gave %v", err)
		}
	})
}

func TestStartRunsOnceBeforeInitialize(t *testing.T) {
	onEngines(t, func(t *testing.T, r *Runtime) {
		m := load(t, r, guest(`(data (i32.const 8) "\01") (start $start)
			(func $digit (param i32) (i32.store (i32.const 8) (i32.add (i32.mul (i32.load (i32.const 8)) (i32.const 10)) (local.get 0))))
			(func $start (call $digit (i32.const 2)))
			(func (export "_initialize") (call $digit (i32.const 3)))`+exporting(`(call $answer (i32.load (i32.const 8)))`)), Limits{})
		for range 2 {
			if got := number(t, m, "run", 0); got != 123 {
				t.Errorf("got %d, want 123", got)
			}
		}
	})
}

func TestExportsCannotShadowTheHosts(t *testing.T) {
	onEngines(t, func(t *testing.T, r *Runtime) {
		m := load(t, r, guest(`(global $mine (export "g0") (mut i64) (i64.const 0))`+
			exporting(forever(`(global.set $mine (i64.const 1000000))`))), Limits{})
		_, err := m.Call(t.Context(), Call{Export: "run", Fuel: 1000})
		_ = failureOf(t, err, KindOutOfFuel)
	})
}

func TestInspect(t *testing.T) {
	binary := guest(`(data (i32.const 0) "abc") (func (export "other"))` + exporting(""))
	info, err := Inspect(binary)
	if err != nil || info.Size != len(binary) || info.Imports[0] != (Import{"baton_v1", "read"}) ||
		!slices.Equal(info.Exports, []string{"other", "run"}) || string(info.Data[0]) != "abc" {
		t.Errorf("got %+v, %v", info, err)
	}
	m := load(t, open(t, Options{}), binary, Limits{})
	if !m.Has("run") || m.Has("other") || m.Has("memory") {
		t.Error("Has must report exactly the exports that Call can run")
	}
	_, err = m.Call(t.Context(), Call{Export: "other"})
	_ = failureOf(t, err, KindTrap)
}

func TestOpenNamesTheEngines(t *testing.T) {
	if _, err := Open(Options{Engine: "v8"}); err == nil || !strings.Contains(err.Error(), "wazero or wasmtime") {
		t.Errorf("got %v", err)
	}
	if Engines()[0] != open(t, Options{}).Engine() {
		t.Errorf("the default is not the first of %q", Engines())
	}
	if !slices.Contains(Engines(), "wasmtime") {
		if _, err := Open(Options{Engine: "wasmtime"}); err == nil || !strings.Contains(err.Error(), "-tags wasmtime") {
			t.Errorf("got %v", err)
		}
	}
}

func cachedFiles(t *testing.T, dir string) (paths []string) {
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths = append(paths, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return paths
}

func TestTheCacheSurvivesDamage(t *testing.T) {
	for _, engine := range Engines() {
		dir := filepath.Join(t.TempDir(), "cache")
		use := func() {
			r := open(t, Options{Engine: engine, CacheDir: dir})
			if got := succeed(t, load(t, r, echo, Limits{}), Call{Export: "run", Input: []byte("hi")}); string(got.Answer) != "hi" {
				t.Errorf("%s answered %q", engine, got.Answer)
			}
		}
		use()
		for _, damage := range []func([]byte) []byte{
			func(b []byte) []byte { return b },
			func(b []byte) []byte { b[len(b)/2]++; return b },
			func(b []byte) []byte { return b[:len(b)/2] },
			func([]byte) []byte { return nil },
		} {
			paths := cachedFiles(t, dir)
			if len(paths) != 1 {
				t.Fatalf("%s cached %q", engine, paths)
			}
			content, err := os.ReadFile(paths[0])
			if err = errors.Join(err, os.WriteFile(paths[0], damage(content), 0o600)); err != nil {
				t.Fatal(err)
			}
			use()
		}
	}
}

func TestOneCachedModuleLoadsManyTimesAtOnce(t *testing.T) {
	// Each type lengthens the time for which wazero's cached module is unfinished.
	var types strings.Builder
	for n := range 60 {
		types.WriteString("(type (func (param" + strings.Repeat(" i64", n+1) + ")))")
	}
	binary, dir := guest(types.String()+`(func (export "_initialize"))`), filepath.Join(t.TempDir(), "cache")
	for range 10 {
		r := open(t, Options{CacheDir: dir})
		var loads sync.WaitGroup
		for range 8 {
			loads.Go(func() {
				if _, err := r.Load(t.Context(), binary, Limits{}); err != nil {
					t.Error(err)
				}
			})
		}
		loads.Wait()
	}
}

func TestTheCacheIsPrivateAndBounded(t *testing.T) {
	dir := t.TempDir()
	for age, name := range []string{"new", "middle", "old"} {
		path, at := filepath.Join(dir, name), time.Now().Add(-time.Duration(age)*time.Hour)
		if err := errors.Join(os.WriteFile(path, make([]byte, 100), 0o600), os.Chtimes(path, at, at)); err != nil {
			t.Fatal(err)
		}
	}
	pruneCache(dir, 250)
	if left := cachedFiles(t, dir); len(left) != 2 || slices.Contains(left, filepath.Join(dir, "old")) {
		t.Errorf("pruning left %q", left)
	}
	if runtime.GOOS == "windows" {
		return
	}
	if err := os.Chmod(dir, 0o777); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(Options{CacheDir: dir}); err == nil || !strings.Contains(err.Error(), "other users can write") {
		t.Errorf("got %v", err)
	}
}
