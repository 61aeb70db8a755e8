// Package corpus reads and extends the seed corpus, and prepares its pictures for a provider.
package corpus

import (
	"encoding/json"
	"fmt"
	"path"
	"path/filepath"
	"strings"
	"unicode"
)

// The corpus is one JSON file beside a folder of pictures.
const (
	DefaultDir = "multimodal_math_seed"
	SeedFile   = "multimodal_math.json"
	ImagesDir  = "images"
)

// A Seed is one problem about one picture.
type Seed struct {
	ID       string `json:"id"`
	Image    string `json:"image"`
	Question string `json:"question"`
	Answer   string `json:"answer"`
	Category string `json:"category"`
	Source   string `json:"source"`
	Solution string `json:"solution,omitempty"`
	Program  string `json:"program,omitempty"` // the figure program that drew the picture
}

// UnmarshalJSON takes numbers and lists where text is expected, as they were typed.
func (s *Seed) UnmarshalJSON(data []byte) error {
	var f struct{ ID, Image, Question, Answer, Category, Source, Solution, Program asTyped }
	if err := json.Unmarshal(data, &f); err != nil {
		return err
	}
	*s = Seed{string(f.ID), string(f.Image), string(f.Question), string(f.Answer),
		string(f.Category), string(f.Source), string(f.Solution), string(f.Program)}
	return nil
}

type asTyped string

func (t *asTyped) UnmarshalJSON(data []byte) error {
	if data[0] == '"' || data[0] == 'n' {
		return json.Unmarshal(data, (*string)(t))
	}
	*t = asTyped(data)
	return nil
}

// An Entry is one picture with all the seeds that share it.
type Entry struct {
	ImageID string `json:"image_id"`
	Image   string `json:"image"` // under images/, with forward slashes
	Seeds   []Seed `json:"seeds"`
}

// Path is the entry's picture file in the corpus at dir.
func (e Entry) Path(dir string) string {
	return filepath.Join(dir, ImagesDir, filepath.FromSlash(e.Image))
}

// Locate turns a seed's "image" field into an Entry without seeds.
func Locate(image string) (Entry, error) {
	name := path.Clean(strings.ReplaceAll(strings.TrimSpace(image), `\`, "/"))
	name = strings.TrimPrefix(name, ImagesDir+"/")
	id := strings.TrimSuffix(path.Base(name), path.Ext(name))
	switch {
	case name == ".":
		return Entry{}, fmt.Errorf(`the seed has no "image": name a file in %s/, or remove the seed`, ImagesDir)
	case !filepath.IsLocal(name) || strings.Index(name, ":/") == 1:
		return Entry{}, fmt.Errorf("the picture %q is outside %s/: move it there, or add it with `mmforge ingest`", image, ImagesDir)
	case id == "" || id[0] == '.' || strings.ContainsFunc(name, unicode.IsControl):
		return Entry{}, fmt.Errorf("the name of the picture %q cannot name a folder: rename it to start with a letter or digit", image)
	}
	return Entry{ImageID: id, Image: name}, nil
}
