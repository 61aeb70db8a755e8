package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"mmforge/internal/figure"
	"mmforge/internal/figure/formula"
	"mmforge/internal/plain"
)

func figureCommand() *cobra.Command {
	var out string
	var asJSON, reference bool
	cmd := &cobra.Command{
		Use:   "figure FILE.star",
		Short: "Draw a figure program and measure its answer",
		Long: `Run a figure program in a sandbox, check that its givens hold and determine its answer,
and print the measurements. --out also writes the picture; --reference describes the language.`,
		Example: `  mmforge figure triangle.star --out triangle.png
  mmforge figure --reference`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case reference:
				_, err := io.WriteString(cmd.OutOrStdout(), figure.Reference())
				return err
			case len(args) == 0:
				return usagef("name a figure program")
			case out != "" && !strings.EqualFold(filepath.Ext(out), ".png"):
				return usagef("--out writes a PNG, so its name must end in .png")
			}
			source, err := readFigureProgram(args[0])
			if err != nil {
				return fmt.Errorf("%w; name a figure program that exists", err)
			}
			drawn, err := figure.Run(cmd.Context(), args[0], source)
			if err != nil {
				return err
			}
			if out != "" {
				if err := errors.Join(os.MkdirAll(filepath.Dir(out), 0o755), os.WriteFile(out, drawn.PNG, 0o644)); err != nil {
					return fmt.Errorf("%w; choose another --out", err)
				}
			}
			if asJSON {
				drawn.PNG = nil
				return json.NewEncoder(cmd.OutOrStdout()).Encode(drawn)
			}
			_, err = io.WriteString(cmd.OutOrStdout(), describeFigure(drawn))
			return err
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "write the picture to this PNG file")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the measurements as JSON")
	cmd.Flags().BoolVar(&reference, "reference", false, "print the description of the language")
	return cmd
}

// readFigureProgram reads just enough of an oversized file for the engine to refuse it.
func readFigureProgram(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, figure.MaxSource+1))
}

func describeFigure(f *figure.Figure) string {
	var text bytes.Buffer
	section := func(title string, lines []string) {
		if len(lines) > 0 {
			fmt.Fprintf(&text, "%s\n  %s\n", title, strings.Join(lines, "\n  "))
		}
	}
	var shown, measured []string
	for _, given := range f.Givens {
		if given.Shown {
			shown = append(shown, given.Statement)
		}
	}
	for _, m := range f.Measurements {
		measured = append(measured, m.Name+" = "+formula.Text(m.Value))
	}
	answer := f.Asked + " = " + f.AnswerText()
	if decimal := fmt.Sprintf("%.10g", f.Answer); decimal != f.AnswerText() {
		answer += " (" + decimal + ")"
	}
	section("The picture shows", shown)
	section("The question must state", f.Stated())
	section("Measured in this drawing", measured)
	section("Answer", []string{answer})
	return plain.Text(text.String())
}
