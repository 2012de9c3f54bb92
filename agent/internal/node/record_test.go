package node

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"terraform-provider-rh/internal/api"
)

func TestValuesAreHiddenOnlyInWhatACauseQuotes(t *testing.T) {
	r := record{Assignment: api.Assignment{Env: map[string]string{"MODE": "launch", "SHOW": "status", "KEY": "a: secret"}}}
	assert.Equal(t, "could not be launched: bad key $KEY", r.showable("could not be launched: bad key a: secret"))
	assert.Equal(t, "exited with status 3", r.showable("exited with status 3"))
}
