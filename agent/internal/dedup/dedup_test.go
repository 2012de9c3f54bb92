package dedup

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/nodeapi"
	"terraform-provider-rh/agent/internal/store"
)

func large(letter string) string { return strings.Repeat(letter, 10*Threshold) }

func TestAssignmentsCarryEachLargeValueOnce(t *testing.T) {
	env, command := map[string]string{"A": large("e")}, []string{large("c")}
	build := func() nodeapi.Assignments {
		a := model.Assignment{
			Command: command, WorkingDir: large("w"), Blacklist: large("b"), Env: map[string]string{"OWN": "small"}, BaseEnv: []map[string]string{env, {"B": "small"}},
			Policy:     model.Policy{RequiresMounts: command},
			Slots:      model.Slots{Needs: []model.Programming{{Command: command, Env: env}}},
			Suspension: &model.Suspension{Env: env, Licenses: []model.Loan{{ReleaseCommand: command, AcquireCommand: command}}},
		}
		return nodeapi.Assignments{Instances: []model.Assignment{a, a, a}, Filers: []nodeapi.Measurement{{Env: env}}}
	}
	work := build()
	original := work.Instances[0]
	Pack(&work)
	assert.Equal(t, build().Instances[0], original, "the domain's own copy stays whole")
	sent, err := json.Marshal(work)
	require.NoError(t, err)
	for _, letter := range []string{"e", "c", "w", "b"} {
		assert.Equal(t, 1, strings.Count(string(sent), large(letter)), letter)
	}

	var pool Pool
	var first, second nodeapi.Assignments
	for _, received := range []*nodeapi.Assignments{&first, &second} {
		require.NoError(t, json.Unmarshal(sent, received))
		require.NoError(t, pool.Unpack(received))
		assert.Equal(t, build(), *received)
	}
	assert.Equal(t, reflect.ValueOf(first.Instances[0].BaseEnv[0]).Pointer(), reflect.ValueOf(second.Filers[0].Env).Pointer(), "memory has one copy too")

	work.SharedValues = nil
	assert.ErrorContains(t, new(Pool).Unpack(&work), "is missing")
}

type note struct{ Text string }

func (n *note) fields(visit Visit) { visit("text", &n.Text) }

// flaky fails the commits that write to one table.
type flaky struct {
	store.Records
	failing string
}

func (f *flaky) Commit(writes []store.Write) error {
	if writes[0].Table == f.failing {
		return errors.New("the disk is full")
	}
	return f.Records.Commit(writes)
}

func TestAValueIsStoredForAsLongAsARecordRefersToIt(t *testing.T) {
	db, err := store.Open(filepath.Join(t.TempDir(), "db"))
	require.NoError(t, err)
	defer db.Close()
	records := &flaky{Records: db}
	table, err := Open(records)
	require.NoError(t, err)
	write := func(key, text string) error {
		n := &note{text}
		return table.Commit(records, "notes", key, n, n.fields)
	}
	expect := func(notes map[string]string, values int) {
		t.Helper()
		require.NoError(t, table.Prune(records))
		reopened, err := Open(records)
		require.NoError(t, err)
		found := map[string]string{}
		require.NoError(t, records.Each("notes", func(key string, stored []byte) error {
			var n note
			err := reopened.Decode(key, stored, &n, n.fields)
			found[key] = n.Text
			// A release without references must not take such a record for an empty one.
			assert.Equal(t, len(n.Text) > Threshold, json.Unmarshal(stored, new(note)) != nil)
			return err
		}))
		assert.Equal(t, notes, found)
		assert.Len(t, reopened.stored, values)
	}

	require.NoError(t, errors.Join(write("a", large("x")), write("b", large("x")), write("c", "small")))
	expect(map[string]string{"a": large("x"), "b": large("x"), "c": "small"}, 1)

	records.failing = TableName
	require.Error(t, write("a", large("y")))
	records.failing = "notes"
	require.Error(t, write("a", large("y")))
	require.Error(t, write("b", "small"))
	records.failing = ""
	expect(map[string]string{"a": large("x"), "b": large("x"), "c": "small"}, 2)

	require.NoError(t, errors.Join(write("a", large("y")), write("b", "small")))
	expect(map[string]string{"a": large("y"), "b": "small", "c": "small"}, 1)

	require.NoError(t, records.Commit([]store.Write{{Table: "notes", Key: "a"}}))
	table.Release("a")
	expect(map[string]string{"b": "small", "c": "small"}, 0)
	assert.Empty(t, table.byHash)
	assert.Empty(t, table.byAddress)
}
