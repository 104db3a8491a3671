package polyglot

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/devkit/toolchain"
	"github.com/baton/baton/host/internal/storage/record"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/sandbox"
)

// trials are messages for the guest in testdata of that language, which runs them as code.
type trials struct {
	// replies has the whole reply to each, and failures a part of the defect.
	replies, failures map[string]string
	// Each of random gives another reply every time, each of deep is caught, and none of endless ends.
	random, deep, endless []string
}

var pythonTrials = trials{
	replies: map[string]string{
		"calls.append('x'); said = len(calls)":                                                                                                                                    "1",
		"from shop.rates import rate; said = rate('Österreich')":                                                                                                                  "9",
		"import os, pathlib; said = os.listdir('data'), *map(str, pathlib.Path().glob('**/r*.py'))":                                                                               "(['rates.csv'], 'shop/rates.py')",
		"import importlib.resources as r; said = 'def rate' in r.read_text('shop', 'rates.py')":                                                                                   "True",
		"import importlib.metadata as m; said = m.version('pydantic')":                                                                                                            "2.14.4",
		"import importlib, json; said = importlib.reload(json).dumps([1])":                                                                                                        "[1]",
		"import contextlib\nwith contextlib.suppress(ImportError): import absent\nsaid = 'on'":                                                                                    "on",
		"import sqlite3; said = sqlite3.connect(':memory:').execute('select 6 * 7').fetchone()":                                                                                   "(42,)",
		"import datetime; said = datetime.datetime.now().year > 2025":                                                                                                             "True",
		"print('naïve 🙂'); import logging; logging.warning('x'); said = 'é' + chr(0x1F642)":                                                                                       "é🙂",
		"import asyncio; said = await asyncio.gather(asyncio.sleep(0.01, 1), asyncio.to_thread(abs, -2))":                                                                         "[1, 2]",
		"import asyncio\ntry: await asyncio.wait_for(asyncio.Event().wait(), 0.01)\nexcept TimeoutError: said = 'late'":                                                           "late",
		"await turn.kv.set('k', [1]); said = await turn.kv.get('k')":                                                                                                              "[1]",
		"import _baton; said = _baton.call('http', '{}')":                                                                                                                         "None",
		"from baton import *\nsaid = (await turn.delegate(Task('typescript', Envelope('shout this', done_criteria=['It is loud.'], return_format={'type': 'string'}))))[0].value": "SHOUT THIS",
		"said = loaded_dice.random()": "0.13436424411240122",
		"said = 'typescript?'":        "TypeScript",
	},
	failures: map[string]string{
		"from shop.rates import rate; rate('Mars')":                        "panic: KeyError: 'Mars' (shop/rates.py:7)",
		"open('notes.txt', 'w')":                                           "cannot write files",
		"open('notes.txt')":                                                "No such file in the plugin",
		"import socket; socket.create_connection(('example.invalid', 80))": "A plugin has no sockets",
		"import threading; threading.Thread().start()":                     "a plugin has no threads",
		"import asyncio; await asyncio.Event().wait()":                     "nothing can ever finish",
		"import sys; sys.exit(3)":                                          "panic: SystemExit: 3 (main.py:",
		"await turn.http('https://example.invalid/')":                      "does not import http",
	},
	random: []string{
		"import random; said = random.random()", "import uuid; said = uuid.uuid4()", "import secrets; said = secrets.token_hex()", "said = dice.random()",
	},
	deep: []string{
		"def f(): f()\nf()", "async def f(): await f()\nawait f()", "def f(x): sorted([1], key=f)\nf(1)",
		"class A:\n def __getattr__(self, name): return self.x\nA().x", "repr(nest(lambda x: [x]))",
		"nest(lambda x: {1: x}) == nest(lambda x: {1: x})", "import json; json.loads('[' * 20_000)",
		"import json; json.dumps(nest(lambda x: [x]))", "import pickle; pickle.dumps(nest(lambda x: [x]))", "eval('1' + '+1' * 20_000)",
	},
	endless: []string{"while True: pass", "import re; re.match('(a*)*b', 'a' * 50)", "while True:\n try: 1 / 0\n except BaseException: pass"},
}

