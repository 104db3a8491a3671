//go:build wasip1

// Command add is the smallest Go guest.
package main

//go:wasmexport add
func add(a, b int32) int32 { return a + b }

func main() {}
