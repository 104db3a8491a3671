// Package patterns holds the benchmark of model calls and prompt tokens for each way of composing
// agents. They are counted at a scripted server, so they are exact and the benchmark is a test:
//
//	go test -v ./host/internal/testkit/patterns
package patterns
