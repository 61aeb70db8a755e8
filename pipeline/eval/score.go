package eval

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"mmforge/corpus/ingest"
	"mmforge/internal/answer"
	"mmforge/internal/config"
	"mmforge/internal/llm"
	"mmforge/pipeline"
	"mmforge/pipeline/engine"
	"mmforge/prompts"
	"mmforge/runstore"
)

const (
	// Failed is the verdict of a sample whose call, or whose judge's, failed. It is neither right nor wrong.
	Failed runstore.Verdict = "failed"
	// CutOff is that of a model that kept running out of tokens. It scores as wrong: this happens on the hardest problems,
	// so leaving them out would flatter the model.
	CutOff runstore.Verdict = "cut_off"
)

const (
	votes = 3
	// The judge sees this much of the end of a reply that has no stated answer.
	replyTail = 1500
)

// A Sample is one reply, graded. A diagram is right if everything about it is.
type Sample struct {
	Verdict    runstore.Verdict    `json:"verdict"`
	Answer     string              `json:"answer,omitempty"`
	GradedBy   string              `json:"graded_by,omitempty"`
	Cause      string              `json:"cause,omitempty"`
	Inspection *prompts.Inspection `json:"inspection,omitempty"`
}

// attempt takes the first whole reply. Unlike the gate it does not ask again for one with no answer: that would flatter the model.
func (x *Exam) attempt(ctx context.Context, session *engine.Session, row *ingest.Row, picture *engine.Picture, n int) (Sample, error) {
	question, reference := row.WithOptions(), row.Answer
	if row.Letter != "" {
		question += "\nGive the option's letter as the answer."
		reference = fmt.Sprintf("%s (the option that reads: %s)", row.Letter, row.Answer)
	}
	prompt, err := x.Prompts.Target(question)
	if err != nil {
		return Sample{}, err
	}
	step := fmt.Sprint("sample ", n+1)
	q := engine.Question{Role: config.Solver, Stage: Command, Step: step, Instructions: prompt.Instructions, Text: prompt.Text, Picture: picture}
	reply, whole, err := x.ask(ctx, session, q)
	if err != nil || !whole {
		return Sample{Verdict: CutOff}, err
	}
	given, stated := answer.Extract(reply)
	sample := Sample{Verdict: runstore.Unsure, GradedBy: runstore.ByRules}
	if !stated {
		given = strings.ToValidUTF8(strings.TrimSpace(reply[max(len(reply)-replyTail, 0):]), "")
	}
	// A bare reply such as "B" or "12" is an answer too; the rules never call anything else in prose wrong.
	if verdict := byRules(row, given); stated || verdict == runstore.Right || !strings.Contains(given, " ") {
		sample.Verdict, sample.Answer = verdict, given
	}
	if sample.Verdict != runstore.Unsure || x.NoJudge {
		return sample, nil
	}
	sample.GradedBy = x.Settings.Judge.Model
	sample.Verdict, err = x.vote(ctx, session, step, question, reference, given)
	return sample, err
}

// ask returns the first whole reply, if the token cap allows one. A sample that ran out stands until the cap is raised.
func (x *Exam) ask(ctx context.Context, session *engine.Session, q engine.Question) (reply string, whole bool, err error) {
	if err := session.Earlier(q, func(r engine.Reply) error { whole = whole || r.Fault == ""; return nil }); err != nil {
		return "", false, err
	}
	cutOffs, longest := 0, 0
	for _, call := range session.Used() {
		if call.Step == q.Step && call.Fault == llm.Length {
			cutOffs, longest = cutOffs+1, max(longest, call.CompletionTokens)
		}
	}
	if !whole && cutOffs > 1 && longest >= x.Settings.Of(q.Role).MaxTokens {
		return "", false, nil
	}
	err = session.Ask(ctx, q, func(r engine.Reply) error { reply = r.Text; return nil })
	if gaveUp, ok := errors.AsType[*engine.GaveUp](err); ok && gaveUp.CutOff() {
		return "", false, nil
	}
	return reply, err == nil, err
}

// vote asks the judge until one side has a majority of three.
func (x *Exam) vote(ctx context.Context, session *engine.Session, step, question, reference, given string) (runstore.Verdict, error) {
	tally := map[runstore.Verdict]int{}
	for n := 1; ; n++ {
		grade, err := pipeline.Judge(ctx, session, x.Prompts, engine.Question{Stage: Command, Step: fmt.Sprintf("%s, vote %d", step, n)}, question, reference, given)
		if errors.Is(err, pipeline.ErrNoAnswer) {
			grade.Verdict, err = runstore.Wrong, nil
		}
		if tally[grade.Verdict]++; err != nil || 2*tally[grade.Verdict] > votes {
			return grade.Verdict, err
		}
	}
}

func (x *Exam) inspect(ctx context.Context, session *engine.Session, row *ingest.Row, picture *engine.Picture, n int) (sample Sample, err error) {
	prompt, err := x.Prompts.Diagram(row.WithOptions())
	if err != nil {
		return sample, err
	}
	q := engine.Question{Role: config.Judge, Stage: Command, Step: fmt.Sprint("inspection ", n+1), Instructions: prompt.Instructions, Text: prompt.Text, Picture: picture}
	err = session.Ask(ctx, q, func(reply engine.Reply) error {
		i, ok := prompts.ParseInspection(reply.Text)
		if !ok {
			return engine.Unusable("it holds no complete inspection")
		}
		sample = Sample{Verdict: runstore.Wrong, GradedBy: reply.Model, Inspection: &i}
		if i.Met == i.Constraints && min(i.Spelling, i.Consistency, i.Readability) == 1 {
			sample.Verdict = runstore.Right
		}
		return nil
	})
	return sample, err
}

func relaxed(i *prompts.Inspection) float64 {
	return 0.7*float64(i.Met)/float64(i.Constraints) + 0.1*(i.Spelling+i.Consistency+i.Readability)
}
