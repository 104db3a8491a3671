package router

// Size estimates the bytes that the router keeps in memory, beside its profiles.
func (r *Router) Size() int {
	const entrySize, pullSize, usualDimensions = 8, 100, 1024
	k := r.local
	size := 8*len(k.features) + 5*len(k.rarity) + 4*len(k.weights.starts) + entrySize*len(k.weights.entries) + pullSize*len(k.pulls)
	for _, agent := range k.agents {
		size += entrySize * cap(agent.alone)
	}
	if r.embeddings != nil {
		dimensions := usualDimensions
		if built := r.embeddings.built.Load(); built != nil {
			dimensions = len(built.probe)
		}
		size += 4 * dimensions * (len(k.pulls) + keptQueries)
	}
	return size
}
