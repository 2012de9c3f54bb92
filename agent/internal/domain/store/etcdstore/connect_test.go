package etcdstore

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/store/storetest"
	"terraform-provider-rh/internal/testetcd"
)

func refusal(t *testing.T, config Config, edit func(*Config)) error {
	edit(&config)
	_, err := Connect(config)
	require.Error(t, err)
	t.Log(err)
	return err
}

func TestABadConfigIsRefused(t *testing.T) {
	plain, secure := []string{"http://a.invalid:1"}, []string{"https://a.invalid:1"}
	for reason, config := range map[string]Config{
		"no etcd endpoint":      {},
		"is not http://":        {Endpoints: []string{"a.invalid:1"}},
		"all http or all https": {Endpoints: append(plain, secure...)},
		"endpoints are http":    {Endpoints: plain, CAFile: "ca"},
		"and its key file":      {Endpoints: secure, CertFile: "cert"},
		"and a password":        {Endpoints: plain, Username: "rh"},
	} {
		assert.ErrorContains(t, config.validate(), reason)
	}
}

func TestTLS(t *testing.T) {
	t.Parallel()
	etcd := testetcd.Start(t, testetcd.Options{TLS: true})
	config := newDomain(etcd)
	require.NoError(t, newAgent(t, config).lead("a").Commit(storetest.Rows("t", 1, []byte("x"))))

	assert.ErrorContains(t, refusal(t, config, func(c *Config) { c.CAFile = "" }), "unknown authority")
	assert.ErrorContains(t, refusal(t, config, func(c *Config) { c.CAFile += ".absent" }), "cannot read the TLS files")
	assert.ErrorContains(t, refusal(t, config, func(c *Config) { c.CertFile, c.KeyFile = "", "" }), "client certificate")

	for i := range etcd.URLs {
		etcd.Kill(i)
	}
	assert.ErrorIs(t, refusal(t, config, func(*Config) {}), ErrUnavailable)
}

func TestUserAndPassword(t *testing.T) {
	t.Parallel()
	etcd := testetcd.Start(t, testetcd.Options{Flags: []string{"--bcrypt-cost=4"}})
	config := newDomain(etcd)
	config.Username, config.Password = "rh", "secret"
	etcd.RequireUser(config.Username, config.Password, config.Prefix+"/")
	term := newAgent(t, config).lead("a")

	assert.ErrorContains(t, refusal(t, config, func(c *Config) { c.Password = "wrong" }), `does not accept the password of user "rh"`)
	assert.ErrorContains(t, refusal(t, config, func(c *Config) { c.Username, c.Password = "", "" }), "requires a user")
	assert.ErrorContains(t, refusal(t, config, func(c *Config) { c.Prefix = "/other" }), "readwrite on the prefix /other/")

	time.Sleep(leaseSeconds * time.Second) // from here on, the term rests on renewals
	require.NoError(t, term.Commit(storetest.Rows("t", 100, []byte("x"))))
	putFile(t, term, storetest.Noise(chunkBytes+1))
	require.NoError(t, term.Close())
}
