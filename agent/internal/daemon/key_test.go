package daemon

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"terraform-provider-rh/agent/internal/domain"
	"terraform-provider-rh/agent/internal/domain/auth"
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/domain/store/encrypted"
	"terraform-provider-rh/agent/internal/keyfile"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/nodeclient"
	"terraform-provider-rh/agent/internal/store"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
	"terraform-provider-rh/internal/testetcd"
	"terraform-provider-rh/internal/token"
)

func (a *testAgent) keyPath() string { return string(domainKeyFile(a.KeyFile, a.DataDir)) }

func (a *testAgent) storePath() string { return filepath.Join(domainDir(a.DataDir), "domain.db") }

func (a *testAgent) onEtcd(etcd *testetcd.Cluster) *testAgent {
	a.Etcd.Endpoints = etcd.URLs
	return a
}

func (a *testAgent) backUp() string {
	download, err := client.WithToken(a.Listen, a.operator()).Backup(a.t.Context())
	require.NoError(a.t, err)
	defer download.Close()
	content, err := io.ReadAll(download)
	require.NoError(a.t, err)
	path := filepath.Join(a.t.TempDir(), "backup")
	require.NoError(a.t, os.WriteFile(path, content, 0o600))
	return path
}

// storePlainly founds a domain as release 0.1.0 did, and returns its operator token.
func storePlainly(t *testing.T, records store.Records, more ...store.Write) token.Token {
	credentials, err := auth.NewCredentials()
	require.NoError(t, err)
	// Each commit leaves another copy in a free page.
	for range 3 {
		require.NoError(t, records.Commit(append(more, store.Write{Table: domain.CredentialsTable, Key: domain.CredentialsKey, Value: state.Encode(credentials)})))
	}
	require.NoError(t, records.Close())
	return credentials.Token(token.Operator)
}

func TestAPlainStoreIsEncryptedAndKeepsNoPlainCopy(t *testing.T) {
	t.Parallel()
	a := newAgent(t, "a")
	records, _, err := openOwnStore(a.DataDir)
	require.NoError(t, err)
	operator := storePlainly(t, records)
	require.Contains(t, a.read(a.storePath()), operator.Secret)

	for range 2 {
		a.start().awaitNodes(operator, "a")
		a.stop()
		assert.False(t, bytes.Contains([]byte(a.read(a.storePath())), []byte(operator.Secret)))
	}
	assert.EqualValues(t, 0o600, permissions(t, a.keyPath()))
}

func TestAWrongOrMissingKeyIsRefusedAndChangesNothing(t *testing.T) {
	t.Parallel()
	a := newAgent(t, "a").start()
	operator, saved, path := a.operator(), a.backUp(), a.keyPath()
	a.stop()
	stored, right, wrong := a.read(a.storePath()), filepath.Join(t.TempDir(), "right"), filepath.Join(t.TempDir(), "wrong")
	require.NoError(t, os.Rename(path, right))
	_, err := keyfile.File(wrong).Newest()
	require.NoError(t, err)

	elsewhere := newAgent(t, "a")
	for file, reason := range map[string]string{"": "domain.key does not exist", wrong: "wrong does not hold that key", saved: "is not a key file"} {
		a.KeyFile = file
		_, restoreErr := Restore(t.Context(), saved, elsewhere.DataDir, file, Etcd{})
		for _, err := range []error{a.refusal(), restoreErr} {
			assert.ErrorContains(t, err, reason)
			assert.ErrorContains(t, err, "was in the file "+path+" on a. Name a copy of that file with --key-file")
		}
	}
	assert.True(t, stored == a.read(a.storePath()))
	assert.NoFileExists(t, path)
	assert.NoDirExists(t, domainDir(elsewhere.DataDir))

	_, err = Restore(t.Context(), saved, elsewhere.DataDir, right, Etcd{})
	require.NoError(t, err)
	elsewhere.start().awaitNodes(operator, "a")
	_, err = Restore(t.Context(), elsewhere.backUp(), t.TempDir(), "", Etcd{})
	assert.ErrorContains(t, err, "was in the file "+elsewhere.keyPath())
	a.KeyFile = right
	a.start().awaitNodes(operator, "a")
}

func TestHoldersShareTheKeyWithoutPuttingItIntoEtcd(t *testing.T) {
	t.Parallel()
	etcd := testetcd.Start(t, testetcd.Options{Members: 1})
	a, b := newAgent(t, "a").onEtcd(etcd).start(), newAgent(t, "b").onEtcd(etcd).start()
	operator, key := a.operator(), a.read(a.keyPath())
	assert.Equal(t, key, b.read(b.keyPath()))
	all, err := etcd.Client().Get(t.Context(), "/", clientv3.WithPrefix())
	require.NoError(t, err)
	for _, kv := range all.Kvs {
		assert.NotContains(t, string(kv.Value), key[:64])
		assert.NotContains(t, string(kv.Value), operator.Secret)
	}
	guessed := token.Token{Role: nodeapi.RoleHolder, Authority: operator.Authority, Secret: "guessed"}
	_, err = nodeclient.DomainKey(t.Context(), client.WithToken(a.Listen, guessed), "x")
	assert.True(t, api.HasCode(err, api.CodeUnauthenticated), err)

	a.stop()
	b.awaitLog(`msg="leading the domain"`)
	b.stop()

	// With nobody to ask, a newcomer waits, and does not stand in the way of one that has the key.
	c := newAgent(t, "c").onEtcd(etcd).launch()
	c.awaitLog("no agent that has it leads the domain")
	b.start()
	c.awaitLog("msg=serving")
	assert.Equal(t, key, c.read(c.keyPath()))
}

func TestADomainInEtcdIsEncryptedOnceEveryHolderHasTheKey(t *testing.T) {
	t.Parallel()
	etcd := testetcd.Start(t, testetcd.Options{Members: 1})
	a, b := newAgent(t, "a").onEtcd(etcd), newAgent(t, "b").onEtcd(etcd)
	cluster, err := a.Etcd.connect()
	require.NoError(t, err)
	defer cluster.Close()
	term, err := cluster.Campaign(t.Context(), "")
	require.NoError(t, err)
	notUpgraded := state.Agent{Facts: model.Facts{HoldsDomain: true, Address: b.Listen}}
	operator := storePlainly(t, term, store.Write{Table: "agents", Key: "earlier", Value: state.Encode(notUpgraded)})
	peek := func() []byte {
		stored, err := cluster.Peek(t.Context(), domain.CredentialsTable, domain.CredentialsKey)
		require.NoError(t, err)
		return stored
	}
	plain, err := etcd.Client().Get(t.Context(), "/", clientv3.WithPrefix())
	require.NoError(t, err)

	a.start().awaitLog("do not have its key yet")
	require.NoError(t, json.Unmarshal(peek(), new(domain.Credentials)), "release 0.1.0 can still read them")

	b.start()
	a.await("the encryption", func() bool { return encrypted.HeaderOf(peek()).KeyID != "" })
	assert.Equal(t, a.read(a.keyPath()), b.read(b.keyPath()))
	a.await("the history to go", func() bool {
		_, err := etcd.Client().Get(t.Context(), "/", clientv3.WithPrefix(), clientv3.WithRev(plain.Header.Revision))
		return err != nil
	})
	a.stop()
	b.awaitLog(`msg="leading the domain"`)
	_, err = client.WithToken(b.Listen, operator).Events(t.Context(), 0, false)
	assert.NoError(t, err)
}
