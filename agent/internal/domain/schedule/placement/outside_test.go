package placement

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// outsideLimit is the CPU time that an outside solver gets for one puzzle.
const outsideLimit = 10 * time.Second

// outsideSolver is a program that is given a variable for each component on each node.
type outsideSolver struct {
	name string
	// file is what its input must be called, and command reads that and writes the file "answer".
	file    string
	command []string
	write   func(z *puzzle) string
	// read returns the numbers of the variables that an answer sets, or nil if it is no fit.
	read func(answer string) []int
}

var (
	cadical = outsideSolver{"CaDiCaL", "puzzle.cnf", []string{"cadical", "-q", "-w", "answer", "puzzle.cnf"}, clausesOf, readModel}
	cbc     = outsideSolver{"CBC", "puzzle.lp", []string{"cbc", "puzzle.lp", "solve", "solution", "answer"}, programOf, readSolution}
)

func (z *puzzle) variable(c, n int) int { return 1 + c*len(z.nodes) + n }

// solve returns a node for each component, or nil if the program finds none in time, and the CPU time that it took.
func (o outsideSolver) solve(z *puzzle, dir string) (at []int, took time.Duration, err error) {
	err = os.WriteFile(filepath.Join(dir, o.file), []byte(o.write(z)), 0o600)
	if err != nil {
		return nil, 0, err
	}
	cmd := exec.Command("prlimit", append([]string{fmt.Sprint("--cpu=", outsideLimit.Seconds())}, o.command...)...)
	cmd.Dir = dir
	// The exit status tells nothing: CaDiCaL's is never 0, and the limit ends a program by a signal.
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		return nil, 0, err
	}
	took = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	if !cmd.ProcessState.Exited() {
		// A crash must not count as a fit that the program failed to find.
		if took < outsideLimit*9/10 {
			return nil, 0, fmt.Errorf("%s ended before its time was up: %w\n%s", o.name, err, output)
		}
		return nil, took, nil
	}
	answer, err := os.ReadFile(filepath.Join(dir, "answer"))
	if err != nil {
		return nil, 0, fmt.Errorf("%s gave no answer: %w\n%s", o.name, err, output)
	}
	for _, v := range o.read(string(answer)) {
		if at == nil {
			at = slices.Repeat([]int{nowhere}, len(z.components))
		}
		at[(v-1)/len(z.nodes)] = (v - 1) % len(z.nodes)
	}
	return at, took, nil
}

// clausesOf writes a roomy puzzle as a colouring. It fixes the colours of a clique, which spares the solver
// the symmetry of the nodes.
func clausesOf(z *puzzle) string {
	var clauses []string
	for c := range z.components {
		clause := ""
		for n := range z.nodes {
			clause += fmt.Sprint(z.variable(c, n), " ")
		}
		clauses = append(clauses, clause+"0")
	}
	for _, pair := range z.apart {
		for n := range z.nodes {
			clauses = append(clauses, fmt.Sprint(-z.variable(pair[0], n), -z.variable(pair[1], n), 0))
		}
	}
	for n, c := range slices.MaxFunc(z.cliques(), func(a, b []int) int { return len(a) - len(b) }) {
		clauses = append(clauses, fmt.Sprint(z.variable(c, n%len(z.nodes)), 0))
	}
	return fmt.Sprintf("p cnf %d %d\n%s\n", len(z.components)*len(z.nodes), len(clauses), strings.Join(clauses, "\n"))
}

// cliques covers the exclusions with sets of components that all exclude each other.
func (z *puzzle) cliques() (cliques [][]int) {
	apart, covered := map[[2]int]bool{}, map[[2]int]bool{}
	for _, pair := range z.apart {
		apart[pair], apart[[2]int{pair[1], pair[0]}] = true, true
	}
	for _, pair := range z.apart {
		if covered[pair] {
			continue
		}
		clique := []int{pair[0], pair[1]}
		for c := range z.components {
			if !slices.ContainsFunc(clique, func(other int) bool { return !apart[[2]int{c, other}] }) {
				clique = append(clique, c)
			}
		}
		for _, a := range clique {
			for _, b := range clique {
				covered[[2]int{a, b}] = true
			}
		}
		cliques = append(cliques, clique)
	}
	return cliques
}

func readModel(answer string) (set []int) {
	for field := range strings.FieldsSeq(answer) {
		v, err := strconv.Atoi(field)
		if err == nil && v > 0 {
			set = append(set, v)
		}
	}
	return set
}

// programOf writes an integer program with no objective, so that the first fit ends the search.
// Exclusions are written by cliques, which are fewer and stronger than pairs.
func programOf(z *puzzle) string {
	var text strings.Builder
	text.WriteString("Minimize\n obj: 0 x1\nSubject To\n")
	for c := range z.components {
		for n := range z.nodes {
			fmt.Fprintf(&text, " + x%d", z.variable(c, n))
		}
		text.WriteString(" = 1\n")
	}
	cliques := z.cliques()
	for n, node := range z.nodes {
		for d, limit := range node {
			if !slices.ContainsFunc(z.components, func(s size) bool { return s[d] > 0 }) {
				continue
			}
			for c, component := range z.components {
				fmt.Fprintf(&text, " + %d x%d\n", component[d], z.variable(c, n))
			}
			fmt.Fprintf(&text, " <= %d\n", limit)
		}
		for _, clique := range cliques {
			for _, c := range clique {
				fmt.Fprintf(&text, " + x%d", z.variable(c, n))
			}
			text.WriteString(" <= 1\n")
		}
		for _, pair := range z.together {
			fmt.Fprintf(&text, " x%d - x%d = 0\n", z.variable(pair[0], n), z.variable(pair[1], n))
		}
		for c := range z.components {
			if !z.allows(c, n) {
				fmt.Fprintf(&text, " x%d = 0\n", z.variable(c, n))
			}
		}
	}
	text.WriteString("Binary\n")
	for v := range len(z.components) * len(z.nodes) {
		fmt.Fprintf(&text, " x%d\n", v+1)
	}
	return text.String() + "End\n"
}

// readSolution reads a status, and then a line for each variable: its index, its name and its value.
func readSolution(answer string) (set []int) {
	if !strings.HasPrefix(answer, "Optimal") {
		return nil
	}
	for line := range strings.Lines(answer) {
		var index, v int
		var value float64
		_, err := fmt.Sscanf(line, "%d x%d %g", &index, &v, &value)
		if err == nil && value > 0.5 {
			set = append(set, v)
		}
	}
	return set
}
