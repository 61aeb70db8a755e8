package train

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"image"
	_ "image/gif" // the formats that a picture may have
	_ "image/jpeg"
	_ "image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"

	_ "golang.org/x/image/bmp"
	_ "golang.org/x/image/tiff"
	_ "golang.org/x/image/webp"

	"mmforge/internal/answer"
)

// A Problem is one example for the solver.
type Problem struct {
	Picture      string `json:"picture"`      // a file
	Instructions string `json:"instructions"` // the system message, if any
	Question     string `json:"question"`
	Answer       string `json:"answer"`
	Reference    string `json:"reference"` // the verified solution; a problem without one is never injected
}

// A Drawing is an instruction and its picture's file: one to learn from, or one to write.
type Drawing struct {
	Instruction string `json:"instruction"`
	Picture     string `json:"picture"`
}

var errNoExamples = errors.New("there is nothing to train on: make some examples first")

func blank(s string) bool { return strings.TrimSpace(s) == "" }

// prepareProblems returns the problems as the recipe wants them, and their digest.
func prepareProblems(given []Problem, noReference bool) ([]Problem, string, error) {
	if len(given) == 0 {
		return nil, "", errNoExamples
	}
	problems, d := slices.Clone(given), newDigest()
	for i := range problems {
		p := &problems[i]
		if blank(p.Question) || blank(p.Answer) {
			return nil, "", fmt.Errorf("problem %d has no question or no answer: complete it or leave it out", i+1)
		}
		if err := d.add(&p.Picture, p.Instructions, p.Question, p.Answer, p.Reference); err != nil {
			return nil, "", fmt.Errorf("problem %d: %w", i+1, err)
		}
		if noReference || blank(p.Reference) {
			p.Reference = ""
		} else {
			p.Reference = answer.Conclude(p.Reference, p.Answer) // it is scored as right, so it has to be
		}
	}
	return problems, d.String(), nil
}

func prepareDrawings(given []Drawing) ([]Drawing, string, error) {
	if len(given) == 0 {
		return nil, "", errNoExamples
	}
	drawings, d := slices.Clone(given), newDigest()
	for i := range drawings {
		if blank(drawings[i].Instruction) {
			return nil, "", fmt.Errorf("drawing %d has no instruction: write one or leave it out", i+1)
		}
		if err := d.add(&drawings[i].Picture, drawings[i].Instruction); err != nil {
			return nil, "", fmt.Errorf("drawing %d: %w", i+1, err)
		}
	}
	return drawings, d.String(), nil
}

// A digest identifies examples by content, so that a moved run still resumes.
type digest struct {
	sum      hash.Hash
	pictures map[string][sha256.Size]byte
}

func newDigest() digest { return digest{sha256.New(), map[string][sha256.Size]byte{}} }

func (d digest) String() string { return fmt.Sprintf("%x", d.sum.Sum(nil)) }

// add takes in one example, and makes its picture's path absolute.
func (d digest) add(picture *string, texts ...string) error {
	path, err := filepath.Abs(*picture)
	if err != nil {
		return err
	}
	if _, seen := d.pictures[path]; !seen {
		data, err := os.ReadFile(path)
		if err == nil {
			_, _, err = image.DecodeConfig(bytes.NewReader(data))
		}
		if err != nil {
			return fmt.Errorf("cannot read the picture %q (%w): restore it or leave the example out", *picture, err)
		}
		d.pictures[path] = sha256.Sum256(data)
	}
	*picture = path
	_, err = fmt.Fprintf(d.sum, "%x%q", d.pictures[path], texts)
	return err
}
