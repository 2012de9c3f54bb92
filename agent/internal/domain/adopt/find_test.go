package adopt

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/internal/api"
)

func member(node, domain, application, context, id string) api.Sighting {
	return api.Sighting{Node: node, ProcessID: api.ProcessID{Boot: node, PID: 7}, Member: &api.Member{
		Domain: domain, Application: application, Context: context, ID: id, Siblings: []string{"src", "sink"}, Reference: "IOR:", Started: id == "src",
	}}
}

func TestAnApplicationIsGatheredFromAllNodesOrNotAtAll(t *testing.T) {
	id := api.ImportID{Application: "rx"}
	found, err := foundApplication(id, []api.Sighting{member("a", "D", "rx", "rx_1", "src"), member("b", "D", "rx", "rx_1", "sink")}, nil)
	require.NoError(t, err)
	assert.Equal(t, []string{"a", "b"}, []string{found.Components["src"].Node, found.Components["sink"].Node})
	assert.True(t, found.Waveform.IsStarted())

	_, err = foundApplication(id, []api.Sighting{member("a", "D", "rx", "rx_1", "src")}, map[string]string{"b": "is not connected"})
	assert.ErrorContains(t, err, "also has sink, which no node runs (b did not answer)")
}

func TestNamesakesAreToldApartByDomainAndContext(t *testing.T) {
	both := func() []api.Sighting {
		return []api.Sighting{
			member("a", "D", "rx", "rx_1", "src"), member("a", "D", "rx", "rx_1", "sink"),
			member("b", "D", "rx", "rx_2", "src"), member("b", "D", "rx", "rx_2", "sink"),
		}
	}
	_, err := foundApplication(api.ImportID{Application: "rx"}, both(), nil)
	require.ErrorContains(t, err, "D/rx_1, D/rx_2")

	importables := importableApplications(byApplication(both()), nil)
	require.Equal(t, "redhawk/D/rx_2", importables[1].ID)
	found, err := foundApplication(api.ImportID{Domain: "D", Application: "rx_2"}, both(), nil)
	require.NoError(t, err)
	assert.Equal(t, "b", found.Components["src"].Node)
}
