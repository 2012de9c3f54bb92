package core

import (
	"terraform-provider-rh/agent/internal/domain/state"
	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/internal/api"
)

// Deployments lists the waveforms that have REDHAWK components, and the devices.
func (c *Core) Deployments() []model.Deployment {
	deployments := []model.Deployment{}
	for _, w := range api.Sorted(c.State.Waveforms.Rows) {
		if w.Current != nil && w.Current.Spec.Assembly != nil {
			deployments = append(deployments, deploymentOf(w))
		}
	}
	return deployments
}

func deploymentOf(w *state.Waveform) model.Deployment {
	v, a := w.Current, w.Current.Spec.Assembly
	deployment := model.Deployment{
		Name: w.Name, Ref: w.Ref, Application: v.Application(), Components: map[string]model.Deployed{},
		Controller: a.Controller, Links: a.Links, Ports: a.Ports, Properties: a.Properties,
		StopTimeout: model.PolicyOf(v.Spec, a.Controller).StopTimeout, SADFile: api.Value(v.Spec.SADFile, ""),
	}
	for name, component := range v.Spec.Components {
		if !component.SpeaksCORBA() {
			continue
		}
		deployed := model.Deployed{Member: w.MemberOf(v, name), Properties: v.Properties(name)}
		for i := range deployed.Properties {
			deployed.Properties[i].Value = nil
		}
		if device, isDevice := v.Spec.Devices()[name]; isDevice {
			deployed.Device = &device
		}
		deployment.Components[name] = deployed
	}
	return deployment
}

// ProfilesOf returns the hash of the bundle that has a waveform's XML files.
func (c *Core) ProfilesOf(waveform string) (string, error) {
	w, err := c.withAssembly(waveform)
	if err != nil {
		return "", err
	}
	hash := w.Current.Application().Files
	if hash == "" {
		return "", api.Errorf(api.CodeNotFound, "the domain lacks the XML files of %s. Its next update uploads them", waveform)
	}
	return hash, nil
}
