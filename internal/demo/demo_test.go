package demo

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"mmforge/internal/answer"
	"mmforge/internal/llm"
	"mmforge/prompts"
)

// A session calls a provider through the real client, prompts and parsers.
type session struct {
	t        *testing.T
	provider *Provider
	client   *llm.Client
	prompts  *prompts.Set
	faults   map[llm.Kind]int
	usage    llm.Usage
}

// testFigures shares the drawn pictures between tests, but not what has been served.
func testFigures() (fresh []*figure) {
	for _, f := range drawn.figures() {
		fresh = append(fresh, &figure{seedQuestion: f.seedQuestion, picture: f.picture, problems: f.problems, served: map[string]int{}})
	}
	return fresh
}

var drawn = newBank(starterFigures)

func open(t *testing.T, o Options) *session {
	t.Helper()
	provider, err := start(o, testFigures)
	if err != nil {
		t.Fatal(err)
	}
	s := &session{t: t, provider: provider, client: llm.NewClient(llm.Options{}), prompts: prompts.Default(), faults: map[llm.Kind]int{}}
	t.Cleanup(provider.Close)
	t.Cleanup(s.client.Close)
	return s
}

// ask returns a function that takes a rendered prompt, so that it can wrap a call of the prompts.
func (s *session) ask(picture []byte) func(prompts.Prompt, error) string {
	return func(p prompts.Prompt, err error) string {
		s.t.Helper()
		request := llm.Request{Instructions: p.Instructions, Text: p.Text}
		if picture != nil {
			request.Picture = llm.NewPicture("image/png", picture, 640, 480)
		}
		for try := 0; err == nil && try < 3; try++ {
			reply, failure := s.client.Complete(s.t.Context(), &llm.Model{Name: "any", BaseURL: s.provider.URL}, request)
			var fault *llm.Fault
			if errors.As(failure, &fault) {
				s.faults[fault.Kind]++
			} else if err = failure; err == nil {
				s.usage = reply.Usage
				return reply.Text
			}
		}
		s.t.Fatalf("no reply: %v, after %v", err, s.faults)
		return ""
	}
}

func (s *session) generate(f *figure, triples []prompts.Triple, earlier []string) []prompts.Draft {
	s.t.Helper()
	c := prompts.Commission{Seeds: []prompts.Seed{{Question: f.seedQuestion}}, Triples: triples, Earlier: earlier}
	drafts := prompts.ParseProblems(s.ask(f.picture())(s.prompts.Generate(c)), len(triples))
	if len(drafts) != len(triples) {
		s.t.Fatalf("%d drafts for %d triples", len(drafts), len(triples))
	}
	return drafts
}

func (s *session) verify(picture []byte, questions ...string) []prompts.Verdict {
	s.t.Helper()
	verdicts := prompts.ParseVerdicts(s.ask(picture)(s.prompts.Verify(questions)), len(questions))
	if len(verdicts) != len(questions) {
		s.t.Fatalf("%d verdicts for %q", len(verdicts), questions)
	}
	return verdicts
}

func same(a, b string) bool { return a == b || answer.Compare(a, b).Verdict == answer.Equal }

// forge takes one picture through the three stages, and counts what happens.
func (s *session) forge(f *figure, triples []prompts.Triple, seen map[string]int) {
	var questions, proposed []string
	for _, d := range s.generate(f, triples, nil) {
		switch {
		case d.Skipped:
			seen["skipped"]++
		case prompts.Flaw(d.Question, d.Answer) != "":
			seen["multiple choice"]++
		default:
			questions, proposed = append(questions, d.Question), append(proposed, d.Answer)
		}
	}
	for i, v := range s.verify(f.picture(), questions...) {
		if v.Valid && !same(v.Answer, proposed[i]) {
			seen["corrected"]++
		}
		outcome := s.gate(f, questions[i], v, seen)
		seen[outcome]++
		if truth := f.find(questions[i]); outcome == "qualified" && (!truth.fate.isSound() || v.Answer != truth.answer) {
			s.t.Errorf("%q qualified with %q", questions[i], v.Answer)
		}
	}
}

