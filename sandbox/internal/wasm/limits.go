package wasm

// Bounds on a module, checked before an engine sees it: engines allocate
// whatever a module declares.
const (
	MaxSize         = 64 << 20
	MaxTableEntries = 1 << 18 // in all tables together, growth included

	maxTypes        = 10_000
	maxArity        = 128 // parameters, or results, of one type
	maxImports      = 1_000
	maxFunctions    = 200_000
	maxTables       = 16
	maxGlobals      = 10_000
	maxExports      = 10_000
	maxSymbols      = 50_000 // imports, or exports, of an object
	maxElements     = 10_000
	maxDataSegments = 200_000
	maxName         = 1_024
	maxBody         = 4 << 20
	maxLocals       = 20_000
	maxNesting      = 20_000
	maxBranchTable  = 65_520

	// A compiler's work is not linear in the size of the code: it tracks each
	// variable through each block, and reloads each global after each call.
	// These bound an estimate of that work.
	maxFunctionWork = 8_000_000
	maxModuleWork   = 400_000_000

	// maxGrowth is how far beyond twice its size the host lets code grow as it rewrites it.
	maxGrowth = 8 << 20
)

// PageSize is the unit in which a Wasm memory is sized.
const PageSize = 1 << 16

// StackBudget is the call stack that a call may use, in bytes as frameSize
// estimates them. The estimate is the same on every engine, so a deep recursion
// ends at the same call.
const StackBudget = 1 << 20

// maxStretch is the most instructions that may run on one unit of fuel.
const maxStretch = 256
