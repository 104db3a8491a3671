// Package tricks has a benchmark for each optimisation that makes Baton harder to read. One stays
// only while it saves a tenth of a turn's CPU time. `make bench-tricks` runs them.
package tricks
