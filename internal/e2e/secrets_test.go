package e2e

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
	"terraform-provider-rh/internal/testetcd"
	"terraform-provider-rh/internal/token"
)

const (
	plantedFirst  = "first-planted-Zq81xW5mK3"
	plantedSecond = "second-planted-Vb27nR9tL6"
)

// secret gives the resource rh_secret.db an ephemeral value, which is in no file of the workspace.
func (w *workspace) secret(value string, version int) string {
	w.env = append(w.env, "TF_VAR_password="+value)
	return fmt.Sprintf(`variable "password" { ephemeral = true }
		resource "rh_secret" "db" {
			name             = "db"
			value_wo         = var.password
			value_wo_version = %d
		}`, version)
}

const (
	onAnyKernel = "allow_exposed_secrets = true"
	asVariable  = "secrets = { PASSWORD = rh_secret.db.ref }"
	asFile      = "secret_files = { KEY_FILE = rh_secret.db.ref }"
)

// search looks for values, also in hexadecimal and in one or two layers of base64.
type search struct {
	t     *testing.T
	forms []string
}

func searchFor(t *testing.T, values ...string) search {
	inBase64 := func(texts []string) (forms []string) {
		for _, text := range texts {
			for skip := range 3 { // The text may begin anywhere within a group of three bytes.
				forms = append(forms, base64.StdEncoding.EncodeToString([]byte(text[skip:][:(len(text)-skip)/3*3])))
			}
		}
		return forms
	}
	forms := slices.Concat(values, inBase64(values), inBase64(inBase64(values)))
	for _, value := range values {
		forms = append(forms, hex.EncodeToString([]byte(value)))
	}
	return search{t, forms}
}

// finds also unpacks a backup and a saved plan.
func (s search) finds(content []byte) bool {
	found := slices.ContainsFunc(s.forms, func(form string) bool { return bytes.Contains(content, []byte(form)) })
	inside := func(r io.Reader) {
		unpacked, err := io.ReadAll(r)
		require.NoError(s.t, err)
		found = found || s.finds(unpacked)
	}
	compressed, err := gzip.NewReader(bytes.NewReader(content))
	if err == nil {
		inside(compressed)
	}
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	for i := 0; err == nil && i < len(archive.File); i++ {
		file, err := archive.File[i].Open()
		require.NoError(s.t, err)
		inside(file)
	}
	return found
}

func (s search) requireNotInFiles(root string) {
	require.NoError(s.t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			content, _ := os.ReadFile(path) // A file may just have gone.
			assert.False(s.t, s.finds(content), "it is in %s", path)
		}
		return err
	}))
}

// call returns the body of an answer, or nothing if a long poll has none.
func (f *fleet) call(transport *http.Transport, bearer, method, path, body string) []byte {
	ctx := f.t.Context()
	if path == "/v1/node/queries" {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, 100*time.Millisecond)
		defer cancel()
	}
	request, err := http.NewRequestWithContext(ctx, method, "https://"+f.founder.address+path, strings.NewReader(body))
	require.NoError(f.t, err)
	request.Header.Set("Authorization", "Bearer "+bearer)
	response, err := transport.RoundTrip(request)
	if ctx.Err() != nil {
		return nil
	}
	require.NoError(f.t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	require.NoError(f.t, err)
	return answer
}

