package export

import (
	"errors"

	"github.com/parquet-go/parquet-go"
)

// A row group is what the writer holds in memory.
const (
	groupRows  = 2000
	groupBytes = 16 << 20
)

type verlImage struct {
	Bytes []byte `parquet:"bytes,dict,uncompressed"` // the dictionary stores a picture once for all its rows
	Path  string `parquet:"path"`
}

type verlReward struct {
	Style       string `parquet:"style"`
	GroundTruth string `parquet:"ground_truth"`
}

type verlExtra struct {
	Split     string `parquet:"split"`
	Index     int64  `parquet:"index"`
	Rationale string `parquet:"rationale"`
}

type verlRow struct {
	DataSource  string      `parquet:"data_source"`
	Prompt      []message   `parquet:"prompt,list"`
	Images      []verlImage `parquet:"images,list"`
	Ability     string      `parquet:"ability"`
	RewardModel verlReward  `parquet:"reward_model"`
	ExtraInfo   verlExtra   `parquet:"extra_info"`
	origin
}

type verlFile struct {
	*parquet.GenericWriter[verlRow]
	rows, held int64
}

func openVerl(d *draft) (adder, error) {
	files := make([]verlFile, len(d.sides()))
	for _, side := range d.sides() {
		files[side].GenericWriter = parquet.NewGenericWriter[verlRow](d.file(fileOf(d.format.dataFiles, side)),
			parquet.Compression(&parquet.Snappy), parquet.MaxRowsPerRowGroup(groupRows),
			parquet.SkipPageBounds("images", "list", "element", "bytes"))
	}
	d.finish = func() (err error) {
		for _, file := range files {
			err = errors.Join(err, file.Close())
		}
		return err
	}
	return func(f *figure) error {
		file, rows := &files[f.side], make([]verlRow, len(f.rows))
		for i := range rows {
			row := &f.rows[i]
			rows[i] = verlRow{
				DataSource: "mmforge", Prompt: []message{{"user", "<image>" + prompt(row)}}, Images: []verlImage{{f.Data, f.name}}, Ability: "math",
				RewardModel: verlReward{"rule", row.Answer}, ExtraInfo: verlExtra{f.side.String(), file.rows, row.Solution}, origin: originOf(row),
			}
			// Readers unpack the picture for each row, so each counts.
			file.rows, file.held = file.rows+1, file.held+int64(len(f.Data)+len(row.Solution))
		}
		if _, err := file.Write(rows); err != nil || file.held < groupBytes {
			return err
		}
		file.held = 0
		return file.Flush()
	}, nil
}
