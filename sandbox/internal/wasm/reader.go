package wasm

import (
	"fmt"
	"unicode/utf8"
)

// A reader decodes the binary format. It reports bad input by panicking with a
// refusal, which catch turns into an error at the edge of the package.
type reader struct {
	data []byte // from the start of the file, so that pos is a file offset
	pos  int
}

type refusal struct{ error }

func refuse(format string, args ...any) {
	panic(refusal{fmt.Errorf(format, args...)})
}

func catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case refusal:
		*err = r.error
	default:
		panic(r)
	}
}

func (r *reader) malformed(format string, args ...any) {
	refuse("malformed module at byte %d: %s; build or fetch it again", r.pos, fmt.Sprintf(format, args...))
}

func unsupported(feature string) {
	refuse("the module uses %s, which is not in WebAssembly 2.0; build it without that feature", feature)
}

func atMost(n, limit int, what string) {
	if n > limit {
		refuse("the module declares %d %s, and the limit is %d", n, what, limit)
	}
}

func (r *reader) left() int { return len(r.data) - r.pos }

func (r *reader) byte() byte {
	if r.pos >= len(r.data) {
		r.malformed("unexpected end")
	}
	r.pos++
	return r.data[r.pos-1]
}

func (r *reader) bytes(n int) []byte {
	if n < 0 || n > r.left() {
		r.malformed("unexpected end")
	}
	r.pos += n
	return r.data[r.pos-n : r.pos : r.pos]
}

// since returns the bytes read after offset start.
func (r *reader) since(start int) []byte { return r.data[start:r.pos:r.pos] }

// sized reads a length and returns a reader of that many bytes.
func (r *reader) sized() reader {
	n := int(r.u32())
	r.bytes(n)
	return reader{data: r.data[:r.pos], pos: r.pos - n}
}

func (r *reader) u32() uint32 {
	var v uint32
	for shift := 0; ; shift += 7 {
		b := r.byte()
		if shift == 28 && b > 0x0f {
			r.malformed("integer too large")
		}
		v |= uint32(b&0x7f) << shift
		if b < 0x80 {
			return v
		}
	}
}

func (r *reader) signed(bits int) int64 {
	var v int64
	for shift := 0; shift < bits; shift += 7 {
		b := r.byte()
		v |= int64(b&0x7f) << shift
		if b >= 0x80 {
			continue
		}
		if shift < 57 {
			v = v << (57 - shift) >> (57 - shift)
		} else if b != 0 && b != 0x7f {
			break
		}
		if v != v<<(64-bits)>>(64-bits) {
			break
		}
		return v
	}
	r.malformed("integer too large")
	return 0
}

// count reads the length of a vector whose items take a byte or more each.
func (r *reader) count(limit int, what string) int {
	n := r.u32()
	if uint64(n) > uint64(limit) {
		refuse("the module declares %d %s, and the limit is %d", n, what, limit)
	}
	if int(n) > r.left() {
		r.malformed("%d %s do not fit in %d bytes", n, what, r.left())
	}
	return int(n)
}

// each reads a vector.
func (r *reader) each(limit int, what string, read func(*reader)) {
	for range r.count(limit, what) {
		read(r)
	}
}

// index reads an index into a space of n things. The check is what keeps a
// module from naming the things that Rewrite adds after its own.
func (r *reader) index(n int, what string) uint32 {
	i := r.u32()
	if uint64(i) >= uint64(n) {
		r.malformed("%s %d does not exist", what, i)
	}
	return i
}

func (r *reader) name() string {
	b := r.bytes(r.count(maxName, "bytes in a name"))
	if !utf8.Valid(b) {
		r.malformed("a name is not UTF-8")
	}
	return string(b)
}

func (r *reader) valueType() ValueType {
	t := ValueType(r.byte())
	switch t {
	case I32, I64, F32, F64, v128, funcRef, externRef:
	default:
		unsupported(fmt.Sprintf("value type %#x (garbage collection or typed references)", byte(t)))
	}
	return t
}

func (r *reader) referenceType() ValueType {
	t := r.valueType()
	if t != funcRef && t != externRef {
		r.malformed("%s is not a reference type", t)
	}
	return t
}

func (r *reader) end(what string) {
	if r.left() != 0 {
		r.malformed("%d stray bytes after %s", r.left(), what)
	}
}

// A buffer encodes the binary format.
type buffer []byte

func (b *buffer) put(bytes ...byte) { *b = append(*b, bytes...) }

func (b *buffer) u32(v uint32) {
	for ; v >= 0x80; v >>= 7 {
		*b = append(*b, byte(v)|0x80)
	}
	*b = append(*b, byte(v))
}

func (b *buffer) count(n int) { b.u32(uint32(n)) }

func (b *buffer) signed(v int64) {
	for ; v < -64 || v > 63; v >>= 7 {
		*b = append(*b, byte(v)|0x80)
	}
	*b = append(*b, byte(v)&0x7f)
}

// op appends an instruction with one index.
func (b *buffer) op(opcode byte, index uint32) {
	b.put(opcode)
	b.u32(index)
}

func (b *buffer) i64(v int64) {
	b.put(opI64Const)
	b.signed(v)
}

func (b *buffer) signature(s Signature) {
	b.put(0x60)
	for _, list := range [][]ValueType{s.Params, s.Results} {
		b.count(len(list))
		for _, v := range list {
			b.put(byte(v))
		}
	}
}

func (b *buffer) sized(content []byte) {
	b.count(len(content))
	b.put(content...)
}
