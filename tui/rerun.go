package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mmforge/internal/plain"
	"mmforge/pipeline"
	"mmforge/pipeline/socratic"
	"mmforge/runstore"
	"mmforge/runstore/index"
)

func (a *app) whyNoRerun() string {
	if s := a.run; s.crew != nil && (s.crew.Rerun == nil || a.quitting) {
		return "This work can't rerun a picture while it runs. Let it end first."
	}
	return a.run.whyNoCrew()
}

// withForecast works out what a picture costs, which needs neither a key nor the run's claim.
func (a *app) withForecast(then func(pipeline.Forecast)) {
	manifest, funnel, dir := a.run.manifest(), a.run.funnel(), a.run.store.Dir
	var unpriced string
	for model := range a.run.spend().Unpriced {
		unpriced = max(unpriced, model)
	}
	await(a, func() (pipeline.Forecast, error) {
		if slices.Min(funnel.Pictures[:len(runstore.Chain)]) > 0 { // the run's own results say it all
			return pipeline.Forecast{Unpriced: unpriced}, nil
		}
		return pipeline.NewForecast(&manifest.Settings, filepath.Dir(dir), manifest.Simulated), nil
	}, func(forecast pipeline.Forecast, _ error) { then(forecast.Learn(funnel)) })
}

func (view *pictureView) holding() index.Holding {
	c := view.Funnel.Counts
	return index.Holding{ImageIDs: []string{view.ID}, Problems: len(view.problems), Qualified: int(c.Qualified), Reviewed: int(c.Accepted + c.Rejected)}
}

// askRerun offers the picture in sight or, in a browser, all pictures that have a listed problem.
func (a *app) askRerun(v viewer) {
	view := v.inSight()
	if a.run.manifest().Evolves() {
		a.askReinvent(view)
		return
	}
	if d, ok := v.(*dashboard); ok {
		d.following = false
	}
	b, browsing := v.(*browser)
	scopes := []index.Holding{view.holding()}
	ask := func() {
		a.withForecast(func(forecast pipeline.Forecast) { a.confront(a.rerunForm(view, scopes, forecast)) })
	}
	if !browsing {
		ask()
		return
	}
	await(a, b.list.Holding, func(listed index.Holding, err error) {
		if !a.fail(err) {
			if len(listed.ImageIDs) > 1 {
				scopes = append(scopes, listed)
			}
			ask()
		}
	})
}

func (a *app) rerunForm(view *pictureView, scopes []index.Holding, forecast pipeline.Forecast) *form {
	var stages []string
	for at, stage := range runstore.Chain {
		if at == 0 || view.Funnel.Pictures[at-1] > 0 {
			stages = append(stages, string(stage))
		}
	}
	stage, scope := choiceField("Stage", "", stages...), choiceField("Pictures", "", "this one")
	model := lineField("Model", "", "")
	fields := []*field{stage, model}
	if len(scopes) > 1 {
		scope.choices = append(scope.choices, "all "+number(len(scopes[1].ImageIDs))+" in this list")
		fields = []*field{stage, scope, model}
	}
	request := func() pipeline.Rerun {
		return pipeline.Rerun{Images: scopes[scope.chosen].ImageIDs, Stage: runstore.Stage(stage.value()), Model: model.value()}
	}
	return &form{title: "Rerun " + plain.Line(view.ID), verb: "rerun", fields: fields,
		intro: func(*page) {
			model.line.Placeholder = "the run's: " + plain.Line(a.run.manifest().Settings.Of(pipeline.RoleOf(request().Stage)).Model)
		},
		outro: func(p *page) {
			p.field("replaces", p.Text, replaced(request().Stage, scopes[scope.chosen]))
			p.field("cost", p.Strong, forecast.RerunCost(request()).String()+only(model.value() != "", ", if this model costs what the run's does"))
			p.field("", p.Faint, "The old results are kept, and you can go back to them.")
		},
		submit: func(f *form) error { return a.submitRerun(f, request()) }}
}

// askReinvent offers to have the picture in sight made afresh.
func (a *app) askReinvent(view *pictureView) {
	settings, model := &a.run.manifest().Settings, lineField("Teacher", "", "")
	model.line.Placeholder = "the run's: " + plain.Line(settings.Teacher.Model)
	what := "The teacher makes a new figure and problem from the same parent, which must qualify again. This one's children stay."
	if len(view.problems) > 0 && view.problems[0].Round == 0 {
		what = "The solver tries this seed again, and the teacher looks at a failure anew."
	}
	a.confront(&form{title: "Rerun " + plain.Line(view.ID), verb: "rerun", fields: []*field{model},
		intro: func(p *page) { p.text(p.Text, what) },
		outro: func(p *page) {
			p.field("cost", p.Strong, socratic.RerunCost(settings, 1).String())
			p.field("", p.Faint, "The old results are kept, and you can go back to them.")
		},
		submit: func(f *form) error {
			return a.submitRerun(f, pipeline.Rerun{Images: []string{view.ID}, Stage: runstore.Evolve, Model: model.value()})
		}})
}

func (a *app) submitRerun(f *form, request pipeline.Rerun) error {
	if why := a.whyNoRerun(); why != "" {
		return errors.New(why)
	}
	a.dismiss(f)
	a.startRerun(request)
	return nil
}

func replaced(stage runstore.Stage, h index.Holding) string {
	what := []string{"", "the verdicts and attempts on ", "the attempts on "}[stage.Index()]
	text := fmt.Sprintf("%s%s of %s", what, counted(h.Problems, "problem"), counted(len(h.ImageIDs), "picture"))
	if detail := strings.ReplaceAll(dotted(some(h.Qualified, "qualified"), some(h.Reviewed, "reviewed")), " ·", ","); detail != "" {
		text += " (" + detail + ")"
	}
	return text
}

func (a *app) startRerun(request pipeline.Rerun) {
	s, inputs := a.run, a.inputs
	what := cmp.Or(only(len(request.Images) == 1, request.Images[0]), counted(len(request.Images), "picture"))
	a.withCrew(func(crew *Crew) {
		a.say(fmt.Sprintf("Rerunning %s for %s in the background.", request.Stage, what))
		a.startJob(func(ctx context.Context) error { return crew.Rerun(ctx, request) }, func(err error) {
			s.rerun = request.Images
			switch {
			case a.fail(err) || a.quitting:
			case a.inputs == inputs && len(a.dialogs) == 0: // else the view would change under the operator's hands
				a.toast.text = ""
				a.push(&versions{images: request.Images})
			default:
				a.say("The rerun of " + what + " is done. V shows old beside new.")
			}
		})
	})
}

func rerunKeys() section {
	return bind("The work",
		action[viewer]{keys: "r", hint: "rerun", help: "rerun a stage for this picture, or for all in the list",
			whyNot: func(a *app, v viewer) string { return cmp.Or(noPicture(a, v), a.whyNoRerun()) }, run: (*app).askRerun},
		action[viewer]{keys: "v", help: "show this picture's earlier results beside the present ones", whyNot: noPicture,
			run: func(a *app, v viewer) { a.push(&versions{images: []string{v.inSight().ID}}) }},
		action[viewer]{keys: "V", help: "show old beside new for the last rerun",
			whyNot: func(a *app, _ viewer) string {
				return only(a.run.rerun == nil, "Nothing has been rerun since the app was opened.")
			},
			run: func(a *app, _ viewer) { a.push(&versions{images: a.run.rerun}) }},
	)
}