var typescriptTrials = trials{
	replies: map[string]string{
		"return calls.push('x')":    "1",
		"return rate('Österreich')": "9",
		"return z.object({ n: z.number() }).safeParse({}).error.issues[0].path":                                                     "n",
		"return new URL('../a?b=é', 'https://münchen.example/x/y')":                                                                 "https://xn--mnchen-3ya.example/a?b=%C3%A9",
		"return (await crypto.subtle.digest('SHA-256', new Uint8Array(1))).byteLength":                                              "32",
		"return new Date().getFullYear() > 2025":                                                                                    "true",
		"console.log('naïve 🙂', { calls }); return 'é' + String.fromCodePoint(0x1f642)":                                             "é🙂",
		"return Promise.all([9, 1].map(ms => new Promise(r => setTimeout(() => r(calls.push(ms)), ms))))":                           "2,1",
		"await turn.kv.set('k', [1]); return turn.kv.get('k')":                                                                      "1",
		"return typeof __baton(4, '{}')":                                                                                            "undefined",
		"return (await turn.delegate({ to: 'python', task: 'shout this', doneWhen: 'It is loud.', returns: z.string() }))[0].value": "SHOUT THIS",
		"return {} instanceof FormData":                                                                                             "false",
		"return 'python?'":                                                                                                          "Python",
	},
	failures: map[string]string{
		"rate('Mars')":                            "panic: Error: no rate for Mars (src/shop/rates.ts:5)",
		"new FormData()":                          "a plugin has no FormData",
		"await new Promise(() => {})":             "settle",
		"Promise.reject(new Error('unheard'))":    "unheard",
		"await fetch('https://example.invalid/')": "http",
	},
	random: []string{"return Math.random()", "return crypto.randomUUID()", "return crypto.getRandomValues(new Uint32Array(2))"},
	deep: []string{
		"(function f() { f() })()", "await (async function f() { await f() })()", "(function f() { [1, 2].sort(f) })()",
		"({ get x() { return this.x } }).x", "JSON.parse('['.repeat(20000))", "JSON.stringify(nest(x => [x]))", "eval('('.repeat(20000))",
		"const Node = z.object({ get a() { return Node.nullable() } }); Node.parse(nest(a => ({ a })))",
	},
	endless: []string{"for (;;);", "/(a*)*b/.test('a'.repeat(50))", "for (;;) try { await 0 } catch {}"},
}

func TestInterpreters(t *testing.T) {
	needToolchains(t)
	plugins, all := t.TempDir(), map[string]trials{"python": pythonTrials, "typescript": typescriptTrials}
	for name := range all {
		build(t, newProject(t, toolchain.Language(name), readFiles(t, filepath.Join("testdata", name))), filepath.Join(plugins, name+".wasm"))
		t.Run(name+" imports only what it may use", func(t *testing.T) {
			var linked []string
			for _, imported := range must.Get(sandbox.Inspect(must.Get(os.ReadFile(filepath.Join(plugins, name+".wasm"))))).Imports {
				if imported.Module == "baton_v1" && imported.Name != "read" && imported.Name != "write" {
					linked = append(linked, imported.Name)
				}
			}
			must.Equal(t, linked, []string{"log", "emit", "match", "kv", "delegate"})
		})
	}
	const settings = `
guards: [{plugin: python, at: [reply]}, {plugin: typescript, at: [reply]}]
defaults: {limits: {cpu: 1s}, grants: {kv: true, delegate: [python, typescript]}}`
	onEachEngine(t, plugins, settings, func(t *testing.T, host *hosttest.Host) {
		for name, trials := range all {
			t.Run(name, func(t *testing.T) { trials.run(t, func(code string) record.Result { return host.Tell(name, code) }) })
		}
		host.MustReplay("c")
	})
}

func (trials trials) run(t *testing.T, run func(code string) record.Result) {
	replies := func(code, want string) {
		if got := run(code); got.Text != want {
			t.Errorf("%s\ngot %q and %+v, want %q", code, got.Text, got.Defects, want)
		}
	}
	fails := func(code string, as abi.Code, want string) {
		if got := run(code); len(got.Defects) != 1 || got.Defects[0].Code != as || !strings.Contains(got.Defects[0].Message, want) {
			t.Errorf("%s\ngot %q and %+v, want %s with %q", code, got.Text, got.Defects, as, want)
		}
	}
	for code, want := range trials.replies {
		replies(code, want)
		replies(code, want) // Nothing carries over.
	}
	for code, want := range trials.failures {
		fails(code, abi.CodeTrap, want)
	}
	for _, code := range trials.random {
		if first, second := run(code), run(code); first.Text == second.Text || len(first.Defects) > 0 {
			t.Errorf("%s\ngot %+v and %+v", code, first, second)
		}
	}
	for _, code := range trials.deep {
		replies(code, "too deep")
	}
	for _, code := range trials.endless {
		fails(code, abi.CodeOutOfFuel, "")
	}
}
