package socratic

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"mmforge/prompts"
	"mmforge/runstore"
)

// A Member is one figure and its problem, in brief.
type Member struct {
	ImageID, ID, ParentID string
	Round                 int
	Question, Change      string
	Status                runstore.Status
	Decision              runstore.Decision
	// Refusal is why it was dropped, or "". Qualifies means that it is in the curriculum.
	Refusal, RefusalKind string
	Qualifies            bool
	// Solver is the last one to try it. Failed means that all of its attempts were wrong, and the teacher knows where.
	Solver         string
	Attempts       int
	Solved, Failed bool

	identities []string
	refusedFor string // what the teacher is told, which never has the measured answer
}

// ImageOf returns the picture's id that a problem's id begins with.
func ImageOf(problemID string) string {
	return problemID[:max(strings.LastIndexByte(problemID, '-'), 0)]
}

// ProblemOf returns the one problem of an evolved picture, or nil.
func ProblemOf(result *runstore.Result) *runstore.Problem {
	switch {
	case result == nil:
		return nil
	case len(result.Problems) > 0:
		return &result.Problems[0]
	case len(result.Dropped) > 0:
		return &result.Dropped[0]
	}
	return nil
}

func memberOf(p *runstore.Problem) *Member {
	m := &Member{
		ImageID: p.ImageID, ID: p.ID, ParentID: p.ParentID, Round: p.Round, Question: p.Question, Change: p.Change, Status: p.Status,
		Refusal: p.DropReason, RefusalKind: p.DropKind, Qualifies: p.Qualifies(), Solver: p.TargetModel, Attempts: len(p.Attempts), Solved: runstore.TimesRight(p.Attempts) > 0,
	}
	m.Failed = !m.Solved && p.Mistake != ""
	if p.Review != nil {
		m.Decision = p.Review.Decision
	}
	switch p.DropKind {
	case "":
		m.identities = identities(p)
	case wrongAnswer, blindObjects, underdetermined:
		m.refusedFor = p.DropKind
	default:
		m.refusedFor = p.DropReason
	}
	return m
}

// identities are equal for problems with the same givens and answer that ask for the same thing, in the program or in words.
// So a figure that is only turned, or a question that is only reworded, is a repeat.
func identities(p *runstore.Problem) []string {
	if p.Measured == nil {
		return nil
	}
	facts := strings.Join(slices.Sorted(slices.Values(p.Measured.Givens)), "\n") + strconv.FormatFloat(p.Measured.Value, 'g', 8, 64)
	return []string{runstore.Fingerprint(facts, p.Measured.Asked), runstore.Fingerprint(facts, prompts.Wording(p.Question))}
}

// A Family is a run's evolved problems, as its folders have them. It is safe for concurrent use.
type Family struct {
	run  *runstore.Run
	size atomic.Int64

	mu       sync.Mutex
	offset   int64
	members  map[string]*Member
	children map[string][]string // by the parent's problem id
	owners   map[string]string   // the picture that has an identity
}

// NewFamily returns a family that is empty until Refresh.
func NewFamily(run *runstore.Run) *Family {
	return &Family{run: run, members: map[string]*Member{}, children: map[string][]string{}, owners: map[string]string{}}
}

// Refresh reads the pictures that any process has changed since the last call.
func (f *Family) Refresh() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	changed, offset := map[string]bool{}, f.offset
	if err := f.run.Commits(&offset, func(commit *runstore.Commit) error {
		if commit.Stage == runstore.Evolve {
			changed[commit.ImageID] = true
		}
		return nil
	}); err != nil {
		return err
	}
	for id := range changed {
		result, err := f.run.Result(id, runstore.Evolve)
		if err != nil && !errors.Is(err, runstore.ErrDamaged) {
			return err
		}
		f.put(id, ProblemOf(result))
	}
	f.offset = offset
	return nil
}

func (f *Family) put(id string, p *runstore.Problem) {
	var growth int64
	if old := f.members[id]; old != nil {
		delete(f.members, id)
		f.children[old.ParentID] = slices.DeleteFunc(f.children[old.ParentID], func(child string) bool { return child == id })
		for _, identity := range old.identities {
			if f.owners[identity] == id {
				delete(f.owners, identity)
			}
		}
		if old.Qualifies {
			growth--
		}
	}
	if p != nil {
		m := memberOf(p)
		if f.members[id] = m; m.ParentID != "" {
			f.children[m.ParentID] = append(f.children[m.ParentID], id)
		}
		for _, identity := range m.identities {
			f.owners[identity] = id
		}
		if m.Qualifies {
			growth++
		}
	}
	f.size.Add(growth)
}

// Size counts the curriculum. It never waits.
func (f *Family) Size() int { return int(f.size.Load()) }

func byAge(a, b *Member) int {
	return cmp.Or(cmp.Compare(a.Round, b.Round), cmp.Compare(a.ImageID, b.ImageID))
}

// Members lists all of them, by round and id. The caller must not change them.
func (f *Family) Members() []*Member {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.SortedFunc(maps.Values(f.members), byAge)
}

func (f *Family) member(id string) *Member {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.members[id]
}

func (f *Family) childrenOf(problemID string) (children []*Member) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, id := range f.children[problemID] {
		children = append(children, f.members[id])
	}
	slices.SortFunc(children, byAge)
	return children
}

// repeated returns the other picture that has the same problem, or "". With claim, p then stands for that problem.
func (f *Family) repeated(p *runstore.Problem, claim bool) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	own := identities(p)
	for _, identity := range own {
		if owner := f.owners[identity]; owner != "" && owner != p.ImageID {
			return owner
		}
	}
	if claim {
		for _, identity := range own {
			f.owners[identity] = p.ImageID
		}
	}
	return ""
}
