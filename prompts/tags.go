package prompts

import (
	"iter"
	"strconv"
	"strings"
)

// Replies are tagged text, not XML: "<" is mostly a sign of mathematics. So a tag is only
// a name of three letters or more, closed at once or after attributes on the same line.
const (
	minTagName    = 3
	maxAttributes = 200
)

type tag struct {
	start, end int
	name       string
	attributes string
	closing    bool
}

func (t tag) is(name string) bool {
	return len(t.name) == len(name) && strings.EqualFold(t.name, name)
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }

// nextTag finds the first tag that starts at or after from.
func nextTag(text string, from int) (tag, bool) {
	for {
		i := strings.IndexByte(text[from:], '<')
		if i < 0 {
			return tag{}, false
		}
		if t, ok := tagAt(text, from+i); ok {
			return t, true
		}
		from += i + 1
	}
}

func tagAt(text string, start int) (tag, bool) {
	t := tag{start: start, closing: strings.HasPrefix(text[start:], "</")}
	from := start + 1
	if t.closing {
		from++
	}
	to := from
	for to < len(text) && (isLetter(text[to]) || text[to] == '_') {
		to++
	}
	if to-from < minTagName {
		return t, false
	}
	rest := text[to:min(len(text), to+maxAttributes)]
	n := 0
	for n < len(rest) && rest[n] != '>' && rest[n] != '<' && rest[n] != '\n' {
		n++
	}
	if n == len(rest) || rest[n] != '>' || n > 0 && rest[0] != ' ' && rest[0] != '\t' {
		return t, false
	}
	t.name, t.attributes, t.end = text[from:to], strings.TrimSpace(rest[:n]), to+n+1
	return t, true
}

// Besides a number, an id may be one of these.
const (
	noID  = -1
	badID = -2
)

// id reads id="2", in any quotes or none, and the bare number of <problem 2>.
func (t tag) id() int {
	value := t.attributes
	if value == "" {
		return noID
	}
	if !isDigit(value[0]) {
		var found bool
		if _, value, found = strings.Cut(strings.ToLower(value), "id"); !found {
			return badID
		}
		value = strings.TrimLeft(value, "= \t\\\"'“”#q")
	}
	if n := strings.IndexAny(value, " \t\\\"'“”/"); n >= 0 {
		value = value[:n]
	}
	id, err := strconv.Atoi(value)
	if err != nil || id < 0 {
		return badID
	}
	return id
}

// A block is an element of a reply, such as one <problem>.
type block struct {
	tag
	body     string
	complete bool // false if the reply ends inside it
	closed   bool // false if its closing tag is missing
}

// blocks yields the elements with the given names. The start of one ends the one before,
// so a forgotten closing tag never merges two.
func blocks(text string, names ...string) iter.Seq[block] {
	return func(yield func(block) bool) {
		var open tag
		for t, ok := nextTag(text, 0); ok; t, ok = nextTag(text, t.end) {
			if !t.isAny(names) {
				continue
			}
			if open.name != "" && !yield(block{open, text[open.end:t.start], true, t.closing}) {
				return
			}
			switch open = (tag{}); {
			case t.closing:
			case !strings.HasSuffix(t.attributes, "/"):
				open = t
			case !yield(block{t, "", true, true}):
				return
			}
		}
		if open.name != "" {
			yield(block{open, text[open.end:], false, false})
		}
	}
}

func (t tag) isAny(names []string) bool {
	for _, name := range names {
		if t.is(name) {
			return true
		}
	}
	return false
}

// contents yields the text of each complete <name>…</name>. An opening tag that is
// only mentioned, and never closed, yields nothing.
func contents(text, name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		from := -1
		for t, ok := nextTag(text, 0); ok; t, ok = nextTag(text, t.end) {
			switch {
			case !t.is(name):
			case !t.closing:
				from = t.end
			case from >= 0:
				if !yield(unescape(text[from:t.start])) {
					return
				}
				from = -1
			}
		}
	}
}

// Tag returns the trimmed text of the last complete <name>…</name> in text, in any letter case.
// A name has three letters or more, and only letters and underscores.
func Tag(text, name string) (content string, found bool) {
	for content = range contents(text, name) {
		found = true
	}
	return content, found
}

var entities = strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&")

// unescape undoes what a model adds when it takes the format for XML.
func unescape(content string) string {
	content = strings.TrimSpace(content)
	if inner, ok := strings.CutPrefix(content, "<![CDATA["); ok {
		return strings.TrimSpace(strings.TrimSuffix(inner, "]]>"))
	}
	if strings.IndexByte(content, '&') >= 0 {
		return entities.Replace(content)
	}
	return content
}

// isPlaceholder reports whether a field only repeats the dots of the reply format.
func isPlaceholder(content string) bool {
	return content != "" && strings.Trim(content, ".… ") == ""
}

// word reduces a one-word field such as "**Yes.**" to "yes".
func word(content string) string {
	return strings.ToLower(strings.Trim(content, " \t\r\n*`\"'.。$"))
}
