package cli

import (
	"context"
	"fmt"

	"mmforge/internal/config"
	"mmforge/pipeline"
	"mmforge/pipeline/engine"
	"mmforge/runstore"
	"mmforge/tui"
)

// stages is the course of generate, verify and difficulty.
type stages struct {
	*pipeline.Proposal
	launch *launch
}

func proposeStages(ctx context.Context, l *launch, request pipeline.Launch) (*stages, error) {
	proposal, err := pipeline.Propose(ctx, request)
	if err != nil {
		return nil, err
	}
	l.onClose(proposal.Close)
	s := &stages{proposal, l}
	if waiting := s.Plan.Waiting; waiting > 0 && waiting == l.run.Manifest.Seeds.Pictures {
		return nil, fmt.Errorf("no picture of %s is ready for %s; run `mmforge %s` first", l.dir, l.span.From, s.before())
	}
	return s, nil
}

// before is the stage that pictures may be waiting for.
func (s *stages) before() runstore.Stage { return runstore.Chain[s.launch.span.From.Index()-1] }

func (s *stages) Empty() bool { return s.Plan.Pictures == 0 }

func (s *stages) roles() []config.Role { return s.launch.span.Roles(s.launch.settings) }

func (s *stages) size() (pipeline.Estimate, int) {
	if estimate, pictures := s.GoalCost(); pictures > 0 {
		return estimate, pictures
	}
	return s.Estimate, s.Plan.Pictures
}

func (s *stages) costOf(request pipeline.Rerun) (pipeline.Estimate, error) {
	return s.Forecast.RerunCost(request), s.Check(request)
}

func (s *stages) Describe() (lines []string) {
	l, plan := s.launch, s.Plan
	if n := len(s.Repaired); n > 0 {
		lines = append(lines, fmt.Sprintf("checked %s that a crash or a change by hand had touched, such as %s; what is missing is rebuilt from the journal",
			pipeline.Count(n, "picture"), s.Repaired[0]))
	}
	lines = append(lines, s.Excluded...)
	if plan.Waiting > 0 {
		lines = append(lines, fmt.Sprintf("%s must go through %s first", pipeline.Count(plan.Waiting, "picture"), s.before()))
	}
	if s.Empty() {
		return append(lines, l.dir+": nothing to do")
	}
	work := fmt.Sprintf("%s: %s to do (%s)", l.dir, pipeline.Count(plan.Pictures, "picture"), stagesLeft(plan))
	return append(append(lines, plan.Redone()...), work, s.describeCost())
}

func (s *stages) describeCost() string {
	cost, settings := "estimated cost "+s.Estimate.String(), s.launch.settings
	switch {
	case settings.UntilQualified > 0 && s.launch.span == pipeline.Whole:
		cost += fmt.Sprintf(" for each whole pass; it stops once %d qualify", settings.UntilQualified)
		if estimate, pictures := s.GoalCost(); pictures > 0 && estimate.Unpriced == "" {
			cost += ", which may take " + runstore.Dollars(estimate.Likely) + " in all"
		}
	case s.Plan.Redone() != nil:
		cost += ", less the calls that the journal already holds"
	}
	if settings.Budget > 0 {
		cost += "; the budget is " + runstore.Dollars(settings.Budget)
	}
	return cost
}

func (s *stages) forge(attended bool) (*pipeline.Forge, error) {
	forge, err := s.Start(engine.Options{Attended: attended})
	if err != nil {
		return nil, err
	}
	s.launch.hold(forge.Store())
	s.launch.onClose(forge.Close)
	return forge, nil
}

func (s *stages) start(attended bool) (*shift, error) {
	forge, err := s.forge(attended)
	if err != nil {
		return nil, err
	}
	run := func(ctx context.Context) error { return forge.Run(ctx, s.launch.span) }
	crew := tui.Crew{Control: forge, Run: run, Rerun: forge.Rerun, Finish: forge.Finish, Close: s.launch.close}
	return &shift{crew, func() string { return funnelLine(forge) }}, nil
}

func funnelLine(forge *pipeline.Forge) string {
	funnel, total := forge.Funnel(), forge.Store().Manifest.Seeds.Pictures
	return fmt.Sprintf("generate %d/%d · verify %d · difficulty %d · %d qualified",
		funnel.Pictures[0], total, funnel.Pictures[1], funnel.Pictures[2], funnel.Counts.Qualified)
}
