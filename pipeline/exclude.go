package pipeline

import (
	"fmt"
	"os"

	"mmforge/corpus"
	"mmforge/corpus/overlap"
)

// excludes reports whether a picture, or one of its seeds, is in a benchmark, and notes it if so.
func (p *Proposal) excludes(entry corpus.Entry) bool {
	if p.matcher == nil {
		return false
	}
	file, _ := os.ReadFile(entry.Path(p.launch.Settings.SeedDir)) // an unreadable picture is reported when its turn comes
	match := benchmarkMatch(p.matcher, file, entry.Seeds)
	if match != "" {
		p.Excluded = append(p.Excluded, fmt.Sprintf("left out %s: %s", entry.ImageID, match))
	}
	return match != ""
}

// benchmarkMatch words the benchmark row that a picture or one of its seeds repeats, or returns "".
func benchmarkMatch(matcher *overlap.Index, file []byte, seeds []corpus.Seed) string {
	if match, found, _ := matcher.Picture(file); found {
		return match.String()
	}
	for _, seed := range seeds {
		if match := wordingMatch(matcher, seed.Question); match != "" {
			return match
		}
	}
	return ""
}

func wordingMatch(matcher *overlap.Index, question string) string {
	if match, found := matcher.Question(question); found {
		return match.String()
	}
	return ""
}

// BenchmarkMatch words the benchmark row that a picture or its question repeats, or returns "".
func BenchmarkMatch(matcher *overlap.Index, file []byte, question string) string {
	return benchmarkMatch(matcher, file, []corpus.Seed{{Question: question}})
}
