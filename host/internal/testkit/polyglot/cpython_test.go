package polyglot

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"testing"

	"github.com/baton/baton/host/internal/devkit/toolchain"
	"github.com/baton/baton/host/internal/testkit/hosttest"
	"github.com/baton/baton/host/internal/testkit/must"
	"github.com/baton/baton/sandbox"
)

// changedSince are the tests of 3.11 to 3.13 that also fail on a native 3.14.
var changedSince = []string{
	"test_unexpected_data", "test_atomic_group", "test_flags_repr", "test_other_escapes", "test_re_groupref_exists_errors",
	"test_string_boundaries", "test_symbolic_groups_errors", "test_symbolic_refs_errors", "test_template_function_and_flag_is_deprecated",
	"test_bug_1028306", "test_strptime", "test_divide_and_round", "test_module_attributes",
}

// TestCPythonsOwnTests takes them from the folder BATON_TEST_CPYTHON, or from Debian's libpython3.11-testsuite.
func TestCPythonsOwnTests(t *testing.T) {
	needToolchains(t)
	from := cmp.Or(os.Getenv("BATON_TEST_CPYTHON"), "/usr/lib/python3.11/test")
	files := map[string]string{"main.py": string(must.Get(os.ReadFile("testdata/cpython.py")))}
	for _, name := range []string{"__init__.py", "test_re.py", "re_tests.py", "datetimetester.py", "test_decimal.py"} {
		files["data/test/"+name] = string(must.Get(os.ReadFile(filepath.Join(from, name))))
	}
	for _, folder := range []string{"support", "test_json", "decimaltestdata"} {
		for name, content := range readFiles(t, filepath.Join(from, folder)) {
			files["data/test/"+folder+"/"+name] = content
		}
	}
	output := filepath.Join(t.TempDir(), "guest.wasm")
	build(t, newProject(t, toolchain.Python, files), output)
	module := must.Get(hosttest.Runtime(t, "wazero").Load(t.Context(), must.Get(os.ReadFile(output)), sandbox.Limits{Memory: 1 << 30}))
	defer module.Close()
	for name, least := range map[string]int{"test_json": 140, "test_re": 140, "datetimetester": 400, "test_decimal": 300} {
		call := sandbox.Call{Export: "baton_handle", Input: []byte(`{"message":"test.` + name + `"}`), Fuel: 1 << 40, Timeout: 10 * sandbox.DefaultTimeout}
		var outcome struct {
			Data struct {
				Passed int
				Failed map[string]string
			}
		}
		must.OK(t, json.Unmarshal(must.Get(module.Call(t.Context(), call)).Answer, &outcome))
		t.Logf("%s: %d passed, and %d failed", name, outcome.Data.Passed, len(outcome.Data.Failed))
		maps.DeleteFunc(outcome.Data.Failed, func(test, _ string) bool { return slices.Contains(changedSince, path.Ext(test)[1:]) })
		if outcome.Data.Passed < least || len(outcome.Data.Failed) > 0 {
			t.Errorf("%s: %+v", name, outcome.Data)
		}
	}
}
