package wasm

import "slices"

// opposite gives, for each comparison of integers, the one that holds when it does not.
var opposite = func() (table [256]byte) {
	// Each type has eq, ne, lt_s, lt_u, gt_s, gt_u, le_s, le_u, ge_s and ge_u, in that order.
	for _, eq := range []byte{opI32Eq, opI64Eq} {
		for _, pair := range [][2]byte{{0, 1}, {2, 8}, {3, 9}, {4, 6}, {5, 7}} {
			table[eq+pair[0]], table[eq+pair[1]] = eq+pair[1], eq+pair[0]
		}
	}
	return table
}()

// foldNegations makes one comparison of a comparison and its negation, which is how Go writes most conditions.
//
// After an `and` it does the reverse. wazero 1.12 compiles a branch on the order of 0 and a&b to a test of bits,
// and gets the order wrong. It does not look through a negation.
func foldNegations(code []operation) []operation {
	out, afterAnd := make([]operation, 0, len(code)+len(code)/16), false
	for _, in := range code {
		last := len(out) - 1
		switch {
		case afterAnd && comparesOrder(in.opcode):
			out = append(out, bare(opposite[in.opcode]), bare(opI32Eqz))
		case in.opcode != opI32Eqz || last < 0:
			out = append(out, in)
		case opposite[out[last].opcode] != 0:
			out[last] = bare(opposite[out[last].opcode])
		case out[last].opcode == opI64Eqz:
			out = append(out[:last], signed(opI64Const, 0), bare(opI64Ne))
		default:
			out = append(out, in)
		}
		switch in.opcode {
		case opI32And, opI64And:
			afterAnd = true
		case opIf, opBrIf, opEnd, opLoop:
			afterAnd = false
		}
	}
	return out
}

func comparesOrder(opcode byte) bool {
	return opposite[opcode] != 0 && !slices.Contains([]byte{opI32Eq, opI32Eq + 1, opI64Eq, opI64Ne}, opcode)
}

// chargeCode is what function.charge writes, and so how every loop begins.
var chargeCode = []byte{opGlobalGet, opI64Const, opI64Sub, opGlobalSet, opGlobalGet, opI64Const, opI64LtS, opIf, opCall, opEnd}

// maxLikelyTargets is how many comparisons cost about as much as a jump through a table.
const maxLikelyTargets = 6

// testLikelyTargets spares a function's dispatch most of its jumps through the table, which a processor predicts badly.
// It tests first for the values that the backward jumps set, and then for zero, which is where a call starts.
func testLikelyTargets(code []operation) []operation {
	loop := slices.IndexFunc(code, func(o operation) bool { return o.opcode == opLoop })
	if loop < 0 || !startsWith(code[loop+1:], chargeCode...) {
		return code
	}
	at := loop + 1 + len(chargeCode)
	blocks := int64(0)
	for ; code[at].opcode == opBlock && code[at].operand == noResult; at++ {
		blocks++
	}
	if !startsWith(code[at:], opLocalGet, opBrTable) {
		return code
	}
	pc, labels := code[at], code[at+1].labels()
	if slices.Max(labels) >= blocks {
		return code // A label outside the blocks might carry values.
	}

	var tests []operation
	for _, value := range append(backwardTargets(code[loop+1:], pc.operand), 0) {
		label := labels[min(uint32(value), uint32(len(labels)-1))]
		tests = append(tests, pc, signed(opI32Const, value), bare(opI32Eq), indexed(opBrIf, label))
	}
	return slices.Insert(code, at, tests...)
}

// backwardTargets finds the constants that a loop's body puts in a local as it jumps to the loop.
func backwardTargets(body []operation, local int64) (values []int64) {
	for i, depth := 0, int64(0); depth >= 0 && len(values) < maxLikelyTargets; i++ {
		switch body[i].opcode {
		case opBlock, opLoop, opIf:
			depth++
		case opEnd:
			depth--
		case opI32Const:
			if startsWith(body[i+1:], opLocalSet, opBr) && body[i+1].operand == local && body[i+2].operand == depth &&
				!slices.Contains(values, body[i].operand) {
				values = append(values, body[i].operand)
			}
		}
	}
	return values
}

// moveRefuellingOut takes the call of HookRefuel out of the way of each loop, which then need not jump over it or
// save its registers for it. The unit that was charged is given back, since the loop's head charges it again.
//
//	block $done
//	  loop
//	    block $refuel
//	      charge one unit, and br_if $refuel
//	      block  body  end
//	      br $done
//	    end
//	    call the hook, add one unit, and br to the loop
//	  end
//	end
func moveRefuellingOut(code []operation) []operation {
	type frame struct {
		level  int64       // how deep its label lies in the new code
		charge []operation // of a loop that is moved
	}
	out, frames, level := make([]operation, 0, len(code)+len(code)/16), []frame{{}}, int64(0)
	relabel := func(label int64) int64 { return level - frames[len(frames)-1-int(label)].level }
	block, end := signed(opBlock, noResult), bare(opEnd)
	for i := 0; i < len(code); i++ {
		switch in := code[i]; in.opcode {
		case opBlock, opIf, opLoop:
			if in.opcode == opLoop && in.operand == noResult && startsWith(code[i+1:], chargeCode...) {
				charge := code[i+1:][:len(chargeCode)]
				frames = append(frames, frame{level + 2, charge})
				out = append(append(append(out, block, in, block), charge[:7]...), indexed(opBrIf, 0), block)
				level, i = level+4, i+len(charge)
				continue
			}
			level++
			out, frames = append(out, in), append(frames, frame{level: level})
		case opEnd:
			if charge := frames[len(frames)-1].charge; charge != nil {
				getFuel, one, setFuel, refuel := charge[0], charge[1], charge[3], charge[8]
				out = append(out, end, indexed(opBr, 2), end, refuel, getFuel, one, bare(opI64Add), setFuel, indexed(opBr, 0), end)
				level -= 3
			}
			out, frames, level = append(out, in), frames[:len(frames)-1], level-1
		case opBr, opBrIf:
			if label := relabel(in.operand); label != in.operand {
				in = indexed(in.opcode, label)
			}
			out = append(out, in)
		case opBrTable:
			labels := in.labels()
			for n, label := range labels {
				labels[n] = relabel(label)
			}
			out = append(out, branchTable(labels))
		default:
			out = append(out, in)
		}
	}
	return out
}
