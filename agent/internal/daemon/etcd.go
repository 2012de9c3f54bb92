package daemon

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"terraform-provider-rh/agent/internal/domain/store/etcdstore"
)

// Etcd are the flags that lead to a domain in etcd. They are remembered, and so name
// the password's file.
type Etcd struct {
	Endpoints    []string `json:"endpoints"`
	Prefix       string   `json:"prefix"`
	CAFile       string   `json:"ca_file,omitempty"`
	CertFile     string   `json:"cert_file,omitempty"`
	KeyFile      string   `json:"key_file,omitempty"`
	User         string   `json:"user,omitempty"`
	PasswordFile string   `json:"password_file,omitempty"`
	QuotaMB      int64    `json:"quota_mb,omitempty"`
}

// absolute is for a later start from another folder.
func (e Etcd) absolute() (*Etcd, error) {
	var err error
	for _, path := range []*string{&e.CAFile, &e.CertFile, &e.KeyFile, &e.PasswordFile} {
		if *path != "" {
			absolute, absErr := filepath.Abs(*path)
			*path, err = absolute, errors.Join(err, absErr)
		}
	}
	return &e, err
}

func (e Etcd) connect() (*etcdstore.Cluster, error) {
	config := etcdstore.Config{
		Endpoints: e.Endpoints, Prefix: e.Prefix, CAFile: e.CAFile, CertFile: e.CertFile, KeyFile: e.KeyFile, Username: e.User, QuotaBytes: e.QuotaMB << 20,
	}
	if e.PasswordFile != "" {
		password, err := os.ReadFile(e.PasswordFile)
		if err != nil {
			return nil, fmt.Errorf("--etcd-password-file: %w", err)
		}
		config.Password = strings.TrimRight(strings.TrimPrefix(string(password), "\ufeff"), "\r\n")
	}
	return etcdstore.Connect(config)
}
