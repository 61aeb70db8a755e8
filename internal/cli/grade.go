package cli

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"mmforge/internal/answer"
)

// maxGradeLine leaves room for the longest reply with its characters escaped.
const maxGradeLine = 4 * answer.MaxReply

func gradeCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "grade [GOLD PRED]",
		Short: "Say whether answers equal their references, by rules alone",
		Long: `Compare a reference answer with a short answer or a whole reply. No model is called.

Each pair gets one JSON line with "verdict" (equal, different or unsure) and "reason".
Without arguments, grade reads JSON Lines with "gold" and "pred" from standard input
and answers each line at once, so a trainer can keep it open as its reward. A line that
cannot be read gets the verdict "error" in its place, and the exit code is then 1.`,
		Example: `  mmforge grade '\frac{\sqrt{2}}{2}' '1/√2'
  mmforge grade -1/2 'So the answer is \boxed{-0.5}.'
  mmforge grade < pairs.jsonl > verdicts.jsonl`,
		// An answer may start with a minus sign, which is no flag.
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case len(args) == 0:
			case args[0] == "--":
				args = args[1:]
			case args[0] == "--help", args[0] == "-h" && len(args) == 1:
				return cmd.Help()
			case strings.HasPrefix(args[0], "--"):
				return usagef("unknown flag: %s", args[0])
			}
			switch len(args) {
			case 0:
				if isTerminal(cmd.InOrStdin()) {
					return usagef("give GOLD and PRED, or pipe in JSON Lines")
				}
				return gradeUntilCancelled(cmd.Context(), cmd.InOrStdin(), cmd.OutOrStdout())
			case 2:
				return verdictEncoder(cmd.OutOrStdout()).Encode(answer.Grade(args[0], args[1]))
			}
			return usagef("grade takes two answers, each in quotes, or none; got %d", len(args))
		},
	}
}

func verdictEncoder(out io.Writer) *json.Encoder {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	return encoder
}

// gradeUntilCancelled lets a signal end the command while it waits for a line.
func gradeUntilCancelled(ctx context.Context, in io.Reader, out io.Writer) error {
	done := make(chan error, 1)
	go func() { done <- gradeLines(in, out) }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

const verdictError answer.Verdict = "error"

func gradeLines(in io.Reader, out io.Writer) error {
	lines, encoder := bufio.NewReaderSize(in, maxGradeLine), verdictEncoder(out)
	var firstFault string
	faults := 0
	for number := 1; ; number++ {
		line, err := lines.ReadSlice('\n')
		line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF")))
		result := answer.Result{Verdict: answer.Unsure, Reason: "the line is over 4 MiB"}
		if !errors.Is(err, bufio.ErrBufferFull) && len(line) > 0 {
			result = gradeLine(line)
		}
		for errors.Is(err, bufio.ErrBufferFull) {
			_, err = lines.ReadSlice('\n')
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return fmt.Errorf("read pairs: %w", err)
		}
		if result.Verdict == verdictError {
			result.Reason = fmt.Sprintf("line %d %s", number, result.Reason)
			if faults++; faults == 1 {
				firstFault = result.Reason
			}
		}
		if len(line) > 0 {
			if err := encoder.Encode(result); err != nil {
				return fmt.Errorf("write a verdict: %w", err)
			}
		}
		if err != nil && faults > 0 {
			return fmt.Errorf(`%s; write each line as {"gold": "1/2", "pred": "0.5"} (lines not graded: %d)`, firstFault, faults)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
	}
}

func gradeLine(line []byte) answer.Result {
	var pair struct{ Gold, Pred *answerText }
	switch err := json.Unmarshal(line, &pair); {
	case err != nil:
		return answer.Result{Verdict: verdictError, Reason: "is not a JSON pair: " + err.Error()}
	case pair.Gold == nil:
		return answer.Result{Verdict: verdictError, Reason: `has no "gold"`}
	case pair.Pred == nil:
		return answer.Result{Verdict: verdictError, Reason: `has no "pred"`}
	}
	return answer.Grade(string(*pair.Gold), string(*pair.Pred))
}

// An answerText is a JSON string, or a number or truth value as it was written.
type answerText string

func (a *answerText) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '"':
		return json.Unmarshal(data, (*string)(a))
	case '{', '[':
		return errors.New("an answer must be text or a number")
	}
	*a = answerText(data)
	return nil
}
