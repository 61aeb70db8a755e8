package prompts

import "strings"

type diagramData struct{ Instruction string }

var diagramRole = role{
	samples: []any{diagramData{"the instruction"}},
	shows:   []string{"the instruction"},
	asksFor: []string{"<constraint>", "<spelling>", "<consistency>", "<readability>"},
}

// Diagram returns the prompt that scores a drawn picture against its instruction.
func (s *Set) Diagram(instruction string) (Prompt, error) {
	return s.Render("diagram", diagramData{Quote(instruction)})
}

// An Inspection is the judge's reading of a diagram. Its three ratings are 0, 0.5 or 1.
type Inspection struct {
	Met         int     `json:"constraints_met"`
	Constraints int     `json:"constraints"`
	Spelling    float64 `json:"spelling"`
	Consistency float64 `json:"consistency"`
	Readability float64 `json:"readability"`
}

// ParseInspection reads the judge's reply. It reports false unless every part is there and clear.
func ParseInspection(reply string) (Inspection, bool) {
	var i Inspection
	for _, item := range strings.Split(reply, "<constraint>")[1:] {
		word, _, _ := strings.Cut(item, ":")
		switch strings.ToLower(strings.Trim(word, " *\n")) {
		case "yes":
			i.Met++
		case "no":
		default:
			return i, false
		}
		i.Constraints++
	}
	for name, rating := range map[string]*float64{"spelling": &i.Spelling, "consistency": &i.Consistency, "readability": &i.Readability} {
		text, _ := Tag(reply, name)
		var ok bool
		if *rating, ok = map[string]float64{"0": 0, "1": 0.5, "2": 1}[text]; !ok {
			return i, false
		}
	}
	return i, i.Constraints > 0
}
