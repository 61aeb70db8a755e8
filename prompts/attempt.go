package prompts

type questionData struct{ Question string }

var solverRole = role{
	samples: []any{questionData{"the question"}},
	shows:   []string{"the question"},
	asksFor: []string{`\boxed`},
}

// Target returns the prompt for one attempt at a question.
func (s *Set) Target(question string) (Prompt, error) {
	return s.Render("target", questionData{Quote(question)})
}

// Blind returns the prompt for an attempt without the picture. The reply ends in \boxed{},
// or has no box and says that it cannot be done.
func (s *Set) Blind(question string) (Prompt, error) {
	return s.Render("blind", questionData{Quote(question)})
}

type judgeData struct{ Question, Reference, Given string }

var judgeRole = role{
	samples: []any{judgeData{"the question", "the reference answer", "the given answer"}},
	shows:   []string{"the reference answer", "the given answer"},
	asksFor: []string{"<equal>"},
}

// Judge returns the prompt that compares an answer with the reference. Given may be a whole reply.
func (s *Set) Judge(question, reference, given string) (Prompt, error) {
	return s.Render("judge", judgeData{Quote(question), Quote(reference), Quote(given)})
}

// A Judgement says how a given answer compares with the reference.
type Judgement string

// The judge's three replies.
const (
	Same     Judgement = "yes"
	Differs  Judgement = "no"
	NoAnswer Judgement = "none"
)

var judgements = map[string]string{"yes": "yes", "no": "no", "none": "none"}

// ParseJudgement reads the judge's reply. It reports false if there is no judgement, or two that differ.
func ParseJudgement(reply string) (Judgement, bool) {
	meaning := oneOf(reply, "equal", judgements)
	return Judgement(meaning), meaning != ""
}
