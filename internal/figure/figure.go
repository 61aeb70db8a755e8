// Package figure runs figure programs: Starlark that draws a math figure and declares its givens and the quantity asked.
//
// A construction only places the points. Every given is measured from their coordinates; then all the points are moved
// in ways that keep the givens, and the answer must not move. So nothing that a program hard-codes is trusted.
package figure

import (
	_ "embed"
	"fmt"
	"math"

	"mmforge/internal/figure/formula"
)

// A Figure is a drawn problem whose givens hold and determine its answer.
type Figure struct {
	PNG []byte `json:"png,omitempty"`
	// Asked is the quantity asked, in plain notation such as "AP" or "area(ABC) / 2".
	Asked string `json:"asked"`
	// Answer is the measured value of Asked, not rounded. Angles are in degrees.
	Answer float64 `json:"answer"`
	// Digits is the number of decimals to which the question asks for the answer; nil if it asks for the exact value.
	Digits *int    `json:"digits,omitempty"`
	Givens []Given `json:"givens"`
	// Measurements are the named quantities and the lengths drawn, as they are in this drawing.
	Measurements []Measurement `json:"measurements"`
	// Labels are the names of points that the picture prints. A question must define any other point that it names.
	Labels []string `json:"labels"`
}

// A Given is one fact that a solver may use.
type Given struct {
	Statement string `json:"statement"`
	// Shown is true if the picture shows the fact. Otherwise the question must state it.
	Shown bool `json:"shown"`
}

// A Measurement is a quantity's value in the drawing.
type Measurement struct {
	Name  string  `json:"name"`
	Value float64 `json:"value"`
}

// Stated returns the givens that the picture does not show, which the question must state.
func (f *Figure) Stated() []string {
	var statements []string
	for _, given := range f.Givens {
		if !given.Shown {
			statements = append(statements, given.Statement)
		}
	}
	return statements
}

// Agrees reports whether value is the measured answer: to nine digits, or as rounded if the program asks for that.
func (f *Figure) Agrees(value float64) bool {
	return equal(value, f.Answer) || f.Digits != nil && equal(value, roundTo(f.Answer, *f.Digits))
}

// AnswerText writes the answer as the question wants it: rounded, or in exact form where it has a simple one.
func (f *Figure) AnswerText() string {
	if f.Digits != nil {
		return fmt.Sprintf("%.*f", *f.Digits, roundTo(f.Answer, *f.Digits))
	}
	return formula.Text(f.Answer)
}

// A ProgramError is a fault of the program, which its author can repair. Any other error is the machine's.
type ProgramError struct {
	File    string
	Line    int // 0 if the fault has no one line
	Message string
	// Underdetermined is true if the givens hold but leave the answer open.
	Underdetermined bool
}

func (e *ProgramError) Error() string {
	if e.Line == 0 {
		return e.File + ": " + e.Message
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message)
}

// Draw runs a trusted program in this process, with no limit on memory or time. Use Run for any other.
func Draw(name string, source []byte) (*Figure, error) {
	return build(name, source, func(int) {}, true)
}

// Measure is Draw without the picture and the checks on its legibility.
func Measure(name string, source []byte) (*Figure, error) {
	return build(name, source, func(int) {}, false)
}

func build(name string, source []byte, reached func(line int), picture bool) (figure *Figure, err error) {
	defer catch(func(fault *ProgramError) {
		fault.File = name
		figure, err = nil, fault
	})
	s := execute(name, source, reached)
	s.readPicture()
	s.checkGivens()
	figure = s.report()
	s.checkDetermined()
	if picture {
		figure.PNG, err = s.render()
	}
	return figure, err
}

//go:embed reference.md
var reference string

// Reference returns the complete description of the language, with worked examples, for a person or a prompt.
func Reference() string { return reference }

const tolerance = 1e-9

func equal(a, b float64) bool { return math.Abs(a-b) <= tolerance*max(1, math.Abs(b)) }

// roundTo rounds halves away from zero, as people do, even where the float lies just short of the half.
func roundTo(v float64, digits int) float64 {
	unit := math.Pow10(digits)
	return math.Round(v*unit*(1+1e-12)) / unit
}
