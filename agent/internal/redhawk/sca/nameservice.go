package sca

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
)

var (
	// omniORB lets a line that starts with "=" repeat the option above it.
	initRef        = regexp.MustCompile(`(?m)^[ \t]*(?:InitRef[ \t]*=|=|ORBInitRef)[ \t]*NameService[ \t]*=[ \t]*(\S+)`)
	defaultInitRef = regexp.MustCompile(`(?m)^[ \t]*(?:DefaultInitRef[ \t]*=|ORBDefaultInitRef)[ \t]*(\S+)`)
)

// lookUpAs resolves a name in the naming service of a process with that environment.
func lookUpAs(ctx context.Context, env map[string]string, name ...string) (Object, error) {
	reference, err := nameService(env)
	if err != nil {
		return "", err
	}
	service, err := Resolve(ctx, reference)
	if err == nil {
		service, err = service.lookUp(ctx, name)
	}
	if err != nil {
		return "", fmt.Errorf("asking the naming service for %s: %w", strings.Join(name, "/"), err)
	}
	return service, nil
}

// nameService returns the reference that omniORB would use, given that environment.
func nameService(env map[string]string) (string, error) {
	if reference := lastMatch(initRef, "InitRef="+env["ORBInitRef"]); reference != "" {
		return reference, nil
	}
	config, err := readORBConfig(cmp.Or(env["OMNIORB_CONFIG"], DefaultORBConfig))
	if err != nil {
		return "", fmt.Errorf("reading omniORB's configuration: %w", err)
	}
	if reference := lastMatch(initRef, config); reference != "" {
		return reference, nil
	}
	if prefix := cmp.Or(env["ORBDefaultInitRef"], lastMatch(defaultInitRef, config)); prefix != "" {
		return prefix + "/NameService", nil
	}
	return "", errors.New("neither the process's environment nor its omniORB configuration names a NameService")
}

func lastMatch(pattern *regexp.Regexp, text string) (last string) {
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		last = match[1]
	}
	return last
}

// readORBConfig distrusts the path, which another process chose: what is not a
// regular file counts as empty, and is not opened.
func readORBConfig(path string) (string, error) {
	if !filepath.IsAbs(path) {
		return "", errors.New("OMNIORB_CONFIG is a relative path")
	}
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return "", nil
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, MaxORBConfigSize))
	return string(content), err
}
