package process

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"os/user"
	"strconv"
	"strings"
	"time"
)

// The agent is a static program, so os/user reads only /etc/passwd and /etc/group. Users and groups
// that come from a directory, as through SSSD or LDAP, are known only to the C library. The
// functions here ask it through getent and id. A machine without those has no such directory.

// directoryTimeout is longer than a directory's client takes to give up on its server.
const directoryTimeout = time.Minute

// nameTimeout bounds the search for a name that only a message needs.
const nameTimeout = time.Second

// lookUpUser finds a user by name or number. A local one is found without asking the directory.
func lookUpUser(ctx context.Context, name string) (*user.User, error) {
	lookUp := user.Lookup
	if _, err := strconv.Atoi(name); err == nil {
		lookUp = user.LookupId
	}
	local, localErr := lookUp(name)
	if localErr == nil {
		return local, nil
	}

	entry, err := askDirectory(ctx, "getent", "--", "passwd", name)
	const statusOfUnknownKey = 2
	exit, exited := errors.AsType[*exec.ExitError](err)
	if errors.Is(err, exec.ErrNotFound) || exited && exit.ExitCode() == statusOfUnknownKey {
		return nil, localErr
	}
	if err != nil {
		return nil, err
	}
	fields := strings.Split(entry, ":")
	if len(fields) < 4 {
		return nil, fmt.Errorf("getent passwd printed %d fields, too few for a user", len(fields))
	}
	return &user.User{Username: fields[0], Uid: fields[2], Gid: fields[3]}, nil
}

// groupsOf returns the numbers of a user's groups. A local user may be in a directory's groups too.
func groupsOf(ctx context.Context, u *user.User) ([]string, error) {
	numbers, err := askDirectory(ctx, "id", "-G", "--", u.Username)
	if errors.Is(err, exec.ErrNotFound) {
		return u.GroupIds()
	}
	return strings.Fields(numbers), err
}

func askDirectory(ctx context.Context, program string, arguments ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, directoryTimeout)
	defer cancel()
	output, err := exec.CommandContext(ctx, program, arguments...).Output()
	if ctx.Err() != nil {
		return "", fmt.Errorf("%s got no answer from the directory of users in time", program)
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", program, err)
	}
	return strings.TrimSpace(string(output)), nil
}

// userName returns the name of a process's owner, or else the number.
func (t *Table) userName(uid uint64) string {
	if name, known := t.userNames[uid]; known {
		return name
	}
	ctx, cancel := context.WithTimeout(context.Background(), nameTimeout)
	defer cancel()
	name := strconv.FormatUint(uid, 10)
	if u, err := lookUpUser(ctx, name); err == nil {
		name = u.Username
	}
	t.userNames[uid] = name
	return name
}
