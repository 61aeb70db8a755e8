package ingest

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

func TestLayouts(t *testing.T) {
	const plain, two = "Find x.|||12|1", "Find x.|||12|1\nFind y.|||007|2"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("Stem\tGT\tFig\r\nFind x.\t12\t1.png\r\n")
	for name, c := range map[string]struct {
		files files
		want  string
	}{
		"list under a key":           {files{"d.json": `{"info":{"v":1},"licenses":[{"name":"x"}],"data":[{"Problem":"Find x.","gt":12,"img":"images\\1.png"}]}`, "images/1.png": "@1"}, plain},
		"keyed by id, picture by id": {files{"d.json": `{"version":1,"7":{"question":"Find x.","answer":"12"}}`, "tables/7.png": "@1"}, plain},
		"keyed under a key":          {files{"d.json": `{"data":{"a":{"question":"Find x.","answer":"12","image":"@1"},"b":{"question":"Find y.","answer":"007","image":"@2"}}}`}, two},
		"pandas columns":             {files{"d.json": `{"question":{"0":"Find x.","1":"Find y."},"answer":{"0":12,"1":"007"},"image":{"0":"@1","1":"@2"}}`}, two},
		"lines in .json":             {files{"d.json": `{"question":"Find x.","answer":12,"image":"@1","unit":NaN}` + "\n" + `{"question":"Find y.","answer":"007","image":"data:image/png;base64,@2"}`}, two},
		"questions of a picture":     {files{"d.json": `[{"image":"@1","qa_pairs":[{"question":"Find x.","answer":12},{"question":"Find y.","answer":1e3}]}]`}, plain + "\nFind y.|||1e3|1"},
		"Excel's text":               {files{"d.csv": utf16, "1.png": "@1"}, plain},
		"title and semicolons": {files{"d.csv": "Exam, part 1\r\n\r\nquestion;answer;image\r\nFind x.;12;1.png\r\n;;\r\n\r\nFind y.;007;2.PNG\r\nA 5\" rod?;'-5;1.png\r\nq;1;1.png;2\r\n", "../images/1.png": "@1", "../images/2.png": "@2"},
			two + "\nA 5\" rod?|||-5|1\nd.csv row 9: unreadable"},
		"Macintosh lines": {files{"d.csv": "question,answer,image\rFind x.,12,@1\rFind y.,007,@2\r"}, two},
		"charts among annotations": {files{"test/human.json": `[{"imgname":"c.png","query":"Find x.","label":["12"]}]`, "test/png/c.png": "@1",
			"test/tables/c.csv": "Year,Value\n1,2\n", "test/annotations/c.json": `{"type":"bar","models":[{"x":[1]}]}`, "train/png/c.png": "@2"}, plain},
		"subject is the question": {files{"5.json": `{"subject":"如图，在△ABC中，已知∠A=80°，那么∠CED的大小是()","choices":["40°","140°"],"label":1,"answer":"解：∵∠A+∠B+∠C=180°，∴∠C=40°，∴∠CED=140°．故选：B．"}`, "5.png": "@1", "6.png": "@2"},
			"如图，在△ABC中，已知∠A=80°，那么∠CED的大小是()|40°/140°|B|140°|1"},
		"options in one string": {files{"d.json": `[{"question number":1,"question":"Find x ( ).","option":"A. 1;B. 2.5; C: No correct answer","answer":"B","image_path":"2steps/1.png"}]`, "2steps/1.png": "@1"},
			"Find x ( ).|1/2.5/No correct answer|B|2.5|1"},
		"numbered pictures": {files{"d.jsonl": `{"question":"In <image 1>, find x.","options":"['$\\\\pi$', \"it's 2\"]","answer":"A","image_1":{"bytes":"@1"},"image_2":null,"img_type":"['Plot']"}
			{"question":"q","options":"[]","answer":"A","image_1":{"bytes":"@1"},"image_2":{"bytes":"@2"},"img_type":""}`}, "In, find x.|$\\pi$/it's 2|A|$\\pi$|1\nd.jsonl row 2: several pictures"},
		"option numbers": {files{"d.json": `{"1":{"question":"q","choices":["1","0"],"answer":0,"image":"image.png"},"2":{"question":"r","choices":["a","b"],"answer":1,"image":"image.png"}}`,
			"images/train/1/image.png": "@1", "images/train/2/image.png": "@2"}, "q|1/0|A|1|1\nr|a/b|B|b|2"},
		"answers that are option text": {files{"d.jsonl": `{"question":"q","choices":["B","A"],"answer":"A","image":"@1"}
			{"question":"r","choices":["2","1"],"answer":1,"image":"@1"}
			{"question":"s","choices":["x","y"],"answer":"y","image":"@1"}`}, "q|B/A|B|A|1\nr|2/1|B|1|1\ns|x/y|B|y|1"},
		"message parts": {files{"d.jsonl": `{"messages":[{"role":"system","content":"Be good."},{"role":"user","content":[{"type":"image_url","image_url":{"url":"data:image/png;base64,@1"}},{"type":"text","text":"Find x."}]},` +
			`{"role":"assistant","content":"2x = 24.\nThe answer is 12."},{"role":"user","content":"Find y."},{"role":"assistant","content":"<think>so</think><answer>3</answer>"}]}`}, plain + "\nFind y.|||3|1"},
		"user and assistant pairs": {files{"d.json": `[{"images":["@1"],"texts":[{"user":"Question: Find x.\nChoices:\nA. 5\nB. 12\nAnswer with the letter.","assistant":"Answer: B"}]}]`}, "Find x.|5/12|B|12|1"},
		"picture in the text":      {files{"d.json": `[{"conversations":[{"from":"user","value":"Picture 1: <img>1.png</img>\nFind x."},{"from":"assistant","value":"12"}]}]`, "1.png": "@1"}, plain},
		"ms-swift":                 {files{"d.jsonl": `{"messages":[{"role":"user","content":"<image>Find x. Answer in \\boxed{}."}],"images":["images/1.png"],"solution":"$12$"}`, "images/1.png": "@1"}, plain},
		"LLaMA-Factory": {files{"train.jsonl": `{"messages":[{"role":"user","content":"<image>Find x."},{"role":"assistant","content":"2x = 24, so \\boxed{12}."}],"images":["images/1.png"]}`, "images/1.png": "@1",
			"dataset_info.json": `{"mmforge":{"file_name":"train.jsonl","columns":{"messages":"messages","images":"images"},"tags":{"role_tag":"role"}}}`}, plain},
		"imagefolder": {files{"train/metadata.jsonl": `{"file_name":"1.png","prompt":[{"role":"user","content":"Find x."}],"solution":"$12$"}`, "train/1.png": "@1",
			"val/metadata.csv": "file_name,question,answer\n1.png,Find y.,3\n"}, plain + "\nval/metadata.csv row 2: no picture"},
		"folder per record": {files{"a/data.json": `{"problem_text":"Find x.","answer":"12"}`, "a/img.png": "@1", "a/img_points.png": "@2", "a/logic.json": `{"lines":[]}`,
			"b/data.json": `{"problem_text":`, "c/data.json": `{"problem_text":"q","answer":"1"}`, "c/left.png": "@1", "c/right.png": "@2"},
			plain + "\nb/data.json: unreadable\nc/data.json row 1: several pictures"},
		"a line cut inside a text": {files{"d.jsonl": `{"question":"Find
			{"question":"Find MN.","answer":12,"image":"@1"}`}, "d.jsonl row 1: unreadable\nFind MN.|||12|1"},
		"one row with another field": {files{"d.jsonl": `{"question":"s","choices":["3","1","2"],"answer":1,"image":"@1","hint":"h"}
			{"question":"q","choices":["a","b"],"answer":2,"image":"@1"}
			{"question":"r","choices":["c","d"],"answer":1,"image":"@1"}`}, "s|3/1/2|A|3|1\nq|a/b|B|b|1\nr|c/d|A|c|1"},
		"sets that name options differently": {files{"a.jsonl": `{"question":"q","choices":["a","b"],"answer":"B","image":"@1"}`,
			"b.jsonl": `{"question":"r","choices":["c","d"],"answer":0,"image":"@1","hint":"h"}`}, "q|a/b|B|b|1\nr|c/d|A|c|1"},
		"a point for an answer": {files{"d.jsonl": `{"question":"q","answer":[3,3],"image":"@1"}
			{"question":"r","answer":["3","3"],"image":"@1"}`}, "q|||3, 3|1\nr|||3|1"},
		"every skip": {files{"d.jsonl": `{"question":"Find x.","answer":12,"image":"@1"}
			{"question":"q","answer":"","image":"@1"}
			{"question":"<image>","answer":"1","image":"@1"}

			{"question":"q","answer":"1","image":"http://127.0.0.1:1/a.png"}
			{"question":"q","answer":"1","image":"notes.png"}
			{"question":"q","answer":"1","image":"../../secret.png"}
			{"question":"q","answer":"C","image":"@1","choices":["1","2"]}
			{"question":`, "notes.png": "text", "../../secret.png": "@1"},
			plain + "\nd.jsonl row 2: no answer\nd.jsonl row 3: no question\nd.jsonl row 5: no picture\nd.jsonl row 6: unreadable\nd.jsonl row 7: no picture\nd.jsonl row 8: no answer\nd.jsonl row 9: unreadable"},
	} {
		if got := summary(t, Input{Path: c.files.write(t)}); got != c.want {
			t.Errorf("%s:\n got %q\nwant %q", name, got, c.want)
		}
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{"d.json", `[{"stem":"a b","problem":"c d","answer":1}]`, `"problem" and "stem" could both be the question`},
		{"d.json", `{"rows":[{"frage":"a b","antwort":1}]}`, "--map question=FIELD from antwort, frage"},
		{"d.csv", "question,image\nq,a.png\n", "--map answer=FIELD"},
		{"d.csv", "question,A,B,C,answer\nq,x,y,z,1\n", "--option-base"},
		{"d.csv", "question,answer\nq,1\n\"open,2\nq,3\n", "row 3 (line 3): a quote is not closed"},
		{"d.csv", "question,answer\n90\xb0,1\n", "line 2: the text is not UTF-8"},
		{"d.json", "[\n{\"question\":\"q\",\n\"answer\" 1}\n]", "line 3: invalid character"},
		{"d.json", "[\n{\"question\":\"q\",\"answer\":1}", "cut short"},
		{"d.json", "[]", "holds no rows"},
		{"d.jsonl", `{"question":"` + strings.Repeat("x", MaxRowBytes+1<<20), "over the limit"},
		{"d.jsonl", `{"question":"q","points":[` + strings.Repeat("0,", 2*MaxRowValues), "values a row"},
		{"d.csv", "question,answer\nq," + strings.Repeat(",", 2*MaxRowValues), "values a row"},
		{"d.parquet", "version 1", "git lfs pull"},
		{"d.arrow", "", "save it as JSON"},
	} {
		if got := summary(t, Input{Path: filepath.Join(files{c.file: c.text}.write(t), c.file)}); !strings.Contains(got, c.want) {
			t.Errorf("%.60q: got %q, want %q", c.text, got, c.want)
		}
	}
}

