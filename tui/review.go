package tui

import (
	"cmp"
	"context"
	"errors"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"mmforge/internal/plain"
	"mmforge/pipeline"
	"mmforge/runstore"
	"mmforge/runstore/index"
)

// A reviewer is a screen that shows a browser's selected problem.
type reviewer interface{ reviewing() *browser }

// store changes the run, and lets the index see it, before the screen shows anything of it.
func store[T any](a *app, change func() (T, error), then func(T, error)) {
	s := a.run
	await(a, func() (T, error) {
		value, err := change()
		if err == nil {
			_, _ = s.index.CatchUp(s.ctx) // the change is stored all the same, and follow reports the failure
		}
		return value, err
	}, func(value T, err error) {
		s.now = s.index.Snapshot()
		then(value, err)
	})
}

// decide records a review of a problem as it was seen, and moves on. from is the form that it came from, if any.
func (b *browser) decide(a *app, seen *subject, review runstore.Review, from *form) {
	s, stay := a.run, toProblem(seen.key, toRow(b.at))
	review.Sample = b.query.Sample
	store(a, func() (after runstore.Problem, err error) {
		if err := s.store.Decide(*seen.problem, review); err != nil {
			return after, err
		}
		picture, _ := s.store.Picture(seen.ID) // only to word the message
		problems := picture.Problems()
		if found := findProblem(problems, seen.problem.ID); found >= 0 {
			after = problems[found]
		}
		return after, nil
	}, func(after runstore.Problem, err error) {
		if err != nil && from != nil {
			from.problem = err.Error()
			return
		}
		if a.fail(err) {
			return
		}
		if from != nil {
			a.dismiss(from)
		}
		a.say(a.decided(review, &after) + b.lastWord(a, seen.problem))
		b.load(a, true, func(list *index.List) int {
			at := stay(list)
			if next := list.NextUnreviewed(at); next >= 0 && seen.problem.Acceptable() {
				return next
			}
			return at
		})
		if review.Decision == runstore.Rewrite {
			a.offerToFinish(seen.pictureView)
		}
	})
}

func (a *app) decided(review runstore.Review, after *runstore.Problem) string {
	quoted := "“" + ansi.Truncate(plain.Line(a.prose(after.Question)), clamp(a.width-50, 30, 70), "…") + "”"
	switch {
	case review.Decision == runstore.Rewrite:
		return "The new question replaces the old."
	case review.Decision == runstore.Reject:
		return "Rejected " + quoted
	case after.Review != nil && after.Review.TargetSolved:
		return "Saved, but by this answer the target solved it, so it does not qualify."
	case after.Review != nil && after.Review.Before != nil && after.Review.Before.Answer != after.Answer:
		return "Accepted with the answer " + a.formula(after.Answer) + "; its attempts are regraded."
	}
	return "Accepted " + quoted
}

// lastWord tells the operator who has just reviewed a shelf's last problem where to go next.
func (b *browser) lastWord(a *app, problem *runstore.Problem) string {
	if b.query.Sample || b.query.Shelf > index.Disputed || problem.Review != nil || b.list.Accepted+b.list.Rejected+1 < b.list.Len() {
		return ""
	}
	disputes := a.run.funnel().Counts.Disputed
	return " That was the last one here." + only(disputes > 0 && b.query.Shelf == index.Qualified, " → shows "+counted(disputes, "dispute")+".")
}

func (b *browser) undo(a *app) {
	store(a, a.run.store.Undo, func(undone runstore.Review, err error) {
		if a.fail(err) {
			return
		}
		a.say("Undid the " + string(undone.Decision) + " of " + undone.ProblemID + ".")
		b.load(a, true, toProblem(a.run.now.KeyOf(undone.ProblemID), b.stay()))
	})
}

func (b *browser) decideWithNote(a *app, decision runstore.Decision, title, label string) {
	seen, note := b.shown, lineField(label, "", "optional")
	a.open(&form{title: title + " " + plain.Line(seen.problem.ID), verb: string(decision), fields: []*field{note}, submit: func(f *form) error {
		b.decide(a, seen, runstore.Review{Decision: decision, Note: note.value()}, f)
		return nil
	}})
}

func (b *browser) edit(a *app) {
	seen := b.shown
	answer, question := lineField("Answer", seen.problem.Answer, ""), textField("Question", seen.problem.Question)
	solution, note := textField("Solution", seen.problem.Solution), lineField("Note", "", "optional")
	a.open(&form{title: "Edit " + plain.Line(seen.problem.ID), verb: "save", fields: []*field{answer, question, solution, note},
		outro: func(p *page) {
			p.field("reads as", p.Strong, a.formula(answer.value()))
			switch {
			case question.edited() != "":
				p.text(p.Warning, "A new question is a new problem, which must pass verify and difficulty.")
			case answer.edited() != "":
				p.text(p.Faint, "Saving accepts it, and regrades the stored attempts at no cost.")
			default:
				p.text(p.Faint, "Saving a change accepts the problem.")
			}
		},
		submit: func(f *form) error {
			review := runstore.Review{Decision: runstore.Accept, Note: note.value(), Question: question.edited(), Answer: answer.edited(), Solution: solution.edited()}
			switch {
			case answer.value() == "" || question.value() == "":
				return errors.New("a problem needs a question and an answer")
			case review.Question != "":
				review.Decision, review.Answer = runstore.Rewrite, cmp.Or(review.Answer, seen.problem.Answer)
			case review.Answer+review.Solution+review.Note == "":
				a.dismiss(f)
				return nil
			}
			b.decide(a, seen, review, f)
			return nil
		}})
}

