package ingest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// A finder finds picture files, and reads none outside the input's folder, its parent and --images.
type finder struct {
	top     string   // the input folder's parent
	images  string   // --images
	allowed []string // with links followed
	every   bool     // see Input.EveryPicture

	mu      sync.Mutex
	folders map[string][]string            // the subfolders of a folder
	indexes map[string]map[string][]string // a picture folder's files by lower-case stem
}

func newFinder(folder string, in Input) (*finder, error) {
	f := &finder{top: filepath.Dir(folder), every: in.EveryPicture, folders: map[string][]string{}, indexes: map[string]map[string][]string{}}
	roots := []string{folder, f.top}
	if images := in.Images; images != "" {
		if info, err := os.Stat(images); err != nil || !info.IsDir() {
			return nil, fmt.Errorf("--images %s is not a folder: give the folder that holds the pictures", images)
		}
		var err error
		if f.images, err = filepath.Abs(images); err != nil {
			return nil, err
		}
		roots = append(roots, f.images)
	}
	for _, root := range roots {
		real, err := filepath.EvalSymlinks(root)
		if err != nil {
			return nil, err
		}
		f.allowed = append(f.allowed, real)
	}
	return f, nil
}

var errOutside = errors.New("it leads outside the input's folder and its parent: allow the folder it is in with --images")

func within(root, file string) bool {
	relative, err := filepath.Rel(root, file)
	return err == nil && filepath.IsLocal(relative)
}

func (f *finder) permits(file string) error {
	real, err := filepath.EvalSymlinks(file)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(f.allowed, func(root string) bool { return within(root, real) }) {
		return errOutside
	}
	return nil
}

// nearby is false of a path that is not even worth a look, which on Windows could be another machine's share.
func (f *finder) nearby(file string) bool {
	return within(f.top, file) || f.images != "" && within(f.images, file) ||
		slices.ContainsFunc(f.allowed, func(root string) bool { return within(root, file) })
}

func isFile(file string) bool {
	info, err := os.Stat(file)
	return err == nil && info.Mode().IsRegular()
}

func (f *finder) read(file string) ([]byte, *Skip) {
	name := filepath.Base(file)
	if err := f.permits(file); err != nil {
		return nil, skipf(NoPicture, "%s: %v", name, err)
	}
	switch info, err := os.Stat(file); {
	case err != nil || !info.Mode().IsRegular():
		return nil, skipf(NoPicture, "%s is not a file", name)
	case info.Size() > MaxRowBytes:
		return nil, skipf(TooLarge, "%s is over the limit of %d MB: shrink it", name, MaxRowBytes>>20)
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, skipf(Unreadable, "%v", err)
	}
	return data, nil
}

// bases are the folders that a path may start at, nearest first.
func (f *finder) bases(rec record) []string {
	bases := []string{filepath.Dir(rec.file)}
	for dir := bases[0]; dir != f.top && dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		bases = append(bases, dir)
	}
	return bases
}

