package ingest

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// A role is what a field can stand for. Its name is the key of --map.
type role string

const (
	question role = "question"
	answer   role = "answer"
	picture  role = "image"
	options  role = "options"
	category role = "category"
	solution role = "solution"
	id       role = "id"
	source   role = "source"
)

var roles = []role{question, answer, picture, options, category, solution, id, source}

// Each line of aliases ranks above the next. Two fields on one line tie.
var aliasLines = map[role]string{
	question: `question
		problem stem questiontext problemtext questionstring 题目 问题 题干
		query
		prompt
		instruction
		conversations conversation messages dialog dialogue chat texts turns
		q input text user human`,
	answer: `answer
		finalanswer correctanswer groundtruth gt gtanswer goldanswer gold referenceanswer answertext shortanswer 答案
		label answers ans a
		answerkey correctoption correctchoice correct answerindex answeridx correctchoiceidx multiplechoiceanswer
		target
		solution
		output response completion assistant`,
	picture: `image
		images
		img imgs fig figs figure figures picture pictures pic diagram decodedimage 图片 图
		imagepath imagepaths imgpath figurepath imagefile imagefiles imagefilename imagename imgname imgfile imagebase64 imagebytes
		filename filenames
		imageurl imgurl
		imageid imgid figureid imageindex`,
	options: `options choices
		option choice choicelist answerchoices candidates alternatives 选项`,
	category: `category
		subject
		topic subjects categories 类别 分类
		subfield domain knowledgeconcept problemtypegraph
		task skill`,
	solution: `solution
		detailedsolution explanation rationale reasoning analysis 解析`,
	id: `id
		pid qid uid questionid problemid sampleid
		index idx sampleindex`,
	source: `source
		datasource dataset`,
}

var aliasRanks = sync.OnceValue(func() map[role]map[string]int {
	ranks := map[role]map[string]int{}
	for r, lines := range aliasLines {
		ranks[r] = map[string]int{}
		for i, line := range strings.Split(lines, "\n") {
			for _, name := range strings.Fields(line) {
				ranks[r][name] = i
			}
		}
	}
	return ranks
})

// A name that only contains one of these words ranks below every alias, as "question_en" does.
var keywords = map[role][]string{
	question: {"question", "problem", "stem"},
	answer:   {"answer", "ans", "truth"},
	picture:  {"image", "img", "figure", "fig", "picture", "diagram"},
}

// These words make a name speak about the thing instead of holding it.
var aboutWords = strings.Fields(`id ids idx index type types number no num count len length level format version source
	width height size mode hash caption description category family difficulty solution answer image img mask logic cdl dir folder root`)

const keywordRank = 8

func isAlias(r role, name string) bool {
	_, ok := aliasRanks()[r][normal(name)]
	return ok
}

// rank says how well a name suits a role; lower is better.
func rank(r role, name string) (int, bool) {
	if len(name) > 100 {
		return 0, false
	}
	if rank, ok := aliasRanks()[r][normal(name)]; ok {
		return rank, true
	}
	if keywords[r] == nil {
		return 0, false
	}
	named, about := false, false
	for _, word := range words(name) {
		if slices.Contains(keywords[r], word) {
			named = true
		} else if slices.Contains(aboutWords, word) {
			about = true
		}
	}
	return keywordRank, named && !about
}

func (in Input) names(r role, name string) bool {
	if field := in.Map[string(r)]; field != "" {
		return normal(field) == normal(name) || normal(splitPath(field)[0]) == normal(name)
	}
	_, ok := rank(r, name)
	return ok
}

func (in Input) namesQuestion(name string) bool { return in.names(question, name) }

// holdsQuestion is a quick test of whether an object is a problem rather than an annotation.
func (in Input) holdsQuestion(fields object) bool {
	for name, value := range fields {
		if in.namesQuestion(name) && (normal(name) != "text" || in.holdsAnswer(fields)) || subjectIsQuestion(name, value) {
			return true
		}
	}
	return false
}

func (in Input) holdsAnswer(fields object) bool {
	for name := range fields {
		if in.names(answer, name) {
			return true
		}
	}
	return false
}

// subjectIsQuestion notices sets translated from Chinese, where the word for a question also means subject.
func subjectIsQuestion(name string, value any) bool {
	text, _ := value.(string)
	return strings.EqualFold(name, "subject") && (utf8.RuneCountInString(text) > 50 || len(text) > 20 && strings.ContainsAny(text, "?？=，(（。．∠"))
}

// ParseMap reads the pairs of --map, such as "answer=reward_model.ground_truth".
func ParseMap(pairs []string) (map[string]string, error) {
	fields := map[string]string{}
	for _, pair := range pairs {
		for part := range strings.SplitSeq(pair, ",") {
			parts := []string{part}
			if strings.Count(part, "=") > 1 {
				parts = strings.Fields(part)
			}
			for _, part := range parts {
				key, field, _ := strings.Cut(part, "=")
				key, field = strings.ToLower(strings.TrimSpace(key)), strings.TrimSpace(field)
				if !slices.Contains(roles, role(key)) || len(splitPath(field)) == 0 {
					return nil, fmt.Errorf("--map %q: write ROLE=FIELD, with a role from %v", part, roles)
				}
				fields[key] = field
			}
		}
	}
	return fields, nil
}