func TestASetKeyedUnderAKeyIsNotOneRow(t *testing.T) {
	const rows = 300
	data := object{}
	for i := range rows {
		data[fmt.Sprint(i)] = object{"question": "q", "answer": 1, "image": "1.png", "note": strings.Repeat(",", 2*MaxRowValues/rows)}
	}
	text, _ := json.Marshal(object{"data": data})
	if got := summary(t, Input{Path: files{"d.json": string(text), "1.png": "@1"}.write(t)}); strings.Count(got, "q|||1|1") != rows {
		t.Errorf("%.200s", got)
	}
}

func TestManyQuestionsWithManyFieldsAreRefused(t *testing.T) {
	row := object{"qa": slices.Repeat([]object{{"question": "q", "answer": 1}}, 2000)}
	for i := range 2000 {
		row[fmt.Sprint("f", i)] = i
	}
	text, _ := json.Marshal(row)
	if got := summary(t, Input{Path: filepath.Join(files{"d.jsonl": string(text)}.write(t), "d.jsonl")}); got != "d.jsonl row 1: too large" {
		t.Errorf("%.200s", got)
	}
}

func TestMapAndImagesOverrideTheRules(t *testing.T) {
	root := files{"d.json": `[{"question":"no","t":[{"v":"Find x."}],"meta":{"GT":12},"answer":0,"f":"C:\\scans\\1.png"}]`, "../../scans/1.png": "@1"}.write(t)
	fields, err := ParseMap([]string{"question=t.0.v", "Answer=meta.gt,image=f"})
	in := Input{Path: root, Map: fields, Images: filepath.Join(root, "../../scans")}
	if got := summary(t, in); err != nil || got != "Find x.|||12|1" {
		t.Errorf("got %q, %v", got, err)
	}
	in.Map["category"] = "topic"
	if got := summary(t, in); !strings.Contains(got, `has the field "topic"`) {
		t.Errorf("a misspelt field: %q", got)
	}
}

