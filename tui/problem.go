package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mmforge/corpus"
	"mmforge/internal/plain"
	"mmforge/runstore"
	"mmforge/runstore/index"
	"mmforge/themes"
)

// wholeProblem gives a browser's problem the whole screen, with every reply in full.
type wholeProblem struct {
	*pager
	browser *browser
}

func (w *wholeProblem) reviewing() *browser   { return w.browser }
func (w *wholeProblem) inSight() *pictureView { return w.browser.inSight() }

func (w *wholeProblem) refresh(a *app) { w.browser.refreshOpen(a) }

// refreshOpen is refresh for a screen that shows only the selected problem, and closes when none is left.
func (b *browser) refreshOpen(a *app) {
	if b.refresh(a); b.list.Len() == 0 {
		a.pop()
	}
}

func (w *wholeProblem) draw(a *app, area rect) {
	image, text := area.cutLeft(area.w * 2 / 5)
	if area.w < 100 && w.browser.shown != nil && w.browser.shown.problem.Status == runstore.Disputed {
		image, text = area.cutLeft(area.w / 4) // two solves need the room more
	}
	w.browser.drawSubject(a, image, text, true)
}

func problemKeys() section {
	return bind("Browsing", action[*wholeProblem]{keys: "left h | right l", hint: "problem", help: "in an open problem, show the previous or next one",
		pick: func(a *app, w *wholeProblem, n int) { w.browser.move(a, sign(n)) }})
}

func (a *app) reviewMark(problem *runstore.Problem) string {
	switch review := problem.Review; {
	case review == nil:
		return ""
	case review.Decision == runstore.Accept:
		return a.styles.Status("accepted").String()
	case review.Decision == runstore.Rewrite:
		return a.styles.Bad.Render("✗ rewritten")
	}
	return a.styles.Status("rejected").String()
}

// verdictMark colours no verdict as bad: a wrong attempt is what the run is after.
func (a *app) verdictMark(verdict runstore.Verdict) (string, themes.Style) {
	switch verdict {
	case runstore.Right:
		return "✓", a.styles.Accent
	case runstore.Wrong:
		return "✗", a.styles.Special
	}
	return "?", a.styles.Warning
}

func (a *app) attemptMarks(problem *runstore.Problem) string {
	if n := len(problem.Attempts); n > 8 {
		return a.styles.Faint.Render(fmt.Sprintf("%d/%d right", runstore.TimesRight(problem.Attempts), n))
	}
	var marks []string
	for _, attempt := range problem.Attempts {
		mark, style := a.verdictMark(attempt.Verdict)
		marks = append(marks, style.Render(mark))
	}
	return strings.Join(marks, " ")
}

// writeMarks is the line above a problem: its state, its review, a note, and how the attempts went.
func (a *app) writeMarks(p *page, problem *runstore.Problem, note string) {
	marks := fitting(p.width, "  ", p.Status(index.StateOf(problem)).String(), a.reviewMark(problem), only(note != "", p.Added.Render(note)))
	p.add(spread(marks, a.attemptMarks(problem), p.width))
}

// writeCard is a problem in short, to stand beside another.
func (a *app) writeCard(p *page, problem *runstore.Problem, note string) {
	a.writeMarks(p, problem, note)
	p.text(p.Text, a.prose(problem.Question))
	p.text(p.Strong, only(problem.Answer != "", "= "+a.formula(problem.Answer)))
}

// writeProblem puts first what a decision needs: the question, the answer, and any doubt about them.
func (a *app) writeProblem(p *page, shown *subject, whole bool) {
	problem := shown.problem
	a.writeMarks(p, problem, "")
	if problem.Status != runstore.Qualified && problem.Status != runstore.Solved {
		p.text(p.Warning, a.prose(cmp.Or(problem.DropReason, problem.StatusReason)))
	}
	p.gap()
	p.text(p.Strong, a.prose(problem.Question))
	p.gap()
	sure := p.Strong
	if problem.Qualifies() {
		sure = p.Sure
	}
	p.field("answer", sure, a.formula(problem.Answer))
	if problem.AnswerCorrected {
		p.field("", p.Warning, "corrected from "+a.formula(problem.OriginalAnswer))
	}
	if review := problem.Review; review != nil {
		if review.Before != nil && review.Before.Answer != problem.Answer {
			p.field("", p.Warning, "changed in review from "+a.formula(review.Before.Answer))
		}
		p.field("", p.Warning, only(review.TargetSolved, "by this answer the target solved it, so it does not qualify"))
		p.field("note", p.Text, review.Note)
	}
	if problem.Status == runstore.Disputed && problem.SecondSolve != nil {
		a.writeDispute(p, problem)
	}
	if problem.Status != runstore.Disputed || problem.SecondSolve == nil || problem.Review != nil && problem.Review.Before != nil {
		p.heading("Solution", only(problem.Review == nil || problem.Review.Before == nil, cmp.Or(problem.VerifyModel, problem.GenerateModel)))
		p.text(p.Text, cmp.Or(a.prose(problem.Solution), "None."))
	}
	if problem.VerifyReason != "" || problem.VerifySkipped != "" {
		p.gap()
		p.field("verifier", p.Text, a.prose(cmp.Or(problem.VerifyReason, "skipped: "+problem.VerifySkipped)))
	}
	a.writeAttempts(p, problem, whole)
	if second := problem.SecondSolve; second != nil && problem.Status != runstore.Disputed {
		p.heading("Second solve", second.Model)
		p.field("answer", p.Text, dotted(a.formula(second.Answer), secondOpinion(second), "graded by "+second.GradedBy))
		if whole {
			p.field("reason", p.Text, a.prose(second.Reason))
			p.field("solution", p.Text, a.prose(second.Solution))
		}
	}
	if whole && problem.OriginalSolution != "" {
		p.heading("Generator's solution", problem.GenerateModel)
		p.text(p.Text, a.prose(problem.OriginalSolution))
	}
	a.writeOrigin(p, shown)
}