// offerToFinish asks before a rewritten question is sent through verify and difficulty, which costs money.
func (a *app) offerToFinish(view *pictureView) {
	const later = "The new question waits on the shelf “other”, and the next resume tests it."
	if a.whyNoRerun() != "" {
		a.say(later)
		return
	}
	a.withForecast(func(forecast pipeline.Forecast) {
		for at := range forecast.USD {
			forecast.USD[at] /= float64(len(view.problems))
		}
		a.confront(&question{title: "Test the new question now?", verb: "test it", no: func() { a.say(later) },
			lines: []string{"It must pass verify and difficulty before it can qualify.", "Estimated cost " + forecast.Cost([3]int{0, 1, 1}).String() + "."},
			yes: func() {
				a.withCrew(func(crew *Crew) {
					a.say("Testing the new question in the background.")
					a.startJob(func(ctx context.Context) error { return crew.Finish(ctx, view.ID) }, func(err error) {
						if !a.fail(err) {
							a.say("The new question of " + view.ID + " has been tested.")
						}
					})
				})
			}})
	})
}

func noProblem(_ *app, r reviewer) string {
	return only(r.reviewing().shown == nil, "No problem is selected.")
}

// needs refuses an action unless the selected problem passes a test.
func needs(test func(*runstore.Problem) bool, why string) func(*app, reviewer) string {
	return func(a *app, r reviewer) string {
		if none := noProblem(a, r); none != "" {
			return none
		}
		return only(!test(r.reviewing().shown.problem), why)
	}
}

func reviewKeys() section {
	acceptable := needs((*runstore.Problem).Acceptable, "Only a qualified or disputed problem can be accepted.")
	tried := needs(func(p *runstore.Problem) bool { return p.Status != "" }, "Only a problem that the target has tried can be rejected.")
	decide := func(decision runstore.Decision) func(*app, reviewer) {
		return func(a *app, r reviewer) {
			r.reviewing().decide(a, r.reviewing().shown, runstore.Review{Decision: decision}, nil)
		}
	}
	return bind("Review",
		action[reviewer]{keys: "1 | 2 | 3", hint: "pick", help: "settle a dispute with the answer of the verifier, the second solve or the generator",
			whyNot: needs(func(p *runstore.Problem) bool { return p.Status == runstore.Disputed }, "Only a dispute has answers to pick from."),
			pick: func(a *app, r reviewer, n int) {
				b := r.reviewing()
				if picked := candidates(b.shown.problem)[n]; picked.answer == "" {
					a.fail(errors.New("this dispute has no answer " + number(n+1)))
				} else {
					b.decide(a, b.shown, runstore.Review{Decision: runstore.Accept, Answer: picked.answer}, nil)
				}
			}},
		action[reviewer]{keys: "a", hint: "accept", help: "accept, and move to the next unreviewed problem", whyNot: acceptable, run: decide(runstore.Accept)},
		action[reviewer]{keys: "x", hint: "reject", help: "reject, and move to the next unreviewed problem", whyNot: tried, run: decide(runstore.Reject)},
		action[reviewer]{keys: "A", help: "accept with a note", whyNot: acceptable,
			run: func(a *app, r reviewer) { r.reviewing().decideWithNote(a, runstore.Accept, "Accept", "Note") }},
		action[reviewer]{keys: "X", help: "reject with a reason", whyNot: tried,
			run: func(a *app, r reviewer) { r.reviewing().decideWithNote(a, runstore.Reject, "Reject", "Reason") }},
		action[reviewer]{keys: "e", hint: "edit", help: "edit the answer, the question or the solution", whyNot: noProblem, run: func(a *app, r reviewer) { r.reviewing().edit(a) }},
		action[reviewer]{keys: "u", hint: "undo", help: "undo the run's last review, also after a restart", run: func(a *app, r reviewer) { r.reviewing().undo(a) }},
		action[reviewer]{keys: "enter", hint: "open", help: "open the problem, with every reply in full", whyNot: noProblem,
			when: func(a *app, _ reviewer) bool { _, open := a.top().(*wholeProblem); return !open },
			run:  func(a *app, r reviewer) { a.push(&wholeProblem{&r.reviewing().detail, r.reviewing()}) }},
		action[reviewer]{keys: "n", help: "skip to the next unreviewed problem", whyNot: noProblem, run: func(a *app, r reviewer) {
			stay := r.reviewing().stay()
			r.reviewing().load(a, true, func(list *index.List) int {
				if next := list.NextUnreviewed(stay(list) + 1); next >= 0 {
					return next
				}
				return stay(list)
			})
		}},
		action[reviewer]{keys: "c", help: "show the problem's calls: raw requests, replies and cost", whyNot: noProblem,
			run: func(a *app, r reviewer) { a.push(&calls{about: r.reviewing().shown.problem}) }},
		action[reviewer]{keys: "y", help: "copy the question and answer, as LaTeX source", whyNot: noProblem, run: func(a *app, r reviewer) {
			problem := r.reviewing().shown.problem
			a.do(tea.SetClipboard(plain.Text(problem.Question + "\n\nAnswer: " + problem.Answer)))
			a.say("Sent the source to the terminal's clipboard.")
		}},
	)
}
