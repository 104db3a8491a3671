package wasm

import "slices"

// wazero checks the bounds of each access, unless it has checked the very same value with as large an offset.
// So where a run of instructions makes several accesses a fixed distance apart, the lowest address goes in a
// local, the highest byte is read first, and each access becomes an offset from that local.
//
// A run has no branch, call or other trap, so either all its accesses are in bounds or it would have trapped anyway.
// An offset does not wrap round as an addition does, but no memory is large enough for the addition to have done so.

// maxSpread bounds the distance between the accesses that share a check.
const maxSpread = 1 << 16

// A sum is what is known of a value's low 32 bits: they are some unknown value's, plus a constant.
type sum struct {
	unknown  int // 0 for none
	constant int32
}

// An operand is a value on the stack, and the position of the instruction that put it there.
type operand struct {
	sum
	producer int
}

type access struct {
	address operand
	at      int
}

// A load is known by what it reads. Until the next store, the same load gives the same value.
type load struct {
	address sum
	instruction
}

// A run is what is known since the last instruction that could branch, call or trap in another way.
type run struct {
	stack    []operand
	locals   map[int64]sum
	loads    map[load]sum
	accesses []access
	unknowns int
}

func (r *run) unknown() sum {
	r.unknowns++
	return sum{unknown: r.unknowns}
}

func (r *run) pop() operand {
	last := len(r.stack) - 1
	if last < 0 {
		return operand{r.unknown(), -1}
	}
	top := r.stack[last]
	r.stack = r.stack[:last]
	return top
}

func remembered[K comparable](r *run, known map[K]sum, key K) sum {
	if _, ok := known[key]; !ok {
		known[key] = r.unknown()
	}
	return known[key]
}

// follow notes the instruction at a position, or reports false if it ends the run.
func (r *run) follow(at int, in instruction) bool {
	push := func(value sum) { r.stack = append(r.stack, operand{value, at}) }
	switch opcode := in.opcode; {
	case opcode == opLocalGet:
		push(remembered(r, r.locals, in.operand))
	case opcode == opLocalSet, opcode == opLocalTee:
		if r.locals[in.operand] = r.pop().sum; opcode == opLocalTee {
			push(r.locals[in.operand])
		}
	case opcode == opGlobalSet, opcode == opDrop:
		r.pop()
	case opcode == opI32Const, opcode == opI64Const:
		push(sum{constant: int32(in.operand)})
	case opcode == opI32Wrap, opcode == opI64ExtendU:
		push(r.pop().sum)
	case opcode == opI32Add, opcode == opI64Add, opcode == opI32Sub, opcode == opI64Sub:
		right, left := r.pop(), r.pop()
		if opcode == opI32Sub || opcode == opI64Sub {
			right.constant = -right.constant
		}
		if left.constant += right.constant; right.unknown != 0 {
			left.sum = r.unknown()
		}
		push(left.sum)
	case opcode >= opFirstAccess && opcode <= opLastAccess:
		if opcode >= opFirstStore {
			r.pop()
			clear(r.loads)
		}
		address := r.pop()
		if address.producer >= 0 {
			r.accesses = append(r.accesses, access{address, at})
		}
		if opcode < opFirstStore {
			push(remembered(r, r.loads, load{address.sum, in}))
		}
	default:
		operands, ok := pure(opcode)
		if !ok {
			return false
		}
		for range operands {
			r.pop()
		}
		push(r.unknown())
	}
	return true
}

// shareBoundsChecks returns the code, and how many locals of type I32 it needs from firstLocal on.
func shareBoundsChecks(code []operation, firstLocal uint32) (out []operation, locals uint32) {
	r := run{locals: map[int64]sum{}, loads: map[load]sum{}}
	after := make([][]operation, len(code))
	for at, in := range code {
		if r.follow(at, in.instruction) {
			continue
		}
		slices.SortFunc(r.accesses, func(a, b access) int {
			if a.address.unknown != b.address.unknown {
				return a.address.unknown - b.address.unknown
			}
			return a.address.producer - b.address.producer
		})
		used := uint32(0)
		for rest := r.accesses; len(rest) > 0; {
			n := 1
			for n < len(rest) && rest[n].address.unknown == rest[0].address.unknown {
				n++
			}
			if n > 1 && shareCheck(rest[:n], int64(firstLocal+used), code, after) {
				used++
			}
			rest = rest[n:]
		}
		locals, r.stack, r.accesses = max(locals, used), r.stack[:0], r.accesses[:0]
		clear(r.locals)
		clear(r.loads)
	}
	out = make([]operation, 0, len(code)+len(code)/2)
	for at, in := range code {
		out = append(append(out, in), after[at]...)
	}
	return out, locals
}

// shareCheck changes the accesses in code, and says what goes after the instructions that give their addresses.
func shareCheck(group []access, local int64, code []operation, after [][]operation) bool {
	first := group[0].address
	lowest := first.constant
	for _, a := range group {
		lowest = min(lowest, a.address.constant)
	}
	offsetOf := func(a access) int64 { return int64(a.address.constant) - int64(lowest) + code[a.at].operand }
	end := int64(0)
	for _, a := range group {
		end = max(end, offsetOf(a)+accessSize(code[a.at].opcode))
	}
	if end > maxSpread {
		return false
	}
	fromLocal := []operation{bare(opDrop), indexed(opLocalGet, local)}
	for _, a := range group {
		code[a.at], after[a.address.producer] = accessing(code[a.at].opcode, offsetOf(a)), fromLocal
	}
	check := append([]operation{indexed(opLocalTee, local), accessing(opI32Load8U, end-1)}, fromLocal...)
	if lowest != first.constant {
		check = slices.Insert(check, 0, signed(opI32Const, int64(lowest-first.constant)), bare(opI32Add))
	}
	after[first.producer] = check
	return true
}

func accessing(opcode byte, offset int64) operation {
	b := buffer{opcode, 0} // Alignment is only a hint.
	b.u32(uint32(offset))
	return operation{instruction{opcode, offset}, b}
}
