package demo

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"mmforge/internal/demo/starter"
	"mmforge/prompts"
)

// A lesson is a problem with the program that draws it.
type lesson struct {
	starter.Variation
	picture func() []byte
}

// A school knows every problem that the starter corpus's programs can be edited into, by its question.
type school struct {
	lessons func() map[string][]*lesson
	recent  sync.Map // the programs and questions that the teacher has written; their pictures are worth drawing first
}

func newSchool() *school {
	return &school{lessons: sync.OnceValue(func() map[string][]*lesson {
		byQuestion := map[string][]*lesson{}
		add := func(v starter.Variation, picture func() []byte) {
			byQuestion[v.Question] = append(byQuestion[v.Question], &lesson{v, picture})
		}
		drawn := func(program string) func() []byte {
			return sync.OnceValue(func() []byte { return received(starter.Seed{Program: program}) })
		}
		var programs []string
		for _, seed := range starter.Seeds() {
			picture, figure := drawn(seed.Program), seed.Program[:strings.LastIndex(seed.Program, "ask(")]
			for _, p := range append(seed.More, seed.Problem) {
				add(starter.Variation{Program: figure + "ask(" + p.Ask + ")\n", Problem: p}, picture)
			}
			programs = append(programs, seed.Program)
		}
		seen := map[string]bool{}
		for ; len(programs) > 0; programs = programs[1:] {
			for _, v := range starter.Variations(programs[0]) {
				if !seen[v.Program] {
					seen[v.Program], programs = true, append(programs, v.Program)
					add(v, drawn(v.Program))
				}
			}
		}
		return byQuestion
	})}
}

// find returns the lesson with this question and picture, or nil.
func (s *school) find(question string, picture []byte) *lesson {
	for _, recentOnly := range []bool{true, false} {
		for _, l := range s.lessons()[question] {
			if _, recent := s.recent.Load(l.Program); (recent || !recentOnly) && bytes.Equal(l.picture(), picture) {
				return l
			}
		}
	}
	return nil
}

// invented reports whether this provider's teacher wrote the problem.
func (s *school) invented(question string, picture []byte) bool {
	question = strings.TrimSuffix(question, vagueDemand)
	_, written := s.recent.Load(question)
	return written && s.find(question, picture) != nil
}

// evolve plays every model of the teacher's loop but the judge.
func (p *Provider) evolve(c call) (reply, bool) {
	r := reply{thinking: 600, wait: 400 * time.Millisecond}
	question, _ := prompts.Tag(c.Text, "question")
	switch {
	case c.asksFor("<impossible>"):
		r.text = "<impossible>The simulated teacher knows only the starter corpus.</impossible>"
		if l := p.school.find(question, c.Picture); l != nil {
			r.text = prompts.Invention{Program: l.Program}.String()
		}
	case c.asksFor("<key_holds>"):
		r.text = diagnose(c.Text)
	case c.asksFor("<instruction>"):
		r.text, r.wait = p.invent(c.Text), 800*time.Millisecond
	case c.asksFor("<weakness>"):
		v, _ := plan(c.Text)
		r.text = fmt.Sprintf("<weakness>%s</weakness>\n<change>%s</change>", v.Diagnosis, lastSentence(v.Instruction))
	case !p.options.Evolve && !p.school.invented(question, c.Picture):
		return r, false
	case c.asksFor("<verdict"):
		r.text, r.thinking = p.solveInvention(question, c.Picture), 1400
	case c.asksFor(`\boxed`):
		r.text, r.wait, r.mayBreak = p.tryLesson(question, c), 100*time.Millisecond, true
	default:
		return r, false
	}
	return r, true
}

// tryLesson always fails about two problems in three, and needs a few tries for some of the others.
func (p *Provider) tryLesson(question string, c call) string {
	l := p.school.find(question, c.Picture)
	if l == nil {
		return "The simulated solver knows only the starter corpus's problems, so it cannot answer this one."
	}
	known := &problem{solution: l.Solution, answer: l.Answer, fate: []fate{hard, hard, easy, hard, hard, medium}[hash(l.Program)%6]}
	return boxed(attempt(known, c))
}

