package node

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/process"
	"terraform-provider-rh/internal/api"
)

func TestOnlyAReadingThatHasMovedIsNews(t *testing.T) {
	reported := reading{hasLoad: true, steadyCores: 2, steadyMB: 100}
	for _, test := range []struct {
		read reading
		news bool
	}{
		{reading{hasLoad: true, steadyCores: 2.1, cores: 4, steadyMB: 100}, false},
		{reading{hasLoad: true, steadyCores: 2.3, steadyMB: 100}, true},
		{reading{hasLoad: true, steadyCores: 0, steadyMB: 100}, true},
		{reading{hasLoad: true, steadyCores: 2, steadyMB: 103}, true},
		{reading{hasLoad: true, steadyCores: 2, steadyMB: 100, Usage: process.Usage{Paused: true}}, true},
	} {
		assert.Equal(t, test.news, test.read.isNews(&reported), "%+v", test.read)
	}
	assert.True(t, (&reading{hasLoad: true}).isNews(&reading{}), "its first load replaces the reserved capacity")
}

func TestOnlyALoadThatHasMovedIsNews(t *testing.T) {
	isNews := func(change func(*nodeapi.Load)) bool {
		usual := func() nodeapi.Load {
			return nodeapi.Load{Gauges: map[string]float64{api.CPUIdle: 90, api.NICUsage: 0}, Errors: map[string]string{}, Disk: &api.Storage{State: api.StorageOK}}
		}
		load := usual()
		change(&load)
		return loadIsNews(load, usual())
	}
	assert.False(t, isNews(func(l *nodeapi.Load) {
		l.Gauges[api.CPUIdle], l.Gauges[api.NICUsage], l.OtherCores, l.Disk.FreeBytes = 88, 0.5, 0.04, 1
	}))
	assert.True(t, isNews(func(l *nodeapi.Load) { l.Gauges[api.CPUIdle] = 50 }))
	assert.True(t, isNews(func(l *nodeapi.Load) { l.OtherCores = 0.2 }))
	assert.True(t, isNews(func(l *nodeapi.Load) { l.ComponentCores = 0.2 }))
	assert.True(t, isNews(func(l *nodeapi.Load) { l.Errors[api.MemFree] = "cannot be read" }))
	assert.True(t, isNews(func(l *nodeapi.Load) { l.Disk.State = api.StorageFull }))
}
