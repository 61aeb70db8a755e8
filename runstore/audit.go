package runstore

import (
	"maps"
	"os"
	"slices"
	"sync"

	"mmforge/internal/disk"
)

// auditors look at folders side by side, since on a network or a cold disk they mostly wait.
const auditors = 16

// altered lists the pictures with a folder that is not as its stamp has it. The caller holds the ledger's lock.
func (l *Ledger) altered() []string {
	ids := slices.Collect(maps.Keys(l.pictures))
	var (
		found   [auditors][]string
		running sync.WaitGroup
	)
	for n := range auditors {
		running.Go(func() {
			for at := n; at < len(ids); at += auditors {
				if slices.ContainsFunc(Stages, func(stage Stage) bool {
					stamp := l.pictures[ids[at]].Stamp(stage)
					return stamp != nil && !intact(l.run.Path(stage.Folder(), ids[at]), stage, stamp)
				}) {
					found[n] = append(found[n], ids[at])
				}
			}
		})
	}
	running.Wait()
	return slices.Concat(found[:]...)
}

// intact reads no file: it trusts names and sizes.
func intact(path string, stage Stage, stamp *Stamp) bool {
	dir, err := disk.Open(path, os.O_RDONLY)
	if err != nil {
		return false
	}
	defer dir.Close()
	files, _ := dir.Readdir(-1) // a folder that can't be listed lacks everything
	own, bytes, others := len(stage.lists())+1, stamp.Bytes, stamp.Files
	if stage != Evolve {
		others = 1 // the picture
	}
	for _, file := range files {
		switch name := file.Name(); {
		case slices.Contains(stage.lists(), name):
			own, bytes = own-1, bytes-file.Size()
		case name == stampFile && file.Size() > 0:
			own--
		case isName(name):
			others--
		}
	}
	return own == 0 && bytes == 0 && others <= 0
}
