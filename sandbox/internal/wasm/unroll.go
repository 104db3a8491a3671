package wasm

// In a loop of a few instructions, a charge would be a large part of each
// iteration. So a small loop that calls nothing and holds no other loop is
// written out several times under one charge:
//
//	loop  charge
//	  block $done
//	    block $next  body  br $done  end    in which the loop's label means $next
//	    ...
//	    body                                in which it means the loop
//	  end
//	end

const (
	unrolledCopies = 4
	// maxUnrolledLoop and maxUnrolled are bytes of the original code: in one
	// loop, and in all of a module's together.
	maxUnrolledLoop = 128
	maxUnrolled     = 256 << 10
)

// A candidate is the loop opened last, if it may yet turn out to be small.
type candidate struct {
	frame   int // its position in frames, or 0 for none
	body    int // where its body starts in the file
	written int // and in out
	calls   int64
}

// addedBlocks says how many blocks unrolling has opened within the first frames.
type addedBlocks struct{ frames, blocks int }

// depth returns the label by which the rewritten code names a frame.
func (f *function) depth(target int) uint32 {
	depth := len(f.frames) - 1 - target
	if target < f.added.frames {
		depth += f.added.blocks
	}
	return uint32(depth)
}

// unroll writes the innermost frame's body anew, if that is a small loop. end is
// where the body ends in the file.
func (f *function) unroll(end int) {
	loop := f.candidate
	if loop.frame == 0 || loop.frame != len(f.frames)-1 {
		return
	}
	f.candidate = candidate{}
	size := end - loop.body
	if f.calls != loop.calls || size > maxUnrolledLoop || f.unrolled+size > maxUnrolled {
		return
	}
	f.unrolled += size
	original, resume := f.frames[loop.frame], f.r.pos
	writeBody := func(as frame, added addedBlocks) {
		f.frames[loop.frame], f.added, f.known = as, added, knownValue{}
		for f.r.pos = loop.body; f.r.pos < end; {
			f.instruction()
		}
	}

	f.out = append(f.out[:loop.written], opBlock, emptyBlock)
	f.stretch = 0
	done := 0 // the longest stretch on a way out
	for range unrolledCopies - 1 {
		f.out.put(opBlock, emptyBlock)
		writeBody(frame{opcode: opBlock}, addedBlocks{frames: loop.frame, blocks: 2})
		f.out.put(opBr, 1, opEnd)
		done, f.stretch = max(done, f.stretch), f.frames[loop.frame].left
	}
	writeBody(original, addedBlocks{frames: loop.frame + 1, blocks: 1})
	f.out.put(opEnd)
	f.blocks += unrolledCopies
	f.stretch, f.added, f.known, f.r.pos = max(done, f.stretch), addedBlocks{}, knownValue{}, resume
}
