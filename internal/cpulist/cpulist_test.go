package cpulist

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func set(t *testing.T, text string) Set {
	s, err := ParseSet(text)
	require.NoError(t, err)
	return s
}

func TestSelect(t *testing.T) {
	// CPU 3 is offline, and 16 and 17 are isolated.
	present, usual := set(t, "0-2,4-17"), set(t, "0-2,4-15")
	for text, want := range map[string]string{
		"5": "5", "1, 4 - 6": "1,4-6", "2-4": "2,4", "010": "8", "0x10": "16", "16-17": "16-17",
		"all": "0-2,4-15", "17,all": "0-2,4-15,17", "!0-2": "4-15", "+0,3": "0,4", "+2-4": "2,4-5", "!+0": "1-2,4-15", "!all": "",
	} {
		list, err := Parse(text)
		require.NoError(t, err, text)
		chosen, complete := list.Select(present, usual)
		assert.Equal(t, want, chosen.String(), text)
		assert.True(t, complete, text)
	}
	for _, text := range []string{"3", "3-5", "17-18", "+15", "!99"} {
		list, err := Parse(text)
		require.NoError(t, err, text)
		_, complete := list.Select(present, usual)
		assert.False(t, complete, text)
	}
}

func TestParseRefuses(t *testing.T) {
	for _, text := range []string{"", "!", "1,", ",1", "3-1", "1-", "-1", "all,1", "+!1", "1_0", "08", "0b1", "8192", "one", "1-2-3"} {
		_, err := Parse(text)
		assert.Error(t, err, text)
	}
}
