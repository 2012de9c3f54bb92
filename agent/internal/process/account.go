package process

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
)

// DefaultUser runs the components of an agent that is root.
const DefaultUser = "nobody"

// Account is who components run as.
type Account struct {
	Name     string
	UID, GID int
	// credential is nil where the account is the agent's own.
	credential *syscall.Credential
}

// LookupAccount resolves --run-as: a user's name or number, or "" for the default.
func LookupAccount(name string) (Account, error) {
	ctx := context.Background()
	own := Account{Name: strconv.Itoa(os.Geteuid()), UID: os.Geteuid(), GID: os.Getegid()}
	if own.UID != 0 && name == "" {
		// A container may run the agent under a number that has no name.
		if u, err := lookUpUser(ctx, own.Name); err == nil {
			own.Name = u.Username
		}
		return own, nil
	}

	name = cmp.Or(name, DefaultUser)
	u, err := lookUpUser(ctx, name)
	if err != nil {
		return Account{}, fmt.Errorf("cannot run components as %s: %w", name, err)
	}
	if u.Uid == own.Name {
		own.Name = u.Username
		return own, nil
	}
	if own.UID != 0 {
		return Account{}, fmt.Errorf("cannot run components as %s: only an agent that is root can change user", name)
	}
	return otherAccount(ctx, u)
}

func otherAccount(ctx context.Context, u *user.User) (Account, error) {
	groups, err := groupsOf(ctx, u)
	var ids []uint32
	for _, text := range append([]string{u.Uid, u.Gid}, groups...) {
		id, parseErr := strconv.ParseUint(text, 10, 32)
		ids, err = append(ids, uint32(id)), errors.Join(err, parseErr)
	}
	if err != nil {
		return Account{}, fmt.Errorf("cannot read the groups of %s: %w", u.Username, err)
	}
	return Account{Name: u.Username, UID: int(ids[0]), GID: int(ids[1]), credential: &syscall.Credential{Uid: ids[0], Gid: ids[1], Groups: ids[2:]}}, nil
}

// Credential returns the ids that a process takes on to become the account, or nil if that is the agent's own.
func (a Account) Credential() *syscall.Credential { return a.credential }

// IsAgent reports whether components share the agent's own account.
func (a Account) IsAgent() bool { return a.credential == nil }

// Barrier names the folder whose mode keeps the account out of dir, if one does.
func (a Account) Barrier(dir string) error {
	for ; !a.IsAgent() && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		var stat syscall.Stat_t
		if err := syscall.Stat(dir, &stat); err != nil {
			return err
		}
		enter := uint32(0o001)
		if stat.Uid == a.credential.Uid {
			enter = 0o100
		} else if stat.Gid == a.credential.Gid || slices.Contains(a.credential.Groups, stat.Gid) {
			enter = 0o010
		}
		if stat.Mode&enter == 0 {
			return fmt.Errorf("user %s cannot enter %s (mode %o)", a.Name, dir, stat.Mode&0o777)
		}
	}
	return nil
}
