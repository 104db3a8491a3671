package signing

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/moby/sys/atomicwriter"

	"github.com/baton/baton/abi/validate"
)

// maxSetSize leaves room for the deeper indentation of the signatures after the first.
const maxSetSize = 2 * MaxSignatures * MaxFileSize

// file is FILE.sig. A release that knows only one signature reads the first, and ignores the others.
type file struct {
	Signature
	Others []Signature `json:"others,omitempty"`
}

// Path returns where the signatures of the module at modulePath are kept.
func Path(modulePath string) string { return modulePath + ".sig" }

// ReadFile is [ReadAll] for the first signature alone.
func ReadFile(modulePath string) (Signature, error) {
	signatures, err := ReadAll(modulePath)
	if err != nil {
		return Signature{}, err
	}
	return signatures[0], nil
}

// ReadAll reads the signatures beside a module without verifying them. If there is no file, the error
// matches [ErrUnsigned].
func ReadAll(modulePath string) ([]Signature, error) {
	path := Path(modulePath)
	info, err := os.Stat(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("%w: there is no %s; get it from the vendor, or make it with baton sign", ErrUnsigned, path)
	}
	if err == nil && (!info.Mode().IsRegular() || info.Size() > maxSetSize) {
		return nil, fmt.Errorf("%s: %w: it is not a file of at most %d bytes; make it with baton sign", path, ErrInvalid, maxSetSize)
	}
	return readAs(path, maxSetSize, parseFile)
}

func parseFile(data []byte) ([]Signature, error) {
	var f file
	if err := validate.Decode(data, &f); err != nil {
		return nil, fmt.Errorf("%w: %w; make it with baton sign", ErrInvalid, err)
	}
	if len(f.Others) >= MaxSignatures {
		return nil, fmt.Errorf("%w: %w; remove some from its list of others", ErrInvalid, ErrTooMany)
	}
	return append([]Signature{f.Signature}, f.Others...), nil
}

// Beside verifies the signatures beside a module. A malformed file is among the rejected, and only one
// that cannot be read is an error.
func Beside(modulePath string, wasm []byte) (Found, error) {
	signatures, err := ReadAll(modulePath)
	switch {
	case errors.Is(err, ErrUnsigned):
		return Found{}, nil
	case errors.Is(err, ErrInvalid):
		return Found{Rejected: []error{err}}, nil
	}
	return Sift(digest(wasm), signatures), err
}

// WriteFile is [WriteAll] for one signature.
func WriteFile(modulePath string, s Signature) error { return WriteAll(modulePath, s) }

// WriteAll puts one or more signatures beside a module, in place of those that were there. That is one
// step, so that a host that watches the folder never reads half of it.
func WriteAll(modulePath string, signatures ...Signature) error {
	if len(signatures) > MaxSignatures {
		return fmt.Errorf("%w; remove some from %s", ErrTooMany, Path(modulePath))
	}
	vendors := slices.DeleteFunc(slices.Clone(signatures), func(s Signature) bool { return s.Review != nil })
	ordered := append(vendors, Set(signatures).Reviews()...)
	data, err := json.MarshalIndent(file{ordered[0], ordered[1:]}, "", "  ")
	if err != nil {
		return err
	}
	return atomicwriter.WriteFile(Path(modulePath), append(data, '\n'), 0o644)
}
