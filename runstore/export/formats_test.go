package export_test

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mmforge/corpus"
	"mmforge/corpus/ingest"
	"mmforge/runstore"
	"mmforge/runstore/export"
)

func TestEachFormatIsReproducibleAndIngestsBack(t *testing.T) {
	run, problems := sample(t, true)
	for _, format := range export.Formats() {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			o, again := options(t, format, run), options(t, format, run)
			report := write(t, o)
			write(t, again)
			files := tree(t, o.Out)
			if second := tree(t, again.Out); !maps.Equal(files, second) {
				maps.DeleteFunc(second, func(name, text string) bool { return files[name] == text })
				for name, text := range second {
					t.Logf("%s was\n%s\nand then\n%s", name, files[name], text)
				}
				t.Error("the same input gave other bytes")
			}
			for _, want := range []string{"(simulated)", "model-labelled", "exam (", "writer (", "generate abc123", "Spot check", "Cost"} {
				if !strings.Contains(files[export.CardFile], want) {
					t.Errorf("the card lacks %q", want)
				}
			}
			for name, text := range files {
				if strings.HasSuffix(name, ".jsonl") && strings.Count(text, `"simulated":true`) != strings.Count(text, "\n") {
					t.Errorf("a row of %s hides that it is simulated", name)
				}
			}
			want := map[string]runstore.Problem{}
			for _, p := range problems {
				if format != "diagrams" || p.Round > 0 {
					want[p.ID] = p
				}
			}
			seen := map[string]bool{}
			_, err := ingest.Read(t.Context(), ingest.Input{Path: o.Out}, func(got ingest.Row) error {
				p := want[got.ID]
				seen[got.ID] = true
				original, err := run.Picture(p.ImageID)
				if got.Skip != nil || got.Question != p.Question || got.Answer != p.Answer || !strings.HasPrefix(got.Solution, p.Solution) ||
					got.Category != p.Category || got.Source != p.Source || string(got.Picture) != read(t, original.Path()) {
					got.Picture = nil
					t.Errorf("%s came back as %+v", p.ID, got)
				}
				return err
			})
			must(t, err)
			if len(seen) != len(want) || report.Total() != len(want) || report.Rows[export.Test] == 0 {
				t.Errorf("%d of %d came back; %+v", len(seen), len(want), report)
			}
		})
	}
}

func TestOtherRowsGiveOtherFrontMatter(t *testing.T) {
	var seen []string
	run := newRun(t, "first", false)
	for _, answer := range []string{"1", "2"} {
		put(t, run, "a", drawing(1), problem("Find x.", answer))
		o := options(t, "verl", run)
		write(t, o)
		front, _, _ := strings.Cut(read(t, o.Out, export.CardFile), "\n---")
		seen = append(seen, front)
	}
	if seen[0] == seen[1] {
		t.Error("load_dataset would serve the first export from its cache")
	}
}

func TestTrainersGetOnlyRowsThatTheyCanUse(t *testing.T) {
	run := newRun(t, "first", false)
	stored := put(t, run, "a", drawing(1), problem("As <<image>> and <video> show, find x.", "$3$"), problem("Why?", `\frac{1}{`), problem("Find z.", "5"))
	must(t, run.Decide(stored[2], runstore.Review{Decision: runstore.Accept, Answer: "6"}))
	for format, want := range map[string]export.Reason{
		"easyr1": export.Ungradable, "swift": export.Ungradable, "llamafactory": export.NoSolution, "swift-sft": export.NoSolution,
	} {
		o := options(t, format, run)
		report := write(t, o)
		if len(report.LeftOut) != 1 || report.LeftOut[0].Reason != want || !strings.Contains(read(t, o.Out, export.LeftOutFile), report.LeftOut[0].ID) {
			t.Errorf("%s left out %+v", format, report.LeftOut)
		}
		rows := read(t, o.Out, "train.jsonl")
		if strings.Count(rows, "<image>") != 2 || strings.Contains(rows, "<video>") || report.Batch != 1 {
			t.Errorf("%s, in batches of %d:\n%s", format, report.Batch, rows)
		}
		if want == export.NoSolution && !strings.Contains(rows, `gives it.\n\n\\boxed{3}"`) || format == "swift" && !strings.Contains(rows, `"solution":"$3$"`) {
			t.Errorf("%s words the answer wrongly:\n%s", format, rows)
		}
	}
	o := options(t, "verl", run)
	write(t, o)
	if card := read(t, o.Out, export.CardFile); !strings.Contains(card, "val_files=$PWD/train.parquet") || !strings.Contains(card, "train_batch_size=1 ") {
		t.Errorf("the command does not fit two rows on one picture:\n%s", card)
	}
}

func TestACurriculumsSeedsAreNotPassedOffAsVerified(t *testing.T) {
	run := newRun(t, "first", false)
	seed := problem("Find x.", "1")
	seed.RootID = "a"
	put(t, run, "a", drawing(1), seed)
	put(t, run, "b", drawing(2), evolved("a", "Find y."))
	o := options(t, "jsonl", run)
	write(t, o)
	if rows := read(t, o.Out, "train.jsonl"); strings.Count(rows, `"verified":false`) != 1 || !strings.Contains(read(t, o.Out, export.CardFile), "Round 0 holds 1 of the 2") {
		t.Error(rows)
	}
}

