//go:build unix && !linux

package memory

const reserveFlags = 0

func keepPagesSmall([]byte) {}
