package child

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
)

// isLibrary says that the executable is another's, which would run its own main.
var isLibrary = builtWith("-buildmode", "c-shared", "c-archive", "plugin")

func builtWith(key string, values ...string) bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.ContainsFunc(info.Settings, func(s debug.BuildSetting) bool {
		return s.Key == key && slices.Contains(values, s.Value)
	})
}

// programPath and programFile are the executable as this process found it when it began.
var programPath, programFile = func() (string, os.FileInfo) {
	path := "/proc/self/exe" // even once the file has been replaced
	if runtime.GOOS != "linux" {
		path, _ = os.Executable()
	}
	info, _ := os.Stat(path)
	return path, info
}()

func executable() (string, error) {
	if isLibrary {
		return "", fmt.Errorf("%w: it is built as a library", ErrUnsupported)
	}
	now, err := os.Stat(programPath)
	if err != nil || programFile == nil || !os.SameFile(now, programFile) {
		return "", fmt.Errorf("%w: %s is missing, or has been replaced", ErrUnsupported, programPath)
	}
	return programPath, nil
}
