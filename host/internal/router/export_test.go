package router

import "reflect"

// SharesModels reports whether r took an agent's topics and rows from earlier, and did not learn them.
func (r *Router) SharesModels(earlier *Router, agent string) bool {
	kept := r.apart[r.index(agent)]
	return kept != nil && kept == earlier.apart[earlier.index(agent)]
}

// SameClassifier reports whether every weight is the same in both.
func (r *Router) SameClassifier(other *Router) bool { return reflect.DeepEqual(r.local, other.local) }

// Floor is the local tier's raw evidence at which nobody begins.
func (r *Router) Floor() float64 { return r.scale.raw(r.scale.floor()) }

// DenseShare is how much the embeddings count.
func (r *Router) DenseShare() float64 { return r.embeddings.built.Load().scale.dense }

// Background is the built-in talk on no topic.
func Background() []string { return english().background }
