// Package polyglot has only tests: of the Rust and AssemblyScript SDKs and the C example, as real
// modules in a real host. They need cargo, npm and zig, and run when BATON_TEST_FULL is set.
package polyglot
