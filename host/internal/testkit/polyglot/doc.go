// Package polyglot has only tests: of the SDKs and examples in every language, as real modules in a real
// host. They need cargo, npm, pip, uv and zig, and run when BATON_TEST_FULL is set.
package polyglot
