package vmtest

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// libnss-extrausers is a module of the C library, as SSSD's and LDAP's are.
func TestUsersAndGroupsOfADirectory(t *testing.T) {
	g := newGuest(t, "v2")
	g.write("/var/lib/extrausers/passwd", "alice:x:5001:5001::/nonexistent:/bin/false\n")
	g.write("/var/lib/extrausers/group", "alice:x:5001:\nfiler:x:5100:alice,rh-component\n")
	g.write("/srv/filer/recording", "the recording\n")
	g.sh(`sed -i -E 's/^(passwd|group):.*/\1: files extrausers/' /etc/nsswitch.conf; chgrp filer /srv/filer; chmod 750 /srv/filer`)
	job := waveform("job", script("id -un; cat /srv/filer/recording; exec sleep 3600"))

	g.restartService()
	g.run(job)
	assert.Contains(t, g.awaitOutput("job", "main", "the recording"), "rh-component")

	other := g.startOtherAgent("rh-alice", "rh-agent", "--run-as alice")
	other.run(job)
	assert.Contains(t, other.awaitOutput("job", "main", "the recording"), "alice")

	refusal, err := g.try("rh-agent serve --data-dir %s --run-as bob", t.TempDir())
	assert.Error(t, err)
	assert.Contains(t, refusal, "unknown user bob")
}
