package runstore

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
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
func intact(dir string, stage Stage, stamp *Stamp) bool {
	entries, _ := os.ReadDir(dir) // a folder that can't be listed lacks everything
	missing := map[string]bool{stampFile: true, problemsFile: true, droppedFile: stage.hasDropped(), qualifiedFile: stage.hasQualified()}
	bytes, others := stamp.Bytes, stamp.Files
	if stage != Evolve {
		others = 1 // the picture
	}
	for _, entry := range entries {
		name := entry.Name()
		if !missing[name] {
			if isName(name) {
				others--
			}
		} else if info, err := entry.Info(); err == nil && filepath.Ext(name) == ".jsonl" {
			bytes -= info.Size()
		} else if err != nil || info.Size() == 0 {
			return false
		}
		missing[name] = false
	}
	return bytes == 0 && others <= 0 && !slices.Contains(slices.Collect(maps.Values(missing)), true)
}
