package store

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
)

// The sizes in a write-ahead log. See https://sqlite.org/fileformat2.html#wal_file_format.
const logHeader, frameHeader = 32, 24

// readLog returns the pages that have a version with leftovers in the write-ahead log, from a frame
// on. whole reports that it saw all of the transaction that wrote mark, and so all that followed.
// The caller holds the write lock.
func readLog(path string, from int64, mark []byte) (pages []int64, whole bool, err error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, false, nil
	} else if err != nil {
		return nil, false, err
	}
	defer file.Close()
	header := make([]byte, logHeader)
	if _, err := io.ReadFull(file, header); err != nil {
		return nil, false, unlessEnd(err)
	}
	frame := make([]byte, frameHeader+min(binary.BigEndian.Uint32(header[8:]), 1<<16))
	frames := bufio.NewReaderSize(io.NewSectionReader(file, logHeader+from*int64(len(frame)), math.MaxInt64), 64<<10)
	for pastCommit := from == 0; ; {
		// A frame with another salt is from before the log last began again.
		if _, err := io.ReadFull(frames, frame); err != nil || !bytes.Equal(frame[8:16], header[16:24]) {
			return pages, whole, unlessEnd(err)
		}
		page := frame[frameHeader:]
		if hasLeftovers(page) {
			pages = append(pages, int64(binary.BigEndian.Uint32(frame)))
		}
		whole = whole || pastCommit && bytes.Contains(page, mark)
		pastCommit = pastCommit || binary.BigEndian.Uint32(frame[4:]) != 0
	}
}

func unlessEnd(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil
	}
	return err
}
