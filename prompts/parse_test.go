package prompts

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func problemBlock(id, question string) string {
	return fmt.Sprintf("<problem%s>\n<question>%s</question>\n<solution>because</solution>\n<answer>7</answer>\n</problem>\n", id, question)
}

func verdictBlock(id, valid, answer string) string {
	return fmt.Sprintf("<verdict%s>\n<solution>because</solution>\n<valid>%s</valid>\n<needs_image>yes</needs_image>\n"+
		"<reason>why</reason>\n<answer>%s</answer>\n</verdict>\n", id, valid, answer)
}

func id(n int) string { return fmt.Sprintf(` id="%d"`, n) }

func TestParseProblems(t *testing.T) {
	p := problemBlock
	format := must(Default().Generate(Commission{})).Instructions
	for name, c := range map[string]struct{ reply, want string }{
		"ids":              {p(id(2), "b") + p(id(1), "a"), "0:a 1:b"},
		"no ids":           {p("", "a") + "<skip>no angles</skip>" + p("", "c"), "0:a 1:skip(no angles) 2:c"},
		"id spellings":     {p(" id=3", "c") + p(" ID = '1'", "a") + p(" id=“2”", "b"), "0:a 1:b 2:c"},
		"surplus":          {p("", "a") + p("", "b") + p("", "c") + p("", "d"), "0:a 1:b 2:c"},
		"id not asked":     {p(id(1), "a") + p(id(9), "z"), "0:a"},
		"counted from 0":   {p(id(0), "a") + p(id(1), "b"), "0:a 1:b"},
		"one id for all":   {p(id(1), "a") + p(id(1), "b"), "0:a 1:b"},
		"correction":       {p(id(1), "a") + p(id(2), "b") + p(id(1), "A"), "0:A 1:b"},
		"chatter":          {"I use <problem> and <skip> tags:\n```xml\n" + p("", "a") + "```\nMore?", "0:a"},
		"echo":             {format + p(id(2), "b"), "1:b"},
		"mathematics":      {p("", `$a<b$, $\angle A <ABC$ and c>d \neq \frac{1}{2}`), `0:$a<b$, $\angle A <ABC$ and c>d \neq \frac{1}{2}`},
		"escaped":          {p("", "a &lt; b") + p("", "<![CDATA[c < d]]>"), "0:a < b 1:c < d"},
		"closing left out": {strings.Replace(p("", "a"), "</problem>", "", 1) + p("", "b"), "0:a 1:b"},
		"broken in place":  {"<problem><solution>x</solution></problem>" + p("", "b"), "1:b"},
		"empty skip":       {`<skip id="2"/>` + p(id(3), "c"), "1:skip() 2:c"},
		"upper case":       {strings.ToUpper(p(id(1), "a")), "0:A"},
		"refusal":          {"I'm sorry, I can't help with that.", ""},
	} {
		var got []string
		for _, d := range ParseProblems(c.reply, 3) {
			if d.Skipped {
				d.Question = "skip(" + d.Why + ")"
			}
			got = append(got, fmt.Sprintf("%d:%s", d.Slot, d.Question))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestParseVerdicts(t *testing.T) {
	v := verdictBlock
	a, b, c := v(id(1), "yes", "a"), v(id(2), "yes", "b"), v(id(3), "yes", "c")
	for name, tc := range map[string]struct{ reply, want string }{
		"any order":            {c + a + v(id(2), "no", ""), "0:a 1:invalid 2:c"},
		"dressed words":        {v(id(1), " **Yes.** ", "a") + v(id(2), "否", ""), "0:a 1:invalid"},
		"all without ids":      {v("", "yes", "a") + v("", "yes", "b") + v("", "yes", "c"), "0:a 1:b 2:c"},
		"some without ids":     {v("", "yes", "a") + v("", "yes", "c"), ""},
		"counted from 0":       {v(id(0), "yes", "a") + v(id(1), "yes", "b"), ""},
		"id not asked":         {b + c + v(id(4), "yes", "d"), ""},
		"sub-question id":      {v(` id="1.2"`, "yes", "a"), ""},
		"hedge":                {v(id(1), "yes, probably not", "a") + b, "1:b"},
		"format left in":       {v(id(1), "yes|no", "a") + b, "1:b"},
		"echo":                 {must(Default().Verify(nil)).Instructions + a, "0:a"},
		"valid, no answer":     {v(id(1), "yes", "") + v(id(2), "yes", `\text{N/A}`) + c, "2:c"},
		"valid, no solution":   {strings.Replace(a, "because", " ", 1) + b, "1:b"},
		"repeat that agrees":   {a + a + b, "0:a 1:b"},
		"conflict":             {a + b + c + v(id(1), "yes", "z"), "1:b 2:c"},
		"conflict, then again": {a + b + c + v(id(1), "yes", "z") + v(id(1), "yes", "z"), "1:b 2:c"},
		"slipped count":        {a + v(id(1), "yes", "b") + v(id(2), "yes", "c"), ""},
		"correction cut off":   {a + b + c + `Wait. <verdict id="2"><solution>In fact`, "0:a 2:c"},
		"yes and no":           {strings.Replace(a, "<reason>", "<valid>no</valid><reason>", 1) + b, "1:b"},
		"needs_image missing":  {strings.Replace(a, "<needs_image>yes</needs_image>", "", 1) + b, "1:b"},
		"answer in solution":   {strings.Replace(a, "because", "so <answer>z</answer>", 1), "0:a"},
		"chatter":              {"One <verdict> each:\n" + a + "That was each <verdict>.", "0:a"},
	} {
		var got []string
		for _, v := range ParseVerdicts(tc.reply, 3) {
			if !v.Valid {
				v.Answer = "invalid"
			}
			got = append(got, fmt.Sprintf("%d:%s", v.Slot, v.Answer))
		}
		if strings.Join(got, " ") != tc.want {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
	got := ParseVerdicts(strings.Replace(a, "image>yes", "image>no", 1), 1)
	if want := []Verdict{{Solution: "because", Reason: "why", Answer: "a", Valid: true}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestParseJudgement(t *testing.T) {
	for reply, want := range map[string]Judgement{
		"<equal>yes</equal>":                                   Same,
		"2 < 3, so <EQUAL> No. </EQUAL>":                       Differs,
		"```\n<equal>none</equal>\n```":                        NoAnswer,
		"Use <equal>yes|no|none</equal>: <equal>no</equal>":    Differs,
		"The <equal> tag follows. <equal>yes</equal>":          Same,
		"<equal>yes|no|none</equal>":                           "",
		"<equal>yes</equal> or rather <equal>no</equal>":       "",
		"<equal>yes</equal> or rather <equal>not sure</equal>": "",
		"<equal>no": "",
		"yes":       "",
	} {
		if got, ok := ParseJudgement(reply); got != want || ok != (want != "") {
			t.Errorf("%q: got %q, %v", reply, got, ok)
		}
	}
}

func TestACutReplyYieldsExactlyWhatItFinished(t *testing.T) {
	var problems, verdicts string
	for i := 1; i <= 3; i++ {
		problems += problemBlock(id(i), fmt.Sprint("x < ", i))
		verdicts += verdictBlock(id(i), "yes", fmt.Sprint(100+i))
	}
	checkCuts(t, problems, "</problem>", ParseProblems)
	checkCuts(t, verdicts, "</verdict>", ParseVerdicts)
}

func checkCuts[T comparable](t *testing.T, reply, closing string, parse func(string, int) []T) {
	t.Helper()
	whole := parse(reply, 3)
	for n := range len(reply) + 1 {
		got, want := parse(reply[:n], 3), whole[:strings.Count(reply[:n], closing)]
		if fmt.Sprint(got) != fmt.Sprint(want) {
			t.Fatalf("%q: got %+v, want %+v", reply[:n], got, want)
		}
	}
}

// soup is text made of everything that could mislead a parser.
var soup = rapid.Custom(func(t *rapid.T) string {
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{
		"<", ">", "</", "/", " ", "\n", "x", "求", "\xff", `\`, "{", "}", "$", ".", "1", "(A)", "(B)", "(C)", "<abc ", "yes", "no", "&lt;",
		"<question", ` id="2"`, ` id="99999999999999999999"`, "<question>", "</question>", "<QUESTION id=1>", "<problem", "<problem>", "</problem>",
		"<skip>", "<verdict", `<verdict id="1">`, "</verdict>", "<valid>no</valid>", "<answer>", "</answer>",
	}), 0, 30).Draw(t, "pieces"), "")
})

func TestAnyReplyGivesRisingSlotsThatWereAsked(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		reply, asked := soup.Draw(t, "reply"), rapid.IntRange(0, 3).Draw(t, "asked")
		last := -1
		rises := func(slot int) {
			if slot <= last || slot >= asked {
				t.Fatalf("slot %d after %d, of %d", slot, last, asked)
			}
			last = slot
		}
		for _, d := range ParseProblems(reply, asked) {
			rises(d.Slot)
		}
		last = -1
		for _, v := range ParseVerdicts(reply, asked) {
			rises(v.Slot)
		}
	})
}

func TestAQuestionCannotBreakTheNumbering(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		questions := rapid.SliceOfN(soup, 1, 4).Draw(t, "questions")
		n := 0
		for b := range blocks(must(Default().Verify(questions)).Text, "question", "verdict") {
			if n++; b.id() != n || !b.closed || unspaced(b.body) != unspaced(questions[n-1]) {
				t.Fatalf("block %d is %+v", n, b)
			}
		}
		if n != len(questions) {
			t.Fatalf("%d blocks for %d questions", n, len(questions))
		}
	})
}

func unspaced(s string) string { return strings.Join(strings.Fields(s), "") }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
