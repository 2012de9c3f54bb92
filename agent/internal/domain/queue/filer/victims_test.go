package filer

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"terraform-provider-rh/internal/api"
)

func TestEachCriterionAloneDecides(t *testing.T) {
	var c Controller
	c.Cycle(api.FilerSpec{}, samples{"usual": measured(20), "slow": measured(30)}, Jobs{})
	for name, change := range map[string]func(*Job){
		"youth":        func(j *Job) { j.Age = time.Minute },
		"low priority": func(j *Job) { j.Priority = -1 },
		"slow host":    func(j *Job) { j.Node = "slow" },
		"own I/O":      func(j *Job) { j.IORate = 2 },
		"neighbours":   func(j *Job) { j.Directory = "/busy" },
	} {
		for chosen := range 3 {
			jobs := []Job{{ID: "recorder", Directory: "/busy", IORate: 9, Exempt: true}}
			for _, id := range []string{"a", "b", "c"} {
				jobs = append(jobs, Job{ID: id, Node: "usual", Age: time.Hour, Directory: "/" + id, IORate: 1})
			}
			change(&jobs[1+chosen])
			assert.Equal(t, []string{jobs[1+chosen].ID}, c.Victims(jobs, 1), name)
		}
	}
}

func TestTrifleDoesNotOutweighPriority(t *testing.T) {
	jobs := []Job{{ID: "a", Age: time.Hour, Priority: 1, Directory: "/a", IORate: 101}, {ID: "b", Age: time.Hour + time.Second, IORate: 100}}
	assert.Equal(t, []string{"b"}, Controller{}.Victims(jobs, 1))
}

func TestTiesGoByIDAndExemptJobsNever(t *testing.T) {
	assert.Equal(t, []string{"b", "c"}, Controller{}.Victims([]Job{{ID: "c"}, {ID: "a", Exempt: true}, {ID: "b"}}, 5))
	assert.Empty(t, Controller{}.Victims(nil, 1))
}