func TestPicturesAreOpaque(t *testing.T) {
	run := newRun(t, "first", false)
	put(t, run, "clear", encoded(image.NewNRGBA(image.Rect(0, 0, 20, 20)), png.BestSpeed), problem("Find x.", "1"))
	put(t, run, "broken", drawing(1)[:70], problem("Find x.", "1"))
	o := options(t, "jsonl", run)
	rows, report := exported(t, o)
	img, err := png.Decode(strings.NewReader(read(t, o.Out, rows[0].Image)))
	must(t, err)
	if r, _, _, a := img.At(3, 3).RGBA(); r != 0xffff || a != 0xffff || report.Omitted() != "unreadable picture: 1" {
		t.Errorf("red %x, alpha %x, left out %q", r, a, report.Omitted())
	}
}

func TestTextStaysText(t *testing.T) {
	const markup = `</script><b onclick="x()">`
	run := newRun(t, "first", false)
	p := problem("=1+1 "+markup+` $\frac{a}{\text{`+markup+`}}$`, " @SUM(A1)")
	p.Source, p.Solution, p.Category = markup+" | [a](b)", "+"+markup+`\u003cm`, "\t-2+3"
	put(t, run, "a", drawing(1), p)

	o := options(t, "csv", run)
	write(t, o)
	table, err := csv.NewReader(strings.NewReader(read(t, o.Out, "problems.csv"))).ReadAll()
	must(t, err)
	if got, want := table[1][3:7], []string{"'" + p.Question, "'@SUM(A1)", "'" + p.Solution, "'-2+3"}; !slices.Equal(got, want) {
		t.Errorf("cells %q", got)
	}
	if card := read(t, o.Out, export.CardFile); !strings.Contains(card, `\</script\>\<b onclick="x()"\> \| \[a\](b)`) {
		t.Errorf("the card has markup:\n%s", card)
	}

	o = options(t, "html", run)
	write(t, o)
	page := read(t, o.Out, export.PageFile)
	_, data, _ := strings.Cut(page, `<script type="application/json">`)
	data, _, _ = strings.Cut(data, "</script>")
	var figure struct{ Rows []row }
	must(t, json.Unmarshal([]byte(data), &figure))
	question := figure.Rows[0].Question
	if strings.Contains(page, "<b onclick") || strings.Contains(question, "<b ") || !strings.Contains(question, "<mfrac>") || strings.Count(page, "</script>") != 2 {
		t.Errorf("the page has foreign markup, or no MathML: %s", question)
	}
}

func TestBenchmarksStayOut(t *testing.T) {
	const known = "A chord of length 16 lies at distance 6 from the centre of a circle. How long is the radius of that circle?"
	const seeded = "The ladder leans against a wall at 62 degrees and reaches 9 metres up. What is the length of the ladder?"
	benchmark := t.TempDir()
	must(t, os.WriteFile(filepath.Join(benchmark, "a.png"), encoded(pixels(1), png.NoCompression), 0o644))
	must(t, os.WriteFile(filepath.Join(benchmark, "rows.csv"), fmt.Appendf(nil, "question,image\nFind x.,a.png\n%s,\n%s,\n", known, seeded), 0o644))
	run := newRun(t, "first", false)
	must(t, run.Choose([]corpus.Entry{{ImageID: "seeded", Image: "seeded.png", Seeds: []corpus.Seed{{Question: seeded}}}}))
	must(t, run.SaveManifest())
	put(t, run, "copy", drawing(1), problem("Find a.", "1"))
	put(t, run, "child", drawing(2), evolved("copy", "Find b."))
	put(t, run, "seeded", drawing(3), problem("Find c.", "1"))
	put(t, run, "own", drawing(4), problem(known, "10"), problem("Find x.", "1"))
	o := options(t, "jsonl", run)
	o.Exclude = []string{benchmark}
	if rows, report := exported(t, o); len(rows) != 1 || rows[0].Question != "Find x." || report.Omitted() != "in a benchmark: 4" {
		t.Errorf("kept %+v, left out %+v", rows, report.LeftOut)
	}
}

// TestRealLoaders needs MMFORGE_TEST_PYTHON to name a Python that has datasets, pyarrow and Pillow.
func TestRealLoaders(t *testing.T) {
	python := os.Getenv("MMFORGE_TEST_PYTHON")
	if python == "" {
		t.Skip("set MMFORGE_TEST_PYTHON to load the exports with datasets and pyarrow")
	}
	run, _ := sample(t, true)
	scratch := t.TempDir()
	binary := filepath.Join(scratch, "mmforge.exe")
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-o", binary, "mmforge").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	args := []string{filepath.Join("testdata", "load.py")}
	for _, format := range export.Formats() {
		o := options(t, format, run)
		report := write(t, o)
		args = append(args, fmt.Sprintf("%s,%d,%d,%s", format, report.Rows[export.Train], report.Rows[export.Test], o.Out))
	}
	load := exec.CommandContext(t.Context(), python, args...)
	load.Env = append(os.Environ(), "MMFORGE="+binary, "HF_HOME="+scratch, "HF_HUB_OFFLINE=1", "HF_DATASETS_DISABLE_PROGRESS_BARS=1")
	out, err := load.CombinedOutput()
	t.Logf("%s", out)
	must(t, err)
}
