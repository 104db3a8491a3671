package router

import "math/bits"

// featureTable finds a feature's number by its hash, in half the memory of a map. A host may hold a router for each of many
// organisations. A slot has the low half of a hash, and the number plus one; the high half chooses where to look.
type featureTable []uint64

// newFeatureTable takes the hashes in the order of their numbers.
func newFeatureTable(hashes []uint64) featureTable {
	table := make(featureTable, len(hashes)*3/2+1)
	for id, hash := range hashes {
		at := table.first(hash)
		for table[at] != 0 {
			at = table.after(at)
		}
		table[at] = hash<<32 | uint64(id+1)
	}
	return table
}

func (t featureTable) find(hash uint64) (id int32, found bool) {
	for at := t.first(hash); t[at] != 0; at = t.after(at) {
		if t[at]>>32 == hash&(1<<32-1) {
			return int32(uint32(t[at]) - 1), true
		}
	}
	return 0, false
}

func (t featureTable) first(hash uint64) int {
	at, _ := bits.Mul64(hash*0x9e3779b97f4a7c15, uint64(len(t))) // The hashes of like words differ little in their high bits.
	return int(at)
}

func (t featureTable) after(at int) int {
	if at++; at == len(t) {
		return 0
	}
	return at
}
