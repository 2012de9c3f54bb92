package attach

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"terraform-provider-rh/agent/internal/model"
	"terraform-provider-rh/agent/internal/redhawk/giop"
	"terraform-provider-rh/agent/internal/redhawk/sca"
	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/property"
)

// propertyOf finds what an application's property stands for: an external one, or one of its assembly controller.
func propertyOf(d model.Deployment, id string) api.PropertyRef {
	return cmp.Or(d.Properties[id], api.PropertyRef{Component: d.Controller, ID: id})
}

// queryApplication returns the properties with those ids, or all.
func (s *Server) queryApplication(d model.Deployment, ids []string) (values []sca.Value, err error) {
	for _, id := range ids {
		if !declared(d, propertyOf(d, id)).Queryable {
			return nil, unknownProperty(id)
		}
	}
	if len(ids) == 0 {
		ids = slices.DeleteFunc(slices.Sorted(maps.Keys(d.Properties)), func(id string) bool { return !declared(d, d.Properties[id]).Queryable })
		if d.Controller != "" {
			values, err = s.remote(d.Name, d.Controller).Query(s.ctx)
		}
	}
	for i := 0; i < len(ids) && err == nil; i++ {
		ref := propertyOf(d, ids[i])
		var answered []sca.Value
		answered, err = s.remote(d.Name, ref.Component).Query(s.ctx, ref.ID)
		for _, value := range answered {
			values = append(values, sca.Value{ID: ids[i], Any: value.Any})
		}
	}
	return values, err
}

func unknownProperty(id string) error {
	unknown := sca.Value{ID: id, Any: giop.Any{Type: &giop.TypeCode{Kind: giop.Null}}}
	return giop.Raise("IDL:CF/UnknownProperties:1.0", func(e *giop.Encoder) { sca.WriteValues(e, []sca.Value{unknown}) })
}

// declared returns a property, or the zero Property if there is none.
func declared(d model.Deployment, ref api.PropertyRef) api.Property {
	for _, p := range d.Components[ref.Component].Properties {
		if p.ID == ref.ID {
			return p
		}
	}
	return api.Property{}
}

// configure does as rh-agent set does. locate says which property an id stands for.
func (s *Server) configure(d model.Deployment, arguments *giop.Decoder, locate func(id string) api.PropertyRef) error {
	values := sca.ReadValues(arguments)
	if err := arguments.Err(); err != nil || len(values) == 0 {
		return err
	}
	tuning, err := tuningOf(d, values, locate)
	if err == nil {
		err = s.domain.Tune(s.ctx, d.Name, tuning)
	}
	if err == nil {
		return nil
	}
	return giop.Raise("IDL:CF/PropertySet/InvalidConfiguration:1.0", func(e *giop.Encoder) {
		e.Text(api.Printable(err.Error()))
		sca.WriteValues(e, values)
	})
}

func tuningOf(d model.Deployment, values []sca.Value, locate func(id string) api.PropertyRef) (api.Tuning, error) {
	tuning := api.Tuning{Values: map[string]string{}}
	for _, value := range values {
		ref := locate(value.ID)
		p := declared(d, ref)
		var err error
		p.Value, err = value.JSON(p)
		if err != nil {
			return tuning, fmt.Errorf("%.80s: %w", value.ID, err)
		}
		if p.Value == nil {
			return tuning, fmt.Errorf("%.80s cannot be set to no value", value.ID)
		}
		text := string(p.Value)
		if p.Shape == api.ShapeSimple {
			text = property.Text(p)
		}
		tuning.Values[ref.Component+"."+ref.ID] = text
	}
	return tuning, nil
}
