package wazero

import (
	"cmp"
	"errors"
	"io"
	"reflect"
	"sync"

	"github.com/tetratelabs/wazero"
)

type codeKey = [32]byte

// A codeStore is wazero's internal interface to its folder of compiled code.
type codeStore interface {
	Get(codeKey) (io.ReadCloser, bool, error)
	Add(codeKey, io.Reader) error
	Delete(codeKey) error
}

// cacheOn puts store in the place of that folder, for which wazero has no option.
// With a folder it would read code unchecked, and compile whatever it missed.
func cacheOn(store codeStore) (wazero.CompilationCache, error) {
	cache := wazero.NewCompilationCache()
	field := reflect.ValueOf(cache).Elem().FieldByName("fileCache")
	if !field.IsValid() || !reflect.TypeOf(store).AssignableTo(field.Type()) {
		return nil, errors.New("this version of wazero keeps compiled code in another way; build with the one in Baton's go.mod")
	}
	reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem().Set(reflect.ValueOf(store))
	return cache, nil
}

// captureCode has nothing, and writes out what wazero compiles.
type captureCode struct{ out io.Writer }

func (captureCode) Get(codeKey) (io.ReadCloser, bool, error) { return nil, false, nil }
func (captureCode) Delete(codeKey) error                     { return nil }

func (c captureCode) Add(_ codeKey, code io.Reader) error {
	_, err := io.Copy(c.out, code)
	return err
}

// captureKey writes out the key that wazero asks for once it has validated a module, and stops it there.
type captureKey struct{ captureCode }

var errCaptured = errors.New("only the key was wanted")

func (c captureKey) Get(key codeKey) (io.ReadCloser, bool, error) {
	_, err := c.out.Write(key[:])
	return nil, false, cmp.Or(err, errCaptured)
}

// offers holds a reader for each module that is loading. Anything else is an
// error, since after a miss wazero would compile.
type offers struct{ sync.Map }

var errForeign = errors.New("the code is for another version or processor")

func (o *offers) Add(codeKey, io.Reader) error { return errForeign }
func (o *offers) Delete(codeKey) error         { return errForeign }

func (o *offers) Get(key codeKey) (io.ReadCloser, bool, error) {
	code, ok := o.Load(key)
	if !ok {
		return nil, false, errForeign
	}
	return io.NopCloser(code.(io.Reader)), true, nil
}
