package answer

import "strings"

// Bare takes the delimiters off an answer that is one formula.
func Bare(answer string) string {
	answer = strings.TrimSpace(answer)
	for _, pair := range [][2]string{{"$$", "$$"}, {"$", "$"}, {`\(`, `\)`}, {`\[`, `\]`}} {
		rest, opens := strings.CutPrefix(answer, pair[0])
		inner, closes := strings.CutSuffix(rest, pair[1])
		if opens && closes && !strings.Contains(inner, pair[1]) {
			return strings.TrimSpace(inner)
		}
	}
	return answer
}

// Conclude makes a solution end as a right reply does: with the answer in its last \boxed{}.
func Conclude(solution, answer string) string {
	solution, box := strings.TrimSpace(solution), `\boxed{`+Bare(answer)+"}"
	if at := strings.LastIndex(solution, `\boxed`); at >= 0 && (strings.HasPrefix(solution[at:], box) || Grade(answer, solution).Verdict == Equal) {
		return solution
	}
	return solution + "\n\n" + box
}
