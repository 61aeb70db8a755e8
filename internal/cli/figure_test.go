package cli

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestFigureCommand(t *testing.T) {
	const open = "A, B, C = triangle(1, 2, sqrt(5)); polygon(A, B, C)\nmark_length(A, B, 1); mark_length(B, C, 2)\nask(dist(A, C))\n"
	const sound = open + "given(perpendicular(A, B, B, C))\n"
	for _, test := range []struct {
		source, flag string
		code         int
		want         string
	}{
		{sound, "--json=false", 0, "The question must state\n  AB ⊥ BC\n"},
		{sound, "--json", 0, `"answer":2.23606797`},
		{sound, "--out=picture.jpg", exitUsage, "must end in .png"},
		{open, "--json", exitError, "program.star:3: the problem is underdetermined"},
	} {
		dir := t.TempDir()
		program, picture := filepath.Join(dir, "program.star"), filepath.Join(dir, "new", "picture.png")
		if err := os.WriteFile(program, []byte(test.source), 0o666); err != nil {
			t.Fatal(err)
		}
		var out bytes.Buffer
		code := Main([]string{"figure", program, "--out", picture, test.flag}, Streams{Out: &out, Err: &out}, nil)
		if _, err := os.Stat(picture); code != test.code || !strings.Contains(out.String(), test.want) || (err == nil) != (code == 0) {
			t.Errorf("%s: exit %d, picture: %v\n%s", test.flag, code, err, &out)
		}
	}
}
