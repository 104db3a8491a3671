// Package simulation tests the features against each other. Seeded steps drive two replicas of a real host, with
// hostile plugins of several vendors and the users of several organisations, and the promises are checked after each step.
//
// BATON_SIMULATE=30m runs new seeds for that long on each database, and BATON_SIMULATE_SEED=N runs one. A seed fixes the
// steps and the plugins' choices, but not the host's ids, nor the order in which two delegates run.
package simulation
