package sca

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWithoutEndpoints(t *testing.T) {
	// The lines that start with ! are those to be commented out.
	const config = `giopMaxMsgSize = 10485760
# endPoint = giop:tcp::1 \
InitRef = NameService=corbaname::a
        = EventService=corbaloc::a/x
!endPoint = giop:tcp::

# a comment
ORBInitRef Other=IOR:00
ORBInitialPort 900
!         = giop:unix:
!	endPointPublish=giop:tcp:\
!traceLevel=5
!endPointNoPublish = giop:tcp::2
serverTransportRule = * \
endPoint=tcp
        = localhost unix
!endPointPublishAllIFs = 1`
	for _, end := range []string{"\n", "\r\n"} {
		text := strings.ReplaceAll(config, "\n", end)
		assert.Equal(t, strings.ReplaceAll(text, "!", "# "), WithoutEndpoints(strings.ReplaceAll(text, "!", "")))
	}
}
