package eval

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mmforge/corpus/ingest"
	"mmforge/internal/answer"
	"mmforge/internal/config"
	"mmforge/pipeline"
	"mmforge/pipeline/engine"
	"mmforge/prompts"
	"mmforge/runstore"
)

// Failed is the verdict of a sample whose call, or whose judge's, failed. It is neither right nor wrong.
const Failed runstore.Verdict = "failed"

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
	step, reply := fmt.Sprint("sample ", n+1), ""
	q := engine.Question{Role: config.Solver, Stage: Command, Step: step, Instructions: prompt.Instructions, Text: prompt.Text, Picture: picture}
	if err := session.Ask(ctx, q, func(r engine.Reply) error { reply = r.Text; return nil }); err != nil {
		return Sample{}, err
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

// byRules grades by letter where the row is multiple choice and the answer names one, and else by value.
func byRules(row *ingest.Row, given string) runstore.Verdict {
	if row.Letter == "" {
		return runstore.GradeByRules(row.Answer, given).Verdict
	}
	chosen := lettersIn(given, row.Options)
	if chosen == unclear {
		return runstore.Unsure
	}
	if chosen == "" {
		for i, option := range row.Options {
			if runstore.GradeByRules(option, given).Verdict == runstore.Right {
				chosen += string(rune('A' + i))
			}
		}
		if len(chosen) != 1 {
			return runstore.Unsure
		}
	}
	if chosen == lettersIn(row.Letter, row.Options) {
		return runstore.Right
	}
	return runstore.Wrong
}

const unclear = "?"

// lettersIn returns, sorted, the options that an answer such as "B", "(B) 30" or "A, C" names; or "", or unclear.
func lettersIn(given string, options []string) string {
	given = strings.TrimLeft(strings.NewReplacer(`\textbf`, "", `\text`, "", `\mathrm`, "").Replace(given), "{$* (（")
	if word, rest, _ := strings.Cut(given, " "); strings.EqualFold(word, "option") || strings.EqualFold(word, "choice") {
		given = strings.TrimLeft(rest, "{}$* (（")
	}
	isOption := func(text string) bool { return len(text) == 1 && text[0] >= 'A' && int(text[0]-'A') < len(options) }
	if at := strings.IndexAny(given, ".:)）"); at > 0 && isOption(strings.Trim(given[:at], "{} ")) {
		// What follows must be that option's own text: anything else may be a second choice, or contradict the letter.
		rest := strings.TrimRight(strings.TrimLeft(given[at:], ".:)）}$* "), "$* ")
		if own := options[given[0]-'A']; rest == "" || rest == own || runstore.GradeByRules(own, rest).Verdict == runstore.Right {
			return given[:1]
		}
		return unclear
	}
	letters := strings.FieldsFunc(given, func(r rune) bool { return strings.ContainsRune(", \n，、{}$*", r) })
	letters = slices.DeleteFunc(letters, func(word string) bool { return word == "and" })
	if slices.ContainsFunc(letters, func(letter string) bool { return !isOption(letter) }) {
		return ""
	}
	slices.Sort(letters)
	return strings.Join(letters, "")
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
