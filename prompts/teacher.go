package prompts

import "strings"

// A Case is what the teacher is shown of a problem. Each prompt uses some of it.
type Case struct {
	Question, Solution, Answer, Program string
	// Attempts are the solver's wrong ones, and Mistake is their first wrong step.
	Attempts []string
	Mistake  string
	// Earlier are the problems that have been made from this one already.
	Earlier []Sibling
	Analysis
	// Draft is the teacher's last reply, which the engine refused for Fault.
	Draft, Fault string
}

// A Sibling is an earlier invention. Refused is why it was not kept, or "".
type Sibling struct{ Question, Change, Refused string }

// An Analysis is the property that a solver missed, and the smallest change that would force it.
type Analysis struct{ Weakness, Change string }

// The teacher's prompts.
const (
	Transcribe = "transcribe"
	Diagnose   = "diagnose"
	Analyze    = "analyze"
	Invent     = "invent"
)

func teacherRole(shows []string, asksFor ...string) role {
	full := Case{
		Question: "the question", Solution: "the solution", Answer: "the answer", Program: "the program", Attempts: []string{"the attempts"},
		Mistake: "the mistake", Earlier: []Sibling{{"a question", "a change", "a reason"}, {"a question", "a change", ""}},
		Analysis: Analysis{"the weakness", "the change"}, Draft: "the draft", Fault: "the engine's error",
	}
	return role{samples: []any{full, Case{}}, shows: append(shows, "the question"), asksFor: asksFor}
}

// Teacher returns one of the teacher's prompts. language describes the figure language, for those that read or write programs.
func (s *Set) Teacher(name, language string, c Case) (Prompt, error) {
	for _, text := range []*string{&c.Question, &c.Solution, &c.Answer, &c.Program, &c.Mistake, &c.Weakness, &c.Change, &c.Fault} {
		*text = Quote(*text)
	}
	attempts, earlier := c.Attempts, c.Earlier
	c.Attempts, c.Earlier = nil, nil
	for _, attempt := range attempts {
		c.Attempts = append(c.Attempts, Quote(attempt))
	}
	for _, e := range earlier {
		c.Earlier = append(c.Earlier, Sibling{Quote(e.Question), Quote(e.Change), Quote(e.Refused)})
	}
	prompt, err := s.Render(name, c)
	if name != Diagnose {
		prompt.Instructions = strings.TrimSpace(language) + "\n\n# Your task\n\n" + prompt.Instructions
	}
	return prompt, err
}

// field returns a tag's text, unless it only repeats the reply format.
func field(reply, name string) string {
	if content, _ := Tag(reply, name); !isPlaceholder(content) {
		return content
	}
	return ""
}

// ParseDiagnosis reads the first wrong step, and whether the teacher stands by the reference answer.
func ParseDiagnosis(reply string) (mistake string, keyHolds, ok bool) {
	mistake, holds := field(reply, "mistake"), oneOf(reply, "key_holds", yesOrNo)
	return mistake, holds == "yes", mistake != "" && holds != ""
}

// ParseAnalysis reports false unless the reply has both parts.
func ParseAnalysis(reply string) (Analysis, bool) {
	a := Analysis{field(reply, "weakness"), field(reply, "change")}
	return a, a.Weakness != "" && a.Change != ""
}

// An Invention is a figure program with its problem.
type Invention struct{ Program, Question, Solution, Answer, Instruction string }

// ParseInvention reports false unless the reply has every part.
func ParseInvention(reply string) (Invention, bool) {
	v := Invention{program(reply), field(reply, "question"), field(reply, "solution"), field(reply, "answer"), field(reply, "instruction")}
	if inner, boxed := strings.CutPrefix(strings.Trim(v.Answer, "$ "), `\boxed{`); boxed {
		v.Answer = strings.TrimSuffix(inner, "}")
	}
	v.Answer = strings.Trim(v.Answer, "$ ")
	return v, v.Program != "" && v.Question != "" && v.Solution != "" && v.Answer != "" && v.Instruction != ""
}

// String writes the invention as a reply has it, with its own text quoted.
func (v Invention) String() string {
	var out strings.Builder
	for _, part := range [][2]string{{"program", v.Program}, {"question", v.Question}, {"solution", v.Solution}, {"answer", v.Answer}, {"instruction", v.Instruction}} {
		if part[1] != "" {
			out.WriteString("<" + part[0] + ">\n" + Quote(part[1]) + "\n</" + part[0] + ">\n")
		}
	}
	return strings.TrimSpace(out.String())
}

// ParseTranscript reads a seed's program, or the reason why the language can't draw it.
func ParseTranscript(reply string) (source, impossible string, ok bool) {
	if source = program(reply); source == "" {
		impossible = field(reply, "impossible")
	}
	return source, impossible, source+impossible != ""
}

// program takes the code out of a Markdown fence, if it is in one.
func program(reply string) string {
	source := strings.ReplaceAll(field(reply, "program"), "\r\n", "\n")
	if strings.HasPrefix(source, "```") {
		_, source, _ = strings.Cut(source, "\n")
		source, _, _ = strings.Cut(source, "```")
	}
	if source = strings.TrimSpace(source); source == "" {
		return ""
	}
	return source + "\n"
}
