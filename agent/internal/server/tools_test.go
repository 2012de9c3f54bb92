package server

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/domain"
	"terraform-provider-rh/agent/internal/filestore"
	"terraform-provider-rh/agent/internal/store"
	"terraform-provider-rh/internal/token"
)

func TestHealthFollowsTheStoreAndTheLead(t *testing.T) {
	files, err := filestore.Open(t.TempDir())
	require.NoError(t, err)
	records, err := store.Open(filepath.Join(t.TempDir(), "db"))
	require.NoError(t, err)
	var deposed error
	d, err := domain.Open(domain.Config{
		Records: records, Files: files, Publish: func(domain.Credentials) {}, DownAfter: domain.DefaultDownAfter, Log: quiet, Fence: func() error { return deposed },
	})
	require.NoError(t, err)
	probe := func() *httptest.ResponseRecorder {
		response := httptest.NewRecorder()
		Routes(d, quiet).ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/healthz", nil))
		return response
	}
	assert.Equal(t, http.StatusOK, probe().Code)
	assert.JSONEq(t, `{"status": "ok"}`, probe().Body.String())

	require.NoError(t, records.Close())
	_, failure := d.Rotate(t.Context(), token.Viewer, "abcdefghijklmnopqrstuvwxyz")
	require.Error(t, failure)
	assert.Equal(t, http.StatusServiceUnavailable, probe().Code)
	assert.JSONEq(t, `{"status": "failing"}`, probe().Body.String())

	deposed = errors.New("another leads")
	assert.PanicsWithValue(t, http.ErrAbortHandler, func() { probe() })
}

func TestUnknownRoutesNeedATokenToo(t *testing.T) {
	s := serve(t)
	for _, route := range [][2]string{{http.MethodGet, "/v2/status"}, {http.MethodPost, "/healthz"}} {
		for bearer, want := range map[string]int{"": http.StatusUnauthorized, s.token(token.Viewer).Text(): http.StatusNotFound} {
			status, err := s.request(route[0], route[1], bearer, nil)
			require.NoError(t, err)
			assert.Equal(t, want, status, route)
		}
	}
}
