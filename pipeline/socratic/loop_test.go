package socratic

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"mmforge/corpus"
	"mmforge/internal/config"
	"mmforge/internal/demo"
	"mmforge/internal/demo/starter"
	"mmforge/internal/figure"
	"mmforge/internal/llm/loopback"
	"mmforge/pipeline"
	"mmforge/pipeline/engine"
	"mmforge/prompts"
	"mmforge/runstore"
)

func TestMain(m *testing.M) {
	figure.ServeChild()
	os.Exit(m.Run())
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// The example of the Socratic-Geo paper.
const (
	triangle = `A = point(0, 0)
B = polar(A, 6, -125)
C = polar(A, 8, -65)
D = foot(A, B, C)
polygon(A, B, C)
draw(A, D)
label(A, B, C, D)
mark_length(A, B, 6)
mark_length(A, C, 8)
given(angle(B, A, C), 60)
mark_right(A, D, C)
`
	parentProgram = triangle + "ask(circumradius(A, B, C))\n"
	childProgram  = triangle + "c = circumcircle(A, B, C)\n_, P = meet(A, D, c)\ndraw(c)\ndraw(D, P)\nlabel(P)\nask(dist(A, P))\n"
	// AD = 12√39/13, and BD·DC = 120/13 gives DP = 10√39/39.
	childAnswer = `\frac{46\sqrt{39}}{39}`
)

var paperChild = prompts.Invention{
	Program: childProgram, Question: `Given $\angle BAC = 60^\circ$, $AD$ meets the circumcircle again at $P$. Find $AP$.`,
	Solution: "By the law of cosines and the intersecting chords.", Answer: childAnswer, Instruction: "Draw triangle ABC in its circle.",
}

// A class is scripted models, a corpus of one seed, and a run's folder.
type class struct {
	t        *testing.T
	dir, url string
	settings config.Settings
	hook     Hook

	mu                          sync.Mutex
	calls                       []loopback.Call
	solver, blind, holds, trans string
	drafts                      []prompts.Invention // the last one repeats
	down                        string              // a part of the instructions whose calls fail
}

func newClass(t *testing.T, withProgram bool, drafts ...prompts.Invention) *class {
	t.Parallel()
	c := &class{t: t, dir: filepath.Join(t.TempDir(), "run"), settings: config.Defaults(), solver: "5", blind: childAnswer, holds: "yes", trans: parentProgram, drafts: drafts}
	s := &c.settings
	s.SeedDir, s.Evolve.Sizes, s.Evolve.Attempts, s.Evolve.PerFailure = t.TempDir(), []int{2}, 2, 1
	drawn, err := figure.Draw("parent", []byte(parentProgram))
	must(t, err)
	seed := corpus.Seed{ID: "abc", Image: "abc.png", Question: `Given $\angle BAC = 60^\circ$, find the circumradius.`, Answer: `\frac{2\sqrt{39}}{3}`}
	if withProgram {
		seed.Program = "abc.star"
		must(t, os.WriteFile(filepath.Join(s.SeedDir, seed.Program), []byte(parentProgram), 0o644))
	}
	_, err = corpus.Add(t.Context(), s.SeedDir, []corpus.Seed{seed}, map[string][]byte{seed.Image: drawn.PNG})
	must(t, err)
	server, err := loopback.Start(c.answer)
	must(t, err)
	t.Cleanup(server.Close)
	c.url = server.URL
	return c
}

func (c *class) answer(_ context.Context, call loopback.Call) loopback.Answer {
	c.mu.Lock()
	defer c.mu.Unlock()
	asks := func(tag string) bool { return strings.Contains(call.Instructions, tag) }
	if c.down != "" && asks(c.down) {
		return loopback.Answer{Status: 400, Text: "no"}
	}
	c.calls = append(c.calls, call)
	text := `The triangle has a right angle, so \boxed{` + c.solver + `}.`
	switch {
	case asks("<impossible>"):
		text = "<program>\n```python\n" + c.trans + "```\n</program>"
	case asks("<key_holds>"):
		text = "<mistake>It assumes a right angle at A.</mistake><key_holds>" + c.holds + "</key_holds>"
	case asks("<instruction>"):
		if text = c.drafts[0].String(); len(c.drafts) > 1 {
			c.drafts = c.drafts[1:]
		}
	case asks("<weakness>"):
		text = "<weakness>It ignores the angle.</weakness><change>Extend AD to the circle.</change>"
	case asks("<verdict"):
		text = `<verdict id="1"><solution>So.</solution><valid>yes</valid><needs_image>yes</needs_image><answer>` + c.blind + "</answer></verdict>"
	case asks("<equal>"):
		reference, _ := prompts.Tag(call.Text, "reference")
		given, _ := prompts.Tag(call.Text, "response")
		text = "<equal>" + map[bool]string{true: "yes", false: "no"}[reference == given] + "</equal>"
	}
	return loopback.Answer{Text: text}
}

// asked returns the texts of the calls whose instructions have the tag.
func (c *class) asked(tag string) (texts []string) {
	for _, call := range c.calls {
		if strings.Contains(call.Instructions, tag) {
			texts = append(texts, call.Text)
		}
	}
	return texts
}

// sit is one process's work on the run.
func (c *class) sit(work func(*Loop, context.Context) error) error {
	run, err := runstore.Open(c.dir)
	if err == nil {
		must(c.t, run.Claim())
	}
	proposal, err := Propose(c.t.Context(), pipeline.Launch{Dir: c.dir, Run: run, Settings: &c.settings, Simulator: c.url})
	must(c.t, err)
	defer proposal.Close()
	loop, err := proposal.Start(engine.Options{RetryWait: time.Millisecond})
	must(c.t, err)
	defer loop.Store().Close()
	defer loop.Close()
	loop.AfterRound = c.hook
	return work(loop, c.t.Context())
}

func (c *class) run() *runstore.Run {
	c.t.Helper()
	must(c.t, c.sit((*Loop).Run))
	run, err := runstore.Open(c.dir)
	must(c.t, err)
	c.t.Cleanup(func() { _ = run.Close() })
	return run
}

func problems(t *testing.T, run *runstore.Run) (all []*runstore.Problem) {
	family := NewFamily(run)
	must(t, family.Refresh())
	for _, m := range family.Members() {
		result, err := run.Result(m.ImageID, runstore.Evolve)
		must(t, err)
		all = append(all, ProblemOf(result))
	}
	return all
}

func listing(t *testing.T, run *runstore.Run) []runstore.Lesson {
	lessons, err := runstore.ReadLines[runstore.Lesson](run.CurriculumPath())
	must(t, err)
	return lessons
}

func state(t *testing.T, run *runstore.Run) string {
	status, err := pipeline.ReadStatus(run)
	must(t, err)
	return status.State()
}

func TestThePapersExample(t *testing.T) {
	edited := func(change func(*prompts.Invention)) prompts.Invention {
		v := paperChild
		change(&v)
		return v
	}
	misspelt := edited(func(v *prompts.Invention) { v.Program = strings.Replace(v.Program, "meet", "met", 1) })
	for name, test := range map[string]struct {
		drafts      []prompts.Invention
		blind, want string
		invents     int
	}{
		"the measured answer":      {drafts: []prompts.Invention{paperChild}, invents: 1},
		"a repaired program":       {drafts: []prompts.Invention{misspelt, paperChild}, invents: 2},
		"a program never repaired": {drafts: []prompts.Invention{misspelt}, want: badProgram, invents: 3},
		"a wrong answer that the blind solve repeats": {
			drafts: []prompts.Invention{edited(func(v *prompts.Invention) { v.Answer = `4\sqrt{3}` })}, blind: `4\sqrt{3}`, want: wrongAnswer, invents: 1},
		"a rounded answer": {drafts: []prompts.Invention{edited(func(v *prompts.Invention) { v.Answer = "7.37" })}, blind: "7.37", want: wrongAnswer, invents: 1},
		"a given left out of the program": {
			drafts: []prompts.Invention{edited(func(v *prompts.Invention) { v.Program = strings.Replace(v.Program, "mark_length(A, C, 8)\n", "", 1) })}, want: underdetermined, invents: 3},
		"a given left out of the question": {drafts: []prompts.Invention{edited(func(v *prompts.Invention) { v.Question = "Find $AP$." })}, want: givenLeftOut, invents: 3},
		"a blind solve that disagrees":     {drafts: []prompts.Invention{paperChild}, blind: "7", want: blindObjects, invents: 1},
		"the parent again": {
			drafts: []prompts.Invention{edited(func(v *prompts.Invention) { v.Program, v.Answer = parentProgram, `\frac{2\sqrt{39}}{3}` })}, want: repeat, invents: 1},
	} {
		t.Run(name, func(t *testing.T) {
			c := newClass(t, true, test.drafts...)
			c.blind = cmp.Or(test.blind, c.blind)
			run := c.run()
			all, invents := problems(t, run), c.asked("<instruction>")
			if len(all) != 2 || all[1].DropKind != test.want || all[1].ParentID != all[0].ID || len(invents) != test.invents {
				t.Fatalf("after %d drafts: %+v", len(invents), all[len(all)-1])
			}
			if all := strings.Join(invents, ""); strings.Contains(all, "7.36") {
				t.Errorf("the teacher was told the answer: %s", all)
			}
			if want := map[bool]int{true: 2, false: 1}[test.want == ""]; len(listing(t, run)) != want {
				t.Errorf("the curriculum is %+v", listing(t, run))
			}
			for _, text := range c.asked("<verdict") {
				if strings.Contains(text, "46") || strings.Contains(text, "polygon") {
					t.Errorf("the solve is not blind: %s", text)
				}
			}
		})
	}
}

func TestASeedWithOnlyAPictureNeedsAProgramThatMeasuresItsAnswer(t *testing.T) {
	for program, want := range map[string]string{parentProgram: "", triangle + "ask(dist(B, C))\n": wrongAnswer} {
		t.Run(want, func(t *testing.T) {
			c := newClass(t, false, paperChild)
			c.trans = program
			all := problems(t, c.run())
			if kept := want == ""; all[0].DropKind != want || kept != (len(all) == 2) || kept != (all[0].Program != "") {
				t.Errorf("%d problems, from %+v", len(all), all[0])
			}
			if strings.Contains(strings.Join(c.asked("<impossible>"), ""), "39") {
				t.Error("the teacher was told the seed's answer")
			}
		})
	}
}

func TestATeacherThatSaysNothingCostsNoSeed(t *testing.T) {
	c := newClass(t, false, paperChild)
	if c.trans = ""; len(listing(t, c.run())) != 1 {
		t.Error("the seed was dropped")
	}
	if c.trans = parentProgram; len(listing(t, c.run())) != 2 {
		t.Error("the teacher was not asked again")
	}
}

func TestTheTeacherSleepsUntilTheSolverFails(t *testing.T) {
	c := newClass(t, false, paperChild)
	c.solver = `\frac{2\sqrt{39}}{3}`
	run := c.run()
	evolution, err := run.Evolution()
	if must(t, err); !strings.Contains(evolution.Rounds[0].Note, "no failures") || len(c.asked("REPLY FORMAT\nThink")) > 0 || state(t, run) != "finished" {
		t.Errorf("%+v after %d calls", evolution, len(c.calls))
	}
	c.solver, c.settings.Solver.Model = "5", "weaker"
	if got := listing(t, c.run()); len(got) != 2 {
		t.Errorf("another solver did not take the round up: %+v", got)
	}
}

func TestNothingGrowsFromADisputeUntilItIsAccepted(t *testing.T) {
	c := newClass(t, true, paperChild)
	c.holds = "no"
	run := c.run()
	all := problems(t, run)
	if len(all) != 1 || all[0].Status != runstore.Disputed || len(listing(t, run)) != 0 {
		t.Fatalf("%+v", all[0])
	}
	must(t, run.Decide(*all[0], runstore.Review{Decision: runstore.Accept}))
	if len(listing(t, run)) != 1 || len(listing(t, c.run())) != 2 {
		t.Errorf("%+v", listing(t, run))
	}
}

func TestResumingPaysForNothingTwice(t *testing.T) {
	c := newClass(t, true, paperChild)
	c.down = "<verdict"
	if err := c.sit((*Loop).Run); !errors.Is(err, engine.ErrWorkLeft) {
		t.Fatalf("with the verifier down: %v", err)
	}
	stopped, err := runstore.Open(c.dir)
	if must(t, err); state(t, stopped) != "unfinished" {
		t.Error("a stopped run looks finished")
	}
	c.down, c.calls = "", nil
	run := c.run()
	want := listing(t, run)
	if len(want) != 2 || len(c.asked("<verdict")) != 1 || len(c.asked("REPLY FORMAT\nThink")) != 0 {
		t.Fatalf("%d calls gave %+v", len(c.calls), want)
	}
	c.calls = nil
	must(t, os.RemoveAll(run.Path(runstore.Evolve.Folder())))
	if state(t, run) != "unfinished" {
		t.Error("a run without its folders looks finished")
	}
	if got := listing(t, c.run()); !slices.Equal(got, want) || len(c.calls) > 0 {
		t.Errorf("%d calls rebuilt %+v", len(c.calls), got)
	}
	for _, name := range []string{want[1].Image, want[1].Program} {
		path := run.Path(runstore.Evolve.Folder(), name)
		must(t, os.Remove(path))
		c.run()
		if _, err := os.Stat(path); err != nil || len(c.calls) > 0 {
			t.Errorf("after %d calls: %v", len(c.calls), err)
		}
	}
}

func TestARerunReplacesAnInventionAndCanBeTakenBack(t *testing.T) {
	other := paperChild
	other.Answer = "7"
	c := newClass(t, true, paperChild, other)
	run := c.run()
	id := listing(t, run)[1].ImageID
	must(t, c.sit(func(l *Loop, ctx context.Context) error {
		return l.Rerun(ctx, pipeline.Rerun{Images: []string{id}, Model: "another"})
	}))
	if p := problems(t, run)[1]; p.DropKind != wrongAnswer || p.GenerateModel != "another" || len(listing(t, run)) != 1 {
		t.Errorf("after the rerun: %+v", p)
	}
	if must(t, run.GoBack(id, 1)); len(listing(t, run)) != 2 {
		t.Error("the earlier invention is not back in the curriculum")
	}
}

func TestARerunThatGetsNoReplyReplacesNothing(t *testing.T) {
	c := newClass(t, true, paperChild, prompts.Invention{})
	run := c.run()
	id := listing(t, run)[1].ImageID
	err := c.sit(func(l *Loop, ctx context.Context) error { return l.Rerun(ctx, pipeline.Rerun{Images: []string{id}}) })
	if !errors.Is(err, engine.ErrWorkLeft) || len(listing(t, run)) != 2 {
		t.Errorf("%v, leaving %+v", err, problems(t, run)[1])
	}
}

func TestSimulatedProblemsSeedNoRealRun(t *testing.T) {
	c := newClass(t, true, paperChild)
	c.settings.Evolve.FromRun, c.settings.Evolve.Sizes = c.run().Dir, []int{9}
	if _, err := Propose(t.Context(), pipeline.Launch{Dir: t.TempDir(), Settings: &c.settings}); err == nil || !strings.Contains(err.Error(), "is simulated") {
		t.Errorf("got %v", err)
	}
}

func TestAHookReplacesTheSolver(t *testing.T) {
	c := newClass(t, true, paperChild)
	c.settings.Evolve.Sizes = []int{2, 3}
	var seen []int
	c.hook = func(_ context.Context, round int) (*Solver, error) {
		seen = append(seen, round)
		return &Solver{BaseURL: c.url, Model: "tuned", Tag: fmt.Sprint("round ", round)}, nil
	}
	all := problems(t, c.run())
	tuned := slices.DeleteFunc(slices.Clone(c.calls), func(call loopback.Call) bool { return call.Model != "tuned" })
	if !slices.Equal(seen, []int{1, 2}) || len(tuned) != 4 || all[0].TargetModel != "tuned@round 1" {
		t.Errorf("the hook saw %v; %d calls went to %s", seen, len(tuned), all[0].TargetModel)
	}
}

// The demo's teacher edits real programs, so every line of the curriculum can be measured again.
func TestThreeSimulatedRoundsAcrossABudgetStop(t *testing.T) {
	c := newClass(t, false)
	provider, err := demo.Start(demo.Options{Evolve: true})
	must(t, err)
	defer provider.Close()
	s := &c.settings
	c.url, s.SeedDir, s.Evolve.Sizes, s.Evolve.PerFailure = provider.URL, t.TempDir(), []int{7, 10, 13}, 12
	s.Solver.Price, s.Teacher.Price, s.Budget = &config.Price{Input: 1, Output: 1}, &config.Price{Input: 1, Output: 1}, 0.3
	must(t, starter.Write(s.SeedDir, 5))
	if _, over := errors.AsType[engine.OverBudget](c.sit((*Loop).Run)); !over {
		t.Fatal("the budget did not stop the run")
	}
	s.Budget = 0
	run := c.run()
	lessons, known := listing(t, run), map[string]bool{"": true}
	for _, lesson := range lessons {
		source, err := os.ReadFile(run.Path(runstore.Evolve.Folder(), lesson.Program))
		must(t, err)
		drawn, err := figure.Measure(lesson.ID, source)
		if must(t, err); !agrees(drawn, lesson.Answer) || !known[lesson.ParentID] || lesson.Round > 0 && (lesson.Diagnosis == "" || lesson.Instruction == "") {
			t.Errorf("%+v measures %v", lesson, drawn.Answer)
		}
		known[lesson.ID] = true
	}
	if len(lessons) != 13 || lessons[12].Round != 3 || len(problems(t, run)) == 13 {
		t.Errorf("%d of %d problems are in the curriculum", len(lessons), len(problems(t, run)))
	}
	cursor, keys := runstore.Cursor{}, map[string]bool{}
	must(t, run.Calls(cursor, func(call *runstore.Call) error {
		key, err := json.Marshal([]any{call.ImageID, call.Step, call.Request})
		if keys[string(key)] {
			t.Errorf("%s was paid for twice", key)
		}
		keys[string(key)] = true
		return err
	}))
}

// Every real problem of the starter corpus passes the rules that need no model.
func TestTheRulesRefuseNoSoundInvention(t *testing.T) {
	t.Parallel()
	for _, seed := range starter.Seeds()[:18] {
		for _, v := range starter.Variations(seed.Program) {
			drawn, err := figure.Measure(seed.ID, []byte(v.Program))
			must(t, err)
			if err := cmp.Or(checkStated(drawn, v.Question), checkAnswer(drawn, v.Answer, v.Solution)); err != nil {
				t.Errorf("%s: %s: %v", seed.ID, v.Question, err)
			}
		}
	}
}
