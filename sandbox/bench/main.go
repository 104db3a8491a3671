// Bench measures the sandbox on each engine in the build. Run it in its folder:
//
//	go run -tags wasmtime . calls   # a call beside Extism's, and the cost of metering
//	go run -tags wasmtime . scale   # waiting calls, many calls, many plugins (Linux)
//	go run -tags wasmtime . languages   # TypeScript and Python beside Go, and beside node and python3
//
// It exits with 1 if wazero misses a target.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/pprof"
)

func main() {
	log.SetFlags(0)
	profile := flag.String("cpuprofile", "", "write a CPU profile to this file")
	plugins := flag.Int("plugins", targetPlugins, "how many plugins scale loads, 100 at most; each takes seconds to compile")
	flag.Parse()
	run := map[string]func(*bench){"calls": (*bench).calls, "scale": (*bench).scale, "languages": (*bench).languages}[flag.Arg(0)]
	if run == nil || *plugins < 1 || *plugins > 100 {
		log.Fatal("usage: bench [-cpuprofile file] [-plugins n] calls|scale|languages")
	}
	if *profile != "" {
		check(pprof.StartCPUProfile(must(os.Create(*profile))))
	}
	b := &bench{dir: must(os.MkdirTemp("", "baton-bench")), plugins: *plugins}
	fmt.Printf("%s %s/%s, %d processors\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0))
	run(b)
	pprof.StopCPUProfile()
	check(os.RemoveAll(b.dir))
	if b.missed {
		os.Exit(1)
	}
}

type bench struct {
	dir     string // for guests and caches
	plugins int
	missed  bool
}

// guest builds one of the guests with the standard Go toolchain.
func (b *bench) guest(name string) []byte {
	path := filepath.Join(b.dir, name+".wasm")
	build := exec.Command("go", "build", "-buildmode=c-shared", "-o", path, "./guest/"+name)
	build.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0")
	build.Stderr = os.Stderr
	check(build.Run())
	return must(os.ReadFile(path))
}

// verdict words the outcome against a target. Only the default engine has targets.
func (b *bench) verdict(engine, target string, met bool) string {
	if engine != "wazero" {
		return ""
	}
	if !met {
		b.missed = true
		return " (target " + target + ": MISSED)"
	}
	return " (target " + target + ": met)"
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}
