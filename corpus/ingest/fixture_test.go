package ingest

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// figure is a distinct picture for each number, which its width gives away.
func figure(n int) []byte {
	var out bytes.Buffer
	_ = png.Encode(&out, image.NewGray(image.Rect(0, 0, n, 20)))
	return out.Bytes()
}

// files are written under a fresh folder. "@3" stands for figure 3: alone as its bytes, in a text as base64.
type files map[string]string

func (f files) write(t testing.TB) string {
	t.Helper()
	root := filepath.Join(t.TempDir(), "parent", "set")
	for name, text := range f {
		for n := 1; n < 10; n++ {
			if mark := fmt.Sprint("@", n); text == mark {
				text = string(figure(n))
				break
			} else if strings.Contains(text, mark) && !strings.HasSuffix(name, ".parquet") && !strings.HasSuffix(name, ".xlsx") {
				text = strings.ReplaceAll(text, mark, base64.StdEncoding.EncodeToString(figure(n)))
			}
		}
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

// summary gives a line a row: "question|options|letter|answer|figure", or its place and why it was skipped.
func summary(t *testing.T, in Input) string {
	var lines []string
	_, err := Read(t.Context(), in, func(r Row) error {
		if r.Skip != nil {
			lines = append(lines, fmt.Sprintf("%s: %s", r.Place, r.Skip.Reason))
			return nil
		}
		config, _, _ := image.DecodeConfig(bytes.NewReader(r.Picture))
		lines = append(lines, fmt.Sprintf("%s|%s|%s|%s|%d", r.Question, strings.Join(r.Options, "/"), r.Letter, r.Answer, config.Width))
		return nil
	})
	if err != nil {
		return "error: " + err.Error()
	}
	return strings.Join(lines, "\n")
}
