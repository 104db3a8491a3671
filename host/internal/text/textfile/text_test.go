package textfile

import (
	"bufio"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"
)

func TestEveryEncodingAndLineEndReadsAlike(t *testing.T) {
	const want = "name: café 😀\n\n\ufffd end"
	for _, end := range []string{"\n", "\r\n", "\r"} {
		for _, mark := range []string{"", "\ufeff"} {
			text := mark + strings.ReplaceAll(want, "\n", end)
			little, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(text)
			big, _ := unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewEncoder().String(text)
			for _, raw := range []string{text, little, big} {
				if mark == "" && raw != text {
					if _, err := Decode([]byte(raw)); err == nil || !strings.Contains(err.Error(), "UTF-16 without a byte order mark") {
						t.Errorf("Decode(%q): %v", raw, err)
					}
					continue
				}
				if got, err := Decode([]byte(raw)); err != nil || string(got) != want {
					t.Errorf("Decode(%q) = %q, %v", raw, got, err)
				}
				if err := iotest.TestReader(NewReader(iotest.OneByteReader(strings.NewReader(raw))), []byte(want)); err != nil {
					t.Errorf("%q: %v", raw, err)
				}
			}
		}
	}
}

func TestWhatIsNotTextIsRefused(t *testing.T) {
	for raw, want := range map[string]string{
		"ok\r\ncaf\xe9\n":           "line 2: the text is not UTF-8; save it as UTF-8",
		"ab\n\n\x00":                "line 3: the text has a NUL byte",
		"\xff\xfe\x00\x00a\x00\x00": "NUL byte",
		"\xef\xbb\xbfcaf\xe9":       "line 1: the text is not UTF-8",
	} {
		if _, err := Decode([]byte(raw)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", raw, err, want)
		}
	}
}

func TestAReaderHandsOnWholeLinesWithoutWaiting(t *testing.T) {
	in, out := io.Pipe()
	defer in.Close()
	lines := bufio.NewScanner(NewReader(in))
	for _, typed := range []string{"\n", "y\r", "\nnext\n"} {
		go func() { _, _ = io.WriteString(out, typed) }()
		if !lines.Scan() || lines.Text() != strings.TrimSpace(typed) {
			t.Fatalf("typed %q, read %q", typed, lines.Text())
		}
	}
	go func() { _, _ = io.WriteString(out, "cancel the caf\xe9 order\n") }()
	if lines.Scan() || lines.Err() == nil {
		t.Errorf("read part of a faulty line: %q", lines.Text())
	}
}

func TestBrokenUTF16ShowsAsAReplacementCharacter(t *testing.T) {
	for _, raw := range []string{"\xff\xfea\x00b", "\xff\xfea\x00\x00\xd8"} {
		if got, err := Decode([]byte(raw)); err != nil || string(got) != "a\ufffd" {
			t.Errorf("Decode(%q) = %q, %v", raw, got, err)
		}
	}
}

func TestAShortFirstLineIsNotHeldBack(t *testing.T) {
	for typed, want := range map[string]string{"\n": "", "y\n": "y", "y\r": "y", "\r\n": "", "é\n": "é", "\xff\xfey\x00\n\x00": "y"} {
		in, out := io.Pipe()
		go func() { _, _ = io.WriteString(out, typed) }()
		if got, err := bufio.NewReader(NewReader(iotest.OneByteReader(in))).ReadString('\n'); err != nil || got != want+"\n" {
			t.Errorf("typed %q, read %q, %v", typed, got, err)
		}
		in.Close()
	}
}
