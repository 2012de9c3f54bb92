package sca

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"terraform-provider-rh/agent/internal/redhawk/giop"
)

// hostLookUpTime keeps a silent naming service from using up the caller's time
// on something that it can do without.
const hostLookUpTime = 2 * time.Second

// Application is one that a live domain runs.
type Application struct {
	Name, Domain string
	Profile      string   // the SAD's path beneath the domain's root
	Components   []Member // all of them, on every machine; ComponentHosts are not among them
	Host         Object   // if the asking process is a ComponentHost, its own reference if that can be had
}

// Member is a component as its domain remembers it, whether or not it still runs.
type Member struct {
	ID        string // the SAD's instantiation id
	PID       int    // a hosted component has its host's
	Reference Object // "" for one that is not SCA compliant
}

// origin is what a process knows of the domain that launched it.
type origin struct {
	arguments, env map[string]string
	domain         string
	instance       string // the application's name and serial number, as in rx_1
}

// ApplicationOf asks the domain that launched a process with these arguments and this environment.
func ApplicationOf(ctx context.Context, arguments, env map[string]string) (Application, error) {
	from := origin{arguments: arguments, env: env}
	from.domain, from.instance, _ = strings.Cut(strings.TrimPrefix(arguments["DOM_PATH"], "/"), "/")
	if from.instance == "" {
		return Application{}, errors.New("no domain launched the process: its DOM_PATH is not DOMAIN/APPLICATION")
	}
	object, err := from.application(ctx)
	if err != nil {
		return Application{}, err
	}
	application, err := from.describe(ctx, object)
	if err != nil {
		return Application{}, from.failure(err)
	}
	if path.Base(arguments["PROFILE_NAME"]) == "ComponentHost.spd.xml" {
		application.Host = from.host(ctx, application.Components)
	}
	return application, nil
}

// failure explains an error from one of the DomainManager's objects.
func (o origin) failure(err error) error {
	if errors.Is(err, ErrUnreachable) {
		return fmt.Errorf("the DomainManager of %s, which launched %s, is not running or cannot be reached: %w", o.domain, o.instance, err)
	}
	if raised, ok := errors.AsType[*giop.SystemException](err); ok && raised.Name == "OBJECT_NOT_EXIST" {
		return fmt.Errorf("the DomainManager of %s has released %s, or was restarted since it launched it: %w", o.domain, o.instance, err)
	}
	return fmt.Errorf("asking the DomainManager of %s about %s: %w", o.domain, o.instance, err)
}

func (o origin) application(ctx context.Context) (Object, error) {
	registrar, err := Resolve(ctx, o.arguments["NAMING_CONTEXT_IOR"])
	if err != nil {
		return "", fmt.Errorf("NAMING_CONTEXT_IOR: %w", err)
	}
	application, err := attribute(ctx, registrar, "app", readObject)
	if errors.Is(err, ErrUnsupported) || err == nil && application == "" {
		return "", errors.New("no domain launched the process: its NAMING_CONTEXT_IOR leads to no application")
	}
	if err != nil {
		return "", o.failure(err)
	}
	aware, err := attribute(ctx, application, "aware", (*giop.Decoder).Bool)
	if err != nil {
		return "", o.failure(err)
	}
	if aware {
		return application, nil
	}
	// This is a facade, which tells little but the real one's identifier.
	identifier, err := attribute(ctx, application, "identifier", (*giop.Decoder).Text)
	if err != nil {
		return "", o.failure(err)
	}
	application, err = o.search(ctx, identifier)
	if err != nil {
		return "", fmt.Errorf("%s was created with AWARE_APPLICATION false, so it has to be found through the naming service: %w", o.instance, err)
	}
	return application, nil
}

// search finds an application among all those of the DomainManager.
func (o origin) search(ctx context.Context, identifier string) (Object, error) {
	manager, err := lookUpAs(ctx, o.env, o.domain, o.domain)
	if err != nil {
		return "", err
	}
	applications, err := attribute(ctx, manager, "applications", each(readObject))
	if err != nil {
		return "", o.failure(err)
	}
	for _, application := range applications {
		// Another application may be released meanwhile, which is no failure.
		found, err := attribute(ctx, application, "identifier", (*giop.Decoder).Text)
		if err == nil && found == identifier {
			return application, nil
		}
		if ctx.Err() != nil {
			return "", o.failure(ctx.Err())
		}
	}
	return "", fmt.Errorf("the DomainManager of %s does not list it", o.domain)
}

func (o origin) describe(ctx context.Context, object Object) (application Application, err error) {
	application.Domain = o.domain
	application.Name, err = attribute(ctx, object, "name", (*giop.Decoder).Text)
	if err != nil {
		return application, err
	}
	application.Profile, err = attribute(ctx, object, "profile", (*giop.Decoder).Text)
	if err != nil {
		return application, err
	}
	application.Components, err = o.members(ctx, object)
	return application, err
}

// members starts from the processes, since only compliant components register.
func (o origin) members(ctx context.Context, application Object) ([]Member, error) {
	registered, err := attribute(ctx, application, "registeredComponents", each(readRegistered))
	if err != nil {
		return nil, err
	}
	references := map[string]Object{}
	for _, member := range registered {
		references[member.ID] = member.Reference
	}
	members, err := attribute(ctx, application, "componentProcessIds", each(func(d *giop.Decoder) Member {
		identifier := d.Text()
		return Member{ID: strings.TrimSuffix(identifier, ":"+o.instance), PID: int(d.Ulong()), Reference: references[identifier]}
	}))
	if err == nil && len(members) == 0 {
		err = errors.New("it has no components, so it is being released")
	}
	return members, err
}

func readRegistered(d *giop.Decoder) Member {
	member := Member{ID: d.Text()}
	d.Text()  // the SPD
	d.Ulong() // the kind of component
	member.Reference = readObject(d)
	d.Sequence(func() { // the provides ports
		d.Text()
		d.IOR()
	})
	return member
}

// host asks the naming service, since an application hides its ComponentHosts.
// A binding may be stale, so it counts only if a member shares its address.
func (o origin) host(ctx context.Context, members []Member) Object {
	ctx, cancel := context.WithTimeout(ctx, hostLookUpTime)
	defer cancel()
	host, err := lookUpAs(ctx, o.env, o.domain, o.instance, o.arguments["NAME_BINDING"])
	if err != nil {
		return ""
	}
	address, err := host.Address()
	if err != nil || !slices.ContainsFunc(members, func(member Member) bool {
		other, _ := member.Reference.Address()
		return other == address
	}) {
		return ""
	}
	return host
}
