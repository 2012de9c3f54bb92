//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
)

// startEtcd starts a cluster of the etcd on PATH, and returns its URLs as --etcd takes them.
// Its members count among the supervisor's processes.
func startEtcd(dir string, members int) (string, error) {
	program, err := exec.LookPath("etcd")
	if err != nil {
		return "", err
	}
	err = os.Chmod(dir, 0o755) // The members may run as another user.
	if err != nil {
		return "", err
	}
	var urls, peers []string
	for i := range members {
		urls, peers = append(urls, fmt.Sprint("http://127.0.0.1:", 2400+i)), append(peers, fmt.Sprintf("etcd-%d=http://127.0.0.1:%d", i, 2500+i))
	}
	for i, url := range urls {
		name, peer, _ := strings.Cut(peers[i], "=")
		err = os.Mkdir(dir+"/"+name, 0o755)
		if err == nil {
			_, err = startDaemon(dir+"/"+name, program, "--name", name, "--initial-cluster", strings.Join(peers, ","),
				"--listen-client-urls", url, "--advertise-client-urls", url, "--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer)
		}
		if err != nil {
			return "", err
		}
	}
	return strings.Join(urls, ","), nil
}

// The stores that a domain can have.
const (
	inBbolt = "bbolt"
	inEtcd  = "etcd"
)

// startStore starts an etcd of three members, if that is the store, and returns the agent's flags for it.
func startStore(store, dir string) (flags []string, err error) {
	if store == inBbolt {
		return nil, nil
	}
	urls, err := startEtcd(dir, 3)
	return []string{"--etcd", urls}, err
}