func TestLinksDoNotLeadOutside(t *testing.T) {
	root := files{"d.csv": "question,answer,image\nq,1,link.png\n", "../../secret.png": "@1"}.write(t)
	if err := os.Symlink(filepath.Join(root, "../../secret.png"), filepath.Join(root, "link.png")); err != nil {
		t.Skip(err)
	}
	if got := summary(t, Input{Path: root}); got != "d.csv row 2: no picture" {
		t.Error(got)
	}
}

func TestParquetAndWorkbook(t *testing.T) {
	type message struct{ Role, Content string }
	type file struct {
		Bytes []byte
		Path  *string
	}
	type row struct {
		Prompt      []message `parquet:"prompt,list"`
		Images      []file    `parquet:"images,list"`
		RewardModel struct {
			GroundTruth float64 `parquet:"ground_truth"`
		} `parquet:"reward_model"`
	}
	rows := []row{{Prompt: []message{{"user", "q"}}}, {Prompt: []message{{"system", "s"}, {"user", "<image>Find x."}}, Images: []file{{Bytes: figure(1)}}}}
	rows[1].RewardModel.GroundTruth = 0.5
	var table bytes.Buffer
	if err := parquet.Write(&table, rows); err != nil {
		t.Fatal(err)
	}
	book := excelize.NewFile()
	for cell, values := range map[string][]any{"A1": {"My exam"}, "B3": {"Question", "Answer", "Figure"}, "B4": {"Find y.", 7, "2.png"}, "B6": {"Find z.", "1/2"}} {
		_ = book.SetSheetRow("Sheet1", cell, &values)
	}
	_ = book.AddPictureFromBytes("Sheet1", "D6", &excelize.Picture{Extension: ".png", File: figure(3), Format: &excelize.GraphicOptions{}})
	sheet, _ := book.WriteToBuffer()
	got := summary(t, Input{Path: files{"a.parquet": table.String(), "b.xlsx": sheet.String(), "2.png": "@2"}.write(t)})
	if want := "a.parquet row 1: no picture\nFind x.|||0.5|1\nFind y.|||7|2\nFind z.|||1/2|3"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestQuestionsLoseOnlyTheirWrapping(t *testing.T) {
	for text, want := range map[string]string{
		`<image>Find OX Think step by step, then put the final answer in \boxed{}.`:            "Find OX",
		"Find x.\n\nPlease reason step by step, and put your final answer within $\\boxed{}$.": "Find x.",
		"Hint: Please answer the question with a number.\nQuestion: Find x.":                   "Find x.",
		"The view <image1> and <image2>.\n<image3>\nFind x.":                                   "The view and.\nFind x.",
		`What goes in \boxed{}?`: "", `Fill in. The sum is 3 + \boxed{} = 5.`: "", "Is a<b or c>d?": "", "Find x. Give your answer in cm.": "",
	} {
		if want == "" {
			want = text
		}
		if got := cleanQuestion(text); got != want {
			t.Errorf("%q became %q", text, got)
		}
	}
	for _, text := range []string{"Start at point A. Walk to point B. Which is higher?", "Find P(A) and P(B).", "Given f(a) = 1, which of (B) or (A)?"} {
		row := Row{Question: text, Answer: "B"}
		if row.resolve(byLetter); row.Question != text || row.Answer != "B" {
			t.Errorf("%q became %+v", text, row)
		}
	}
}

func TestAnswersStayAsTypedInEveryTextContainer(t *testing.T) {
	root := files{"1.png": "@1"}.write(t)
	rapid.Check(t, func(r *rapid.T) {
		answer := rapid.StringMatching(`[0-9a-z$"\\{√][0-9a-zN ,;|"\\/.\n{}$]{0,12}[0-9}$"]`).Draw(r, "answer")
		var table bytes.Buffer
		w := csv.NewWriter(&table)
		w.Comma = rapid.SampledFrom([]rune(",;\t|")).Draw(r, "separator")
		_ = w.WriteAll([][]string{{"question", "answer", "image"}, {"Find x.", answer, "1.png"}})
		line, _ := json.Marshal(object{"question": "Find x.", "answer": answer, "image": "1.png"})
		for name, text := range map[string][]byte{"d.csv": table.Bytes(), "d.jsonl": line, "d.json": line} {
			path := filepath.Join(root, name)
			if err := os.WriteFile(path, text, 0o666); err != nil {
				r.Fatal(err)
			}
			if got := summary(t, Input{Path: path}); got != "Find x.|||"+answer+"|1" {
				r.Fatalf("%s: %q", name, got)
			}
		}
	})
}
