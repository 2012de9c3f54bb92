package api

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"
)

func TestACommandIsMeasuredAsItIsExpanded(t *testing.T) {
	env, reference := map[string]string{"RH_A": "$(RH_A) value", "RH_": "bare"}, regexp.MustCompile(`\$?\$\((RH_\w*)\)`)
	rapid.Check(t, func(t *rapid.T) {
		argument := strings.Join(rapid.SliceOf(rapid.SampledFrom([]string{"$", "(", ")", "$(RH_", "A", "$(RH_A)", "é", " "})).Draw(t, "argument"), "")
		want := reference.ReplaceAllStringFunc(argument, func(match string) string {
			if strings.HasPrefix(match, "$$") {
				return match[1:]
			}
			return env[match[2:len(match)-1]]
		})
		expanded, _ := Expand(argument, env)
		assert.Equal(t, want, expanded)
		measured, _ := MeasureCommand("c", []string{argument}, func(name string) int { return len(env[name]) })
		assert.Equal(t, CommandBytes([]string{want}), measured)
	})
}

func TestSortedPathsAnswerAsPathsDo(t *testing.T) {
	path := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "ab", "b", "*"}), 0, 3), func(steps []string) Path { return steps })
	rapid.Check(t, func(t *rapid.T) {
		paths, asked := Paths(rapid.SliceOfN(path, 0, 4).Draw(t, "paths")), path.Draw(t, "asked")
		assert.Equal(t, paths.Cover(asked), SortPaths(paths).Cover(asked))
		assert.Equal(t, paths.Touch(asked), SortPaths(paths).Touch(asked))
	})
}

func TestCommasInTextAreNoValues(t *testing.T) {
	assert.Equal(t, 3, CountValues([]byte(`{"a,\",":[1,2,"\\"],"b":",,"}`)))
}