func (s *session) gate(f *figure, question string, v prompts.Verdict, seen map[string]int) string {
	switch {
	case !v.Valid:
		return "invalid"
	case !v.NeedsImage:
		return "needs no picture"
	}
	for range 4 {
		reply := s.ask(f.picture())(s.prompts.Target(question))
		verdict := answer.Grade(v.Answer, reply).Verdict
		if verdict == answer.Unsure {
			switch j, _ := prompts.ParseJudgement(s.ask(nil)(s.prompts.Judge(question, v.Answer, reply))); j {
			case prompts.Same:
				seen["judged"]++
			case prompts.Differs:
				continue
			default:
				s.t.Errorf("the judge says %q of %q against %q", j, reply, v.Answer)
			}
		}
		if verdict != answer.Different {
			return "solved"
		}
	}
	switch second := s.verify(f.picture(), question)[0]; {
	case !second.Valid:
		return "disputed as invalid"
	case !same(second.Answer, v.Answer):
		return "disputed answer"
	}
	return "qualified"
}

func TestTwelvePicturesShowEveryOutcome(t *testing.T) {
	figures := drawn.figures()
	for seed := range 3 {
		s, seen := open(t, Options{Seed: uint64(seed)}), map[string]int{}
		for picture := range 12 {
			s.forge(figures[(seed*5+picture*7)%len(figures)], prompts.Triples(uint64(seed), picture, 0, 6), seen)
		}
		for _, outcome := range []string{
			"multiple choice", "invalid", "needs no picture", "corrected", "judged", "solved", "disputed as invalid", "disputed answer", "qualified",
		} {
			if seen[outcome] == 0 {
				t.Errorf("seed %d: nothing is %s in %v", seed, outcome, seen)
			}
		}
		if len(s.faults) > 0 {
			t.Errorf("an instant provider failed calls: %v", s.faults)
		}
		t.Log(seen)
	}
}

// The guarantee must hold whichever figure is dealt whichever hand.
func TestEveryFigureCanPlayEveryPart(t *testing.T) {
	for _, f := range drawn.figures() {
		count, wordings := map[fate]int{}, map[string]bool{prompts.Wording(f.seedQuestion): true}
		for _, p := range f.problems {
			count[p.fate]++
			if flaw := prompts.Flaw(p.question, p.answer); (flaw != "") != (p.fate == choice) {
				t.Errorf("%q: the rules say %q", p.question, flaw)
			}
			if wordings[prompts.Wording(p.question)] {
				t.Errorf("%q is a repeat", p.question)
			}
			wordings[prompts.Wording(p.question)] = true
			for n := range slips {
				if wrong := slip(p.answer, n); p.fate != choice && mark(p.answer, wrong) != prompts.Differs {
					t.Errorf("%q is not plainly wrong for %q", wrong, p.answer)
				}
			}
		}
		for _, needed := range []fate{hard, tricky, medium, illPosed, subtle, textOnly, choice} {
			if count[needed] == 0 {
				t.Errorf("%q has no problem of fate %d", f.seedQuestion, needed)
			}
		}
	}
}

func written(drafts []prompts.Draft) (questions []string) {
	for _, d := range drafts {
		if !d.Skipped {
			questions = append(questions, d.Question)
		}
	}
	return questions
}

func TestLaterPassesUseUpTheBankAndThenSkip(t *testing.T) {
	f := drawn.figures()[0]
	var earlier []string
	for pass := range len(f.problems) + 1 {
		// A new provider each time: the request alone must prevent repeats.
		fresh := written(open(t, Options{}).generate(f, prompts.Triples(1, 0, 6*pass, 6), earlier))
		if len(fresh) == 0 {
			break
		}
		for _, question := range fresh {
			if slices.Contains(earlier, question) {
				t.Fatalf("pass %d repeats %q", pass, question)
			}
			earlier = append(earlier, question)
		}
	}
	for _, p := range f.problems {
		if p.fate.isSound() && !slices.Contains(earlier, p.question) {
			t.Errorf("%q was never set", p.question)
		}
	}
}

