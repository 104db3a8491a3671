package wasm

// A frame is an open block, loop or if.
type frame struct {
	opcode byte
	offset int // in the file, which identifies it
	arity  int // an upper bound on the values that a branch to it carries
	// entered and left are the stretch on entering, and the longest on any
	// branch to the end.
	entered, left int
	dispatch      *dispatch
}

func (f *function) control(opcode byte, start int, known knownValue) {
	r := &f.r
	switch opcode {
	case opBlock, opLoop, opIf:
		f.open(opcode, start)
		return
	case opElse:
		top := &f.frames[len(f.frames)-1]
		if top.opcode != opIf {
			r.malformed("else without if")
		}
		top.opcode, top.left, f.stretch = opElse, max(top.left, f.stretch), top.entered
	case opEnd:
		f.unroll(start)
		top := f.frames[len(f.frames)-1]
		f.frames = f.frames[:len(f.frames)-1]
		f.stretch = max(f.stretch, top.left)
		if top.opcode == opIf {
			f.stretch = max(f.stretch, top.entered)
		}
	case opBr:
		f.jump(f.shortcut(f.readLabel(), known))
		return
	case opReturn:
		f.jump(0)
		return
	case opBrIf:
		f.blocks++
		f.out.op(opBrIf, f.branch(f.readLabel()))
		return
	case opBrTable:
		targets := r.count(maxBranchTable, "targets of one br_table")
		f.out.op(opBrTable, uint32(targets))
		for range targets + 1 {
			f.values++
			f.out.u32(f.branch(f.readLabel()))
		}
		f.stretch = 0
		return
	case opUnreachable:
		f.stretch = 0
	}
	f.out.put(r.since(start)...)
}

func (f *function) open(opcode byte, start int) {
	opened := frame{opcode: opcode, offset: start, entered: f.stretch}
	f.out.put(opcode)
	empty := false
	switch first := f.r.byte(); {
	case first == emptyBlock:
		empty = true
		f.out.put(first)
	case first&0xc0 == 0x40: // negative, so not an index
		f.r.pos--
		f.out.put(byte(f.r.valueType()))
	default:
		f.r.pos--
		index := f.r.signed(33)
		if index < 0 || index >= int64(len(f.types)) {
			f.r.malformed("type %d does not exist", index)
		}
		opened.arity = len(f.types[index].Params) + len(f.types[index].Results)
		f.out.signed(index)
	}
	f.blocks++
	f.values += int64(opened.arity)
	if opcode == opLoop {
		if empty {
			opened.dispatch = readDispatch(f.r)
		}
		f.charge()
		if f.candidate = (candidate{}); empty && opened.dispatch == nil {
			f.candidate = candidate{frame: len(f.frames), body: f.r.pos, written: len(f.out), calls: f.calls}
		}
	}
	f.frames = append(f.frames, opened)
	atMost(len(f.frames), maxNesting, "nested blocks")
}

// readLabel returns the position in frames of a branch's target.
func (f *function) readLabel() int {
	return len(f.frames) - 1 - int(f.r.index(len(f.frames), "label"))
}

// branch accounts for a branch to a frame, and returns its label.
func (f *function) branch(target int) uint32 {
	to := &f.frames[target]
	f.values += int64(to.arity)
	if to.opcode != opLoop {
		to.left = max(to.left, f.stretch+to.arity/4)
	}
	return f.depth(target)
}

func (f *function) jump(target int) {
	f.out.op(opBr, f.branch(target))
	f.stretch = 0
}

// A dispatch is a loop that begins with nothing but a br_table on a local:
//
//	loop  block ... block  local.get $pc  br_table
//
// Go's compiler makes each function one, and turns every jump, forward too,
// into "set $pc, branch to the loop". Charging all of those as iterations would
// be most of the cost of metering, so shortcut sends forward jumps straight to
// their targets.
type dispatch struct {
	local   uint32
	first   int // the offset of the first block; the others follow two bytes apart
	blocks  int
	targets []uint32 // the default last
}

// readDispatch looks ahead from the start of a loop's body.
func readDispatch(r reader) *dispatch {
	first, blocks := r.pos, 0
	for r.left() > 2 && r.data[r.pos] == opBlock && r.data[r.pos+1] == emptyBlock {
		r.pos += 2
		blocks++
	}
	if blocks == 0 || r.byte() != opLocalGet {
		return nil
	}
	local := r.u32()
	if r.byte() != opBrTable {
		return nil
	}
	targets := make([]uint32, r.count(maxBranchTable, "targets of one br_table")+1)
	for i := range targets {
		targets[i] = r.u32()
	}
	return &dispatch{local, first, blocks, targets}
}

// shortcut returns the frame that a branch to target would leave next, if that
// is known and the frame is still open; otherwise target.
func (f *function) shortcut(target int, known knownValue) int {
	d := f.frames[target].dispatch
	if d == nil || !known.stored || known.local != d.local {
		return target
	}
	label := d.targets[min(known.value, uint32(len(d.targets)-1))]
	if label >= uint32(d.blocks) {
		return target
	}
	nth := d.blocks - 1 - int(label)
	if at := target + 1 + nth; at < len(f.frames) && f.frames[at].offset == d.first+2*nth {
		return at
	}
	return target
}
