package profile

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"terraform-provider-rh/internal/api"
	"terraform-provider-rh/internal/property"
)

// The ids of the GPP's capacities.
const (
	memCapacityID  = "DCE:8dcef419-b440-4bcf-b893-cab79b6024fb"
	loadCapacityID = "DCE:72c1c4a9-2bcf-49c5-bafd-ae2c1d567056"
	nicID          = "nic_allocation"
)

// remarkOnNeed tells what addNeed cannot express.
func (r *reader) remarkOnNeed(need *element) {
	need.skip()
	switch {
	case isNIC(need):
		for _, field := range need.children {
			name, value := nicField(field), field.attr("value")
			understood := slices.Contains([]string{"identifier", "interface", "data_rate", "data_size"}, name) ||
				name == "multicast_support" && strings.EqualFold(value, "true")
			if value != "" && !understood {
				r.remark(field, "%s = %q has no effect here", field.attr("refid"), value)
			}
		}
	case !isSimple(need):
		r.remark(need, "no node can meet the dependency on %q, which is not a simple value", need.attr("refid"))
	}
}

func isNIC(need *element) bool    { return need.name == "structref" && need.attr("refid") == nicID }
func isSimple(need *element) bool { return need.name == "propertyref" || need.name == "simpleref" }
func nicField(e *element) string  { return strings.TrimPrefix(e.attr("refid"), nicID+"::") }

func addNeed(impl *api.Implementation, need *element, props []api.Property) error {
	id := need.attr("refid")
	if isNIC(need) {
		return addNIC(impl, need, props)
	}
	if !isSimple(need) {
		impl.Matches = append(impl.Matches, api.Match{ID: id, Value: "<" + need.name + ">"})
		return nil
	}
	value, err := evaluate(need, props)
	if err != nil {
		return err
	}
	if id != memCapacityID && id != loadCapacityID {
		impl.Matches = append(impl.Matches, api.Match{ID: id, Value: value})
		return nil
	}
	size, err := amount(need, strings.TrimSpace(value))
	if id == memCapacityID {
		impl.MemoryMB += int64(size)
	} else {
		impl.Cores = new(api.Value(impl.Cores, 0) + size)
	}
	return err
}

func addNIC(impl *api.Implementation, need *element, props []api.Property) error {
	nic, rate, bitsPerSample := api.Value(impl.NIC, api.NICRequest{}), 0.0, 1.0
	for _, field := range need.children {
		value, err := evaluate(field, props)
		if err != nil {
			return err
		}
		value = strings.TrimSpace(value)
		if value == "" {
			continue
		}
		switch nicField(field) {
		case "interface":
			nic.Interface = value
		case "multicast_support":
			nic.Multicast = nic.Multicast || strings.EqualFold(value, "true")
		case "data_rate":
			rate, err = amount(field, value)
		case "data_size":
			bitsPerSample, err = amount(field, value)
		}
		if err != nil {
			return err
		}
	}
	nic.MbitPerSecond += rate * bitsPerSample
	impl.NIC = &nic
	return nil
}

func amount(at *element, text string) (float64, error) {
	const most = 1e12
	number, ok := finite(text)
	if !ok || number < 0 || number > most {
		return 0, at.errorf("the amount %.80q of %q is not a number from 0 to %g", text, at.attr("refid"), most)
	}
	return number, nil
}

// evaluate returns the value attribute, with __MATH__(NUMBER,PROPERTY,OPERATOR) worked out.
func evaluate(ref *element, props []api.Property) (string, error) {
	text := ref.attr("value")
	call, isMath := strings.CutPrefix(text, "__MATH__")
	if !isMath {
		return ref.value(), nil
	}
	result, err := calculate(strings.TrimSpace(call), props)
	if err != nil {
		return "", ref.errorf("%.200s: %v", text, err)
	}
	return result, nil
}

func calculate(call string, props []api.Property) (string, error) {
	args := strings.Split(strings.TrimSuffix(strings.TrimPrefix(call, "("), ")"), ",")
	if len(args) != 3 {
		return "", fmt.Errorf("it takes a number, a property and an operator, not %d arguments", len(args))
	}
	id, operator := strings.TrimSpace(args[1]), strings.TrimSpace(args[2])
	operand := findSimple(props, id)
	if operand.Value == nil {
		return "", fmt.Errorf("there is no property %q with a value", id)
	}
	if operator == "=" {
		return matchText(operand), nil
	}
	left, leftOK := finite(strings.TrimSpace(args[0]))
	right, rightOK := finite(strings.TrimSpace(property.Text(operand)))
	result, known := map[string]float64{"+": left + right, "-": left - right, "*": left * right, "/": left / right}[operator]
	if !known {
		return "", fmt.Errorf("%q is none of + - * / =", operator)
	}
	text := strconv.FormatFloat(result, 'f', -1, 64)
	if _, ok := finite(text); !ok || !leftOK || !rightOK {
		return "", fmt.Errorf("%s %s %.80s gives no number", args[0], operator, operand.Value)
	}
	return text, nil
}

// findSimple looks among the fields of structs too.
func findSimple(props []api.Property, id string) api.Property {
	var field api.Property
	for _, p := range props {
		if p.ID == id && p.Shape == api.ShapeSimple {
			return p
		}
		var values map[string]json.RawMessage
		if i := slices.IndexFunc(p.Fields, func(f api.Property) bool { return f.ID == id }); i >= 0 && json.Unmarshal(p.Value, &values) == nil {
			field = p.Fields[i]
			field.Value = values[id]
		}
	}
	return field
}

// matchText spells a boolean as a dependency does, not as a command line does.
func matchText(p api.Property) string {
	if p.Type == "boolean" && !p.Complex {
		return string(p.Value)
	}
	return property.Text(p)
}
