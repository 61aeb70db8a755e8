package demo

import "fmt"

func plainFigures() (fs []*figure) {
	for i := range 40 {
		var ps []problem
		for j := range 8 {
			ps = append(ps, problem{question: fmt.Sprintf("Find x_%d.", j), solution: "It is so. Hence.", answer: fmt.Sprint(i + j)})
		}
		fs = append(fs, newFigure(fmt.Sprint(i), "Find y.", ps, func() []byte { return []byte(fmt.Sprint("pic", i)) }))
	}
	return fs
}
