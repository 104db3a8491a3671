// Package vectors embeds the ABI's test vectors, which are plain JSON so that a host or an SDK in
// any language can use them. README.md in this folder describes their format.
//
// This package is internal to Baton and makes no promise of compatibility.
package vectors

import "embed"

// Files holds the vectors, such as "envelope.json" and "turns.json".
//
//go:embed *.json
var Files embed.FS