// routesThatShow calls every route, as the operator or else as a node, and returns those whose answer has a value.
// The routes come from openapi.json, which a test of the server keeps equal to its router.
func (f *fleet) routesThatShow(s search, node *agent) (routes []string) {
	config := &tls.Config{RootCAs: x509.NewCertPool(), ServerName: client.DomainName}
	require.True(f.t, config.RootCAs.AppendCertsFromPEM([]byte(f.must("ca"))))
	asOperator := &http.Transport{TLSClientConfig: config}
	defer asOperator.CloseIdleConnections()
	transport, bearer := asOperator, strings.TrimSpace(readFile(f.t, f.tokenFile("operator")))
	var description struct{ Paths map[string]map[string]any }
	require.NoError(f.t, json.Unmarshal(f.call(asOperator, bearer, http.MethodGet, "/v1/openapi.json", ""), &description))
	require.Greater(f.t, len(description.Paths), 25)
	if node != nil {
		var member struct {
			Identity struct{ Key, Certificate []byte }
		}
		require.NoError(f.t, json.Unmarshal([]byte(readFile(f.t, filepath.Join(node.dir, "agent.json"))), &member))
		key, err := x509.ParseECPrivateKey(member.Identity.Key)
		require.NoError(f.t, err)
		transport = &http.Transport{TLSClientConfig: config.Clone()}
		defer transport.CloseIdleConnections()
		transport.TLSClientConfig.Certificates = []tls.Certificate{{Certificate: [][]byte{member.Identity.Certificate}, PrivateKey: key}}
	}

	bodies := map[string]string{
		"/v1/logs":     `{"waveform": "w", "component": "c", "lines": -1, "times": true}`,
		"/v1/previews": `{"kind": "secret", "name": "db", "run": "run", "secret": {"name": "db"}}`,
		"/v1/imports":  fmt.Sprintf(`{"id": "b:pid=%d"}`, f.pids()["w.c"]),
	}
	for pattern, methods := range description.Paths {
		for method := range methods {
			for kind, name := range map[string]string{"secret": "db", "waveform": "w"} {
				path := strings.NewReplacer("{kind}", kind, "{name}", name, "{waveform}", "w", "{instance}", f.processes()["w.c"].env[api.VarInstance]).Replace(pattern)
				if s.finds(f.call(transport, bearer, strings.ToUpper(method), path, bodies[pattern])) && !slices.Contains(routes, pattern) {
					routes = append(routes, pattern)
				}
			}
		}
	}
	return routes
}

func TestAPlantedSecretIsFoundNowhere(t *testing.T) {
	onEveryTerraform(t)
	f := newFleet(t)
	etcd := testetcd.Start(t, testetcd.Options{Members: 1})
	f.holder("a", etcd).start()
	f.add("b")
	w := f.workspace()
	// It prints its secret whole, from its file, and in two parts on two lines.
	talker := shell("c", `echo whole $PASSWORD; echo file $(cat $KEY_FILE); printf %.9s $PASSWORD; sleep 0.1; echo; echo $PASSWORD | cut -c10-; echo done; exec sleep 3600`, asVariable, asFile)
	configure := func(value string, version int) *workspace {
		return w.write(node("a", 4), node("b", 4, onAnyKernel), w.secret(value, version), waveform("w", "b", components(talker, idle("other"))))
	}
	_, printed := configure(plantedFirst, 1).save()
	w.applySaved()
	before := f.processes()
	assert.Equal(t, plantedFirst, before["w.c"].env["PASSWORD"])

	configure(plantedSecond, 2)
	_, rotation := w.save()
	assert.Regexp(t, `~ "c" += "[0-9a-f]+" -> "[0-9a-f]+"`, rotation)
	assert.NotRegexp(t, `~ "other"`, rotation)
	w.applySaved()
	w.requireEmptyPlan()
	after := f.processes()
	assert.Equal(t, before["w.other"].pid, after["w.other"].pid)
	assert.Equal(t, plantedSecond, after["w.c"].env["PASSWORD"])
	assert.Equal(t, plantedSecond, readFile(t, after["w.c"].env["KEY_FILE"]))
	info, err := os.Stat(after["w.c"].env["KEY_FILE"])
	require.NoError(t, err)
	assert.EqualValues(t, 0o400, info.Mode().Perm())
	assert.NoFileExists(t, before["w.c"].env["KEY_FILE"])
	log := strings.Repeat("whole [secret db]\nfile [secret db]\n[secret db]\ndone\n", 2)
	eventually(t, "the masked log", func() bool { return f.must("logs", "w", "c", "--raw") == log })

	s, backup := searchFor(t, plantedFirst, plantedSecond), f.backUp()
	for _, root := range []string{w.dir, f.dir, backup} {
		s.requireNotInFiles(root)
	}
	assert.False(t, s.finds([]byte(printed+rotation+readFile(t, fmt.Sprintf("/proc/%d/cmdline", after["w.c"].pid)))))
	assert.Empty(t, f.routesThatShow(s, nil))
	assert.Empty(t, f.routesThatShow(s, f.agents["a"]))
	assert.Equal(t, []string{"/v1/node/secrets/{waveform}/{instance}"}, f.routesThatShow(s, f.agents["b"]))
	assert.NoDirExists(t, filepath.Join(f.agents["a"].dir, "node-secrets"))

	operator, err := token.ReadFile(f.tokenFile("operator"))
	require.NoError(t, err)
	s = searchFor(t, plantedFirst, plantedSecond, operator.Secret, strings.TrimSpace(readFile(t, f.founder.keyFile())))
	s.requireNotInFiles(backup)
	now, err := etcd.Client().Get(t.Context(), "/")
	require.NoError(t, err)
	for revision := int64(1); revision <= now.Header.Revision; revision++ {
		all, err := etcd.Client().Get(t.Context(), "/", clientv3.WithPrefix(), clientv3.WithRev(revision))
		require.NoError(t, err)
		for _, kv := range all.Kvs {
			assert.False(t, s.finds(kv.Value), "it is in %s", kv.Key)
		}
	}

	// As after a reboot while the domain is away.
	f.founder.stop(syscall.SIGTERM)
	f.agents["b"].stop(syscall.SIGKILL)
	require.NoError(t, syscall.Kill(after["w.c"].pid, syscall.SIGKILL))
	require.NoError(t, os.RemoveAll(filepath.Dir(after["w.c"].env["KEY_FILE"])))
	f.agents["b"].start()
	eventually(t, "the component to come back", func() bool {
		p := f.processes()["w.c"]
		return p.pid != after["w.c"].pid && p.env["PASSWORD"] == plantedSecond
	})
	assert.Equal(t, plantedSecond, readFile(t, after["w.c"].env["KEY_FILE"]))

	f.founder.start()
	w.destroy()
	assert.NoFileExists(t, after["w.c"].env["KEY_FILE"])
	eventually(t, "the node to forget", func() bool {
		kept, _ := os.ReadDir(filepath.Join(f.agents["b"].dir, "node-secrets"))
		return len(kept) == 0
	})
}

