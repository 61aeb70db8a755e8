package export

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"reflect"
	"strconv"
	"strings"
)

// A record is a row of jsonl or csv. Every record has every field, so that a loader finds one schema.
type record struct {
	ID            string `json:"id"`
	Split         string `json:"split"`
	Image         string `json:"image"`
	Question      string `json:"question"`
	Answer        string `json:"answer"`
	Solution      string `json:"solution"`
	Category      string `json:"category"`
	Source        string `json:"source"`
	Status        string `json:"status"`
	Difficulty    *share `json:"difficulty"`
	Attempts      int    `json:"attempts"`
	Verified      bool   `json:"verified"`
	Corrected     bool   `json:"corrected"`
	Accepted      bool   `json:"accepted"`
	Gradable      bool   `json:"gradable"`
	Simulated     bool   `json:"simulated"`
	Transform     string `json:"transform"`
	Type          string `json:"type"`
	Style         string `json:"style"`
	GenerateModel string `json:"generate_model"`
	VerifyModel   string `json:"verify_model"`
	TargetModel   string `json:"target_model"`
	Run           string `json:"run"`
	ImageID       string `json:"image_id"`
	SeedID        string `json:"seed_id"`
	ParentID      string `json:"parent_id"`
	RootID        string `json:"root_id"`
	Round         int    `json:"round"`
	Instruction   string `json:"instruction"`
}

// A share is always written with a decimal point, or a file of ones would load as integers.
type share float64

func (s share) String() string {
	text := strings.TrimRight(strconv.FormatFloat(float64(s), 'f', 6, 64), "0")
	if strings.HasSuffix(text, ".") {
		text += "0"
	}
	return text
}

func (s share) MarshalJSON() ([]byte, error) { return []byte(s.String()), nil }

func recordOf(f *figure, row *Row) record {
	return record{
		ID: row.ID, Split: f.side.String(), Image: inImages(f), Question: row.Question, Answer: row.Answer, Solution: row.Solution,
		Category: row.Category, Source: row.Source, Status: row.State, Difficulty: (*share)(row.Difficulty), Attempts: row.Tries,
		Verified: row.VerifySkipped == "" && !row.isSeed(), Corrected: row.AnswerCorrected, Accepted: accepted(&row.Problem), Gradable: row.Readable, Simulated: row.Simulated,
		Transform: row.Templates.Transform, Type: row.Templates.Type, Style: row.Templates.Style,
		GenerateModel: row.GenerateModel, VerifyModel: row.VerifyModel, TargetModel: row.TargetModel,
		Run: row.Run, ImageID: row.ImageID, SeedID: row.SeedID, ParentID: row.ParentID, RootID: cmp.Or(row.RootID, row.ImageID),
		Round: row.Round, Instruction: row.Instruction,
	}
}

func fullRecord(f *figure, row *Row) any { return recordOf(f, row) }

func openCSV(d *draft) (adder, error) {
	file := d.file("problems.csv")
	_, _ = file.WriteString("\uFEFF") // without which Excel does not read UTF-8
	table := csv.NewWriter(file)
	d.finish = func() error {
		table.Flush()
		return table.Error()
	}
	var cells []string
	for column := range reflect.TypeFor[record]().Fields() {
		cells = append(cells, column.Tag.Get("json"))
	}
	return func(f *figure) error {
		for i := range f.rows {
			fields := reflect.ValueOf(recordOf(f, &f.rows[i]))
			for at := range cells {
				cells[at] = ""
				if value := reflect.Indirect(fields.Field(at)); value.IsValid() {
					cells[at] = asText(fmt.Sprint(value))
				}
			}
			if err := table.Write(cells); err != nil {
				return err
			}
		}
		return nil
	}, table.Write(cells)
}

// asText keeps a spreadsheet from running a cell as a formula, even one that trims it first.
func asText(cell string) string {
	if trimmed := strings.TrimSpace(cell); trimmed != "" && strings.ContainsAny(trimmed[:1], "=+-@") {
		return "'" + trimmed
	}
	return cell
}
