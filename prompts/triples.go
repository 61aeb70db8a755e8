package prompts

import "math/rand/v2"

// A Triple says how a problem grows out of its seed, what it asks for, and how it reads.
type Triple struct {
	Transform string `json:"transform"`
	Type      string `json:"type"`
	Style     string `json:"style"`
}

// The names are stored in records, and explained to the model in transforms.txt, types.txt and styles.txt.
var (
	transforms = [7]string{
		"parameter_generalization", "substituted_unknowns", "constraint_superposition", "multi_element_coupling",
		"inverse_reasoning", "extremization", "decomposition_and_counting",
	}
	types = [7]string{
		"metric_measurement", "angular_relationships", "ratio_analysis", "cardinality",
		"optimization", "coordinate_algebraic", "probabilistic_inference",
	}
	styles = [4]string{"terse_competition", "contextual_narrative", "deep_reasoning", "minimal_elegance"}
)

// Triples returns n triples of a picture's endless sequence, starting at from. Picture is its
// ordinal in the run; neither may be negative. A picture meets all 196 triples before any comes
// again, and any six in a row differ in transform and in type. Every seven pictures use the
// transforms and types equally, every four the styles, and every 196 the triples themselves.
func Triples(seed uint64, picture, from, n int) []Triple {
	transform, kind, style := transforms, types, styles
	r := rand.New(rand.NewPCG(seed, 0))
	for _, axis := range [][]string{transform[:], kind[:], style[:]} {
		r.Shuffle(len(axis), func(i, j int) { axis[i], axis[j] = axis[j], axis[i] })
	}
	// Steps of one on every axis close a cycle after 28; the type then slips by one, which
	// opens the next cycle. Each picture starts elsewhere, with another pairing of transform and type.
	triples := make([]Triple, max(n, 0))
	for i := range triples {
		k := from + i
		triples[i] = Triple{transform[(k+picture)%7], kind[(k+k/28+2*picture+picture/7)%7], style[(k+picture)%4]}
	}
	return triples
}
