package promptagent

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"slices"
	"strings"

	"github.com/baton/baton/abi"
	"github.com/baton/baton/host/internal/text/textfile"
	"github.com/baton/baton/sandbox"
)

// maxModuleSize is beyond what any manifest compiles to.
const maxModuleSize = 4 << 20

// Decompile returns the source of a module that was compiled from a manifest, and nil for any other.
//
// It guesses the manifest from the module's constants, compiles that, and wants the very same bytes. So the
// guess may be as careless as it likes, and no module can show one prompt and run another.
func Decompile(module []byte) *Source {
	if len(module) > maxModuleSize || !bytes.HasSuffix(module, []byte(producers)) {
		return nil
	}
	info, err := sandbox.Inspect(module)
	if err != nil || len(info.Data) != 1 {
		return nil
	}
	used := constantsUsed(module, string(info.Data[0]))
	var identity abi.Identity
	if len(used) == 0 || json.Unmarshal([]byte(used[0]), &identity) != nil {
		return nil
	}
	if slices.Contains(info.Exports, abi.ExportGuard) {
		return decompileGuard(module, identity, used)
	}
	return decompileAgent(module, identity, used)
}

// constantsUsed lists the constants in the order in which the code names them, by an address and a length.
func constantsUsed(module []byte, data string) (used []string) {
	const i32Const = 0x41
	for code := module[:max(0, bytes.LastIndex(module, []byte(data)))]; len(code) > 0; code = code[1:] {
		// Neither is negative, so both read the same without a sign.
		address, n := binary.Uvarint(code[1:])
		if code[0] != i32Const || n <= 0 || len(code) < n+3 || code[n+1] != i32Const || address < firstAddress {
			continue
		}
		length, m := binary.Uvarint(code[n+2:])
		if start := address - firstAddress; m > 0 && start < uint64(len(data)) && (start == 0 || data[start-1] == 0) {
			if text, _, _ := strings.Cut(data[start:min(start+length+1, uint64(len(data)))], "\x00"); uint64(len(text)) == length {
				used, code = append(used, text), code[n+1+m:]
			}
		}
		if len(used) > maxConstants {
			return nil
		}
	}
	return used
}

// maxConstants is beyond how many the templates name, with the most tools, files, facts and settings.
const maxConstants = 4000

func decompileGuard(module []byte, identity abi.Identity, used []string) *Source {
	between := func(before, after string) []string {
		start := slices.IndexFunc(used, func(text string) bool { return strings.HasPrefix(text, before) }) + 1
		return used[start:][:max(0, slices.IndexFunc(used[start:], func(text string) bool { return strings.Contains(text, after) }))]
	}
	m := guardManifest{
		Name: identity.Name, Version: identity.Version, Description: identity.Description, Vendor: identity.Vendor, Config: identity.Config,
		Attachments: identity.Needs.Attachments,
		Prompt:      rejoin(between(`{"system":`, `"response_schema":`)), Text: rejoin(between(`","text":"`, `{"verdict":"error"`)),
	}
	r := &reader{document: new(textfile.Document)}
	g := r.guard(m)
	if len(r.faults) > 0 || !assembles("guard.wat", g, module) {
		return nil
	}
	return &Source{Prompt: strings.TrimSpace(m.Prompt), Text: strings.TrimSpace(m.Text), Defaults: slices.Concat(g.Request, g.Told).defaults()}
}

// rejoin undoes [reader.wording], whose constants are a text, and then a key, its default and a text for each setting.
func rejoin(constants []string) string {
	var text strings.Builder
	for i, constant := range constants {
		switch i % 3 {
		case 0:
			text.WriteString(unescape(constant))
		case 1:
			text.WriteString("{{config:" + strings.Trim(constant, `"`) + "}}")
		}
	}
	return text.String()
}

func assembles(template string, values any, module []byte) bool {
	again, err := assemble(template, values)
	return err == nil && bytes.Equal(again, module)
}
