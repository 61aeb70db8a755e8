// Package prompts holds what the models are told and how their replies are read:
// the embedded templates, the axes along which problems vary, the reply parsers,
// and the cheap rules that drop a problem before a verifier is paid for it.
package prompts

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"mmforge/internal/disk"
)

//go:embed templates
var embedded embed.FS

// maxFileSize is far above any prompt that is worth paying for on every call.
const maxFileSize = 1 << 20

// A Set is one version of every prompt file. It never changes, and is safe for concurrent use.
type Set struct {
	files    map[string]string
	compiled map[string]func() (*compiled, error)
}

func newSet(files map[string]string) *Set {
	s := &Set{files: files, compiled: map[string]func() (*compiled, error){}}
	for name := range roles {
		s.compiled[name] = sync.OnceValues(func() (*compiled, error) { return compile(name, files) })
	}
	return s
}

var builtIn = sync.OnceValue(func() *Set {
	files := map[string]string{}
	entries, _ := embedded.ReadDir("templates") // embedded files cannot fail to read
	for _, entry := range entries {
		data, _ := embedded.ReadFile("templates/" + entry.Name())
		files[entry.Name()] = normalize(data)
	}
	return newSet(files)
})

// Default returns the built-in prompts.
func Default() *Set { return builtIn() }

// normalize removes what editors change unasked, so that saving a file again makes no result stale.
func normalize(data []byte) string {
	text := strings.TrimPrefix(string(data), "\ufeff")
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " \t")
	}
	return strings.TrimRight(strings.Join(lines, "\n"), "\n") + "\n"
}

// Override returns a copy of s in which the files in dir replace those of the same name.
// It tries every prompt, so that a mistake shows before any call is paid for.
func (s *Set) Override(dir string) (*Set, error) {
	replaced, err := s.readFolder(dir)
	if err != nil {
		return nil, err
	}
	files := maps.Clone(s.files)
	maps.Copy(files, replaced)
	next := newSet(files)
	for _, name := range slices.Sorted(maps.Keys(roles)) {
		if err := next.check(name); err != nil {
			return nil, fmt.Errorf("prompts in %s: %w; mend the file, or remove it to use the built-in one", dir, err)
		}
	}
	return next, nil
}

func (s *Set) readFolder(dir string) (map[string]string, error) {
	known := strings.Join(slices.Sorted(maps.Keys(s.files)), ", ")
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot read the prompts folder: %w; name a folder that holds any of %s", err, known)
	}
	files := map[string]string{}
	for _, entry := range entries {
		name, path := strings.ToLower(entry.Name()), filepath.Join(dir, entry.Name())
		if isLitter(name) {
			continue
		}
		if _, ok := s.files[name]; !ok {
			return nil, fmt.Errorf("%q is not a prompt file; remove it, or rename it to one of %s", path, known)
		}
		if _, twice := files[name]; twice {
			return nil, fmt.Errorf("%s holds %s twice, in different letter case; remove one", dir, name)
		}
		if files[name], err = readFile(path); err != nil {
			return nil, fmt.Errorf("prompt file %s: %w", path, err)
		}
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("%s holds no prompt files; put any of %s in it", dir, known)
	}
	return files, nil
}

// isLitter reports whether an editor or a file manager left the file.
func isLitter(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasSuffix(name, "~") || name == "thumbs.db" || name == "desktop.ini"
}

func readFile(path string) (string, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", errors.New("it is not a plain file; replace it with one")
	case info.Size() > maxFileSize:
		return "", errors.New("it is larger than 1 MiB; shorten it")
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	if !utf8.Valid(data) || slices.Contains(data, 0) {
		return "", errors.New("it is not UTF-8 text; save it as UTF-8")
	}
	text := normalize(data)
	if text == "\n" {
		return "", errors.New("it is empty; fill it in, or remove it to use the built-in one")
	}
	return text, nil
}

// Save writes every file of s into dir, which it creates. Default().Override(dir) opens the copy.
func (s *Set) Save(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return fmt.Errorf("save the prompts: %w", err)
	}
	for name, text := range s.files {
		if err := disk.Replace(filepath.Join(dir, name), []byte(text)); err != nil {
			return fmt.Errorf("save the prompts: %w", err)
		}
	}
	return nil
}

// Hashes returns a fingerprint of each file, by file name.
func (s *Set) Hashes() map[string]string {
	hashes := make(map[string]string, len(s.files))
	for name, text := range s.files {
		hashes[name] = fingerprint(text)
	}
	return hashes
}

// Hash returns a fingerprint of all the files that a role's prompt uses, or "" for an unknown role.
func (s *Set) Hash(role string) string {
	c, err := s.role(role)
	if err != nil {
		return ""
	}
	return c.hash
}

func fingerprint(texts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(texts, "\x00")))
	return hex.EncodeToString(sum[:8])
}
