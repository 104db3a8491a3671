//go:build wasmtime

package wasmtime

/*
#include <stddef.h>
#include <stdint.h>

void sandbox_use_regions(void *config);
void sandbox_offer_region(uintptr_t region);
*/
import "C"

import (
	"reflect"
	"runtime"
	"runtime/cgo"
	"unsafe"

	"github.com/bytecodealliance/wasmtime-go/v48"

	"github.com/baton/baton/sandbox/internal/memory"
)

// useRegions makes every instance take its memory from withRegion.
func useRegions(config *wasmtime.Config) {
	C.sandbox_use_regions(reflect.ValueOf(config).Elem().FieldByName("_ptr").UnsafePointer())
	config.SetMemoryInitCOWSet(false)
}

// withRegion runs instantiate with a handle of a *memory.Region on offer.
func withRegion(region cgo.Handle, instantiate func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	C.sandbox_offer_region(C.uintptr_t(region))
	defer C.sandbox_offer_region(0)
	instantiate()
}

//export sandboxRegionBytes
func sandboxRegionBytes(handle C.uintptr_t, size *C.size_t) *C.uint8_t {
	region := cgo.Handle(handle).Value().(*memory.Region)
	*size = C.size_t(len(region.Bytes()))
	return (*C.uint8_t)(unsafe.Pointer(region.Base()))
}

//export sandboxRegionGrow
func sandboxRegionGrow(handle C.uintptr_t, size C.size_t) C.int {
	if cgo.Handle(handle).Value().(*memory.Region).Grow(int(size)) != nil {
		return 0
	}
	return 1
}
