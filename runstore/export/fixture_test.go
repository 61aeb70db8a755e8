package export_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"mmforge/runstore"
	"mmforge/runstore/export"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// pixels draws blocks that no other n has.
func pixels(n int) *image.Gray {
	img, random := image.NewGray(image.Rect(0, 0, 64, 64)), rand.New(rand.NewPCG(uint64(n), 1))
	blocks := random.Uint64()
	for at := range img.Pix {
		img.Pix[at] = 255 * uint8(blocks>>(at/512*8+at%64/8)&1)
	}
	binary.LittleEndian.PutUint32(img.Pix, uint32(n))
	return img
}

func encoded(img image.Image, level png.CompressionLevel) []byte {
	var file bytes.Buffer
	_ = (&png.Encoder{CompressionLevel: level}).Encode(&file, img)
	return file.Bytes()
}

func drawing(n int) []byte { return encoded(pixels(n), png.BestSpeed) }

func newRun(t testing.TB, name string, simulated bool) *runstore.Run {
	t.Helper()
	run, err := runstore.Create(filepath.Join(t.TempDir(), name), runstore.Manifest{Simulated: simulated, Prompts: map[string]string{"generate": "abc123"}})
	must(t, err)
	must(t, run.SaveManifest())
	must(t, run.Close()) // gives up the claim
	run, err = runstore.Open(run.Dir)
	must(t, err)
	t.Cleanup(func() { _ = run.Close() })
	return run
}

func problem(question, answer string) runstore.Problem {
	p := runstore.Problem{Question: question, Solution: "Adding the angles gives it.", Status: runstore.Qualified,
		Category: "geometry", Source: "exam", GenerateModel: "writer", VerifyModel: "checker", TargetModel: "pupil"}
	p.SetAnswer(answer)
	p.SetAttempts([]runstore.Attempt{{Answer: "99", Grade: runstore.Grade{Verdict: runstore.Wrong}}})
	return p
}

func evolved(root, question string) runstore.Problem {
	p := problem(question, "4")
	p.RootID, p.Round, p.Instruction = root, 1, "Draw the figure of: "+question
	return p
}

func change(id string, file []byte, problems ...runstore.Problem) runstore.Change {
	stage := runstore.Difficulty
	for i := range problems {
		p := &problems[i]
		if p.ImageID, p.ID = id, runstore.ProblemID(id, p.Question); p.Round > 0 {
			stage = runstore.Evolve
		}
	}
	return runstore.Change{ImageID: id, Files: map[string][]byte{id + ".png": file},
		Results: []*runstore.Result{{Stage: stage, Stamp: runstore.Stamp{Image: id + ".png"}, Problems: problems}}}
}

func put(t testing.TB, run *runstore.Run, id string, file []byte, problems ...runstore.Problem) []runstore.Problem {
	t.Helper()
	must(t, run.Commit(change(id, file, problems...)))
	return problems
}

// sample has awkward text and answers, on seeds' pictures and evolved ones.
func sample(t testing.TB, simulated bool) (run *runstore.Run, problems []runstore.Problem) {
	run = newRun(t, "first", simulated)
	for n, answer := range []string{"007", "1/2", "-3", `\frac{1}{2}`, "1e3", "12", "0.25", "$5$"} {
		id := fmt.Sprint("test_", n)
		child := evolved(id, fmt.Sprintf("求 ∠B, \"exactly\",\nif $a<b$ and n = %d.", n))
		child.Difficulty = nil
		problems = append(problems, put(t, run, id, drawing(n), problem("Find x.", answer), problem(fmt.Sprintf("-y = %d; find y.", n), "2"))...)
		problems = append(problems, put(t, run, "child_"+id, drawing(100+n), child)...)
	}
	return run, problems
}

func options(t testing.TB, format string, runs ...*runstore.Run) export.Options {
	o := export.Options{Format: format, Out: filepath.Join(t.TempDir(), "out"), TestShare: 0.3}
	for _, run := range runs {
		o.Runs = append(o.Runs, run.Dir)
	}
	return o
}

func write(t testing.TB, o export.Options) *export.Report {
	t.Helper()
	report, err := export.Write(t.Context(), o)
	must(t, err)
	return report
}

func read(t testing.TB, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(data)
}

type row struct{ ID, Split, Image, Question, Answer, Status string }

// exported writes jsonl and returns its rows.
func exported(t testing.TB, o export.Options) (rows []row, report *export.Report) {
	t.Helper()
	report = write(t, o)
	for _, side := range []string{"train", "test"} {
		data, _ := os.ReadFile(filepath.Join(o.Out, side+".jsonl"))
		for line := range bytes.Lines(data) {
			var r row
			must(t, json.Unmarshal(line, &r))
			rows = append(rows, r)
		}
	}
	return rows, report
}

func tree(t testing.TB, dir string) map[string]string {
	files := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path] = read(t, dir, path)
		}
		return err
	}))
	return files
}