func TestARerunDiffers(t *testing.T) {
	s, f, triples := open(t, Options{}), drawn.figures()[0], prompts.Triples(1, 0, 0, 2)
	first := written(s.generate(f, triples, nil))
	for _, question := range written(s.generate(f, triples, nil)) {
		if slices.Contains(first, question) {
			t.Errorf("%q came again", question)
		}
	}
}

func TestAnotherProviderGivesTheSameVerdicts(t *testing.T) {
	a, b, f := open(t, Options{Seed: 1}), open(t, Options{Seed: 2}), drawn.figures()[1]
	questions := written(a.generate(f, prompts.Triples(1, 0, 0, 6), nil))
	if want, got := a.verify(f.picture(), questions...), b.verify(f.picture(), questions...); !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if u := b.usage; u.Cached == 0 || u.Cached >= u.Prompt || u.Reasoning == 0 || u.Reasoning >= u.Completion {
		t.Errorf("the usage is %+v", u)
	}
}

func TestWhatIsUnknownIsNotInvented(t *testing.T) {
	s, f := open(t, Options{}), drawn.figures()[0]
	stranger := &figure{seedQuestion: f.seedQuestion, picture: func() []byte { return []byte("another picture") }}
	for _, d := range s.generate(stranger, prompts.Triples(1, 0, 0, 3), nil) {
		if !d.Skipped || !strings.Contains(d.Why, "starter corpus") {
			t.Errorf("a strange picture got %+v", d)
		}
	}
	for picture, question := range map[*figure]string{stranger: f.problems[0].question, f: f.problems[0].question + " Add 3."} {
		if v := s.verify(picture.picture(), question)[0]; v.Valid || !strings.Contains(v.Reason, "simulated") {
			t.Errorf("%q got %+v", question, v)
		}
		if reply := s.ask(picture.picture())(s.prompts.Target(question)); strings.Contains(reply, `\boxed`) {
			t.Errorf("%q got %q", question, reply)
		}
	}
}

func TestTheBlindSolverSolvesOnlyWhatNeedsNoPicture(t *testing.T) {
	s := open(t, Options{})
	for _, p := range drawn.figures()[0].problems {
		reply := s.ask(nil)(s.prompts.Blind(p.question))
		if solved := strings.Contains(reply, `\boxed{`+p.answer+`}`); solved != (p.fate == textOnly) {
			t.Errorf("%q got %q", p.question, reply)
		}
	}
}

func TestPromptsWithoutTagsAroundQuestionsWork(t *testing.T) {
	s, f := open(t, Options{}), drawn.figures()[0]
	var questions []string
	list := ""
	for i, p := range slices.Backward(f.problems) {
		questions, list = append(questions, p.question), list+fmt.Sprintf("%d. %s\n", len(f.problems)-i, p.question)
	}
	reply := s.ask(f.picture())(prompts.Prompt{Instructions: "Reply with <verdict>…</verdict> blocks.", Text: list}, nil)
	if got, want := prompts.ParseVerdicts(reply, len(questions)), s.verify(f.picture(), questions...); !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestAPacedProviderFailsNowAndThen(t *testing.T) {
	s, f := open(t, Options{Pace: 1e-6}), drawn.figures()[0]
	for range failEvery {
		s.ask(f.picture())(s.prompts.Target(f.problems[0].question))
	}
	throttled := int(s.provider.calls.Load()) - failEvery - s.faults[llm.Server] - s.faults[llm.Broken]
	if s.faults[llm.Server] != 1 || s.faults[llm.Broken] != 2 || throttled != 1 {
		t.Errorf("the faults were %v, and %d calls were throttled", s.faults, throttled)
	}
}