// named reads the picture that a row names: by its path, or else by its name in a picture folder.
func (f *finder) named(name string, rec record, id string) ([]byte, *Skip) {
	name = path.Clean(strings.ReplaceAll(name, `\`, "/"))
	local := filepath.FromSlash(name)
	bases := f.bases(rec)
	if f.images != "" {
		bases = slices.Insert(bases, 0, f.images)
	}
	outside := false
	for _, base := range bases {
		file := local
		if !filepath.IsAbs(local) {
			file = filepath.Join(base, local)
		}
		if !f.nearby(file) {
			outside = true
			continue
		}
		if isFile(file) {
			return f.read(file)
		}
		// A file of this name further up would be another dataset's.
		if _, err := os.Stat(filepath.Dir(file)); err == nil && base != f.images && strings.Contains(name, "/") {
			break
		}
	}
	switch found := f.search(name, rec, id); {
	case len(found) == 1:
		return f.read(found[0])
	case len(found) > 1:
		return nil, skipf(SeveralPictures, "%d files are called %s: give their folder with --images", len(found), clip(name, 80))
	case outside:
		return nil, skipf(NoPicture, "%s: %v", clip(name, 80), errOutside)
	}
	return nil, skipf(NoPicture, "%s not found", clip(name, 80))
}

// search looks in --images, then in the nearest picture folders, for files whose path agrees with name.
func (f *finder) search(name string, rec record, id string) []string {
	var places [][]string
	if f.images != "" {
		places = append(places, []string{f.images})
	}
	for _, base := range f.bases(rec) {
		if folders := f.pictureFolders(base, stem(rec.file)); folders != nil {
			places = append(places, folders)
			break
		}
	}
	wanted := strings.ToLower("/" + name)
	key := path.Base(wanted)
	if hasPictureExtension(key) {
		key = stem(key)
	}
	for _, folders := range places {
		var found []string
		for _, folder := range folders {
			for _, relative := range f.index(folder)[key] {
				have := strings.ToLower("/" + relative)
				if !hasPictureExtension(wanted) {
					have = strings.TrimSuffix(have, path.Ext(have))
				}
				if strings.HasSuffix(wanted, have) || strings.HasSuffix(strings.ToLower("/"+filepath.Base(folder))+have, wanted) {
					found = append(found, filepath.Join(folder, filepath.FromSlash(relative)))
				}
			}
		}
		for _, owner := range []string{id, stem(rec.file)} { // as in images/<id>/image.png or images/<split>/1.png
			inOwner := slices.DeleteFunc(slices.Clone(found), func(file string) bool { return filepath.Base(filepath.Dir(file)) != owner })
			if len(inOwner) == 1 {
				return inOwner
			}
		}
		if found != nil {
			return found
		}
	}
	return nil
}

var pictureFolderWords = strings.Fields(`image images img imgs picture pictures pics fig figs figure figures diagram diagrams
	png pngs jpg jpgs photos charts plots tables media assets 图片`)

func (f *finder) pictureFolders(base, dataName string) (folders []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	names, known := f.folders[base]
	if !known {
		entries, _ := os.ReadDir(base)
		for _, entry := range entries {
			if entry.IsDir() || entry.Type()&fs.ModeSymlink != 0 && filepath.Ext(entry.Name()) == "" {
				names = append(names, entry.Name())
			}
		}
		f.folders[base] = names
	}
	for _, name := range names[:min(len(names), 1000)] {
		if name == dataName || slices.ContainsFunc(words(name), func(w string) bool { return slices.Contains(pictureFolderWords, w) }) {
			folders = append(folders, filepath.Join(base, name))
		}
	}
	return folders
}

func (f *finder) index(folder string) map[string][]string {
	f.mu.Lock()
	defer f.mu.Unlock()
	index := f.indexes[folder]
	if index == nil {
		index = map[string][]string{}
		f.indexes[folder] = index
		_ = fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, _ error) error {
			switch {
			case entry == nil || name == ".": // what cannot be listed is reported as not found
			case entry.IsDir() && (hidden(entry.Name()) || strings.Count(name, "/") > 4):
				return fs.SkipDir
			case hasPictureExtension(name):
				key := strings.ToLower(stem(name))
				index[key] = append(index[key], name)
			}
			return nil
		})
	}
	return index
}

// beside finds the picture of a row that names none: the one in its own folder, or one named like its file or id.
func (f *finder) beside(rec record, id string) (data []byte, name string, skip *Skip) {
	dir := filepath.Dir(rec.file)
	names := []string{id}
	if rec.alone {
		names = []string{stem(rec.file), id}
	}
	for _, name := range names {
		for _, extension := range pictureExtensions {
			if file := filepath.Join(dir, name+extension); name != "" && filepath.Dir(file) == dir && isFile(file) {
				data, skip = f.read(file)
				return data, name + extension, skip
			}
		}
	}
	if rec.alone && !strings.ContainsAny(stem(rec.file), "0123456789") {
		if own := ownPictures(dir); own != nil {
			// img.png is the picture, and img_points.png an annotation of it.
			if slices.ContainsFunc(own, func(other string) bool { return !strings.HasPrefix(other, stem(own[0])) }) {
				return nil, "", skipf(SeveralPictures, "its folder has %s", clip(strings.Join(own, ", "), 80))
			}
			data, skip = f.read(filepath.Join(dir, own[0]))
			return data, filepath.Base(dir) + filepath.Ext(own[0]), skip
		}
	}
	for _, name := range names {
		if found := f.search(name, rec, id); name != "" && len(found) == 1 {
			data, skip = f.read(found[0])
			return data, found[0], skip
		}
	}
	return nil, "", skipf(NoPicture, "no field names one: choose it with --map image=FIELD")
}

// ownPictures lists the pictures in a folder small enough to be one record's, shortest name first.
func ownPictures(dir string) (names []string) {
	const most = 20
	folder, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer folder.Close()
	all, err := folder.Readdirnames(most)
	if len(all) == most || err != nil && !errors.Is(err, io.EOF) {
		return nil
	}
	names = slices.DeleteFunc(all, func(name string) bool { return hidden(name) || !hasPictureExtension(name) })
	slices.Sort(names)
	slices.SortStableFunc(names, func(a, b string) int { return len(stem(a)) - len(stem(b)) })
	if len(names) == 0 {
		return nil
	}
	return names
}