func TestAFailedRotationRollsBackToTheOldValueAndShowsNone(t *testing.T) {
	f := newFleet(t, "a")
	w := f.workspace()
	picky := waveform("w", "a", `properties = { c = { db = { logins = [{ key = sensitive("nested-leaf"), pin = sensitive(917) }] } } }`, components(`c = {
		command = ["sh", "-c", "case $PASSWORD in second*) echo refused $PASSWORD $1 $(echo $RH_PROP_DB | tr -d '{}\"'); exit 3;; esac; exec sleep 3600", "sh", sensitive("an-argument")]
		`+asVariable+`
	}`))
	w.write(node("a", 4, onAnyKernel), w.secret(plantedFirst, 1), picky).apply()

	output := w.write(node("a", 4, onAnyKernel), w.secret(plantedSecond, 2), picky).fails("apply", "-auto-approve")
	assert.Contains(t, output, "exited with status 3")
	assert.Contains(t, output, "refused [secret db] $command[4] logins:[key:$RH_PROP_DB.logins[0].key,pin:$RH_PROP_DB.logins[0].pin]")
	assert.False(t, searchFor(t, plantedSecond, "nested-leaf", "an-argument").finds([]byte(output+f.must("events", "--follow=false"))))
	assert.Equal(t, plantedFirst, f.processes()["w.c"].env["PASSWORD"])
	assert.Contains(t, w.must("plan"), `"rh_secret:db:1" -> "rh_secret:db:2"`)

	assert.Contains(t, w.write(node("a", 4, onAnyKernel), w.secret("another", 1), picky).fails("apply", "-auto-approve"), "is still used by waveform w")
	w.write(node("a", 4, onAnyKernel), w.secret("third-value", 3), picky).apply()
	assert.Equal(t, "third-value", f.processes()["w.c"].env["PASSWORD"])

	// The value is the same one, so an import changes nothing.
	before := f.pids()
	require.NoError(t, os.Remove(filepath.Join(w.dir, "terraform.tfstate")))
	imports := importing("rh_secret.db", "db") + "\n" + importing("rh_node.a", "a") + "\n" + importing("rh_waveform.w", "w")
	w.write(node("a", 4, onAnyKernel), w.secret("third-value", 3), picky, imports).apply()
	assert.Equal(t, before, f.pids())
	w.destroy()
}
