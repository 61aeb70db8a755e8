package picture

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/cli/browser"

	"mmforge/corpus"
)

var silenceViewer = sync.OnceFunc(func() { browser.Stdout, browser.Stderr = io.Discard, io.Discard })

// openInViewer opens only real pictures: a run folder can come from anyone, and the desktop would
// also launch a script or a page.
func openInViewer(path string) error {
	endings := []string{".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif", ".tiff"}
	if !slices.Contains(endings, strings.ToLower(filepath.Ext(path))) {
		return fmt.Errorf("its name does not end in one of %s", strings.Join(endings, " "))
	}
	file, err := readFile(path)
	if err != nil {
		return err
	}
	if _, err := corpus.Prepare(file); err != nil {
		return err
	}
	silenceViewer()
	if err := browser.OpenFile(path); err != nil {
		return errors.New("no desktop viewer started (" + err.Error() + "); open the file yourself, or zoom in here")
	}
	return nil
}
