package wat

import (
	"encoding/binary"
	"math"
	"strconv"
	"strings"
)

func appendUnsigned(b []byte, v uint32) []byte { return binary.AppendUvarint(b, uint64(v)) }

func appendSigned(b []byte, v int64) []byte {
	for v < -64 || v > 63 {
		b = append(b, byte(v)|0x80)
		v >>= 7
	}
	return append(b, byte(v)&0x7f)
}

// appendSized appends bytes after their length.
func appendSized[T string | []byte](b []byte, content T) []byte {
	return append(appendUnsigned(b, uint32(len(content))), content...)
}

func parseUnsigned(line int, text string, bits int) uint64 {
	digits, hex := strings.CutPrefix(strings.ReplaceAll(text, "_", ""), "0x")
	base := 10
	if hex {
		base = 16
	}
	v, err := strconv.ParseUint(digits, base, bits)
	if err != nil {
		fail(line, "%q is not a number of %d bits", text, bits)
	}
	return v
}

func (c *cursor) u32() uint32 {
	text := c.atom("a number")
	return uint32(parseUnsigned(c.line, text, 32))
}

// signed consumes a number and splits off its sign.
func (c *cursor) signed() (magnitude string, negative bool) {
	magnitude, negative = strings.CutPrefix(c.atom("a number"), "-")
	if !negative {
		magnitude = strings.TrimPrefix(magnitude, "+")
	}
	return magnitude, negative
}

// integer reads a signed or unsigned number of that width, and extends its sign.
func (c *cursor) integer(bits int) int64 {
	text, negative := c.signed()
	v := parseUnsigned(c.line, text, bits)
	if negative {
		if v > 1<<(bits-1) {
			fail(c.line, "-%s is not a number of %d bits", text, bits)
		}
		v = -v
	}
	return int64(v) << (64 - bits) >> (64 - bits)
}

// float reads a floating-point number of that width, and returns its bits.
func (c *cursor) float(bits int) uint64 {
	text, negative := c.signed()
	fraction, infinity := 52, uint64(0x7ff)<<52
	if bits == 32 {
		fraction, infinity = 23, 0xff<<23
	}
	var v uint64
	switch {
	case text == "inf":
		v = infinity
	case text == "nan":
		v = infinity | 1<<(fraction-1)
	case strings.HasPrefix(text, "nan:"):
		v = infinity | parseUnsigned(c.line, text[len("nan:"):], fraction)
	default:
		digits := strings.ReplaceAll(text, "_", "")
		if strings.HasPrefix(digits, "0x") && !strings.ContainsAny(digits, "pP") {
			digits += "p0"
		}
		f, err := strconv.ParseFloat(digits, bits)
		if err != nil {
			fail(c.line, "%q is not an f%d", text, bits)
		}
		if v = math.Float64bits(f); bits == 32 {
			v = uint64(math.Float32bits(float32(f)))
		}
	}
	if negative {
		v |= 1 << (bits - 1)
	}
	return v
}

func appendLittleEndian(b []byte, v uint64, bits int) []byte {
	for shift := 0; shift < bits; shift += 8 {
		b = append(b, byte(v>>shift))
	}
	return b
}

// appendVector reads the shape and lanes of a v128.const.
func appendVector(b []byte, c *cursor) []byte {
	shape := c.atom("a shape, such as i32x4")
	bits := map[string]int{"i8x16": 8, "i16x8": 16, "i32x4": 32, "i64x2": 64, "f32x4": 32, "f64x2": 64}[shape]
	if bits == 0 {
		fail(c.line, "unknown shape %q", shape)
	}
	for range 128 / bits {
		if shape[0] == 'f' {
			b = appendLittleEndian(b, c.float(bits), bits)
		} else {
			b = appendLittleEndian(b, uint64(c.integer(bits)), bits)
		}
	}
	return b
}
