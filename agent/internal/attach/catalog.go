package attach

import (
	"context"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"sync"
	"testing/fstest"
	"time"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/client"
	"terraform-provider-rh/internal/profile"
)

// freshFor lets the dozens of calls with which a script wraps one application share one request to the domain.
const freshFor = time.Second

// deployments are by name. They are replaced, and never changed.
type deployments map[string]model.Deployment

// catalog keeps what the domain last said is deployed.
type catalog struct {
	domain *client.Client
	warn   func(string)

	// fetching is held during a request, so that an older answer never replaces a newer one.
	fetching sync.Mutex
	// profiles has the XML files of each bundle, by its hash. fetching guards it.
	profiles map[string]fs.FS

	mu      sync.Mutex
	known   deployments
	fetched time.Time
}

// last returns what is known, without asking the domain.
func (c *catalog) last() deployments {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.known
}

// recent asks the domain unless its last answer is fresh.
func (c *catalog) recent(ctx context.Context) (deployments, error) {
	c.mu.Lock()
	known, fresh := c.known, time.Since(c.fetched) < freshFor
	c.mu.Unlock()
	if fresh {
		return known, nil
	}
	return c.fetch(ctx)
}

func (c *catalog) fetch(ctx context.Context) (deployments, error) {
	c.fetching.Lock()
	defer c.fetching.Unlock()
	listed, err := client.Call[[]model.Deployment](ctx, c.domain, http.MethodGet, "/v1/deployments", nil)
	if err != nil {
		return nil, err
	}
	known := deployments{}
	for _, d := range listed {
		if d.Files == "" {
			d.Application = c.readLocally(d)
		}
		known[d.Name] = d
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.known, c.fetched = known, time.Now()
	return known, nil
}

// readLocally takes from $SDRROOT the XML files of a waveform that release 0.1.0 deployed, as the domain
// lacks them until its next update. It tries once for each waveform. The caller holds fetching.
func (c *catalog) readLocally(d model.Deployment) model.Application {
	if earlier := c.last()[d.Name]; earlier.Ref == d.Ref {
		return earlier.Application
	}
	sad, err := profile.ReadSAD(os.Getenv("SDRROOT"), d.SADFile)
	if err != nil {
		// REDHAWK's tools would leave it out without a word.
		c.warn(fmt.Sprintf("scripts cannot see %s until its next update, unless $SDRROOT has its XML files: %v", d.Name, err))
		return d.Application
	}
	tree, key := fstest.MapFS{}, "local/"+d.Name
	for name, disk := range sad.Profiles {
		content, _ := os.ReadFile(disk) // It has just been read.
		tree[name] = &fstest.MapFile{Data: content}
	}
	c.profiles[key] = tree
	return model.Application{ID: sad.ID, Profile: sad.Path, Files: key}
}

// files returns the XML files of the applications, or of the devices and services.
func (c *catalog) files(ctx context.Context, ofApplications bool) ([]fs.FS, error) {
	_, err := c.recent(ctx)
	if err != nil {
		return nil, err
	}
	c.fetching.Lock()
	defer c.fetching.Unlock()
	kept, layers := map[string]fs.FS{}, []fs.FS{}
	for _, d := range api.Sorted(c.last()) {
		if d.Files == "" || kept[d.Files] != nil {
			continue
		}
		tree, err := c.filesOf(ctx, d)
		if err != nil {
			c.warn("cannot read the XML files of " + d.Name + ": " + err.Error())
			continue
		}
		kept[d.Files] = tree
		if d.IsApplication() == ofApplications {
			layers = append(layers, tree)
		}
	}
	c.profiles = kept
	return layers, nil
}

func (c *catalog) filesOf(ctx context.Context, d model.Deployment) (fs.FS, error) {
	if tree := c.profiles[d.Files]; tree != nil {
		return tree, nil
	}
	files, err := client.Call[map[string][]byte](ctx, c.domain, http.MethodGet, "/v1/profiles/"+url.PathEscape(d.Name), nil)
	tree := fstest.MapFS{}
	for name, content := range files {
		tree[name] = &fstest.MapFile{Data: content}
	}
	return tree, err
}

// applications returns the waveforms, in order.
func (all deployments) applications() (applications []model.Deployment) {
	for _, d := range api.Sorted(all) {
		if d.IsApplication() {
			applications = append(applications, d)
		}
	}
	return applications
}

// located is a component with the names by which the API knows it.
type located struct {
	model.Deployed
	waveform, name string
}

// devicesByNode returns the devices and services that are running, in order.
func (all deployments) devicesByNode() map[string][]located {
	byNode := map[string][]located{}
	for _, d := range api.Sorted(all) {
		for _, c := range componentsOf(d) {
			if c.Device != nil && c.IOR != "" {
				byNode[c.Node] = append(byNode[c.Node], c)
			}
		}
	}
	return byNode
}

func componentsOf(d model.Deployment) (components []located) {
	for name, c := range api.Sorted(d.Components) {
		components = append(components, located{c, d.Name, name})
	}
	return components
}