func diagnose(text string) string {
	attempt, _ := prompts.Tag(text, "attempt")
	mistake := "The attempts leave a given unused."
	if at := slices.IndexFunc(missteps, func(step string) bool { return strings.Contains(attempt, step) }); at >= 0 {
		mistake = fmt.Sprintf("The first wrong step is “%s …”. Nothing that the picture prints supports it.", missteps[at])
	}
	return "This diagnosis is simulated.\n<mistake>" + mistake + "</mistake>\n<key_holds>yes</key_holds>"
}

func lastSentence(text string) string { return text[strings.LastIndex(text, ". ")+1:] }

// The ways in which an invention goes wrong.
const (
	misspelt   = iota // a name in the program, which the first repair mends
	miscounted        // the answer, which the figure measures otherwise
	leftOpen          // the marks, without which the answer moves; no repair mends it
	vague             // the question, which only the blind solve can object to
	flawKinds  = 11   // the rest are sound
)

const vagueDemand = " Then multiply the result by the scale factor of the drawing."

// plan returns the first edit of the parent's program that has not been kept yet, and how it will go wrong.
// Once there is none left, the teacher repeats itself.
func plan(text string) (v starter.Variation, flaw uint64) {
	program, _ := prompts.Tag(text, "parent_program")
	flaw = hash(program, fmt.Sprint(strings.Count(text, "<earlier>"))) % flawKinds
	variations := starter.Variations(program + "\n")
	if weakness, told := prompts.Tag(text, "weakness"); told {
		if at := slices.IndexFunc(variations, func(v starter.Variation) bool { return v.Diagnosis == weakness }); at >= 0 {
			return variations[at], flaw
		}
	}
	for _, v = range variations {
		if !strings.Contains(text, v.Question+"\nKept.") {
			break
		}
	}
	if variations == nil {
		v.Program, v.Diagnosis, v.Instruction = program+"\n", "The simulated teacher knows no further edit of this figure.", "Draw the same figure."
	}
	return v, flaw
}

func (p *Provider) invent(text string) string {
	v, flaw := plan(text)
	if v.Question == "" {
		l := p.school.withProgram(v.Program)
		if l == nil {
			return "The simulated teacher knows only the starter corpus."
		}
		v.Problem = l.Problem
	}
	p.school.recent.Store(v.Program, true)
	p.school.recent.Store(v.Question, true)
	switch _, repairing := prompts.Tag(text, "error"); {
	case flaw == misspelt && !repairing:
		v.Program = strings.Replace(v.Program, "\nask(", "\nfind(", 1)
	case flaw == miscounted:
		v.Solution, v.Answer = misguided(&problem{solution: v.Solution, answer: v.Answer}, generatorSlip)
	case flaw == leftOpen:
		lines := slices.Collect(strings.Lines(v.Program))
		v.Program = strings.Join(slices.DeleteFunc(lines, func(line string) bool {
			return strings.HasPrefix(line, "mark_length(") || strings.HasPrefix(line, "given(")
		}), "")
	case flaw == vague:
		v.Question += vagueDemand
	}
	return "This invention is simulated.\n" + prompts.Invention{Program: v.Program, Question: v.Question, Solution: v.Solution, Answer: v.Answer, Instruction: v.Instruction}.String()
}

func (s *school) withProgram(program string) *lesson {
	for _, lessons := range s.lessons() {
		if at := slices.IndexFunc(lessons, func(l *lesson) bool { return l.Program == program }); at >= 0 {
			return lessons[at]
		}
	}
	return nil
}

func (p *Provider) solveInvention(question string, picture []byte) string {
	var known *problem
	if strings.HasSuffix(question, vagueDemand) {
		known = &problem{fate: illPosed, flaw: "Neither the picture nor the question gives a scale factor, so the answer is not fixed."}
	} else if l := p.school.find(question, picture); l != nil {
		known = &problem{solution: l.Solution, answer: l.Answer}
	}
	return "This verdict is simulated.\n" + verdictBlock(1, rule(known, true))
}
