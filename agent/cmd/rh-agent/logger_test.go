package main

import (
	"encoding/json"
	"errors"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestUsersTextStaysTextInTheLog(t *testing.T) {
	const text = "x\" level=ERROR\n{\"msg\": \"forged\"}\x1b[2J\u009b"
	for _, format := range []string{textFormat, jsonFormat} {
		var out strings.Builder
		log, err := newLogger(&out, format, 0)
		require.NoError(t, err)
		log.Info(text, "cause", text, "error", errors.New(text))
		assert.Equal(t, 1, strings.Count(out.String(), "\n"), format)
		assert.False(t, strings.ContainsAny(out.String(), "\x1b\u009b"), format)
		assert.NotContains(t, out.String(), `"forged"`, format)
	}
}

func TestTheJSONLogKeepsValuesReadable(t *testing.T) {
	var out strings.Builder
	log, err := newLogger(&out, jsonFormat, 1)
	require.NoError(t, err)
	log.Debug("serving", "listen", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 1}, "wait", time.Second, "pid", 7)
	var line map[string]any
	require.NoError(t, json.Unmarshal([]byte(out.String()), &line))
	_, err = time.Parse(time.RFC3339, line["time"].(string))
	require.NoError(t, err)
	delete(line, "time")
	assert.Equal(t, map[string]any{"level": "DEBUG", "msg": "serving", "listen": "127.0.0.1:1", "wait": "1s", "pid": 7.0}, line)
}