func secondOpinion(second *runstore.SecondSolve) string {
	switch {
	case !second.Valid:
		return "finds it invalid"
	case !second.NeedsImage:
		return "needs no picture"
	case second.Verdict != runstore.Right:
		return "disagrees"
	}
	return "agrees"
}

// A candidate is an answer that a dispute may be settled with.
type candidate struct{ who, answer, remark, solution string }

// candidates are the verifier's, the second solve's and the generator's. One that does not exist has no answer.
func candidates(problem *runstore.Problem) (all [3]candidate) {
	all[0] = candidate{who: "verifier", answer: problem.Answer, solution: problem.Solution}
	if problem.Review != nil && problem.Review.Before != nil {
		all[0].answer, all[0].solution = problem.Review.Before.Answer, problem.Review.Before.Solution
	}
	if second := problem.SecondSolve; second != nil {
		all[1] = candidate{"second solve", second.Answer, only(!second.Valid || !second.NeedsImage, secondOpinion(second)+": "+second.Reason), second.Solution}
	}
	if problem.AnswerCorrected {
		all[2] = candidate{who: "generator", answer: problem.OriginalAnswer, solution: problem.OriginalSolution}
	}
	return all
}

func (a *app) writeDispute(p *page, problem *runstore.Problem) {
	p.heading("Dispute", "a digit picks; x rejects")
	all := candidates(problem)
	write := func(p *page, n int) {
		c := all[n]
		p.add(p.Key.Render(number(n+1)) + " " + p.Faint.Render(c.who))
		p.text(p.Strong, cmp.Or(a.formula(c.answer), "no answer"))
		p.text(p.Warning, a.prose(c.remark))
		p.text(p.Text, only(!strings.HasSuffix(c.remark, c.solution), a.prose(c.solution)))
	}
	p.halves(func(left, right *page) {
		write(left, 0)
		write(right, 1)
	})
	if all[2].answer != "" {
		p.gap()
		write(p, 2)
	}
}

func (a *app) writeAttempts(p *page, problem *runstore.Problem, whole bool) {
	write := func(attempt runstore.Attempt) {
		mark, style := a.verdictMark(attempt.Verdict)
		graded := p.Faint.Render(plain.Line(dotted(string(attempt.Verdict), attempt.GradedBy)))
		p.add(spread(style.Render(mark)+" "+p.Strong.Render(cmp.Or(a.formula(attempt.Answer), "no answer")), graded, p.width))
		if whole {
			p.add(indent("  ", "  ", paint(p.Faint, wrap(a.prose(attempt.Reply), p.width-2)))...)
		}
	}
	if len(problem.Attempts) > 0 {
		p.heading("Attempts", problem.TargetModel)
	}
	for _, attempt := range problem.Attempts {
		write(attempt)
	}
	if problem.BlindAttempt != nil {
		p.heading("Without the picture", "")
		write(*problem.BlindAttempt)
	}
}

func (a *app) writeOrigin(p *page, shown *subject) {
	problem, seeds := shown.problem, shown.Entry.Seeds
	p.heading("Origin", only(problem.Simulated, "simulated"))
	if at := slices.IndexFunc(seeds, func(seed corpus.Seed) bool { return seed.ID == problem.SeedID }); at >= 0 {
		p.field("seed", p.Text, a.prose(seeds[at].Question))
		p.field("", p.Faint, dotted(only(seeds[at].Answer != "", "answer "+a.formula(seeds[at].Answer)), seeds[at].ID))
	}
	p.field("source", p.Text, dotted(problem.Source, problem.Category))
	p.field("template", p.Text, spaced(dotted(problem.Templates.Transform, problem.Templates.Type, problem.Templates.Style)))
	p.field("edit of", p.Text, problem.EditOf)
	p.field("parent", p.Text, dotted(problem.ParentID, only(problem.Round > 0, "round "+number(problem.Round))))
	p.field("diagnosis", p.Text, a.prose(problem.Diagnosis))
	p.field("change", p.Text, a.prose(problem.Change))
	p.field("drawing", p.Text, a.prose(problem.Instruction))
	p.field("program", p.Text, problem.Program)
	p.field("writer", p.Text, problem.GenerateModel)
	p.field("cost", p.Text, partOf(a.run.spend().Total, problem.CostUSD).Cost())
}

// partOf is a part of a total cost. It never shows an unknown price as nothing.
func partOf(total runstore.Tally, usd float64) runstore.Tally {
	return runstore.Tally{KnownUSD: usd, Calls: total.Calls, Unpriced: total.Unpriced}
}
